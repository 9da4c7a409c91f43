# shellcheck source=tests/support/visibility.sh
. "$SOURCE/tests/support/visibility.sh"
export GPUARCH_CUDA_VERSION=12.9

test_kernel_probe_runs_first_without_loading_driver() {
  mock_machine "2330 NVIDIA H100 80GB HBM3"
  FAKE_NVML=crash FAKE_DRIVER=crash expect_stdout 90
  expect_contains "90 for NVIDIA H100 80GB HBM3 (this machine, kernel probe), CUDA 12.9"
  expect_not_contains warning
}

test_visible_devices_parsing_matches_driver() {
  mock_machine "2330 H100"
  GPUARCH_PROBES=kernel for_each_row visible-devices check_visibility_row
}

test_ignores_gpus_without_device_node() {
  mock_machine "20b0 A100" "2330 H100" "1db4 V100"
  rm root/dev/nvidia0
  sed -i 's/No$/Yes/' root/proc/driver/nvidia/gpus/0000:12:00.0/information
  expect_stdout 90
  CUDA_VISIBLE_DEVICES=0 expect_stdout 90 # Indices count only accessible devices, as under Slurm.
}

test_docker_build_auto_falls_back_and_native_reads_pci() {
  mock_machine "2330 H100" "3300 Future"
  rm -r root/dev root/proc
  expect_stdout 80 --fallback 80
  expect_stdout 80 --fallback 80 --probes kernel
  expect_contains "no device node"
  expect_stdout 90 native
  expect_contains "PCI bus" "10de:3300"
}

test_unknown_pci_id_defers_to_next_probe() {
  mock_machine "3300 NVIDIA Future" "2330 H100"
  set_mock_gpus "12.0 NVIDIA Future" "9.0 H100"
  expect_stdout "90-real;120"
  expect_contains "nvml probe"
  expect_stdout 90 --probes kernel
  expect_contains "warning: No probe could identify NVIDIA Future"
}

test_handles_unreadable_sys_or_proc() {
  # Drop the capabilities that let root bypass file permissions.
  [ "$(id -u)" != 0 ] || EMULATOR="$(find_host_program setpriv) --bounding-set=-dac_override,-dac_read_search $EMULATOR"
  tear_down() { chmod 755 root/sys root/proc; }
  mock_machine "2330 NVIDIA H100"
  set_mock_gpus "9.0 NVIDIA H100"
  chmod 0 root/sys
  expect_stdout 90
  expect_contains "nvml probe"
  expect_stdout 90 --probes kernel # The probe identifies the GPU by the model name in /proc.
  chmod 755 root/sys
  chmod 0 root/proc
  expect_stdout 90 --probes kernel
  expect_contains "do not show which GPUs"
}

test_mig_instance_resolves_to_parent_gpu() {
  mock_machine "20b0 A100" "1eb8 T4"
  mkdir -p root/proc/driver/nvidia/capabilities/gpu0/mig/gi1
  CUDA_VISIBLE_DEVICES=MIG-$UUID/1/0 expect_stdout 80 --probes kernel
}

test_driver_version_falls_back_to_kernel_module() {
  mock_machine "2330 H100"
  set_kernel_driver_version 550.54.15
  expect_stdout 90 --cuda-version 13.0 --probes kernel
  expect_contains "the driver is for CUDA 12.4"
  expect_stdout 90 --cuda-version 13.0 # A forward-compatibility libcuda reports 13.0.
  expect_not_contains warning
}

test_detects_jetson_chips() {
  for row in "tegra210 nvhost-gpu 53" "tegra186 nvhost-gpu 62" "tegra194 nvhost-ctrl-gpu 72" "tegra234 nvgpu/igpu0/ctrl 87"; do
    read -r chip node list <<<"$row"
    mock_jetson "$chip" "$node"
    expect_stdout "$list" --probes kernel
    expect_not_contains warning "No probe was conclusive"
  done
  rm -r root/dev/*
  expect_stdout 87 --probes kernel
  expect_contains "no device node"
}

test_thor_architecture_depends_on_toolkit() {
  mock_machine "2b00 NVIDIA Thor"
  mkdir root/proc/device-tree
  printf 'nvidia,tegra264\0' >root/proc/device-tree/compatible
  expect_stdout 101
  expect_stdout 110 --cuda-version 13.0
  expect_success gpuarch detect
  expect_not_contains "GPU 1"
}

test_detects_grace_hopper() {
  mock_machine "2342 NVIDIA GH200 480GB"
  mkdir root/proc/device-tree
  printf 'nvidia,tegra241\0' >root/proc/device-tree/compatible
  expect_stdout 90
  expect_contains "kernel probe"
}

test_detects_64_gpus() {
  local gpus=()
  for _ in $(seq 32); do gpus+=("2330 H100" "20b0 A100"); done
  mock_machine "${gpus[@]}"
  expect_stdout "80-real;90"
  expect_success gpuarch detect
  expect_contains "GPU 63: A100 (8.0)"
}
