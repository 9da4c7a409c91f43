# Tests of the summary and warnings that gpuarch run prints.
# shellcheck source=/dev/null
. "$SOURCE/tests/support/builds.sh"

test_counts_files_with_no_code() {
  set_up_mock_nvcc
  expect_success gpuarch run "RTX 5090" -- sh -c "nvcc -arch=sm_80 -c a.cu; nvcc -gencode arch=compute_90a,code=sm_90a -c b.cu; nvcc a.o b.o"
  expect_contains '1 of 2 files has no code for 12.0. "b.cu" is compiled for 90a-real'
  expect_success gpuarch run -- sh -c "nvcc -arch=sm_80 -c a.cu; nvcc -arch=sm_80 -c b.cu; nvcc -arch=sm_100a -c host.cpp"
  expect_contains_once "Fitted the targets from 80"
  expect_not_contains warning
}

test_lto_objects_are_not_reported_as_ptx() {
  set_up_mock_nvcc
  expect_success gpuarch run -- nvcc -dlto -arch=sm_80 -dc k.cu
  expect_not_contains "only PTX"
  expect_success gpuarch run -- nvcc -arch=sm_80 -ptx k.cu
  expect_contains "only PTX"
}

test_reports_preserved_ptx_level() {
  set_up_mock_nvcc
  expect_success gpuarch run -- nvcc -arch=sm_80 k.cu
  expect_contains "PTX level 80 was kept" "gpuarch run 90 -- ..."
  expect_stdout "[-arch=sm_90][k.cu]" run 90 -- nvcc -arch=sm_80 k.cu
  expect_not_contains "PTX level"
}

test_reports_macro_with_removed_target() {
  set_up_mock_nvcc
  expect_success gpuarch run -- sh -c "nvcc -arch=sm_60 -DCUDA_ARCH=60 -c a.cu; nvcc -arch=sm_60 -DCUDA_ARCH=60 -DBLOCK=60 -c b.cu"
  expect_contains_once "names a target that is no longer compiled"
  expect_contains '"CUDA_ARCH=60"' "option to 90"
  expect_success gpuarch nvcc -arch=sm_60 -DCUDA_ARCH=60 a.cu
  expect_contains '"CUDA_ARCH=60"'
}

test_reports_first_file_during_the_build() {
  set_up_mock_nvcc
  # The build discards nvcc's output for a.cu, then polls .err until gpuarch prints the warning.
  expect_success gpuarch run -- sh -c "nvcc -arch=sm_100a -c a.cu >/dev/null 2>&1; nvcc -arch=sm_100a -c b.cu;
    timeout 20 sh -c 'until grep -q a.cu .err; do sleep 0.05; done'"
  expect_contains_once 'warning: "a.cu" is compiled for'
  expect_not_contains '"b.cu"'
  expect_contains "2 of 2 files have no code for 9.0"
}

test_distinguishes_cubin_and_ptx_outputs() {
  set_up_mock_nvcc
  expect_success gpuarch run -- nvcc --ptx -gencode arch=compute_80,code=sm_80 k.cu
  expect_not_contains "no code"
  expect_contains "only PTX for 9.0"
  expect_success gpuarch run -- nvcc -cubin -arch=sm_80 k.cu
  expect_contains "1 of 1 file has no code for 9.0"
  expect_not_contains "compile that PTX"
  expect_success gpuarch run -- sh -c "nvcc -cubin -arch=sm_80 k.cu -o 80.cubin; nvcc -cubin -arch=sm_90 k.cu -o 90.cubin"
  expect_not_contains warning
}

test_reports_cleared_environment() {
  set_up_mock_nvcc
  expect_stdout "[-arch=sm_60][k.cu]" run -- env -i bin/nvcc -arch=sm_60 k.cu
  expect_contains "started nvcc with a cleared environment"
  expect_not_contains Fitted "was seen"
  printf 'all:\n\t@bin/nvcc -arch=sm_60 k.cu\n' >Makefile
  expect_success gpuarch run -- sh -c "nvcc -arch=sm_60 k.cu; env -u LD_PRELOAD make; env -i bin/show"
  expect_contains Fitted "started make with a cleared environment"
}

test_nested_run_reports_for_itself() {
  set_up_mock_nvcc
  expect_stdout "[-arch=sm_80][k.cu]" run -- "$PROGRAM" run A100 -- nvcc -arch=sm_60 k.cu
  expect_contains_once "Fitted the targets from 60 to 80"
  expect_not_contains "was seen" "no code"
  expect_no_temporary_files
}

test_fits_custom_commands_but_not_cmake_compiles() {
  set_up_mock_nvcc
  expect_stdout "[-arch=sm_90][k.cu][-o][CMakeFiles/k.dir/k.o]" run -- nvcc -arch=sm_60 k.cu -o CMakeFiles/k.dir/k.o
  local option=-forward-unknown-to-host-compiler
  expect_stdout "[$option][-arch=sm_80][k.cu][-o][CMakeFiles/k.dir/k.o]" run -- nvcc $option -arch=sm_80 k.cu -o CMakeFiles/k.dir/k.o
  expect_contains "which CMake chose when it configured"
  expect_not_contains Fitted
}

test_fits_make_that_cmake_starts() {
  set_up_mock_nvcc
  write_project 'project(p NONE)' 'execute_process(COMMAND nvcc -arch=sm_60 probe.cu)' "execute_process(COMMAND make -C $TEST_DIR)"
  printf 'all:\n\t@nvcc -arch=sm_60 k.cu\n' >Makefile
  install_gpuarch
  expect_success prefix/bin/gpuarch run -- "$CMAKE" -S src -B tree
  expect_contains "[-arch=sm_60][probe.cu]" "[-arch=sm_90][k.cu]"
}
