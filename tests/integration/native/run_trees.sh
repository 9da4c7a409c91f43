# Tests of build directories that are reused after gpuarch run exits.
# shellcheck source=/dev/null
. "$SOURCE/tests/support/builds.sh"

set_up_make_tree() {
  set_up_mock_nvcc
  install_writing_nvcc
  mkdir tree
  touch tree/{a,b}.cu
  cat >tree/Makefile <<END
NVCC = nvcc
\$(OUT)lib: \$(OUT)a.o \$(OUT)b.o ; cat \$^ >\$@
\$(OUT)%.o: %.cu ; \$(NVCC) $TWO_TARGETS -c \$< -o \$@
END
}

expect_compile_count() { assert_true "expected $1 compiles" test "$(wc -l <compiled)" = "$1"; }

test_make_rebuilds_for_other_gpus() {
  set_up_make_tree
  expect_success gpuarch run -- make -C tree
  expect_success gpuarch run H100 -- sh -c "cd tree && make"
  expect_compile_count 2
  mv tree moved
  touch moved/b.cu
  expect_success gpuarch run A100 -- make -sC moved
  expect_contains "Marked 2 files"
  expect_not_contains "not rebuilt"
  expect_compiled_architectures "80 80" moved/lib
}

test_make_rebuilds_intermediate_files_and_by_products() {
  set_up_make_tree
  mkdir tree/sources
  touch tree/sources/c.cu
  cat >tree/Makefile <<END
VPATH = sources
all: ; \$(MAKE) lib
lib: a.data b.data c.data ; cat \$^ >\$@
%.o: %.cu ; nvcc $TWO_TARGETS -c \$< -o \$@
%.data: %.o ; cp \$< \$@
b.data: b.cu ; cd sources && nvcc $TWO_TARGETS -c ../b.cu -o b.o && cp b.o ../b.data
END
  for number in 90 80 80 90; do
    expect_success gpuarch run $number -- make -C tree
    expect_compiled_architectures "$number $number $number" tree/lib
  done
  expect_compile_count 9
}

test_make_preserves_output_directory_of_other_gpus() {
  set_up_make_tree
  mkdir tree/{a100,h100}
  expect_success gpuarch run -- make -C tree OUT=h100/
  expect_success gpuarch run A100 -- make -C tree OUT=a100/
  expect_contains 'h100/a.o" was compiled for other GPUs, and was not rebuilt'
  expect_success gpuarch run -- make -C tree OUT=h100/
  expect_compile_count 4
  expect_compiled_architectures "90 90" tree/h100/lib
}

test_nvcc_command_stops_make_in_tree_of_other_gpus() {
  set_up_make_tree
  expect_success make -C tree "NVCC=$PROGRAM nvcc"
  mock_machine "20b0 A100"
  touch -d "next minute" tree/b.cu
  run_command make -C tree "NVCC=$PROGRAM nvcc"
  expect_exit_status 2
  expect_contains "run the same make command again"
  expect_success make -C tree "NVCC=$PROGRAM nvcc"
  expect_compiled_architectures "80 80" tree/lib
}

test_ninja_rebuilds_for_other_gpus() { # needs: ninja
  set_up_make_tree
  # shellcheck disable=SC2016 # Ninja expands these.
  printf 'rule cuda\n  command = nvcc %s -c $in -o $out\nbuild a.o: cuda a.cu\n' "$TWO_TARGETS" >tree/build.ninja
  for number in 90 80 80; do
    expect_success gpuarch run $number -- ninja -C tree
    expect_compiled_architectures $number tree/a.o
  done
  expect_compile_count 2
}

test_meson_fitting_persists_without_run() { # needs: cuda meson ninja
  set_up_real_nvcc
  link_host_programs meson
  cat >meson.build <<'END'
project('p')
nvcc = find_program('/nowhere/nvcc', 'nvcc')
custom_target('k', input: 'k.cu', output: 'k.o', build_by_default: true,
  command: [nvcc, '-arch=sm_52', '-c', '@INPUT@', '-o', '@OUTPUT@'])
END
  expect_success gpuarch run A100 -- meson setup tree
  expect_success gpuarch run -- meson setup --wipe tree
  expect_contains "stores the GPUs of its first setup"
  expect_success ninja -C tree
  expect_gpu_code tree/k.o "sass=[80] ptx=[80]"
  run_command grep -r "$TEST_DIR/scratch" tree
  expect_exit_status 1
}

test_meson_directory_is_cached_and_builds_after_uninstall() { # needs: toolkits meson ninja ccache
  mock_h100_machine
  link_host_programs meson ccache
  install_gpuarch
  echo '__global__ void k() {}' >k.cu
  printf '%s\n' "project('p', 'cpp', 'cuda')" "static_library('k', 'k.cu', cuda_args: '$TWO_TARGETS'.split())" >meson.build
  PATH=$PATH:$TOOLS/cuda-12.0/bin
  export LIBRARY_PATH=$TOOLS/cuda-12.0/lib
  expect_success prefix/bin/gpuarch run -- meson --buildtype plain tree
  rm -r prefix
  for _ in 1 2; do
    run_checked ninja -C tree -t clean
    expect_success ninja -C tree
    expect_gpu_code tree/libk.a.p/k.cu.o "sass=[90] ptx=[]"
  done
  expect_success ccache --print-stats
  expect_contains $'direct_cache_hit\t1'
}

test_cmake_directory_builds_after_uninstall() { # needs: toolkits
  mock_h100_machine
  install_gpuarch
  local library=('add_library(k OBJECT k.cu)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 80-real 90-real)')
  write_project 'project(child CUDA)' "${library[@]}"
  mv src child
  write_project 'project(p CUDA)' "${library[@]}" 'include(ExternalProject)' \
    "ExternalProject_Add(child SOURCE_DIR $TEST_DIR/child BINARY_DIR child INSTALL_COMMAND \"\")"
  run_checked prefix/bin/gpuarch run --cuda-toolkit-root-dir "$TOOLS/cuda-12.8" -- "$CMAKE" -S src -B tree
  build_project --target child
  rm -r prefix
  touch src/CMakeLists.txt child/CMakeLists.txt child/k.cu
  build_project
  expect_success cmake --build tree/child
  expect_gpu_code tree/CMakeFiles/k.dir/k.cu.o "sass=[90] ptx=[]"
  expect_gpu_code tree/child/CMakeFiles/k.dir/k.cu.o "sass=[90] ptx=[]"
}
