# Tests of gpuarch doctor with real compilers.

test_valid_toolkit_compiles_test_kernel() { # needs: plain-toolkits
  run_command gpuarch doctor --cuda-compiler "$TOOLS/cuda-13.0/bin/nvcc" --fallback 80
  expect_contains "a test kernel compiles"
}

# The wrapper header adds the rsqrt declaration of glibc 2.42.
test_reports_glibc_too_new_for_toolkit() { # needs: plain-toolkits
  mkdir -p glibc/bits
  printf '#include_next <bits/mathcalls.h>\nextern double rsqrt(double) noexcept(true);\n' >glibc/bits/mathcalls.h
  CPATH=$TEST_DIR/glibc expect_error 1 "glibc 2.42" doctor --cuda-compiler "$TOOLS/cuda-13.0/bin/nvcc" --fallback 80
  expect_contains "fix: Use CUDA 13.2 or newer"
}

test_reports_mixed_toolkit_releases() { # needs: plain-toolkits
  cp -rs "$TOOLS/cuda-newest/nvidia/cu13" mixed
  cp --remove-destination "$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc" mixed/bin
  ln -sf "$TOOLS/cuda-13.0/bin/ptxas" mixed/bin
  expect_error 1 "runs $TOOLS/cuda-13.0/bin/ptxas, which is from CUDA 13.0" doctor --cuda-compiler mixed/bin/nvcc --fallback 80
  expect_contains "Unsupported .version" "must match"
  ln -sf "$TOOLS/cuda-newest/nvidia/cu13/bin/ptxas" mixed/bin
  rm mixed/nvvm/bin/cicc
  expect_error 1 "lacks cicc" doctor --cuda-compiler mixed/bin/nvcc --fallback 80
}

test_reports_host_compiler_used_by_nvcc() { # needs: toolkits
  printf '#!/bin/sh\nprintf "Target: x\\ngcc version 99.1.0\\n"\n' >bin/gcc
  chmod +x bin/gcc
  expect_error 1 "is gcc 99" doctor --cuda-compiler "$TOOLS/cuda-13.0/bin/nvcc" --fallback 80
  ln -s "$BUILD/tests/older-gcc" "two words"
  for choice in "NVCC_CCBIN='$TEST_DIR/two words/g++'" "PATH=$BUILD/tests/older-gcc:\$PATH"; do
    printf '#!/bin/sh\n%s exec %s "$@"\n' "$choice" "$TOOLS/cuda-13.0/bin/nvcc" >bin/nvcc
    chmod +x bin/nvcc
    run_command gpuarch doctor --fallback 80
    expect_contains "(gcc 12)" "a test kernel compiles"
    expect_not_contains "gcc 99"
  done
}
