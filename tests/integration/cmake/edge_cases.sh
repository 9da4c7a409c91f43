# Edge cases of the CMake module, with a mock nvcc.

set_up() {
  install_mock_toolkit . 13.0
  mock_machine "${1:-2330 H100}"
  VENDORED_DIR=
}

test_cuda_is_optional_on_unsupported_gpu() {
  set_up "1b80 GTX 1080"
  install_mock_toolkit other 12.4
  write_project 'project(p NONE)' 'find_package(GPUArch ${FIND_ARGUMENTS})' 'set(reason "${GPUArch_NOT_FOUND_MESSAGE}")'
  configure_project -DFIND_ARGUMENTS=QUIET
  expect_empty_stderr
  assert_true "expected GPUArch_FOUND to be false" grep -qE '^GPUArch_FOUND=(0|FALSE)$' tree/variables
  assert_true "expected the reason in GPUArch_NOT_FOUND_MESSAGE" grep -q '^reason=GTX 1080 (6.1) needs CUDA 12.9 or older' tree/variables
  expect_variable GPUArch_CAPABILITIES 6.1
  expect_configure_error "GTX 1080 (6.1) needs CUDA 12.9 or older" -DFIND_ARGUMENTS=REQUIRED
  expect_configure_error "needs CUDA 12.9 or older" -DFIND_ARGUMENTS=QUIET -DGPUARCH_ARCHITECTURES=V100
  configure_project -UGPUARCH_ARCHITECTURES -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TEST_DIR/other"
  expect_architectures 61
  configure_project -DGPUARCH_MIN_ARCH=70
  assert_true "expected the reason in GPUArch_NOT_FOUND_MESSAGE" grep -q "^reason=.*below this project's minimum" tree/variables
}

test_optional_example_builds_for_cpu_on_unsupported_gpu() {
  set_up "1b80 GTX 1080"
  build_example optional
  expect_contains "Could NOT find GPUArch: GTX 1080"
  expect_success tree/optional
  expect_last_stdout "144, on the CPU"
}

test_sets_numeric_result_variables() {
  set_up
  configure_project "-DGPUARCH_ARCHITECTURES=120f-real;120-virtual;89-real"
  expect_variable GPUArch_NUMBERS "89;120"
  expect_variable GPUArch_MIN_ARCHITECTURE 89
  expect_variable GPUArch_MAX_ARCHITECTURE 120
}

test_reconfigure_on_unsupported_gpu_warns() {
  set_up
  configure_project
  mock_machine "1db4 V100"
  configure_project
  expect_architectures 90
  expect_contains "90 will not run on this machine's V100" "needs CUDA 12.9 or older"
  expect_not_contains "add auto"
}

test_packaging_configure_is_not_cached() {
  set_up
  SOURCE_DATE_EPOCH=1 configure_project
  expect_variable GPUArch_SOURCE fallback
  configure_project
  expect_architectures 90
}

test_reports_ignored_torch_cuda_arch_list() {
  set_up "2684 RTX 4090"
  TORCH_CUDA_ARCH_LIST="8.0 9.0+PTX" configure_project
  expect_architectures 89
  expect_contains "TORCH_CUDA_ARCH_LIST (8.0 9.0+PTX) is not used"
}

test_visual_studio_toolkit_takes_precedence() {
  set_up
  install_mock_toolkit v12.0 12.0
  install_mock_toolkit custom/nvcc 12.4
  export CUDA_PATH=$TEST_DIR CUDA_PATH_V12_0=$TEST_DIR/v12.0
  configure_fresh -DCMAKE_VS_PLATFORM_TOOLSET_CUDA=12.0
  expect_variable GPUArch_CUDA_VERSION 12.0
  configure_fresh "-DCMAKE_VS_PLATFORM_TOOLSET_CUDA_CUSTOM_DIR=$TEST_DIR/custom"
  expect_variable GPUArch_CUDA_VERSION 12.4
  rm -r tree
  expect_configure_error "Visual Studio chooses the toolkit" -DCMAKE_VS_PLATFORM_TOOLSET_CUDA=12.0 "-DCUDAToolkit_ROOT=$TEST_DIR"
}

