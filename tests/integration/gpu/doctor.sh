# Tests of gpuarch doctor and of nvidia-smi output parsing on a real GPU.

test_launches_test_kernel() { # needs: gpu cuda
  expect_success gpuarch doctor
  expect_contains "a test kernel compiles and runs"
  CUDA_VISIBLE_DEVICES='' expect_error 1 "a test kernel compiles; there is no GPU" doctor
}

test_nvidia_smi_output_matches_detected_list() { # needs: gpu cuda nvidia-smi
  local list options
  list=$(gpuarch native)
  for options in -L -q "--query-gpu=name,compute_cap,driver_version --format=csv"; do
    # shellcheck disable=SC2086 # $options is split into arguments.
    expect_stdout "$list" @- < <(nvidia-smi $options)
    expect_empty_stderr
  done
}
