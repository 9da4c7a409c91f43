# Compilation of the helper program by the vendored module, including failure modes.

set_up() {
  mkdir -p "${1:-vendor}"
  cp -r "$SOURCE/cmake" "$SOURCE/helper" "${1:-vendor}"
  VENDORED_DIR=$TEST_DIR/${1:-vendor}/cmake
  install_mock_toolkit . 13.0
  mock_machine "2330 H100"
}

# install_mock_compilers SCRIPT: installs SCRIPT as cc, gcc, c++ and g++.
install_mock_compilers() {
  for name in cc gcc c++ g++; do
    printf '#!/bin/sh\n%s\n' "$1" >bin/$name
    chmod +x bin/$name
  done
}

test_rebuilds_only_after_upgrade() {
  set_up
  install_mock_compilers "[ \$1 = -v ] || echo >>$TEST_DIR/calls; exec $(find_host_program cc) \"\$@\""
  configure_project
  expect_architectures 90
  rm calls
  configure_project
  assert_true "expected no recompilation" test ! -e calls
  sed -i 's/GPUARCH_VERSION "/&9/' vendor/helper/include/gpuarch.h
  configure_project
  assert_true "expected the upgraded helper's version" grep -q '^GPUArch_VERSION=9' tree/variables
}

test_detects_source_changes_regardless_of_mtime() {
  set_up
  local header=helper/include/gpuarch.h
  cp -a vendor first
  cp -a vendor third
  sed -i 's/GPUARCH_VERSION "./GPUARCH_VERSION "8/' third/$header
  touch -r vendor/$header third/$header
  configure_project
  cp -p third/$header vendor/$header # Preserves size, mtime and inode.
  configure_project
  assert_true "expected a rebuild after an in-place edit" grep -q '^GPUArch_VERSION=8' tree/variables
  configure_project
  mv vendor second
  mv first vendor
  configure_project
  assert_true "expected a rebuild from older sources at the same path" grep -q '^GPUArch_VERSION=1' tree/variables
  configure_project
  VENDORED_DIR=$TEST_DIR/third/cmake configure_project
  assert_true "expected a rebuild from sources at another path" grep -q '^GPUArch_VERSION=8' tree/variables
  rm -r tree/CMakeFiles/GPUArch/helper/*/
  VENDORED_DIR=$TEST_DIR/third/cmake configure_project
  expect_contains "kernel probe"
}

test_repeated_find_package_logs_once() {
  set_up
  export FAKE_PIDS=$TEST_DIR/pids
  write_project 'project(p NONE)' 'foreach(i RANGE 99)' 'find_package(GPUArch)' 'endforeach()'
  configure_project
  expect_contains_once GPUArch
  expect_architectures 90
  assert_true "nvcc ran $(wc -l <pids) times" test "$(wc -l <pids)" -le 12
}

test_environment_change_invalidates_cached_response() {
  set_up
  write_project 'project(p NONE)' 'foreach(i RANGE 4)' 'find_package(GPUArch)' 'endforeach()' 'set(ENV{CUDAARCHS} 75)' 'find_package(GPUArch)'
  configure_project
  expect_architectures 75
}

test_supports_paths_with_spaces_quotes_and_unicode() {
  set_up "l'été [v2] \$HOME"
  install_mock_toolkit 'the "new" cuda' 12.8
  echo A100 >'our "gpus".txt'
  BUILD_TREE="bâti 'x' y" configure_project "-DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=$TEST_DIR/the \"new\" cuda" "-DGPUARCH_ARCHITECTURES=native;@$TEST_DIR/our \"gpus\".txt"
  expect_contains "Found GPUArch: 80-real;90" "CUDA 12.8"
}

# The Turkish locale has a decimal comma, and tolower('I') is not 'i'.
test_supports_turkish_locale() { # needs: locales
  set_up
  mkdir locales
  expect_success "$(find_host_program localedef)" -i tr_TR -f UTF-8 locales/tr_TR.UTF-8
  export LOCPATH=$TEST_DIR/locales
  LC_ALL=tr_TR.UTF-8 expect_success seq 0.5 0.5
  expect_last_stdout 0,5
  LC_ALL=tr_TR.UTF-8 configure_project -DGPUARCH_ARCHITECTURES="NVIDIA TITAN RTX;NATIVE" -DGPUARCH_TIMEOUT=9.5
  expect_contains "Found GPUArch: 75-real;90"
}

test_supports_read_only_source_tree() { # needs: mounts
  set_up
  write_project
  for directory in src vendor; do mount --bind -o ro $directory $directory; done
  configure_project
  expect_architectures 90
  umount src vendor
}

test_recovers_from_sigint_during_build() {
  set_up
  write_project
  export FAKE_PIDS=$TEST_DIR/pids
  # The mock linker sends SIGINT to CMake's process group, as Ctrl-C does.
  install_mock_compilers "case \"\$*\" in *gpuarch.exe*) echo \$\$ >>$FAKE_PIDS; echo half >gpuarch.exe; kill -INT -\$PPID; exit 1;; esac
exec $(find_host_program cc) \"\$@\""
  run_command setsid -w env --default-signal=INT "$CMAKE" -S src -B tree -DCMAKE_MODULE_PATH="$VENDORED_DIR"
  assert_true "expected CMake to be interrupted" test "$STATUS" != 0 -a ! -e tree/variables
  assert_true "expected a partially written gpuarch.exe" compgen -G 'tree/CMakeFiles/GPUArch/helper/*/*/gpuarch.exe'
  expect_no_leaked_processes
  rm bin/{cc,gcc,c++,g++}
  configure_project
  expect_contains "kernel probe"
}

