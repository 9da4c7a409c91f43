# shellcheck disable=SC2086 # The options column is split into arguments.

check_selection_row() {
  expect_stdout "$4" --cuda-version "$1" "$2" $3
  if [ -n "$5" ]; then expect_contains "$5"; else expect_empty_stderr; fi
}
test_selection_table_matches() {
  for_each_row selection check_selection_row
}

check_invalid_request_row() {
  expect_error "$4" "$5" --cuda-version "$1" "$2" $3
  expect_last_stdout ""
}
test_invalid_requests_report_cause() {
  for_each_row invalid-requests check_invalid_request_row
}

check_name_row() {
  expect_success gpuarch --cuda-toolkit-root-dir every --ptx all "$1"
  expect_last_stdout "$2"
}
test_gpu_name_table_matches() {
  install_mock_toolkit every 13.0 "20 30 35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90 100 103 107 110 120 121"
  for_each_row names check_name_row
}

test_joins_unquoted_name_tokens() {
  expect_stdout "89" --cuda-version 13.0 RTX 4090
  expect_stdout "75-real;89" --cuda-version 13.0 "Quadro RTX 6000" Ada
}

test_arguments_override_environment() {
  export GPUARCH_CUDA_VERSION=13.0
  GPUARCH_DEFAULT=75 expect_stdout 75
  GPUARCH_DEFAULT=75 CUDAARCHS=80 expect_stdout 80
  expect_contains "the environment's CUDAARCHS"
  CUDAARCHS=80 GPUARCH_ARCHITECTURES=86 expect_stdout 86
  expect_contains 'CUDAARCHS requests "80"'
  GPUARCH_ARCHITECTURES=86 expect_stdout 90 90
  GPUARCH_PTX=none expect_stdout 80 A100 --ptx newest
}

test_packaging_ignores_local_gpus() {
  export GPUARCH_CUDA_VERSION=13.0
  set_mock_gpus "9.0 H100"
  for name in SOURCE_DATE_EPOCH CONDA_BUILD CIBUILDWHEEL; do
    export "$name=1"
    expect_stdout 80 --fallback 80
    expect_contains "packaging, as $name is set"
    expect_stdout 90 native
    unset "$name"
  done
  expect_stdout 80 --fallback 80 --target-cpu ppc64le
  expect_contains cross-compiling
}

test_warns_about_misspelled_setting() {
  GPUARCH_MIN_ARHC=80 expect_stdout 80 --cuda-version 13.0 80
  expect_contains "GPUARCH_MIN_ARHC is not a setting" "Did you mean GPUARCH_MIN_ARCH?"
  GPUARCH_ARCH=90 expect_stdout 80 --cuda-version 13.0 80
  expect_contains "Did you mean GPUARCH_ARCHITECTURES?"
}

test_handles_help_version_and_misspelled_commands() {
  expect_success gpuarch --help
  expect_contains "gpuarch check PATH" "--min-arch" "baseline|family|specific"
  expect_stdout "gpuarch $(sed -n 's/.*GPUARCH_VERSION "\(.*\)"/\1/p' "$SOURCE/helper/include/gpuarch.h")" --version
  expect_error 2 "Did you mean doctor?" docter
  expect_error 2 "takes no argument" detect now
}

test_json_contains_list_and_source() { # needs: python
  set_mock_gpus "9.0 H100" "8.0 A100"
  expect_success gpuarch --cuda-version 12.4 --format json
  expect_json 'j["architectures"] == ["80-real", "90"] and j["source"] == "nvml" and j["cuda_version"] == "12.4"'
}
