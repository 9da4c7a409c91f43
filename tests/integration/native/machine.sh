export GPUARCH_CUDA_VERSION=13.0

remove_driver_libraries() {
  ! "$(find_host_program ldconfig)" -p | grep -q libcuda.so.1 || skip_test "this machine has a GPU driver"
  rm lib/*
}

test_searches_wsl2_and_nixos_library_paths() { # needs: mounts
  remove_driver_libraries
  set_mock_gpus "8.9 RTX 4090"
  expect_error 1 "no NVIDIA driver is installed" usable
  mount -t tmpfs none /run
  mkdir -p /run/opengl-driver/lib
  cp "$TEST_BINARY_DIR/mock_library.lib" /run/opengl-driver/lib/libcuda.so.1
  expect_stdout 89
  expect_contains "driver probe"
  expect_stdout "" usable
  umount /run

  mkdir upper
  mount -t tmpfs none upper
  mkdir -p upper/{files,scratch}
  mount -t overlay none -o "lowerdir=/usr/lib,upperdir=$TEST_DIR/upper/files,workdir=$TEST_DIR/upper/scratch" /usr/lib || skip_test "overlays are not available"
  install_mock_tool /usr/lib/wsl/lib/nvidia-smi
  for name in libcuda.so.1 libnvidia-ml.so.1; do cp "$TEST_BINARY_DIR/mock_library.lib" /usr/lib/wsl/lib/$name; done
  mkdir root/dev
  : >root/dev/dxg
  for probe in nvml driver nvidia-smi; do expect_stdout 89 --probes $probe; done
  install_mock_libraries mock_library_incomplete # Simulates a distribution's driver package that shadows the WSL libraries.
  expect_stdout 89 --probes driver
  expect_error 1 "is loaded instead of the driver from Windows" doctor
  umount -l /usr/lib upper
}

test_doctor_reports_missing_driver() {
  remove_driver_libraries
  mock_machine "2330 H100"
  expect_error 1 "libcuda.so.1 is missing" doctor
  rm -r root/proc root/dev
  expect_error 1 "install the NVIDIA driver" doctor
}

test_ignores_inaccessible_device_nodes() { # needs: root setpriv
  mock_machine "2330 H100" "20b0 A100"
  chmod 600 root/dev/nvidia0
  chmod 666 root/dev/nvidia1
  chmod 755 "$TEST_DIR"
  cp "$PROGRAM" gpuarch
  cp --remove-destination "$TEST_BINARY_DIR/mock_library.lib" lib/libcuda.so.1
  run_as_nobody() { GCOV_PREFIX=$TEST_DIR/gcov "$(find_host_program setpriv)" --reuid=65534 --clear-groups ./gpuarch "$@"; }
  expect_success run_as_nobody
  expect_last_stdout 80
  chmod 600 root/dev/nvidia1
  run_command run_as_nobody doctor
  expect_contains "may not use /dev/nvidia0, /dev/nvidia1"
}

test_detects_toolkit_stub_driver() { # needs: cuda-libraries
  stub=$(compgen -G "$CUDA_ROOT/lib*/stubs/libcuda.so" | head -1)
  ln -sf "$stub" lib/libcuda.so.1
  set_mock_gpus "9.0 H100"
  expect_stdout 90 --probes driver,nvml
  expect_contains "stub was loaded as the driver"
}

test_rejects_unbounded_and_blocking_files() {
  run_with_memory_limit 64 expect_error 2 "larger than the limit" @/dev/zero
  mkfifo silent
  expect_error 2 "timed out" @silent --timeout 0.2
  expect_stdout 80 @<(sleep 0.1 && echo A100)
}

test_sigterm_leaves_no_child_process() {
  install_mock_tool nvidia-smi
  export FAKE_PIDS=$TEST_DIR/pids
  FAKE_SMI="ignore-sigterm grandchild hang" "$PROGRAM" detect --probes nvidia-smi --timeout 100 &
  until [ -e pids ] && [ "$(wc -l <pids)" = 2 ]; do sleep 0.05; done
  kill $!
  wait $! || true
  expect_no_leaked_processes
}

test_library_does_not_fork_when_driver_is_loaded() {
  set_mock_gpus "9.0 H100"
  FAKE_PIDS=$TEST_DIR/pids ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$TEST_DIR/lib/libcuda.so.1 expect_success "$TEST_BINARY_DIR/query_from_threads" 0 0 0
  expect_contains "status=0"
  assert_true "expected a single process ID" test "$(sort -u pids | wc -l)" = 1
}

test_stdout_write_failure_is_error() {
  STATUS=0
  gpuarch 80 >/dev/full 2>err || STATUS=$?
  expect_exit_status 2
}
