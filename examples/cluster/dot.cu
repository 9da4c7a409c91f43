#include <cstdio>
#include <cublas_v2.h>

__global__ void fill_sequence(float *values) {
  values[threadIdx.x] = static_cast<float>(threadIdx.x + 1);
}

int main() {
  float *values = nullptr;
  cudaError_t error = cudaMalloc(&values, 4 * sizeof *values);
  if (error == cudaSuccess) {
    fill_sequence<<<1, 4>>>(values);
    error = cudaGetLastError();
  }
  if (error != cudaSuccess) {
    std::fprintf(stderr, "dot: %s. Does the job have a GPU?\n", cudaGetErrorString(error));
    return 1;
  }
  cublasHandle_t blas = nullptr;
  float result = 0;
  if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS ||
      cublasSdot(blas, 4, values, 1, values, 1, &result) != CUBLAS_STATUS_SUCCESS) {
    std::fprintf(stderr, "dot: cuBLAS failed.\n");
    return 1;
  }
  std::printf("1+4+9+16=%g\n", result);
  return cublasDestroy(blas) != CUBLAS_STATUS_SUCCESS || cudaFree(values) != cudaSuccess;
}
