# install_compiling_mock_toolkit DIRECTORY VERSION: installs a mock nvcc that fails with $FAKE_ERROR
# if the variable is set, and otherwise writes a program that prints $FAKE_LAUNCH.
install_compiling_mock_toolkit() {
  rm -f "$1/bin/nvcc"
  install_mock_toolkit "$@"
  install_mock_toolkit mock "$2"
  cat >"$1/bin/nvcc" <<END
#!/usr/bin/env bash
[[ \$* == *verify.cu* ]] || exec "$TEST_DIR/mock/bin/nvcc" "\$@"
[ -z "\$FAKE_ERROR" ] || { echo "\$FAKE_ERROR" >&2 && exit 1; }
printf '#!/bin/sh\necho %s\n' "\${FAKE_LAUNCH:-ran 9.0 error 0, no error}" >"\${*: -1}"
chmod +x "\${*: -1}"
END
}

mock_healthy_machine() {
  mock_machine "2330 NVIDIA H100" "2330 NVIDIA H100"
  set_mock_gpus "9.0 NVIDIA H100" "9.0 NVIDIA H100"
  install_compiling_mock_toolkit . 13.0
}

# expect_doctor_problem TEXT...: asserts that doctor exits with 1, and prints each TEXT and a fix.
expect_doctor_problem() {
  run_command gpuarch doctor
  expect_exit_status 1
  expect_contains "$@" "fix: "
}

expect_doctor_success() {
  expect_success gpuarch doctor
  expect_contains "$@"
}

test_healthy_report_is_at_most_20_lines() { # needs: python
  mock_healthy_machine
  expect_doctor_success "2 x NVIDIA H100 (9.0)" "580.178.04, CUDA 13.0" "(found on PATH)" "host compiler" "90 for NVIDIA H100" "compiles and runs"
  expect_not_contains problem $'\e'
  expect_empty_stderr
  assert_true "expected at most 20 lines" test "$(wc -l <<<"$STDOUT")" -le 20
  FAKE_DRIVER=802 run_command gpuarch doctor --json
  expect_json '[f["fix"] for f in j["findings"] if f["status"] == "problem"] == ["start nvidia-fabricmanager"]'
}

test_color_respects_terminal_and_no_color() { # needs: script
  mock_healthy_machine
  run_on_terminal() { TERM=xterm SHELL=/bin/sh expect_success "$(find_host_program script)" -qec "$EMULATOR '$PROGRAM' doctor" /dev/null </dev/null; }
  run_on_terminal
  expect_contains $'\e[32mok'
  NO_COLOR=1 run_on_terminal
  expect_not_contains $'\e'
}

test_reports_missing_gpu() {
  install_compiling_mock_toolkit . 13.0
  expect_doctor_problem "no NVIDIA GPU is on the PCI bus" GPUARCH_ARCHITECTURES
}

test_reports_driver_errors() {
  mock_healthy_machine
  FAKE_DRIVER=34 expect_doctor_problem "stub was loaded" LD_LIBRARY_PATH
  FAKE_DRIVER=802 expect_doctor_problem fabricmanager
  FAKE_DRIVER=803 expect_doctor_problem mismatch reboot
  FAKE_DRIVER=804 expect_doctor_problem "forward-compatibility"
  FAKE_DRIVER=crash expect_doctor_problem crashed
  FAKE_DRIVER=hang GPUARCH_TIMEOUT=1 expect_doctor_problem "timed out"
  FAKE_DRIVER=noise expect_doctor_success "CUDA 13.0"
  set_mock_gpus "9.0 NVIDIA H100" lost
  expect_doctor_problem "GPU 1 is lost" dmesg
}

test_reports_nvidia_smi_failure() {
  mock_healthy_machine
  install_mock_tool nvidia-smi
  echo "Failed to initialize NVML: Driver/library version mismatch" >bin/nvidia-smi.stdout
  FAKE_SMI=18 GPUARCH_PROBES=nvidia-smi,driver expect_doctor_success "nvidia-smi failed" mismatch
}

