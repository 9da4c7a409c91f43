# Tests of the vendorable bundle. With TEST_BUNDLE set, the other module tests also run against the
# bundle.

# make_bundle DIRECTORY
make_bundle() {
  run_checked cmake "-DDESTINATION=$1" -P "$SOURCE/packaging/bundle.cmake"
  VENDORED_DIR=$TEST_DIR/$1
}

test_is_reproducible_with_version_and_license() { # needs: toolkits
  make_bundle bundle
  CMAKE=$TOOLS/cmake-3.18/bin/cmake make_bundle again
  expect_success ls bundle
  expect_last_stdout $'FindGPUArch.cmake\ngpuarch-cli.c\ngpuarch.c'
  for name in FindGPUArch.cmake gpuarch.c gpuarch-cli.c; do
    expect_success cmp bundle/$name again/$name
    expect_success head -30 bundle/$name
    expect_contains "GPUArch $(gpuarch --version | cut -d' ' -f2)" "SPDX-License-Identifier: MIT" "$(<"$SOURCE/LICENSE")"
  done
}

test_contains_every_source_file() {
  make_bundle bundle
  shopt -s globstar
  for file in "$SOURCE"/helper/**/*.[ch] "$SOURCE"/cmake/GPUArch/*; do
    name=${file#"$SOURCE/"}
    case $name in
    helper/runtime/gpuarch.c | helper/runtime/sources.h | */preload/* | */ModuleCopy.cmake) continue ;;
    helper/tool/*) expected=gpuarch-cli.c ;;
    helper/*) expected=gpuarch.c ;;
    *) expected=FindGPUArch.cmake ;;
    esac
    assert_true "expected $name in $expected" grep -qF -- "---- $name ----" "bundle/$expected"
  done
}

# Any source files may share a translation unit, so static names must be unique across helper/.
test_compiles_as_one_translation_unit() { # needs: x86_64-w64-mingw32-gcc
  make_bundle bundle
  for compiler in gcc x86_64-w64-mingw32-gcc; do
    expect_success "$(find_host_program $compiler)" -std=c11 -Wall -Wextra -Werror -fsyntax-only bundle/gpuarch.c
  done
  expect_success gcc -std=c2x -w -fsyntax-only bundle/gpuarch-cli.c
}

test_rejects_source_directory_as_destination() {
  cp -r "$SOURCE/cmake" .
  run_command cmake -DDESTINATION=cmake -P "$SOURCE/packaging/bundle.cmake"
  expect_exit_status 1
  expect_success cmp cmake/FindGPUArch.cmake "$SOURCE/cmake/FindGPUArch.cmake"
  run_command cmake -P "$SOURCE/packaging/bundle.cmake"
  expect_contains -DDESTINATION=DIR
}

test_check_and_library_build_on_oldest_cmake() { # needs: toolkits cuda
  CC_FOR_BUILD=$(find_host_program gcc) # gpuarch requires C23, but the test's default compiler is GCC 12.
  export CC_FOR_BUILD
  make_bundle "l'été [v2]"
  mock_machine "2330 H100"
  set_mock_gpus "9.0 H100"
  write_project 'project(p CXX)' 'find_package(GPUArch 1.0 REQUIRED)' 'enable_language(CUDA)' 'add_library(k STATIC k.cu)' \
    'gpuarch_check(k GPUS H100)' 'add_executable(app app.cpp)' 'target_link_libraries(app GPUArch::gpuarch)'
  printf '#include <gpuarch.h>\nint main() { static gpuarch_machine m; gpuarch_query(0, &m); return m.gpus[0].capability; }\n' >src/app.cpp
  CMAKE=$TOOLS/cmake-3.18/bin/cmake
  CUDACXX=$NVCC configure_project
  build_project
  expect_contains native
  run_command tree/app
  expect_exit_status 90
  configure_project
  build_project
  expect_not_contains Building
}

test_supports_autofill() { # needs: toolkits cuda
  make_bundle bundle
  mock_machine "2330 H100"
  write_project 'set(CMAKE_CUDA_ARCHITECTURES 50 80 90)' 'project(p CUDA)' 'project(again)' 'add_library(k STATIC k.cu)'
  for pair in 3.18=INCLUDE_BEFORE newest=TOP_LEVEL_INCLUDES; do
    rm -rf tree
    CUDACXX=$NVCC expect_success "$TOOLS/cmake-${pair%=*}/bin/cmake" -S src -B tree "-DCMAKE_PROJECT_${pair#*=}=$TEST_DIR/bundle/FindGPUArch.cmake"
    expect_contains_once "GPUArch: fitted"
    expect_success grep -o 'compute_[0-9]*,code' tree/compile_commands.json
    expect_last_stdout compute_90,code
  done
}

test_detects_upgrade_and_missing_file() {
  make_bundle bundle
  install_mock_toolkit . 13.0
  configure_project -DGPUARCH_ARCHITECTURES=A100
  sed -i 's/GPUARCH_VERSION "/&9/' bundle/gpuarch.c
  build_project # Triggers a reconfigure.
  assert_true "expected the upgraded helper's version" grep -q '^GPUArch_VERSION=9' tree/variables
  rm bundle/gpuarch.c
  expect_configure_error "gpuarch.c is missing"
}

test_check_uses_installed_tool_if_cli_source_is_missing() { # needs: cuda
  make_bundle bundle
  rm bundle/gpuarch-cli.c
  mock_machine "2330 H100"
  export CUDACXX=$NVCC
  write_project 'project(p CXX)' 'find_package(GPUArch REQUIRED)' 'enable_language(CUDA)' 'add_library(k STATIC k.cu)' 'gpuarch_check(k)'
  configure_with_cached_compiler
  expect_exit_status 1
  expect_contains "gpuarch-cli.c is missing" "install GPUArch"
  ln -s "$PROGRAM" bin/gpuarch
  configure_project
  build_project
  expect_contains native
}
