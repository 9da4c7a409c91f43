#include <cstdio>
#include <cstdlib>

__global__ void add(int a, int b, int *sum) {
  *sum = a + b;
}

static void check_cuda_error(cudaError_t error, const char *operation) {
  if (error == cudaSuccess)
    return;
  std::fprintf(stderr, "add: cannot %s: %s (error %d). `gpuarch doctor` looks for the cause.\n",
               operation, cudaGetErrorString(error), static_cast<int>(error));
  std::exit(1);
}

int main() {
  int *device_sum = nullptr;
  int sum = 0;
  check_cuda_error(cudaMalloc(&device_sum, sizeof sum), "use the GPU");
  add<<<1, 1>>>(2, 7, device_sum);
  // A launch returns no status. Without this check, a wrong architecture would silently give 0.
  check_cuda_error(cudaGetLastError(), "launch the kernel");
  check_cuda_error(cudaMemcpy(&sum, device_sum, sizeof sum, cudaMemcpyDeviceToHost),
                   "read the result");
  check_cuda_error(cudaFree(device_sum), "free the GPU's memory");
  std::printf("2+7=%d\n", sum);
  return 0;
}
