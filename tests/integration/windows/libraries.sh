test_ignores_dlls_in_program_directory_and_path() {
  set_mock_gpus "9.0 H100"
  cp "$PROGRAM" gpuarch.exe
  for name in nvcuda nvml; do
    cp "$TEST_BINARY_DIR/mock_library_incomplete.lib" $name.dll
    cp $name.dll bin/
  done
  for probe in driver nvml; do
    expect_success run_emulated ./gpuarch.exe detect --probes $probe
    expect_contains "(9.0)"
  done
}

test_reports_missing_symbols() {
  install_mock_toolkit cuda 13.0
  cp "$TEST_BINARY_DIR/mock_library_incomplete.lib" cuda/bin/cudart64_13.dll
  set_mock_gpus "9.0 H100"
  CUDA_PATH="Z:${TEST_DIR//\//\\}\\cuda" expect_stdout 90 --probes runtime,driver
  expect_contains "lacks cudaDeviceGetAttribute"
}

test_finds_conda_toolkit_in_library_directory() {
  install_mock_toolkit env/Library 12.6
  CONDA_PREFIX="Z:$TEST_DIR/env" expect_success gpuarch 80 --format json
  expect_contains '"12.6"'
}
