expect_formatted_list() { expect_stdout "$1" --cuda-version 13.0 "$2" --format "${@:3}"; }

test_prints_each_list_format() {
  expect_formatted_list "80;90" "A100;H100" numbers
  expect_formatted_list "8.0,9.0" "A100;H100" capabilities
  expect_formatted_list 80 "H100;A100" lowest
  expect_formatted_list -gpu=cc80,cc90 "A100;H100" nvhpc
  expect_formatted_list sm_80,compute_90 "A100;H100" bazel
  expect_formatted_list "compute_80:sm_80;compute_90:sm_90,compute_90" "A100;H100" rules-cuda
  expect_formatted_list compute_90a:compute_90a 90a-virtual rules-cuda
  expect_formatted_list "90;120" "120f;90a;90-virtual" numbers
  expect_formatted_list sm_90a,compute_90 H100 bazel --features specific
  expect_error 1 "no target such as 90a" --cuda-version 13.0 90a --format nvhpc
  expect_error 1 "no syntax for OFF" --cuda-version 13.0 OFF --format lowest
}

test_env_format_exports_each_variable() {
  expect_success gpuarch --cuda-version 13.0 A100 H100 --format env
  eval "$STDOUT"
  assert_true "expected CUDAARCHS" test "$CUDAARCHS" = "80-real;90"
  assert_true "expected TORCH_CUDA_ARCH_LIST" test "$TORCH_CUDA_ARCH_LIST" = "8.0 9.0+PTX"
  assert_true "expected NVCC_GENCODE" test "$NVCC_GENCODE" = "$(gpuarch --cuda-version 13.0 A100 H100 --format nvcc)"
  assert_true "expected CUPY_NVCC_GENERATE_CODE" test "$CUPY_NVCC_GENERATE_CODE" = "arch=compute_80,code=sm_80;arch=compute_90,code=sm_90;arch=compute_90,code=compute_90"
  assert_true "expected CUDA_COMPUTE_CAP" test "$CUDA_COMPUTE_CAP" = 80
  assert_true "expected the Bazel variables" test "$HERMETIC_CUDA_COMPUTE_CAPABILITIES $TF_CUDA_COMPUTE_CAPABILITIES" = "sm_80,compute_90 sm_80,compute_90"
  assert_true "expected the project variables" test "$FLASHINFER_CUDA_ARCH_LIST|$FLASH_ATTN_CUDA_ARCHS|$NVTE_CUDA_ARCHS|$CUMM_CUDA_ARCH_LIST" = "8.0 9.0a|80;90|80;90|8.0 9.0+PTX"
  expect_success gpuarch --cuda-version 13.0 T4 L4 B300 --format env
  expect_contains "FLASH_ATTN_CUDA_ARCHS='80;100'"
  expect_success gpuarch --cuda-version 13.0 portable --format env
  expect_not_contains FLASH NVTE
  expect_success gpuarch --cuda-version 13.0 100f --format env
  expect_contains "TORCH_CUDA_ARCH_LIST is not set" "export CUDAARCHS='100f'"
  expect_not_contains "export TORCH"
  expect_error 2 "OFF names no GPU" --cuda-version 13.0 OFF --format env
}

test_torch_and_spack_formats_emit_only_valid_values() {
  expect_stdout "8.0 8.6 9.0+PTX" --cuda-version 12.0 "8.0 8.6 12.0+PTX" --unsupported fit --format torch
  expect_error 1 "no target 88" --cuda-version 13.0 8.8 --format torch
  expect_error 1 "no target 88" --cuda-version 13.0 8.8 --format spack
  expect_error 1 "no target 100f" --cuda-version 13.0 10.0f --format torch
  expect_formatted_list "7.5 8.0 8.6+PTX 8.7 8.9 9.0 10.0 10.3 11.0 12.0+PTX 12.1" all torch
  expect_contains "no target 88, so 86 serves that GPU"
  expect_formatted_list cuda_arch=100f B200 spack --features family
  expect_contains "100 is omitted"
}

test_formats_rubin_for_each_tool() {
  expect_stdout -DKokkos_ARCH_RUBIN107=ON --cuda-version 13.4 Rubin --format kokkos
  expect_stdout cuda_arch=107 --cuda-version 13.4 Rubin --format spack
  expect_stdout 10.3+PTX --cuda-version 13.4 Rubin --format torch
  expect_error 1 "no target 101" --cuda-version 12.9 10.1 --format torch
}
