# gpuarch run and gpuarch nvcc. Their CMake integration is tested in cmake/autofill.sh.
# shellcheck source=/dev/null
. "$SOURCE/tests/support/builds.sh"

test_fitting_table_matches() {
  set_up_mock_nvcc
  for_each_row fitting check_fitting_row
}

test_fitting_properties_hold_with_real_nvcc() { # needs: toolkits
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  expect_success "$TEST_BINARY_DIR/fitting_properties" k.cu "$TOOLS"/cuda-{12.0,13.0}/bin/nvcc
  assert_true "expected more than 100 nvcc invocations" test "${STDOUT//[^0-9]/}" -gt 100
}

test_link_for_other_gpus_succeeds_with_narrowed_objects() { # needs: cuda
  mock_machine "20b0 A100"
  export CUDACXX=$NVCC
  echo '__device__ int get_value() { return 1; }' >library.cu
  echo 'extern __device__ int get_value(); __global__ void k(int *p) { *p = get_value(); } int main() {}' >main.cu
  run_checked gpuarch nvcc -dc -arch=sm_90 main.cu
  run_checked gpuarch nvcc -dc -gencode=arch=compute_{80\,code=sm_80,90\,code=sm_90} library.cu
  expect_success gpuarch nvcc -arch=sm_90 main.o library.o -o program
  expect_not_contains "Undefined reference"
  expect_success gpuarch nvcc -arch=sm_90 -dlink -cubin main.o library.o -o linked.cubin
  # If every object has code for the link, the link is unchanged.
  run_checked gpuarch nvcc -dc -arch=sm_90 library.cu
  expect_success gpuarch nvcc -arch=sm_90 -dlink main.o library.o -o linked.o
  expect_gpu_code linked.o "sass=[90] ptx=[]"
}

# For 8.9, the driver selects the sm_80 code of mixed.o, but nvlink would select its newer PTX.
test_driver_link_is_retained_if_nvlink_would_select_other_code() { # needs: cuda
  mock_machine "2684 RTX 4090"
  export CUDACXX=$NVCC
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  run_checked gpuarch nvcc -dc -gencode=arch=compute_{80\,code=sm_80,86\,code=compute_86} k.cu -o mixed.o
  run_checked ar rc libmixed.a mixed.o
  run_checked gpuarch nvcc -dc -arch=sm_80 k.cu -o plain.o
  for row in "plain.o=sm_89" "mixed.o=compute_89" "plain.o -L. -lmixed=compute_89"; do
    # shellcheck disable=SC2086 # The row is split into arguments.
    NVCC_APPEND_FLAGS=--dryrun expect_success gpuarch nvcc -arch=compute_89 -dlink ${row%=*} -o linked.o
    expect_contains_once "nvlink -m64"
    expect_contains "--arch=${row#*=}"
  done
}

test_driver_link_references_the_device_runtime_only_if_it_is_used() { # needs: cuda
  mock_machine "2684 RTX 4090"
  export CUDACXX=$NVCC
  link_host_programs nm
  echo '__global__ void k() {}' >plain.cu
  echo '__global__ void child() {} __global__ void k() { child<<<1, 1>>>(); }' >dynamic.cu
  for row in plain=expect_not_contains dynamic=expect_contains; do
    run_checked gpuarch nvcc -dc -arch=sm_75 -gencode=arch=compute_{80\,code=sm_80,86\,code=compute_86} "${row%=*}.cu" -o k.o
    run_checked gpuarch nvcc -dlink -arch=sm_75 k.o -o linked.o
    expect_success nm linked.o
    "${row#*=}" cuda_device_runtime
  done
}

test_nvcc_command_fits_flags_silently() {
  set_up_mock_nvcc
  expect_stdout "[-arch=sm_90][a b.cu][--help]" nvcc -arch=sm_60 "a b.cu" --help
  expect_empty_stderr
  expect_success gpuarch nvcc --version
  expect_contains "release 13.0"
  GPUARCH_ARCHITECTURES=V100 expect_error 1 "needs CUDA 12.9 or older" nvcc -c k.cu
  GPUARCH_ARCHITECTURES=T4 expect_success gpuarch nvcc -arch=sm_80 k.cu
  expect_contains "does not run on compute capability 7.5"
  NVCC_APPEND_FLAGS=-arch=sm_80 expect_stdout "[-c][k.cu]" nvcc -c k.cu
  expect_error 2 "nvcc must be the first argument" --gpu best nvcc k.cu
  mock_machine
  expect_success gpuarch nvcc -c k.cu
  expect_contains 'export GPUARCH_ARCHITECTURES="A100;H100"'
  expect_success gpuarch run -- nvcc -c k.cu
  expect_contains 'gpuarch run "A100;H100" -- ...'
}