test_supports_concurrent_configures() {
  set_up
  # CMake itself is not safe to run twice in one build tree, so only the helper directory is shared.
  mkdir -p shared {one,two}/CMakeFiles/GPUArch
  write_project
  for tree in one two; do
    ln -s "$TEST_DIR/shared" $tree/CMakeFiles/GPUArch/helper
    cmake -S src -B $tree -DCMAKE_MODULE_PATH="$VENDORED_DIR" >$tree.log 2>&1 &
  done
  wait
  for tree in one two; do assert_true "$(cat $tree.log)" grep -q "kernel probe" $tree.log; done
}

test_falls_back_without_c_compiler() {
  set_up
  install_mock_compilers "exit 1"
  configure_fresh "-DCMAKE_CUDA_ARCHITECTURES=80;90a"
  expect_architectures "80;90a"
  expect_contains unchecked
  rm -r tree
  expect_configure_error '-DGPUARCH_ARCHITECTURES="80;90"'
  configure_project -DGPUARCH_FALLBACK=75
  expect_architectures 75
  install_mock_tool deviceQuery
  set_mock_gpus "12.0 B" "8.6 A" "8.6 A"
  configure_project
  expect_architectures "75;86;120"
  configure_fresh -DCMAKE_CUDA_FLAGS=-arch=sm_90
  expect_architectures OFF
  configure_fresh
  expect_architectures "86;120"
  printf '%s\n' '#!/bin/sh' 'echo 9.0; echo "Unable to determine the device handle for GPU 0000:08:00.0"; echo 8.0' >bin/nvidia-smi
  chmod +x bin/nvidia-smi
  configure_fresh
  expect_architectures "80;90"
  rm bin/nvidia-smi bin/deviceQuery
  configure_project
  expect_architectures "80;90"
  install_mock_tool deviceQuery
  SOURCE_DATE_EPOCH=1 expect_configure_error "cannot resolve"
  expect_configure_error 'cannot resolve "A100"' -DGPUARCH_ARCHITECTURES=A100
}

