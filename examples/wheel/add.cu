static __device__ int device_sum;

static __global__ void add(int a, int b) {
  device_sum = a + b;
}

// Returns nullptr on success, or the CUDA error message.
extern "C" const char *gpu_add(int a, int b, int *sum) {
  add<<<1, 1>>>(a, b);
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess)
    error = cudaMemcpyFromSymbol(sum, device_sum, sizeof *sum);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
