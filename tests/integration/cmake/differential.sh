# Compares seeded random builds with and without fitting. DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT
# override the first seed and the number of builds.

test_fitted_programs_have_the_same_code() { # needs: toolkits python
  install_gpuarch
  expect_success "$PYTHON" "$SOURCE/tests/support/differential_fitting.py" --gpuarch "$PROGRAM" --cmake "$CMAKE" \
    --nvcc "$TOOLS/cuda-13.0/bin/nvcc" --autofill "$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake" \
    --first-seed "${DIFFERENTIAL_SEED:-0}" --count "${DIFFERENTIAL_COUNT:-4}"
  expect_contains compared
}

test_autofill_preserves_the_ptx_level_of_every_command() { # needs: cuda python
  export CUDACXX=$NVCC
  install_gpuarch
  create_compiler_cache
  expect_success "$PYTHON" "$SOURCE/tests/support/differential_autofill.py" --cmake "$CMAKE" --nvcc "$NVCC" \
    --autofill "$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake" --compiler-cache "$COMPILER_CACHE" \
    --first-seed "${DIFFERENTIAL_SEED:-0}" --count "${DIFFERENTIAL_COUNT:-20}"
  expect_contains " 0 different"
}