test_fallback_detects_gpus_unless_cross_compiling() {
  set_up
  install_mock_compilers "exit 1"
  install_mock_tool deviceQuery
  set_mock_gpus "8.6 A"
  write_project 'find_package(GPUArch)' 'project(p NONE)'
  echo 'list(APPEND CMAKE_PREFIX_PATH /packages)' >packages.cmake
  configure_project -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/packages.cmake"
  expect_architectures 86
  echo 'set(GPUARCH_ARCHITECTURES "80;90")' >>packages.cmake
  configure_project
  expect_architectures "80;90"
  rm -r tree
  expect_configure_error "cannot resolve" -DCMAKE_TOOLCHAIN_FILE="$SOURCE/tests/toolchains/aarch64.cmake"
}

test_fallback_preserves_user_toolkit_and_list() { # needs: mounts
  set_up
  hide_installed_toolkits
  install_mock_compilers "exit 1"
  install_mock_toolkit other 12.4
  rm bin/nvcc
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'set(compiler $ENV{CUDACXX})'
  CUDAARCHS=80 configure_fresh
  expect_variable GPUArch_FOUND FALSE
  CUDAARCHS="80;86" configure_fresh -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TEST_DIR/other"
  expect_variable compiler "$TEST_DIR/other/bin/nvcc"
  expect_variable CUDAToolkit_ROOT "$TEST_DIR/other"
  configure_project
  expect_architectures "80;86"
  CUDAToolkit_ROOT=$TEST_DIR/other configure_fresh -DGPUARCH_ARCHITECTURES=80
  expect_variable compiler "$TEST_DIR/other/bin/nvcc"
}

test_falls_back_in_noexec_build_directory() { # needs: mounts
  set_up
  mkdir tree
  mount -t tmpfs -o noexec none tree
  configure_project -DGPUARCH_ARCHITECTURES=86
  expect_architectures 86
  expect_contains unchecked
  umount tree
}

test_rebuilds_when_installed_program_is_not_executable() {
  set_up
  VENDORED_DIR=
  install_gpuarch
  echo "for another machine" >prefix/bin/gpuarch
  chmod -x prefix/bin/gpuarch
  configure_project
  expect_contains "kernel probe"
}

test_builds_with_visual_studio_generator() {
  # Visual Studio is unavailable, so a CMake wrapper builds the generated project with Make.
  printf '#!/bin/sh\ncase $2 in -G*) set -- . ;; esac\nexec "%s" "$@"\n' "$CMAKE" >bin/cmake
  chmod +x bin/cmake
  mkdir dir
  printf '%s\n' "include($SOURCE/cmake/GPUArch/BuildHelper.cmake)" "set(CMAKE_COMMAND $TEST_DIR/bin/cmake)" '_gpuarch_compile_program(${directory} cl)' >script.cmake
  run_checked cmake -DDESTINATION=bundle -P "$SOURCE/packaging/bundle.cmake"
  expect_success cmake "-DCMAKE_GENERATOR=Visual Studio" -Ddirectory="$TEST_DIR/dir" -Dprogram_source="$TEST_DIR/bundle/gpuarch.c" -Dinclude_directory="$TEST_DIR/bundle" -P script.cmake
  echo step=intersect >message
  expect_success dir/gpuarch.exe internal-module message
  expect_contains _gpuarch_actions
}

test_compiles_tool_once_on_demand() {
  set_up
  install_mock_compilers "exec $(find_host_program cc) \"\$@\""
  configure_project "-DGPUARCH_ARCHITECTURES=A100"
  program=$(sed -n 's/^GPUArch_EXECUTABLE=//p' tree/variables)
  install_mock_compilers "echo no space left; exit 1"
  run_command "$program" A100
  expect_exit_status 2
  expect_contains "no space left" gpuarch-cli.c "install GPUArch"
  install_mock_compilers "exec $(find_host_program cc) \"\$@\""
  expect_success "$program" --format torch @- <<<A100
  expect_last_stdout 8.0+PTX
  install_mock_compilers "exit 1"
  run_command "$program" check src --gpus A100
  expect_exit_status 1
  expect_contains "no GPU code"
}
