# Runs seeded random programs on this machine's GPU, with and without fitting.

test_fitted_programs_print_the_same_output() { # needs: gpu cuda python
  install_gpuarch
  local capability
  capability=$(gpuarch native --gpu best --ptx none | tr -dc 0-9)
  expect_success "$PYTHON" "$SOURCE/tests/support/differential_fitting.py" --gpuarch "$PROGRAM" --cmake "$CMAKE" \
    --nvcc "$NVCC" --autofill "$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake" \
    --execute "$capability" --jobs "$(nproc)" --count "${DIFFERENTIAL_COUNT:-16}"
  expect_contains executed
}
