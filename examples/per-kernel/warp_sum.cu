// __reduce_add_sync does not compile below 8.0.
__global__ void warp_sum(const unsigned *values, unsigned *sum) {
  *sum = __reduce_add_sync(0xffffffffU, values[threadIdx.x]);
}
