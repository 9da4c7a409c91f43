// Prints the error code of one kernel launch, or 0 if the kernel wrote its result.
#include <stdio.h>

__global__ void mark(int *out) {
  *out = 42;
}

int main() {
  int *memory = NULL;
  int result = 0;
  cudaError_t error = cudaMalloc(&memory, sizeof result);
  if (!error)
    mark<<<1, 1>>>(memory);
  if (!error)
    error = cudaGetLastError();
  if (!error)
    error = cudaMemcpy(&result, memory, sizeof result, cudaMemcpyDeviceToHost);
  printf("%d\n", error ? (int)error : result - 42);
  return 0;
}
