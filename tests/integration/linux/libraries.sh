export GPUARCH_CUDA_VERSION=13.0

test_reports_missing_symbols() {
  install_mock_libraries mock_library_incomplete
  install_mock_toolkit cuda 13.0
  install_mock_tool nvidia-smi
  set_mock_gpus "9.0 H100"
  expect_success gpuarch detect --cuda-toolkit-root-dir cuda
  expect_contains "lacks nvmlDeviceGetCudaComputeCapability" "lacks cuDeviceGetAttribute" "lacks cudaDeviceGetAttribute" "(9.0)"
}

test_reports_library_load_failure() {
  set_mock_gpus "9.0 H100"
  rm lib/libnvidia-ml.so.1
  : >lib/libnvidia-ml.so.1
  expect_stdout 90
  expect_contains "does not load" "file too short"
}

test_library_isolates_caller_from_driver_crash_and_hang() {
  FAKE_DRIVER=crash expect_success run_emulated "$TEST_BINARY_DIR/query_from_threads" 0 0 0
  expect_contains "status=2" crashed
  FAKE_DRIVER=hang expect_success run_emulated "$TEST_BINARY_DIR/query_from_threads" 0 0 0.1
  expect_contains "status=2" "timed out"
  set_mock_gpus "9.0 H100"
  FAKE_DRIVER=noise expect_success run_emulated "$TEST_BINARY_DIR/query_from_threads" 0 0 0
  expect_last_stdout "status=0 driver=13000 best=0 [90 H100] "
  expect_empty_stderr
}

test_escapes_special_characters() { # needs: python
  local name=$'a;b"c${x}]]\\\e[31m\n\xff\xc2\x9b é'
  set_mock_gpus "9.0 $name"
  expect_success gpuarch detect --json
  expect_json 'j["gpus"][0]["name"] == "a;b\"c${x}]]\\\x1b[31m\n\ufffd\ufffd\ufffd é"'
  expect_success gpuarch detect
  expect_contains 'a;b"c${x}]]\\x1b[31m\x0a\xff\xc2\x9b é'
  for command in "" doctor; do
    run_command gpuarch $command
    expect_not_contains $'\e'
  done
  expect_error 2 '"\x1b[2J$(touch' $'\e[2J$(touch pwned)'
  assert_true "expected no shell expansion of the argument" test ! -e pwned
}
