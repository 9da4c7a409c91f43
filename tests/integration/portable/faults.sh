# Fault injection for each probe and tool. After a probe fails, the next probe must succeed.

set_up() {
  install_mock_toolkit cuda 13.0
  install_mock_tool nvidia-smi
  install_mock_tool deviceQuery
  set_mock_gpus "9.0 H100"
  export GPUARCH_CUDA_TOOLKIT_ROOT_DIR=cuda FAKE_PIDS=$TEST_DIR/pids
  TIMEOUT=2
  [ -z "$EMULATOR" ] || TIMEOUT=4
}

# check_fault_in_each_probe FAULT CAUSE [OPTION...]: injects FAULT into each probe, and expects the
# error text CAUSE. If CAUSE is empty, the probe must still succeed.
check_fault_in_each_probe() {
  local pair probe next_probe
  for pair in nvml=NVML driver=DRIVER runtime=RUNTIME nvidia-smi=SMI devicequery=QUERY; do
    probe=${pair%=*} next_probe=driver
    [ "$probe" != driver ] || next_probe=nvml
    export "FAKE_${pair#*=}=$1"
    expect_stdout 90 --probes "$probe,$next_probe" "${@:3}"
    if [ -n "$2" ]; then expect_contains "The $probe probe failed" "$2" "$next_probe probe"; else expect_contains "machine, $probe probe"; fi
    unset "FAKE_${pair#*=}"
    expect_no_leaked_processes
  done
}

test_hung_probe_times_out() {
  set_up
  check_fault_in_each_probe "ignore-sigterm grandchild hang" "timed out after $TIMEOUT s" --timeout $TIMEOUT
}

test_grandchild_holding_pipe_does_not_block() {
  set_up
  check_fault_in_each_probe grandchild "" --timeout 1000
}

test_reports_probe_crash() {
  set_up
  check_fault_in_each_probe crash crashed
}

test_truncates_unbounded_output() {
  set_up
  check_fault_in_each_probe endless "more than the limit"
}

test_ignores_unrelated_probe_output() {
  set_up
  check_fault_in_each_probe noise ""
}

test_probe_does_not_inherit_stdin() {
  set_up
  mkfifo input
  exec 8<>input
  check_fault_in_each_probe prompt "" --timeout 1000 <&8
}

test_reports_library_calling_exit() {
  set_up
  FAKE_NVML="exit" expect_stdout 90
  expect_contains "ended the process"
}

test_describes_driver_error_codes() {
  set_up
  for pair in 2=memory 3=initialise 34=stub 35=old 46=busy 304=refused 802=fabricmanager 803=mismatch 804=compat 999=reboot 777=dmesg; do
    FAKE_DRIVER=${pair%=*} expect_stdout 90 --probes driver,nvidia-smi
    expect_contains "${pair#*=}" "(error ${pair%=*})"
  done
  FAKE_RUNTIME=35 expect_stdout 90 --probes runtime,nvidia-smi
  expect_contains "too old for this CUDA Runtime"
  for pair in 4=permissions 15=bus 17=blocks 18=mismatch 999=NVML; do
    FAKE_NVML=${pair%=*} expect_stdout 90 --probes nvml,driver
    expect_contains "${pair#*=}"
  done
  for code in 100 101; do
    FAKE_DRIVER=$code expect_error 1 "none" detect --probes driver,nvidia-smi
  done
}

test_reports_stub_driver_after_successful_probe() {
  set_up
  FAKE_DRIVER=34 expect_stdout 90
  expect_contains "will not start here" stub
}

test_reports_compiler_and_scheduler_failures() {
  set_up
  install_mock_tool sinfo
  install_mock_tool condor_status
  for pair in "ignore-sigterm grandchild hang=timed out" crash=crashed "endless=more than the limit" "7=exited with 7"; do
    export FAKE_TOOL=${pair%=*} GPUARCH_TIMEOUT=60
    [[ $pair != *hang* ]] || GPUARCH_TIMEOUT=$TIMEOUT
    expect_error 1 "${pair#*=}" 80
    expect_error 1 "${pair#*=}" --cuda-version 13.0 slurm
    expect_error 1 "${pair#*=}" --cuda-version 13.0 condor
    expect_no_leaked_processes
  done
  FAKE_TOOL="noise prompt" expect_stdout 80 80
}