test_reports_missing_device_nodes_and_kernel_module() {
  mock_healthy_machine
  set_mock_gpus
  rm root/dev/nvidia*
  expect_doctor_problem "there is no /dev/nvidia0" "--gpus all"
  ln -s nowhere root/dev/nvidia0
  rm -r root/proc
  expect_doctor_problem "kernel module is not loaded" modprobe
}

test_reports_gpu_unsupported_by_driver() {
  mock_healthy_machine
  mock_machine "1db4 Tesla V100"
  set_kernel_driver_version 590.44
  set_mock_gpus
  expect_doctor_problem "Tesla V100: support for this GPU ended with driver 580"
}

test_reports_hidden_gpus() {
  mock_healthy_machine
  CUDA_VISIBLE_DEVICES='' FAKE_DRIVER=100 expect_doctor_problem 'CUDA_VISIBLE_DEVICES="" leaves no GPU visible' "unset CUDA_VISIBLE_DEVICES"
}

test_reports_driver_too_old_for_toolkit() {
  mock_healthy_machine
  FAKE_DRIVER_CUDA=12040 expect_doctor_problem "Nothing built with CUDA 13.0 will start" "driver 580"
  SOURCE_DATE_EPOCH=1 FAKE_DRIVER_CUDA=12040 expect_doctor_problem "Nothing built with CUDA 13.0 will start" "driver 580"
  install_compiling_mock_toolkit . 12.4
  mock_machine "2901 B200"
  set_mock_gpus "10.0 B200"
  FAKE_DRIVER_CUDA=12000 expect_doctor_problem "error 222"
}

test_reports_toolkit_incompatible_with_gpus() {
  mock_healthy_machine
  install_mock_toolkit other 19.0 "70 90"
  export CUDA_HOME=other FAKE_DRIVER_CUDA=19000
  mock_machine "1db4 Tesla V100"
  run_command gpuarch doctor
  expect_contains "Using CUDA 19.0"
  export CUDACXX=$TEST_DIR/bin/nvcc
  expect_doctor_problem "Tesla V100 (7.0) needs CUDA 12.9 or older" "CUDA 19.0 is installed" "installed but not chosen"
  mock_machine "1db4 Tesla V100" "2330 H100"
  expect_doctor_success "Tesla V100 (7.0) is skipped"
  install_compiling_mock_toolkit . 11.7
  mock_machine "2330 H100"
  expect_doctor_success "only PTX" "CUDA 19.0 is installed"
  GPUARCH_CUDA_COMPILER=removed/nvcc expect_doctor_problem "is not a program"
  CUDAARCHS="100;100f" GPUARCH_CUDA_VERSION=13.0 expect_doctor_problem "both 100 and 100f"
  NVCC_APPEND_FLAGS=-Xcompiler=-march=native expect_doctor_success "-march=native, from NVCC_APPEND_FLAGS"
}

test_reports_unsupported_host_compiler() {
  mock_healthy_machine
  mkdir -p include/crt
  echo '#if __GNUC__ > 13' >include/crt/host_config.h
  for pair in gcc=15 g++=15 g++-12=12; do
    install_mock_tool "${pair%=*}"
    printf 'Target: x\ngcc version %s.1.0\n' "${pair#*=}" >"bin/${pair%=*}.stdout"
  done
  export CUDA_PATH=$TEST_DIR
  CUDAHOSTCXX=g++ expect_doctor_problem "is gcc 15, but CUDA 13.0 accepts gcc up to 13" "bin/g++-12 instead"
  expect_doctor_success "Using the host compiler $TEST_DIR/bin/g++-12"
  CUDAHOSTCXX=g++-12 expect_doctor_success "gcc 12"
  CUDAHOSTCXX=g++-99 expect_doctor_problem "g++-99, is not installed"
  NVCC_APPEND_FLAGS=-allow-unsupported-compiler expect_doctor_success "gcc 15"
}

