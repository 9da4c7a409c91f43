# shellcheck source=tests/support/visibility.sh
. "$SOURCE/tests/support/visibility.sh"

test_nvml_visibility_matches_driver() {
  set_mock_gpus "9.0 H100"
  GPUARCH_PROBES=nvml for_each_row visible-devices check_visibility_row
}

test_nvidia_smi_visibility_matches_driver() {
  set_mock_gpus "9.0 H100"
  install_mock_tool nvidia-smi
  GPUARCH_PROBES=nvidia-smi for_each_row visible-devices check_visibility_row
}

test_mixed_gpus_defer_to_driver_probe() {
  export GPUARCH_CUDA_VERSION=13.0 CUDA_VISIBLE_DEVICES=0 FAKE_VISIBLE=1
  set_mock_gpus "7.5 GTX 1660" "8.6 RTX 3090"
  install_mock_tool nvidia-smi
  expect_stdout 86
  expect_contains "driver probe" "hides GPUs of capability 7.5"
  expect_stdout "75-real;86" --probes nvidia-smi
  expect_contains "every candidate is served"
  expect_stdout "75-real;86" --probes nvidia-smi --gpu 0
  CUDA_DEVICE_ORDER=PCI_BUS_ID expect_stdout 75
  CUDA_VISIBLE_DEVICES=0,1 FAKE_VISIBLE=10 expect_stdout 86 --gpu 0
  expect_contains "driver probe"
  CUDA_VISIBLE_DEVICES=GPU-a0000002 expect_stdout 86
  expect_contains "nvml probe"
  CUDA_VISIBLE_DEVICES=GPU-a000 expect_error 1 "No GPU" detect --probes nvml # Ambiguous UUID prefix.
}

test_mig_instance_has_parent_capability() {
  export GPUARCH_CUDA_VERSION=13.0 FAKE_MIG=0 FAKE_VISIBLE=0
  set_mock_gpus "8.0 A100" "7.5 T4"
  CUDA_VISIBLE_DEVICES=MIG-$UUID/1/0,MIG-$UUID/2/0 expect_stdout 80
  expect_contains "nvml probe"
  export CUDA_VISIBLE_DEVICES=MIG-b1234567-0000-4000-8000-000000000011
  expect_stdout 80
  expect_contains "driver probe"
  expect_stdout 80 --probes nvml
}

test_reports_all_gpus_hidden() {
  set_mock_gpus "9.0 H100"
  CUDA_VISIBLE_DEVICES=-1 FAKE_DRIVER=100 expect_stdout 80 --cuda-version 13.0 --fallback 80
  expect_contains 'CUDA_VISIBLE_DEVICES="-1" leaves no GPU visible'
}
