/* The test kernel. verify.c includes this file with GA_QUOTE defined to stringify it. */
#include <stdio.h>
#ifndef GA_QUOTE
#define GA_QUOTE(...) __VA_ARGS__
#endif

// clang-format off
GA_QUOTE(
__global__ void write_marker(int *output) { *output = 42; }

static cudaError_t launch_marker_kernel(int device, int *result) {
  int *device_buffer = NULL;
  cudaError_t error = cudaSetDevice(device);
  if (!error) error = cudaMalloc((void **)&device_buffer, sizeof *device_buffer);
  if (!error) write_marker<<<1, 1>>>(device_buffer);
  if (!error) error = cudaGetLastError();
  if (!error) error = cudaMemcpy(result, device_buffer, sizeof *result, cudaMemcpyDeviceToHost);
  cudaFree(device_buffer);
  return error;
}

int main(void) {
  int device_count = 0;
  cudaError_t error = cudaGetDeviceCount(&device_count);
  if (error) printf("failed 0.0 error %d, %s\n", (int)error, cudaGetErrorString(error));
  for (int device = 0; device < device_count; device++) {
    int major = 0, minor = 0, result = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    error = launch_marker_kernel(device, &result);
    printf("%s %d.%d error %d, %s\n", result == 42 ? "ran" : "failed", major, minor, (int)error,
           cudaGetErrorString(error));
  }
  return 0;
}
)
