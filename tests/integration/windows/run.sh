# shellcheck source=/dev/null
. "$SOURCE/tests/support/builds.sh"

set_up() {
  set_mock_gpus "9.0 NVIDIA H100"
  install_echo_mocks nvcc show cmake
}

test_fits_nvcc_flags() {
  set_up
  expect_stdout '[-arch=sm_90][a "b" \][]' nvcc -arch=sm_60 "a \"b\" \\" ""
}

test_intercepts_tools_on_path_and_cleans_up() {
  set_up
  expect_stdout "[-arch=sm_80][k.cu]" run A100 -- show --call "nvcc -arch=sm_60 k.cu"
  expect_contains "Fitted the targets from 60 to 80."
  expect_stdout "[..][-CZ:$BUILD/GPUArchRun.cmake]" run -- cmd /c cmake ..
  expect_success gpuarch run -- show --env _GPUARCH_RUN_FOLDER
  local directory=$WINEPREFIX/drive_c${STDOUT#C:}
  assert_true "expected a path in the temporary directory: $STDOUT" test -d "$(dirname "$directory")"
  assert_true "expected the temporary directory to be removed" test ! -e "$directory"
}

test_prints_hint_for_explicit_nvcc_path() {
  set_up
  expect_stdout "[-arch=sm_60][k.cu]" run -- show --call 'bin\nvcc.exe -arch=sm_60 k.cu'
  expect_contains 'NVCC="gpuarch nvcc"'
}

test_propagates_exit_status_and_environment() {
  set_up
  run_command gpuarch run -- show --exit 42
  expect_exit_status 42
  expect_error 127 "was not found" run -- nothing
  expect_stdout 9.0+PTX run -- show --env TORCH_CUDA_ARCH_LIST
}