test_intercepts_nvcc_by_path_and_through_scripts() {
  set_up_mock_nvcc
  mkdir wrapper
  printf '#!/bin/sh\nexec %s "$@"\n' "$TEST_DIR/bin/nvcc" >wrapper/nvcc
  chmod +x wrapper/nvcc
  for nvcc in nvcc "$TEST_DIR/bin/nvcc" wrapper/nvcc; do
    expect_stdout "[-arch=sm_90][k.cu]" run -- sh -c "$nvcc -arch=sm_60 k.cu"
    expect_contains_once "Fitted the targets from 60 to 90."
  done
  expect_stdout "[-arch=sm_80][k.cu]" run A100 -- nvcc -arch=sm_60 k.cu
  expect_stdout "$TEST_DIR/bin/nvcc" run -- sh -c "command -v nvcc"
  expect_no_temporary_files
}

test_no_preload_prints_hint_for_absolute_nvcc_path() {
  set_up_mock_nvcc
  expect_stdout "[-arch=sm_90][k.cu]" run --no-preload -- sh -c "nvcc -arch=sm_60 k.cu"
  expect_stdout "[-arch=sm_80][k.cu]" run --no-preload -- "$PROGRAM" run A100 --no-preload -- sh -c "nvcc -arch=sm_60 k.cu"
  expect_stdout "[-arch=sm_60][k.cu]" run --no-preload -- sh -c "$TEST_DIR/bin/nvcc -arch=sm_60 k.cu"
  expect_contains 'make NVCC="gpuarch nvcc"'
  expect_not_contains Fitted
  expect_success gpuarch run --no-preload -- sh -c "nvcc -arch=sm_60 a.cu; $TEST_DIR/bin/nvcc -arch=sm_60 b.cu"
  expect_contains "Only calls of nvcc by name"
  expect_stdout "$TEST_DIR" run --no-preload -- show --env CUDA_HOME
  expect_no_temporary_files
}

test_supports_installation_path_with_spaces() {
  set_up_mock_nvcc
  install_gpuarch
  mv prefix "my tools"
  expect_success "my tools/bin/gpuarch" run -- sh -c "$TEST_DIR/bin/nvcc -arch=sm_60 k.cu"
  expect_last_stdout "[-arch=sm_90][k.cu]"
  install_echo_mocks cmake
  expect_success "my tools/bin/gpuarch" run -- sh -c "cmake ..; cmake --build ."
  expect_last_stdout "[..][-C$TEST_DIR/my tools/share/cmake/GPUArch/GPUArchRun.cmake][--build][.]"
  cp "$PROGRAM" alone
  expect_success ./alone run -- cmake ..
  expect_contains "no autofill"
}

test_fits_to_invoked_toolkit() { # needs: toolkits
  set_up_mock_nvcc
  touch k.cu
  expect_success gpuarch run "RTX 5090" -- "$TOOLS/cuda-12.0/bin/nvcc" -arch=sm_60 -M k.cu
  expect_contains "from 60 to 60-virtual"
}

test_command_line_architecture_option_takes_precedence() {
  set_up_mock_nvcc
  # shellcheck disable=SC2016 # make expands $(SM).
  printf 'SM = 60\nall:\n\t@nvcc -arch=sm_$(SM) k.cu\n' >Makefile
  expect_stdout "[-arch=sm_80][k.cu]" run -- make SM=80
  expect_contains "Kept the targets 80, because you named them"
  expect_stdout "[-arch=sm_80][k.cu]" run -- sh -c "make NVCC=bin/nvcc SM=80"
  printf 'all:\n\t@nvcc -arch=sm_60 k.cu\n' >Makefile
  for variable in JOBS=60 NUM_SMS=60 SMEM_KB=60 ARM_ARCH=6.0 CUDA_CCCL_VERSION=6.0; do
    expect_stdout "[-arch=sm_90][k.cu]" run -- make $variable
  done
  expect_stdout "[-DSM=60][-arch=sm_90][k.cu]" run -- nvcc -DSM=60 -arch=sm_60 k.cu
}