test_reports_pairs_and_cuda_range() { # needs: python
  mock_healthy_machine
  install_mock_toolkit environment 12.4
  expect_cuda_range() {
    CONDA_PREFIX=$TEST_DIR/environment run_command gpuarch doctor --json
    expect_json "j['cuda_range'] == {'min': $1, 'max': $2}"
  }
  FAKE_DRIVER_CUDA=12020 expect_cuda_range "'11.8'" "'12.9'"
  expect_json "[p['selected'] for p in j['pairs'] if p['cuda_version'] == '12.4'] == [True] and len(j['pairs']) > 1"
  mock_machine "1b80 GTX 1080" "2b85 RTX 5090"
  set_mock_gpus "6.1 GTX 1080" "12.0 RTX 5090"
  expect_cuda_range "'12.8'" "'12.9'"
  FAKE_DRIVER_CUDA=11040 expect_cuda_range None None
}

test_distinguishes_mpi_cuda_build_from_runtime_support() {
  mock_healthy_machine
  install_mock_tool ompi_info
  mock_ompi_info() { printf 'mca:mpi:base:param:mpi_built_with_cuda_support:value:%s\nmca:mpi:base:param:%s\n' "$@" >bin/ompi_info.stdout; }
  mock_ompi_info true mpi_cuda_support:value:true
  expect_doctor_success "Open MPI, CUDA-aware: YES"
  mock_ompi_info true mpi_cuda_support:value:false
  expect_doctor_success "CUDA-aware: NO" OMPI_MCA_opal_cuda_support
  mock_ompi_info true other:value:1
  expect_doctor_success "CUDA-aware: UNKNOWN"
  rm bin/ompi_info
  install_mock_tool mpichversion
  echo "MPICH configure: --with-cuda=/usr/local/cuda" >bin/mpichversion.stdout
  expect_doctor_success "MPICH, CUDA-aware: YES"
  MPIR_CVAR_ENABLE_GPU=0 expect_doctor_success "CUDA-aware: NO"
  echo "MPICH configure: --without-cuda" >bin/mpichversion.stdout
  expect_doctor_success "CUDA-aware: NO"
  printf 'MVAPICH2 Device: ch3:mrail\nMVAPICH2 configure: --enable-cuda\n' >bin/mpichversion.stdout
  expect_doctor_success "MVAPICH2, CUDA-aware: UNKNOWN" MV2_USE_CUDA=1
  MV2_USE_CUDA=1 expect_doctor_success "CUDA-aware: YES"
  MV2_USE_CUDA=0 expect_doctor_success "CUDA-aware: NO"
  CRAY_MPICH_VERSION=8 expect_doctor_success "needs MPICH_GPU_SUPPORT_ENABLED=1"
  CRAY_MPICH_VERSION=8 MPICH_GPU_SUPPORT_ENABLED=1 expect_doctor_success "CUDA-aware: YES"
}

test_compiles_kernel_when_launch_is_impossible() {
  mock_healthy_machine
  FAKE_DRIVER=802 FAKE_LAUNCH="failed 0.0 error 802, x" expect_doctor_problem "It compiles. The problems above"
  expect_not_contains "does not run"
  mock_machine "1db4 Tesla V100"
  FAKE_ERROR=$'first\nsecond' expect_doctor_problem "needs CUDA 12.9" "does not compile" "verify.cu -o" second
  mock_machine
  set_mock_gpus
  expect_doctor_problem "compiles; there is no GPU"
}

test_reports_launch_failure() {
  mock_healthy_machine
  FAKE_LAUNCH="failed 9.0 error 46, busy" expect_doctor_problem "does not run on the 9.0 GPU: error 46" "compute mode"
  FAKE_LAUNCH="failed 0.0 error 999, unknown" SOURCE_DATE_EPOCH=1 expect_doctor_problem "does not run: error 999" dmesg
  FAKE_LAUNCH=nothing expect_doctor_problem "found no GPU"
  TMPDIR=/nowhere expect_doctor_problem "Set TMPDIR"
}

test_diagnoses_documented_compiler_errors() {
  mock_healthy_machine
  # shellcheck disable=SC2016 # The backticks are literal Markdown.
  while read -r error; do
    FAKE_ERROR=$error expect_doctor_problem "does not compile: "
  done < <(sed -n '/^## When nothing compiles/,/^## When a/s/^| `\([^`]*\)`.*/\1/p' "$SOURCE/docs/troubleshooting.md")
}
