all_probes=(nvml driver runtime nvidia-smi devicequery)

install_all_probe_mocks() {
  install_mock_toolkit cuda 13.0
  install_mock_tool nvidia-smi
  install_mock_tool cuda/extras/demo_suite/deviceQuery
  export GPUARCH_CUDA_TOOLKIT_ROOT_DIR=cuda
}

test_each_probe_detects_gpus() {
  install_all_probe_mocks
  set_mock_gpus "8.6 NVIDIA RTX A6000" "12.0 NVIDIA GeForce RTX 5090" "8.6 NVIDIA RTX A6000"
  for probe in "${all_probes[@]}"; do
    expect_stdout "86-real;120" --probes "$probe"
    expect_contains "this machine, $probe probe" "NVIDIA GeForce RTX 5090"
    expect_success gpuarch detect --probes "$probe"
    expect_contains "GPU 1: NVIDIA GeForce RTX 5090 (12.0)"
  done
}

test_detect_reports_probe_outcomes() { # needs: python
  set_mock_gpus "9.0 H100"
  FAKE_NVML=18 expect_success gpuarch detect --json
  expect_json 'j["source"] == "driver" and j["gpus"] == [{"index": 0, "name": "H100", "capability": "9.0"}]'
  expect_json '[p["outcome"] for p in j["probes"]] == ["unavailable", "failed", "found"] + 3 * ["skipped"]'
  set_mock_gpus
  run_command gpuarch detect --json
  expect_exit_status 1
  expect_json 'j["gpus"] == [] and j["probes"][2]["outcome"] == "none"'
}

test_reports_fallback_without_gpu() {
  expect_stdout "75-real;80-real;90-real;100-real;120" --cuda-version 13.0 --target-cpu x86_64
  expect_contains "Using the fallback, portable" "To build for fewer GPUs"
  set_mock_gpus "9.0 H100"
  expect_stdout 80 --cuda-version 13.0 --probes none --fallback A100
  expect_contains "GPUARCH_PROBES is none"
}

test_gpu_option_selects_devices() {
  export GPUARCH_CUDA_VERSION=13.0
  set_mock_gpus "7.5 T4" "9.0 H100" "8.0 A100"
  expect_stdout 90 --gpu best
  expect_stdout "75-real;80" --gpu 0,2
  expect_error 1 "the visible GPUs are 0 to 2" --gpu 3
}

test_warns_when_skipping_unsupported_gpu() {
  set_mock_gpus "6.1 GeForce GT 1030" "8.9 L40"
  expect_stdout 89 --cuda-version 13.0
  expect_contains "warning: GeForce GT 1030 (6.1) is skipped"
  expect_stdout "61-real;89" --cuda-version 12.4
  expect_stdout 89 --cuda-version 12.4 --min-arch 70
  set_mock_gpus "7.0 Tesla V100"
  expect_error 1 "Tesla V100 (7.0) needs CUDA 12.9 or older" --cuda-version 13.0
  expect_stdout 90 --cuda-version 13.0 auto 90
  expect_contains "Tesla V100 (7.0) is skipped"
  expect_stdout 90 --cuda-version 12.4 --min-arch 80 90
  expect_contains "below this project's minimum, 8.0"
}

test_warns_about_list_incompatible_with_local_gpu() {
  set_mock_gpus "9.0 H100"
  expect_stdout 80-real --cuda-version 13.0 80-real
  expect_contains "will not run on this machine's H100 (9.0)" 209
  expect_stdout 80 --cuda-version 13.0 80
  expect_empty_stderr
}

test_warns_about_old_driver() {
  set_mock_gpus "9.0 H100"
  FAKE_DRIVER_CUDA=12040 expect_stdout 90 --cuda-version 13.0
  expect_contains "Nothing built with CUDA 13.0 will start" "driver 580" "CUDA 12.x"
  FAKE_DRIVER_CUDA=12040 expect_stdout 90 --cuda-version 12.9
  expect_not_contains warning
  FAKE_DRIVER_CUDA=12040 expect_stdout 80 --cuda-version 12.9 80
  expect_contains "error 222" "driver 575"
  FAKE_DRIVER_CUDA=12050 expect_stdout 80 --cuda-version 12.6 80 # CUDA 12.5 and 12.6 have the same PTX version.
  expect_empty_stderr
}

test_lost_gpu_does_not_hide_other_gpus() {
  install_all_probe_mocks
  set_mock_gpus "8.0 A100" "lost"
  for probe in "${all_probes[@]}"; do
    expect_stdout 80 --probes "$probe"
    expect_contains "warning: The $probe probe lost"
  done
}