test_preserves_arguments_and_environment() {
  set_up_mock_nvcc
  expect_stdout "[a b][][--help][--][--version]" run -- show "a b" "" --help -- --version
  LC_ALL=POSIX expect_stdout POSIX run -- show --env LC_ALL
  expect_stdout text run -- cat <<<text
  TORCH_CUDA_ARCH_LIST="7.5 8.0" expect_stdout 9.0+PTX run -- show --env TORCH_CUDA_ARCH_LIST
  expect_contains 'instead of "7.5 8.0"'
  SOURCE_DATE_EPOCH=1 TORCH_CUDA_ARCH_LIST=8.0 expect_stdout 8.0 run -- show --env TORCH_CUDA_ARCH_LIST
  echo A100 >gpus
  expect_stdout cc:8.0 run @gpus -- show --env GPUARCH_ARCHITECTURES
  expect_stdout none run --ptx none -- show --env GPUARCH_PTX
  install_echo_mocks other/bin/nvcc
  expect_stdout "$TEST_DIR/other/bin/nvcc" run --cuda-toolkit-root-dir other -- sh -c "command -v nvcc"
}

test_replaced_variable_retains_the_variant_for_a_gpu() {
  set_up_mock_nvcc
  TORCH_CUDA_ARCH_LIST="7.5;9.0a" expect_stdout "8.0 9.0a+PTX" run A100 H100 -- show --env TORCH_CUDA_ARCH_LIST
  TORCH_CUDA_ARCH_LIST="9.0a" expect_stdout 8.0+PTX run A100 -- show --env TORCH_CUDA_ARCH_LIST
  NVCC_GENCODE=-gencode=arch=compute_100f,code=sm_100f expect_success gpuarch run B300 -- show --env NVCC_GENCODE
  expect_contains "-gencode=arch=compute_100f,code=sm_100f -gencode"
  TORCH_CUDA_ARCH_LIST=9.0a expect_success gpuarch H100 --format env
  expect_contains "TORCH_CUDA_ARCH_LIST='9.0+PTX'"
}

test_propagates_exit_status() {
  set_up_mock_nvcc
  run_command gpuarch run -- show --exit 42
  expect_exit_status 42
  expect_error 127 '"nothing" was not found' run -- nothing
  expect_error 127 "Put variables before gpuarch" run -- A=1 show
  touch text
  expect_error 126 "is not a program" run -- ./text
  printf '#!/nowhere\n' >script
  chmod +x script
  expect_error 126 "cannot be started" run -- ./script
  expect_error 2 "gpuarch run -- make" run make -j8
  expect_error 1 "needs CUDA 12.9 or older" run V100 -- touch ran
  assert_true "expected the command not to run" test ! -e ran
  expect_no_temporary_files
}

test_forwards_signals_in_both_directions() { # needs: python
  set_up_mock_nvcc
  # shellcheck disable=SC2016 # The inner shell expands these.
  run_command gpuarch run -- sh -c 'trap "exit 7" TERM; kill -TERM $PPID; for i in $(seq 200); do sleep 0.05; done'
  expect_exit_status 7
  expect_success "$PYTHON" -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
    "$PROGRAM" run -- sh -c 'kill -HUP $$'
  expect_last_stdout -1
  expect_no_temporary_files
}

test_compiler_probes_are_unchanged() {
  set_up_mock_nvcc
  mkdir project scratch/check
  cd project || return
  local output arguments
  output=$(mktemp)
  for arguments in "" "--dryrun -c k.cu" "-c k.cu -o /dev/null" "-x cu -c /dev/null -o k.o" "-c conftest.cu" \
    "-c k.cu -o $output" "-c $TMPDIR/check/t.cu -o $TMPDIR/check/t.o" "-c meson-private/t.cu"; do
    arguments="-arch=sm_30${arguments:+ $arguments}"
    expect_stdout "[${arguments// /][}]" run -- sh -c "nvcc $arguments; true"
    expect_not_contains Fitted
  done
  # An output file under TMPDIR does not imply a compiler probe, so the flags are still fitted.
  expect_stdout "[-arch=sm_90][k.cu][-o][$TMPDIR/check/k]" run -- sh -c "nvcc -arch=sm_30 k.cu -o $TMPDIR/check/k; true"
  expect_stdout "[-arch=sm_90][$TMPDIR/check/k.cu][-o][$TMPDIR/check/k]" run -- nvcc -arch=sm_30 "$TMPDIR/check/k.cu" -o "$TMPDIR/check/k"
  cd "$TMPDIR/check" || return
  expect_stdout "[-arch=sm_90][$PWD/k.cu][-o][$PWD/k]" run -- sh -c "nvcc -arch=sm_30 $PWD/k.cu -o $PWD/k; true"
}

