# An upgrade must preserve the cached GPUs, request and toolkit of existing build directories.

declare -A RELEASE_COMMITS=(["1.0.0"]=90ed392 ["1.1.0"]=4f61a31)

# extract_release VERSION DIRECTORY
extract_release() {
  mkdir "$2"
  git -C "$SOURCE" archive "${RELEASE_COMMITS[$1]}" | tar -x -C "$2" --exclude=tests
}

# Installs release 1.1.0 in prefix/. The release is built once, under a lock, for all tests.
install_release_1_1() {
  local directory=$BUILD/tests/release-1.1.0
  (
    "$(find_host_program flock)" 9
    [ ! -e "$directory/done" ] || exit 0
    rm -rf "$directory"
    extract_release 1.1.0 "$directory"
    cmake -S "$directory" -B "$directory/build" -DCMAKE_BUILD_TYPE=None && cmake --build "$directory/build" -j2 && touch "$directory/done"
  ) 9>"$directory.lock" >/dev/null
  run_checked cmake --install "$directory/build" --prefix prefix
}

# Installs the current build in prefix/, then mocks a machine with no GPU and CUDA 13.0 as the
# default toolkit.
upgrade_and_remove_gpus() {
  rm -r prefix
  install_gpuarch
  mock_machine
  install_mock_toolkit . 13.0
}

check_vendored_upgrade() {
  extract_release "$1" vendor
  VENDORED_DIR=$TEST_DIR/vendor/cmake
  export FAKE_DRIVER_CUDA=19000
  mock_machine "20b0 A100" "2330 H100"
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
  CUDA_PATH=$TOOLS/cuda-12.8 GPUARCH_PTX=none configure_project "-DCMAKE_CUDA_ARCHITECTURES=auto;T4"
  expect_variable GPUArch_VERSION "$1"
  cp tree/compile_commands.json before.json
  rm -r vendor/{cmake,helper}
  cp -r "$SOURCE"/{cmake,helper} vendor
  mock_machine
  install_mock_toolkit . 13.0
  for _ in 1 2; do
    configure_project
    expect_contains "(cached; no GPU is detected now), CUDA 12.8 (from the environment's CUDA_PATH)"
    expect_empty_stderr
    expect_architectures "75-real;80-real;90-real"
    assert_true "expected unchanged compile commands" cmp before.json tree/compile_commands.json
  done
  expect_cache_entry _GPUArch_KEPT_REQUEST "auto;T4"
}

test_opens_vendored_build_directory_of_1_0() { # needs: toolkits history
  check_vendored_upgrade 1.0.0
}

test_opens_vendored_build_directory_of_1_1() { # needs: toolkits history
  check_vendored_upgrade 1.1.0
}

test_opens_cmake_build_directory_of_run_1_1() { # needs: toolkits history
  install_release_1_1
  export FAKE_DRIVER_CUDA=19000
  mock_machine "20b0 A100"
  write_project 'project(p CUDA)' 'add_library(k OBJECT k.cu)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES 60 75 80 90)'
  run_checked prefix/bin/gpuarch run auto T4 --cuda-toolkit-root-dir "$TOOLS/cuda-12.8" -- "$CMAKE" -S src -B tree
  expect_variable GPUArch_VERSION 1.1.0
  cp tree/compile_commands.json before.json
  upgrade_and_remove_gpus
  expect_success cmake tree
  expect_contains "Found GPUArch: 75;80 " "CUDA 12.8"
  expect_variable GPUArch_VERSION "$(gpuarch --version | cut -d' ' -f2)"
  expect_target_architectures k "75;80"
  assert_true "expected unchanged compile commands" cmp before.json tree/compile_commands.json
}

test_opens_meson_build_directory_of_run_1_1() { # needs: toolkits history meson ninja
  install_release_1_1
  link_host_programs meson ninja
  export FAKE_DRIVER_CUDA=19000
  mock_machine "20b0 A100"
  echo '__global__ void k() {}' >k.cu
  cat >meson.build <<'END'
project('p')
custom_target('k', input: 'k.cu', output: 'k.o', build_by_default: true,
  command: [find_program('nvcc'), '-gencode=arch=compute_75,code=sm_75', '-gencode=arch=compute_80,code=sm_80', '-c', '@INPUT@', '-o', '@OUTPUT@'])
END
  run_checked prefix/bin/gpuarch run --cuda-toolkit-root-dir "$TOOLS/cuda-12.8" -- meson setup tree
  upgrade_and_remove_gpus
  expect_success ninja -C tree -v
  expect_contains "$TOOLS/cuda-12.8"
  expect_gpu_code tree/k.o "sass=[80] ptx=[]"
}
