#include <cstdio>

bool square_on_gpu(int value, int *result);

int main() {
  int result = 0;
#ifdef WITH_CUDA
  if (square_on_gpu(12, &result)) {
    std::printf("%d, on the GPU\n", result);
    return 0;
  }
#endif
  result = 12 * 12;
  std::printf("%d, on the CPU\n", result);
  return 0;
}