test_cudatoolkit_root_precedes_findcuda_root() {
  set_up
  install_mock_toolkit one 12.0
  install_mock_toolkit two 12.4
  configure_fresh "-DCUDA_TOOLKIT_ROOT_DIR=$TEST_DIR/two"
  expect_variable GPUArch_CUDA_VERSION 12.4
  configure_fresh "-DCUDA_TOOLKIT_ROOT_DIR=$TEST_DIR/two" "-DCUDAToolkit_ROOT=$TEST_DIR/one"
  expect_variable GPUArch_CUDA_VERSION 12.0
}

# With CMake older than 3.24, CPM writes a stub find module, possibly after adding the package.
test_cpm_stub_does_not_shadow_module() { # needs: toolkits
  set_up
  CMAKE=$TOOLS/cmake-3.18/bin/cmake
  write_project 'project(p NONE)' 'set(CPM_MODULE_PATH ${CMAKE_BINARY_DIR}/stubs)' 'list(APPEND CMAKE_MODULE_PATH ${CPM_MODULE_PATH})' \
    'function(add)' "add_subdirectory($SOURCE gpuarch)" 'endfunction()' 'add()' \
    'file(WRITE ${CPM_MODULE_PATH}/FindGPUArch.cmake "set(GPUArch_FOUND TRUE)")' 'find_package(GPUArch REQUIRED)'
  configure_project
  expect_architectures 90
}

test_version_conflict_reports_both_copies() {
  set_up
  cp -r "$SOURCE/cmake" newer
  write_project 'project(p NONE)' 'find_package(GPUArch 1.0 REQUIRED)' "set(CMAKE_MODULE_PATH $TEST_DIR/newer)" 'find_package(GPUArch ${FIND_ARGUMENTS} REQUIRED)'
  configure_project -DFIND_ARGUMENTS=1.1
  expect_configure_error "version 1.99 is requested, and $TEST_DIR/prefix/share/cmake/GPUArch/FindGPUArch.cmake is $(gpuarch --version | cut -d' ' -f2)" -DFIND_ARGUMENTS=1.99
  expect_contains "loaded before $TEST_DIR/newer/FindGPUArch.cmake"
}

test_supports_script_mode() {
  set_up
  printf '%s\n' "set(CMAKE_PREFIX_PATH $TEST_DIR/prefix)" 'find_package(GPUArch)' 'gpuarch_intersect(part SUPPORTED 90a)' 'message("${part}")' >script.cmake
  install_gpuarch
  expect_success cmake -P script.cmake
  expect_contains 90a-real
}

# check_fallback_row CAPABILITIES NAME=VALUE OPTION EXPECTED: asserts that GPUArch_NUMBERS is
# EXPECTED with and without the helper. "error" expects a failed configure.
check_fallback_row() {
  local option=${3:--DNOTHING=} module_dir
  printf '%s\n' '#!/bin/sh' 'case $* in *noheader*) ;; *) echo "compute_cap, uuid, mig.mode.current, name" && name=", GPU-1, Disabled, GPU" ;; esac' \
    "for capability in $1; do echo \"\$capability\$name\"; done" >bin/nvidia-smi
  for module_dir in "" "$TEST_DIR/no-helper/cmake"; do
    rm -rf tree
    # shellcheck disable=SC2163 # $2 is NAME=VALUE.
    (
      [ -z "$2" ] || export "$2"
      VENDORED_DIR=$module_dir try_configure -DGPUARCH_PROBES=nvidia-smi "$option"
      if [ "$4" = error ]; then expect_exit_status 1; else expect_variable GPUArch_NUMBERS "$4"; fi
    )
  done
}

test_fallback_matches_helper() {
  set_up
  mkdir no-helper
  cp -r "$SOURCE/cmake" no-helper
  touch bin/nvidia-smi
  chmod +x bin/nvidia-smi
  write_project 'project(p NONE)' 'find_package(GPUArch ${FIND_ARGUMENTS} REQUIRED)'
  for_each_row fallback check_fallback_row
}