test_nvidia_smi_errors_are_not_parsed_as_gpus() {
  install_all_probe_mocks
  set_mock_gpus "9.0 H100"
  printf 'Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 8.6\n' >bin/nvidia-smi.stdout
  FAKE_SMI=18 expect_stdout 90 --probes nvidia-smi,devicequery
  expect_contains "version mismatch"
  echo 'Field "compute_cap" is not a valid field to query.' >bin/nvidia-smi.stdout
  FAKE_SMI=2 expect_success gpuarch detect --probes nvidia-smi,devicequery
  expect_contains "too old to support compute_cap" "(9.0)"
  printf 'compute_cap, uuid, mig.mode.current, name\n9.0, GPU-1, [N/A], H100\n12\n[GPU is lost], [GPU is lost], [N/A], T4\n' >bin/nvidia-smi.stdout
  expect_stdout 90 --probes nvidia-smi
  expect_contains "probe lost [GPU is lost]"
  echo 'NVML library version, 12.4' >bin/nvidia-smi.stdout
  expect_error 1 "No GPU" detect --probes nvidia-smi
  echo 'nothing of use' >bin/nvidia-smi.stdout
  expect_error 1 'reports "nothing of use' detect --probes nvidia-smi
  rm bin/nvidia-smi.stdout
  set_mock_gpus
  expect_error 1 "lists no GPU" detect --probes nvidia-smi,devicequery
}

test_parses_legacy_device_query_formats() {
  install_mock_tool deviceQuery
  export GPUARCH_PROBES=devicequery GPUARCH_DEVICE_QUERY=bin/deviceQuery
  mock_legacy_output() { printf 'Device 0: "%s"\n  %sMajor revision number:   %s\n  %sMinor revision number:   %s\n' "$1" "$2" "$3" "$2" "$4" >bin/deviceQuery.stdout; }
  mock_legacy_output "GeForce 8800 GT" "" 1 1
  expect_success gpuarch detect
  expect_contains "GeForce 8800 GT (1.1)"
  mock_legacy_output "GeForce GTX 285" "CUDA Capability " 1 3
  expect_success gpuarch detect
  expect_contains "(1.3)"
  mock_legacy_output "Device Emulation (CPU)" "CUDA Capability " 9999 9999
  expect_error 1 "No GPU" detect
  printf 'cudaGetDeviceCount returned 35\n-> the driver is too old\n' >bin/deviceQuery.stdout
  expect_error 1 "returned 35" detect
  expect_not_contains "(3.5)"
  expect_error 1 "is not a program" detect --device-query nowhere
}

test_rejects_out_of_range_capabilities() {
  for capability in 9999.9999 4199672.0; do
    set_mock_gpus "$capability Ghost"
    expect_error 1 "No GPU" detect --probes nvml,driver
  done
}

test_suggests_slurm_outside_job() {
  install_mock_tool sinfo
  expect_success gpuarch --cuda-version 13.0
  expect_not_contains slurm
  mkdir -p "$GPUARCH_FSROOT/etc/slurm"
  touch "$GPUARCH_FSROOT/etc/slurm/slurm.conf"
  expect_success gpuarch --cuda-version 13.0
  expect_contains "gpuarch slurm"
  SLURM_JOB_ID=7 expect_success gpuarch --cuda-version 13.0
  expect_not_contains slurm
}

test_usable_sets_exit_status() {
  expect_error 1 "finds no GPU" usable
  set_mock_gpus "7.5 T4"
  expect_stdout "" usable
  expect_empty_stderr
  expect_error 1 "below capability 8.0" usable --min-arch 80
  FAKE_DRIVER_CUDA=12040 expect_error 1 "needs driver 580" usable --cuda-version 13.0
  FAKE_DRIVER=803 expect_error 1 "mismatch" usable
  set_mock_gpus "6.1 GTX 1080"
  expect_stdout "" usable --cuda-version 12.9
  expect_error 1 "GTX 1080 (6.1), is too old for CUDA 13.0" usable --cuda-version 13.0
  set_mock_gpus "6.1 GTX 1080" "7.5 T4"
  expect_stdout "" usable --cuda-version 13.0
}

test_library_results_match_across_threads() {
  run_query() { expect_success run_emulated "$TEST_BINARY_DIR/query_from_threads$EXE" "$@"; }
  set_mock_gpus "7.5 T4" "lost" "9.0 H100" "9.0 H200"
  run_query 80 12040 0
  expect_last_stdout "status=0 driver=13000 best=2 [75 T4] [0 ] [90 H100] [90 H200] "
  run_query 100 0 0
  expect_contains "status=5" "H100 (9.0), is below capability 10.0"
  FAKE_GPUS="6.1 GTX 1080" run_query 0 13000 0
  expect_contains "status=5" "too old for CUDA 13.0"
  FAKE_DRIVER_CUDA=11080 run_query 0 12000 0
  expect_contains "status=3" "driver 525"
  FAKE_DRIVER=34 run_query 0 0 0
  expect_contains "status=2" stub
  set_mock_gpus
  run_query 0 0 0
  expect_contains "status=4 driver=13000 best=-1"
  expect_empty_stderr
}
