# expect_selected_toolkit DIRECTORY ORIGIN ARGUMENT...
expect_selected_toolkit() {
  expect_success gpuarch 80 --format json "${@:3}"
  expect_contains "/$1/bin/nvcc"
  GPUARCH_ARCHITECTURES=80 expect_success gpuarch "${@:3}"
  expect_contains "$2"
}

test_applies_toolkit_precedence() {
  for name in a b c d e f g; do install_mock_toolkit $name 12.4; done
  export CUDA_PATH=a
  expect_selected_toolkit a "environment's CUDA_PATH"
  export CUDAToolkit_ROOT=b
  expect_selected_toolkit b "environment's CUDAToolkit_ROOT"
  export CUDACXX="c/bin/nvcc -ccbin g++"
  expect_selected_toolkit c "environment's CUDACXX"
  export GPUARCH_CUDA_TOOLKIT_ROOT_DIR=d
  expect_selected_toolkit d "environment's GPUARCH_CUDA_TOOLKIT_ROOT_DIR"
  export GPUARCH_CUDA_COMPILER=e/bin/nvcc
  expect_selected_toolkit e "environment's GPUARCH_CUDA_COMPILER"
  expect_selected_toolkit f "from --cuda-toolkit-root-dir" --cuda-toolkit-root-dir f
  expect_selected_toolkit g "is ignored" --cuda-toolkit-root-dir f --cuda-compiler g/bin/nvcc
}

test_invalid_toolkit_setting_does_not_fall_back() {
  install_mock_toolkit . 12.4
  expect_error 1 "contains no bin/nvcc" 80 --cuda-toolkit-root-dir lib
  expect_error 1 "is not a program" 80 --cuda-compiler nowhere/nvcc
  CUDA_PATH=lib expect_error 1 "CUDA_PATH" 80
  install_mock_tool other
  echo "something else" >bin/other.stdout
  expect_error 1 "neither nvcc nor Clang" 80 --cuda-compiler other
}

test_queries_compiler_for_architectures() {
  install_mock_toolkit future 14.2 "90 90a 130 130f"
  export GPUARCH_CUDA_TOOLKIT_ROOT_DIR=future
  set_mock_gpus "13.0 Future" "13.2 Further"
  expect_stdout "130f-real;130-virtual" --features family
  expect_stdout "90-real;130" portable
  expect_error 1 "not a target of" 80
}

test_supports_old_compiler_without_architecture_list() {
  install_mock_toolkit old 11.5
  export GPUARCH_CUDA_TOOLKIT_ROOT_DIR=old
  expect_stdout 86 L40
  printf 'sm_70\nsm_35\n' >old/bin/nvcc--list-gpu-code.stdout
  expect_stdout "35-real;70" all
}

test_supports_toolkit_path_with_spaces_and_unicode() {
  install_mock_toolkit "Program Files/outils à l'été" 12.4 "80 90"
  CUDA_PATH="Program Files/outils à l'été" expect_success gpuarch all --format json
  expect_contains '["80-real", "90"]' "outils à l'été/bin/nvcc"
}

test_hint_suggests_installed_toolkit() {
  install_mock_toolkit . 11.7
  install_mock_toolkit newer 19.1 "89 120"
  set_mock_gpus "12.0 RTX 5090"
  export CUDA_HOME=newer FAKE_DRIVER_CUDA=19010
  expect_stdout 87-virtual
  expect_contains "needs CUDA 12.8 or newer" "(found on PATH) is 11.7" "CUDA 19.1 is installed" "--cuda-toolkit-root-dir"
  set_mock_gpus "8.9 L40"
  expect_stdout 86
  expect_contains "CUDA 19.1 is installed"
}
