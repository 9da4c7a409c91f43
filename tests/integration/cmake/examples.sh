set_up() {
  mock_machine "2330 H100"
  export CUDACXX=$NVCC
}

test_add_fails_without_gpu() { # needs: plain-toolkits
  mock_machine "2330 H100"
  PATH=$TOOLS/cuda-13.0/bin:$PATH
  build_example add
  expect_gpu_code tree/add "sass=[90] ptx=[90]"
  run_command tree/add
  expect_exit_status 1
  expect_contains "add: cannot use the GPU"
  expect_not_contains "2+7"
}

test_optional_falls_back_to_cpu() { # needs: cuda
  set_up
  build_example optional
  expect_gpu_code tree/optional "sass=[90] ptx=[90]"
  expect_success tree/optional
  expect_last_stdout "144, on the CPU"
}

test_overrides_applies_toolkit_and_flags() { # needs: plain-toolkits
  build_example overrides -DCMAKE_BUILD_TYPE=Debug "-DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=$TOOLS/cuda-12.8" \
    "-DGPUARCH_CUDA_FLAGS=-arch=sm_80 --use_fast_math" -DGPUARCH_CUDA_FLAGS_DEBUG=-G
  expect_gpu_code tree/add "sass=[80] ptx=[80]"
  assert_true "expected the extra flags in flags.make" grep -q -- "--use_fast_math -g -G" tree/CMakeFiles/add.dir/flags.make
}

test_per_kernel_builds_separate_lists() { # needs: plain-toolkits
  CUDA_PATH=$TOOLS/cuda-13.0 build_example per-kernel "-DGPUARCH_ARCHITECTURES=T4;A100;H100"
  expect_gpu_code tree/libwarp_sum.a "sass=[80,90] ptx=[90]"
  expect_gpu_code tree/libwarpgroup.a "sass=[90a] ptx=[]"
}

test_autofill_builds_for_detected_gpu() { # needs: cuda
  set_up
  build_example autofill "-DCMAKE_PROJECT_INCLUDE_BEFORE=$SOURCE/cmake/GPUArchAuto.cmake"
  expect_gpu_code tree/add "sass=[90] ptx=[90]"
}

test_fft_starts_without_cuda_libraries() { # needs: cuda-libraries fftw
  set_up
  build_example fft
  expect_success readelf -d tree/fft
  expect_not_contains libcu
  expect_success tree/fft
  expect_contains "FFTW, because the driver finds no GPU"
  # FFT bin 0 equals the sum of the input samples.
  assert_true "expected bin 0 to equal the sum of the samples" awk 'NR == 2 { for (i = 0; i < 64; i++) sum += 1 + sin(0.7 * i); exit (sum - $1) ^ 2 > 1e-18 }' <<<"$STDOUT"
}