test_does_not_fit_configure_script_probes() { # needs: cuda
  set_up_real_nvcc
  cat >configure <<'END'
#!/bin/sh
for number in 30 130 75; do nvcc -arch=sm_$number -ptx k.cu -o probe.ptx 2>/dev/null && break; done
echo "$0 $number"
printf 'k.o:\n\t@nvcc -arch=sm_30 -c k.cu\n' | make -f - >/dev/null
END
  chmod +x configure
  expect_stdout "./configure 75" run -- ./configure
  expect_contains "Compiler probes were not fitted"
  expect_gpu_code k.o "sass=[90] ptx=[90]"
  expect_stdout "configure 75" run -- env sh configure
}

test_packaging_variable_applies_wherever_it_is_set() {
  set_up_mock_nvcc
  local flags="-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 k.cu"
  # shellcheck disable=SC2086 # flags is a list of arguments.
  expect_stdout "[${flags// /][}]" run -- env SOURCE_DATE_EPOCH=1 nvcc $flags
  printf 'export CONDA_BUILD=1\nall:\n\t@nvcc %s\n' "$flags" >Makefile
  for option in "" --no-preload; do
    expect_stdout "[${flags// /][}]" run $option -- make
    expect_contains "packaging variable"
  done
  expect_stdout "[-gencode=arch=compute_90,code=sm_90][k.cu]" run H100 -- make
  expect_stdout "[-gencode=arch=compute_90,code=sm_90][k.cu]" run native -- make
  expect_stdout "$(gpuarch portable --format torch)" run -- sh -c "CIBUILDWHEEL=1 show --env TORCH_CUDA_ARCH_LIST"
  expect_stdout unset run -- sh -c "CIBUILDWHEEL=1 show --env NVTE_CUDA_ARCHS"
  expect_stdout 8.0 run -- sh -c "CIBUILDWHEEL=1 TORCH_CUDA_ARCH_LIST=8.0 show --env TORCH_CUDA_ARCH_LIST"
  # shellcheck disable=SC2016 # make expands the variable.
  printf 'export CONDA_BUILD=1\nall:\n\t@nvcc $(NVCC_GENCODE) k.cu\n' >Makefile
  expect_success gpuarch run -- make
  expect_contains "had already read this machine's list"
}

test_user_variables_take_precedence() {
  set_up_mock_nvcc
  CUDA_COMPUTE_CAP=89 expect_stdout 89 run T4 L4 -- show --env CUDA_COMPUTE_CAP
  CUDA_COMPUTE_CAP=86 expect_stdout 75 run T4 L4 -- show --env CUDA_COMPUTE_CAP
  CUDA_COMPUTE_CAP=89 expect_stdout "[--ptx][-arch=sm_89][k.cu]" run T4 L4 -- nvcc --ptx -arch=sm_89 k.cu
  expect_contains "1 of 1 file has no code for 7.5" "gpuarch run 75 -- ..."
  NVTE_CUDA_ARCHS="80;90" expect_stdout "80;90" run -- show --env NVTE_CUDA_ARCHS
  expect_stdout 80 run -- "$PROGRAM" run A100 -- show --env NVTE_CUDA_ARCHS
}

test_fits_flags_in_options_file() {
  set_up_mock_nvcc
  echo '-O2 -arch=sm_60 "-DA=b c"' >flags
  echo -Iinclude >includes
  expect_stdout "[-O2][-arch=sm_90][-DA=b c][-optf][includes][k.cu]" run -- nvcc --options-file flags -optf includes k.cu
  expect_stdout "[-arch=sm_90][-optf][includes][k.cu]" run -- nvcc -optf includes k.cu
  expect_stdout "[-optf][missing][k.cu]" run -- nvcc -optf missing k.cu
  expect_contains "options file cannot be parsed"
}

test_fits_clang() { # needs: toolkits clang++-19
  set_up_mock_nvcc
  link_host_programs clang++-19
  echo '__attribute__((global)) void k() {}' >k.cu
  echo 'int f();' >host.cc
  local clang="clang++-19 -nocudainc -nocudalib --cuda-path=$TOOLS/cuda-12.0/targets/x86_64-linux --cuda-device-only -c"
  PATH=$PATH:$TOOLS/cuda-12.0/bin
  printf 'all:\n\t%s --cuda-gpu-arch=sm_35 k.cu -o k.cubin\n\tclang++-19 -c host.cc\n' "$clang" >Makefile
  expect_success gpuarch run -- make
  expect_contains_once Fitted
  expect_gpu_code k.cubin "sass=[90] ptx=[]"
  # Without ptxas, the toolkit does not limit the PTX level.
  expect_success gpuarch run -- clang++-19 -nocudainc -nocudalib --cuda-device-only -S --cuda-gpu-arch=sm_35 k.cu -o k.ptx
  expect_gpu_code k.ptx "sass=[] ptx=[35]"
}
