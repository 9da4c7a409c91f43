// wgmma compiles only for 90a.
__global__ void warpgroup() {
  asm volatile("wgmma.fence.sync.aligned;");
}
