# Compares check verdicts with real kernel launches, for multi-file and mixed-code programs.
# shellcheck source=tests/support/launch-cases.sh
. "$SOURCE/tests/support/launch-cases.sh"

expect_verdict_matches_launch() {
  local error
  error=$(CUDA_CACHE_DISABLE=1 ./program)
  run_command gpuarch check program
  echo "launch $error, status $STATUS"
  expect_exit_status $((error != 0))
}

test_predicts_launch_with_shared_library() { # needs: gpu cuda
  for list in 75-real 75-virtual 90-real; do
    build_program_with_library $list
    expect_verdict_matches_launch
  done
}

test_predicts_launch_with_lto_data() { # needs: gpu cuda
  build_program_with_lto_data
  expect_verdict_matches_launch
}

test_predicts_launch_of_concat_and_tile_ir() { # needs: gpu toolkits
  NVCC=$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc
  build_program_with_concat "80-real;90-real"
  expect_verdict_matches_launch
  build_program_with_tile_kernel
  expect_verdict_matches_launch
}

test_predicts_launch_of_embedded_cubins_and_ptx() { # needs: gpu cuda
  cat >load.cu <<'END'
#include <stdio.h>
asm(".section .rodata\n.balign 8\nimage: .incbin \"image\"\n.byte 0\n.text");
extern "C" const char image[];
int main() {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  int error = cudaLibraryLoadData(&library, image, 0, 0, 0, 0, 0, 0);
  error = error ? error : cudaLibraryGetKernel(&kernel, library, "k");
  error = error ? error : cudaLaunchKernel(kernel, 1, 1, 0, 0, 0);
  printf("%d\n", error ? error : cudaDeviceSynchronize());
}
END
  echo 'extern "C" __global__ void k() {}' >k.cu
  for code in cubin:80-real cubin:90a-real cubin:100f-real ptx:80-virtual ptx:90a-virtual ptx:100-virtual; do
    compile_cuda image "${code#*:}" "-${code%:*}" k.cu
    compile_cuda program 75 load.cu
    expect_verdict_matches_launch
  done
}

test_predicts_launch_after_incomplete_device_link() { # needs: gpu cuda
  for lists in 90a-real:90-real 90-real:90-real 80:90-real 90-real:80; do
    build_program_with_incomplete_link "${lists%:*}" "${lists#*:}"
    expect_verdict_matches_launch
  done
}
