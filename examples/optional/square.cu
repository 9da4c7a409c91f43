static __device__ int device_result;

static __global__ void square(int value) {
  device_result = value * value;
}

bool square_on_gpu(int value, int *result) {
  square<<<1, 1>>>(value);
  return cudaGetLastError() == cudaSuccess &&
         cudaMemcpyFromSymbol(result, device_result, sizeof *result) == cudaSuccess;
}
