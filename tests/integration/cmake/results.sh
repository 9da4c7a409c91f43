# Result variables and cached state of the module. No language is enabled, so nvcc is a mock.

set_up() {
  install_mock_toolkit . 13.0
  mock_machine "20b0 NVIDIA A100"
}

test_sets_all_result_variables() {
  set_up
  mock_machine "20b0 NVIDIA A100" "2330 NVIDIA H100"
  configure_project
  expect_contains_once "GPUArch"
  expect_contains "-- Found GPUArch: 80-real;90 for NVIDIA A100, NVIDIA H100 (this machine, kernel probe), CUDA 13.0"
  expect_empty_stderr
  expect_architectures "80-real;90"
  expect_cache_entry CMAKE_CUDA_ARCHITECTURES "80-real;90"
  for pair in "ARCHITECTURES=80-real;90" SOURCE=kernel GPU_FOUND=TRUE "CAPABILITIES=8.0;9.0" "GPU_NAMES=NVIDIA A100;NVIDIA H100" \
    BEST_GPU=1 "CUDA_COMPILER=$TEST_DIR/bin/nvcc" CUDA_VERSION=13.0 "CUDA_TOOLKIT_ROOT_DIR=$TEST_DIR" DRIVER_CUDA_VERSION=13.0 \
    MAX_CXX_STANDARD=20 "TORCH_LIST=8.0 9.0+PTX" "VERSION=$(gpuarch --version | cut -d' ' -f2)" \
    "NVCC_FLAGS=$(gpuarch --format nvcc 2>/dev/null | tr ' ' ';')"; do
    expect_variable "GPUArch_${pair%%=*}" "${pair#*=}"
  done
  expect_success "$(sed -n 's/^GPUArch_EXECUTABLE=//p' tree/variables)" --version
}

test_applies_request_precedence() {
  set_up
  write_project 'project(p NONE)' 'set(GPUARCH_DEFAULT 75)' 'find_package(GPUArch)'
  configure_fresh
  expect_architectures 75
  export CUDAARCHS=80
  configure_fresh
  expect_architectures 80
  expect_contains "from the environment's CUDAARCHS"
  export GPUARCH_ARCHITECTURES=86
  configure_fresh
  expect_architectures 86
  configure_fresh -DCMAKE_CUDA_FLAGS=-arch=sm_87
  expect_architectures 87
  configure_fresh -DCMAKE_CUDA_FLAGS=-arch=sm_87 -DCMAKE_CUDA_ARCHITECTURES=89
  expect_architectures 89
  expect_contains 'CMAKE_CUDA_FLAGS requests "87", but CMAKE_CUDA_ARCHITECTURES takes precedence'
  configure_fresh -DCMAKE_CUDA_ARCHITECTURES=89 -DGPUARCH_ARCHITECTURES=8.0+PTX
  expect_architectures 80
  expect_contains 'CMAKE_CUDA_ARCHITECTURES requests "89"'
  configure_project -UGPUARCH_ARCHITECTURES
  expect_architectures 89
  configure_fresh -DCMAKE_CUDA_ARCHITECTURES=80 -DGPUARCH_ARCHITECTURES=8.0+PTX
  expect_not_contains Warning
}

expect_flags_select() {
  configure_fresh "-DGPUARCH_CUDA_FLAGS=$1"
  expect_variable GPUArch_ARCHITECTURES "$2"
  expect_architectures "${3:-$2}"
}

test_parses_each_architecture_flag_syntax() {
  set_up
  expect_flags_select "-arch sm_80" 80
  expect_flags_select "--gpu-architecture=compute_75" 75-virtual
  expect_flags_select "-arch=sm_90a" "90a;90-virtual"
  expect_flags_select "-arch=native" 80
  expect_flags_select "-arch=compute_80 -code=sm_80" 80-real
  expect_flags_select '-gencode arch=compute_75,code=sm_75;--generate-code=arch=compute_80,code=\"sm_80,compute_80\"' "75-real;80"
  expect_flags_select "-gencode=code=[sm_80,compute_80],arch=compute_80" 80
  expect_flags_select "-gencode arch=compute_75,code=sm_80" 80-real OFF
  expect_flags_select "-arch=sm_80 -dlto" 80 OFF
  expect_flags_select "-arch=lto_80" 80-real OFF
  NVCC_APPEND_FLAGS=-arch=sm_80 expect_flags_select -O2 80 OFF
  configure_fresh -DGPUARCH_CUDA_FLAGS_DEBUG=-arch=sm_75 -DCMAKE_BUILD_TYPE=Debug
  expect_architectures 75
  configure_fresh -DGPUARCH_CUDA_FLAGS_DEBUG=-arch=sm_75 -DCMAKE_BUILD_TYPE=Release
  expect_architectures 80
  ! find_host_program ninja >/dev/null || configure_fresh -G "Ninja Multi-Config" -DGPUARCH_CUDA_FLAGS_DEBUG=-arch=sm_75
  ! find_host_program ninja >/dev/null || expect_contains "one list for all: 75"
  expect_configure_error '"sm80x"' "-DGPUARCH_CUDA_FLAGS=-gencode sm80x"
}

test_build_tree_accumulates_gpus() {
  set_up
  configure_project
  expect_architectures 80
  mock_machine "2330 H100"
  configure_project
  expect_architectures "80-real;90"
  mock_machine
  configure_project
  expect_architectures "80-real;90"
  expect_contains "cached; no GPU is detected now"
  expect_not_contains fallback
  mock_machine "2330 H100"
  configure_project -U 'GPUArch_*'
  expect_architectures 90
}

test_native_uses_cached_gpus_until_cache_is_cleared() {
  set_up
  configure_project -DCMAKE_CUDA_ARCHITECTURES=native
  mock_machine
  configure_project
  expect_architectures 80
  expect_configure_error "There is no GPU to build for" -U 'GPUArch_*'
}

test_fallback_list_is_cached_and_extended() {
  set_up
  mock_machine
  configure_project -DGPUARCH_FALLBACK=80
  expect_variable GPUArch_SOURCE fallback
  mock_machine "2204 RTX 3090"
  configure_project
  expect_architectures 80
  expect_contains "first configured without a GPU"
  mock_machine "2330 H100"
  configure_project
  expect_architectures "80;90"
  configure_project -DGPUARCH_ARCHITECTURES=native
  expect_architectures 90
}

test_packaging_ignores_cached_gpus() {
  set_up
  configure_project -DGPUARCH_FALLBACK="75;90"
  expect_architectures 80
  CIBUILDWHEEL=1 configure_project
  expect_architectures "75;90"
  expect_contains "packaging, as CIBUILDWHEEL is set"
}

test_forced_cache_entry_is_not_user_request() {
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'add_subdirectory(sub)' 'if(AGAIN)' 'find_package(GPUArch)' 'endif()'
  mkdir src/sub
  echo 'set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "project option" FORCE)' >src/sub/CMakeLists.txt
  for again in OFF ON OFF; do
    configure_project -DAGAIN=$again
    expect_architectures 80
    expect_contains 'forced to "75"'
  done
  configure_project -DCMAKE_CUDA_ARCHITECTURES=H100
  configure_project
  expect_architectures 90
}

test_cmake_prefix_toolkit_precedes_path() {
  set_up
  VENDORED_DIR=$SOURCE/cmake
  install_mock_toolkit other 12.4
  configure_fresh "-DCMAKE_PREFIX_PATH=/nowhere;$TEST_DIR/other"
  expect_variable GPUArch_CUDA_VERSION 12.4
  configure_fresh "-DCMAKE_PROGRAM_PATH=$TEST_DIR/other/bin"
  expect_variable GPUArch_CUDA_VERSION 12.4
  CMAKE_PREFIX_PATH=/nowhere:$TEST_DIR/other configure_fresh
  expect_variable GPUArch_CUDA_VERSION 12.4
  configure_fresh "-DCMAKE_PREFIX_PATH=$TEST_DIR/other" -DCMAKE_FIND_ROOT_PATH=/target
  expect_variable GPUArch_CUDA_VERSION 13.0
}

test_user_list_overrides_cached_selection() {
  set_up
  configure_project
  configure_project -DCMAKE_CUDA_ARCHITECTURES=80 # The value is unchanged, but is now user-specified.
  expect_variable GPUArch_SOURCE user
  mock_machine "2330 H100"
  configure_project
  expect_architectures 80
  configure_project -UCMAKE_CUDA_ARCHITECTURES
  expect_architectures "80-real;90"
  sed -i 's/^\(CMAKE_CUDA_ARCHITECTURES:STRING=\).*/\175/' tree/CMakeCache.txt
  configure_project
  configure_project
  expect_architectures 75
}

test_caches_environment_request() {
  set_up
  CUDAARCHS=75 configure_project
  configure_project
  expect_architectures 75
  expect_contains "an earlier environment's CUDAARCHS"
  CUDAARCHS=H100 GPUARCH_PTX=none configure_project
  configure_project
  expect_architectures 90-real
}

test_request_file_change_triggers_reconfigure() {
  set_up
  echo H100 >gpus.txt
  configure_project -DGPUARCH_ARCHITECTURES=@gpus.txt
  sleep 1
  echo T4 >gpus.txt
  build_project
  expect_architectures 75
}

test_build_tree_pins_toolkit() {
  set_up
  install_mock_toolkit other 12.4
  configure_project
  PATH=$TEST_DIR/other/bin:$PATH CUDA_PATH=$TEST_DIR/other configure_project
  expect_variable GPUArch_CUDA_VERSION 13.0
  CUDACXX=$TEST_DIR/other/bin/nvcc expect_configure_error "cmake --fresh"
  expect_configure_error "cannot change to $TEST_DIR/other" -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TEST_DIR/other"
  configure_project -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TEST_DIR"
  install_mock_toolkit . 11.0
  configure_project
  expect_variable GPUArch_CUDA_VERSION 11.0
  rm bin/nvcc
  expect_configure_error "which no longer exists"
}

test_subproject_does_not_affect_parent() {
  set_up
  write_project 'project(p NONE)' 'if(OWN)' 'set(CMAKE_CUDA_ARCHITECTURES ${OWN})' 'endif()' 'add_subdirectory(sub)'
  mkdir src/sub
  printf '%s\n' 'project(sub NONE)' 'find_package(GPUArch)' 'message(STATUS "sub: ${CMAKE_CUDA_ARCHITECTURES}.")' >src/sub/CMakeLists.txt
  configure_project
  expect_contains "sub: 80."
  assert_true "expected no CMAKE_CUDA_ARCHITECTURES in the parent scope" string_excludes "$(cat tree/variables tree/CMakeCache.txt)" $'\nCMAKE_CUDA_ARCHITECTURES'
  configure_fresh -DOWN=7.5
  expect_contains "sub: 75-real."
  expect_architectures 7.5
  configure_fresh -DCMAKE_CUDA_ARCHITECTURES=H100
  expect_contains "sub: 90."
  expect_cache_entry CMAKE_CUDA_ARCHITECTURES H100
}

test_subproject_min_arch_does_not_affect_parent() {
  set_up
  mock_machine "1eb8 T4" "2330 H100"
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'add_subdirectory(sub)'
  mkdir src/sub
  printf '%s\n' 'set(GPUARCH_MIN_ARCH 80)' 'find_package(GPUArch)' >src/sub/CMakeLists.txt
  configure_project
  mock_machine
  configure_project -DGPUARCH_GPU=ALL
  expect_architectures "75-real;90"
}

test_find_package_inside_function() {
  set_up
  write_project 'project(p NONE)' 'if(OWN)' 'set(CMAKE_CUDA_ARCHITECTURES 75)' 'endif()' 'function(f)' 'find_package(GPUArch)' 'endfunction()' 'f()'
  configure_project
  expect_architectures 80
  expect_not_contains Warning
  configure_fresh -DOWN=ON -DGPUARCH_ARCHITECTURES=86
  expect_contains "called in a function"
}

test_project_variables_do_not_affect_module() {
  set_up
  VENDORED_DIR=$SOURCE/cmake
  echo 'set(FOO 1)' >toolchain.cmake
  cat "$SOURCE"/cmake/GPUArch/*.cmake | grep -oE '\b[a-z][a-z0-9_]*\b' | sort -u | sed 's/.*/set(& junk CACHE STRING "")/' >cache.cmake
  write_project 'set(text_os junk)' 'find_package(GPUArch)' 'project(p NONE)' 'gpuarch_intersect(outcome SUPPORTED 75)'
  configure_project -C cache.cmake -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake"
  expect_contains "Found GPUArch: 80 for"
  expect_not_contains junk
  expect_variable outcome 80
}

test_toolchain_file_follows_cmake_precedence() {
  set_up
  printf '%s\n' 'if(NOT BOARD)' 'message(FATAL_ERROR "no board")' 'endif()' 'set(CMAKE_CUDA_ARCHITECTURES 87 CACHE STRING "")' >toolchain.cmake
  write_project 'set(BOARD "a \"b\"")' 'set(GPUARCH_MIN_ARCH 75)' 'find_package(GPUArch)' 'project(p NONE)'
  for pair in "-DCMAKE_CUDA_ARCHITECTURES=80 80" "-DGPUARCH_MIN_ARCH=90 87"; do
    configure_fresh -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake" "${pair% *}"
    expect_contains "Found GPUArch: ${pair#* } "
    configure_project
    expect_architectures "${pair#* }"
  done
}

test_previous_result_is_not_request() {
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'set(GPUARCH_DEFAULT 75)' 'find_package(GPUArch)'
  configure_project
  expect_architectures 75
  configure_fresh -DCMAKE_CUDA_ARCHITECTURES=H100
  expect_architectures 90
  expect_not_contains "takes precedence"
}

test_cuda_is_optional_without_toolkit() { # needs: mounts
  hide_installed_toolkits
  configure_project -DGPUARCH_ARCHITECTURES=native
  expect_contains "Could NOT find GPUArch: no CUDA toolkit"
  assert_true "expected GPUArch_FOUND to be false" grep -qE '^GPUArch_FOUND=(0|FALSE)$' tree/variables
  configure_fresh -DGPUARCH_CUDA_VERSION=12.4 -DGPUARCH_ARCHITECTURES=V100
  expect_architectures 70
  install_mock_tool nvcc # This nvcc fails, but is not user-specified.
  configure_fresh
  expect_contains "Could NOT find GPUArch" "exited with 1"
  rm -r bin/nvcc tree
  build_example add
  expect_contains "There is no CUDA toolkit here"
  rm -r tree
  write_project 'project(p NONE)' 'find_package(GPUArch REQUIRED)'
  expect_configure_error "GPUArch is required, but no CUDA toolkit"
}

test_versions_components_and_quiet_are_supported() {
  set_up
  VENDORED_DIR=$SOURCE/cmake
  write_project 'project(p NONE)' 'find_package(GPUArch ${FIND_ARGUMENTS})'
  configure_project "-DFIND_ARGUMENTS=1.0;QUIET"
  expect_not_contains GPUArch
  expect_configure_error "version 99 is requested" "-DFIND_ARGUMENTS=99;REQUIRED"
  expect_configure_error "0.1...<1.0 is requested" "-DFIND_ARGUMENTS=0.1...<1.0;REQUIRED"
  expect_configure_error '"OpenCL" is not a component' "-DFIND_ARGUMENTS=REQUIRED;OpenCL"
  configure_project "-DFIND_ARGUMENTS=COMPONENTS;MPI"
  expect_variable GPUArch_MPI_CUDA_AWARE UNKNOWN
  configure_project -DGPUArch_MPI_CUDA_AWARE=YES
  expect_variable GPUArch_MPI_CUDA_AWARE YES
}

test_detects_cuda_support_in_real_mpi() { # needs: mpicc.openmpi mpicc.mpich
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch COMPONENTS MPI)'
  configure_fresh "-DMPI_C_COMPILER=$(find_host_program mpicc.openmpi)"
  expect_contains "CUDA-aware Open MPI: NO"
  configure_fresh "-DMPI_C_COMPILER=$(find_host_program mpicc.mpich)"
  expect_contains "CUDA-aware MPICH: "
  expect_not_contains "MPICH: YES"
  write_project 'project(p NONE)' 'find_package(GPUArch COMPONENTS MPI)' "set(MPI_C_COMPILER $(find_host_program mpicc.mpich))" 'find_package(GPUArch COMPONENTS MPI)'
  configure_fresh "-DMPI_C_COMPILER=$(find_host_program mpicc.openmpi)"
  expect_contains "CUDA-aware Open MPI: NO" "CUDA-aware MPICH: "
}

test_invalid_settings_are_reported_once() {
  set_up
  write_project 'project(p NONE)' 'add_compile_options(-march=native $<$<COMPILE_LANGUAGE:CXX>:-march=native>)' 'find_package(GPUArch)'
  configure_project -DGPUARCH_ARCHITECTURE=90 -DGPUArch_MIN_ARCH=90 -DCMAKE_CXX_STANDARD=23 "-DCMAKE_CUDA_FLAGS=-Xcompiler -march=native -std=c++26"
  expect_contains_once "GPUARCH_ARCHITECTURE is not a setting, and has no effect. Did you mean GPUARCH_ARCHITECTURES?"
  expect_contains_once "GPUArch_MIN_ARCH is not a setting"
  expect_contains_once "CMAKE_CXX_STANDARD requests C++23, but CUDA 13.0 supports at most C++20"
  expect_contains_once "CMAKE_CUDA_FLAGS requests C++26"
  expect_contains_once "-march=native, from CMAKE_CUDA_FLAGS"
  expect_contains_once "-march=native, from add_compile_options"
  expect_configure_error "-DGPUARCH_UNSUPPORTED=fit" -DGPUARCH_ARCHITECTURES=70
}

check_intersection_row() {
  write_project 'project(p NONE)' 'find_package(GPUArch)' "gpuarch_intersect(part $2)"
  configure_project "-DGPUARCH_ARCHITECTURES=$1" -DGPUARCH_TARGET_CPU=x86_64
  expect_variable part "$3"
}

test_intersection_table_matches() {
  set_up
  for_each_row intersections check_intersection_row
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'gpuarch_intersect(part ${ARGUMENTS})'
  expect_configure_error '"9x"' "-DARGUMENTS=SUPPORTED;9x"
  expect_configure_error "SUPPORTED takes" "-DARGUMENTS=SUPPORTED;auto"
  expect_configure_error "FROM takes" "-DARGUMENTS=SUPPORTED;80;FROM;slurm"
  expect_configure_error "Usage" -DARGUMENTS=80
  configure_project "-DARGUMENTS=SUPPORTED;80" -DGPUARCH_ARCHITECTURES=OFF
  expect_variable part OFF
  expect_contains "cannot determine which GPUs have 80"
}

test_intersect_reads_current_environment() {
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'gpuarch_intersect(all SUPPORTED 75 FROM all-major)' \
    'set(ENV{GPUARCH_MIN_ARCH} 120)' 'gpuarch_intersect(part SUPPORTED 75 FROM all-major)'
  configure_project -DGPUARCH_TARGET_CPU=x86_64
  expect_variable part 120
}

test_intersect_requires_find_package_in_scope() {
  set_up
  write_project 'project(p NONE)' 'add_subdirectory(sub)' 'gpuarch_intersect(part SUPPORTED 80)'
  mkdir src/sub
  echo 'find_package(GPUArch)' >src/sub/CMakeLists.txt
  expect_configure_error "Call find_package(GPUArch) in this directory" -DCMAKE_CUDA_COMPILER="$TEST_DIR/bin/nvcc"
}

test_toolchain_environment_and_paths_apply_before_project() { # needs: plain-toolkits
  set_up
  install_mock_toolkit src/tools 12.4
  cat >toolchain.cmake <<'END'
set(ENV{CUDAARCHS} "75;86")
set(ENV{PATH} "${CMAKE_SOURCE_DIR}/tools/bin:$ENV{PATH}")
include("${CMAKE_BINARY_DIR}/generated.cmake")
END
  write_project 'file(TOUCH ${CMAKE_BINARY_DIR}/generated.cmake)' 'find_package(GPUArch)' 'set(path "$ENV{PATH}")' 'project(p NONE)'
  for CMAKE in "$TOOLS"/cmake-{3.18,newest}/bin/cmake; do
    configure_fresh -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake"
    expect_architectures "75;86"
    expect_variable GPUArch_CUDA_VERSION 12.4
    expect_variable path "$PATH"
  done
}

test_reads_toolchain_file_before_and_after_project() {
  set_up
  cat >arm.cmake <<'END'
include_guard(GLOBAL)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CPU})
END
  for order in 'find_package(GPUArch) project(p NONE)' 'project(p NONE) find_package(GPUArch)'; do
    write_project "${order%%) *})" "${order#*) }"
    configure_fresh -DCMAKE_TOOLCHAIN_FILE=../arm.cmake -DCPU=armv7l
    expect_architectures "75-real;80-real;87-real;88-real;90-real;100-real;110-real;120"
    expect_contains "cross-compiling for Linux armv7l"
    expect_variable CMAKE_CROSSCOMPILING TRUE
    expect_configure_error "native means this machine" -DGPUARCH_ARCHITECTURES=native
    configure_fresh -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/arm.cmake" -DCPU="$(uname -m)"
    expect_architectures 80
  done
}

test_toolchain_file_is_evaluated_like_project_command() {
  set_up
  mkdir modules
  printf '%s\n' 'set(GPUARCH_ARCHITECTURES H100)' 'set(CMAKE_CUDA_ARCHITECTURES 75)' >modules/Board.cmake
  echo 'include(Board)' >toolchain.cmake
  write_project 'list(APPEND CMAKE_MODULE_PATH ${MODULES})' 'find_package(GPUArch)' 'project(p NONE)' 'gpuarch_intersect(part SUPPORTED 80)'
  expect_configure_error "could not be read" -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake"
  configure_fresh -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake" -DMODULES="$TEST_DIR/modules"
  expect_variable GPUArch_ARCHITECTURES 90
  expect_variable part 90
  configure_fresh
  CMAKE_TOOLCHAIN_FILE=$TEST_DIR/modules/Board.cmake configure_project # CMake reads this variable only on the first configure.
  expect_architectures 80
}

test_version_override_preserves_specified_compiler() {
  set_up
  install_mock_toolkit other 12.9
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'set(compiler $ENV{CUDACXX})'
  configure_project -DGPUARCH_CUDA_COMPILER="$TEST_DIR/other/bin/nvcc" -DGPUARCH_CUDA_VERSION=12.8
  expect_contains "The list is for CUDA 12.8"
  expect_variable compiler "$TEST_DIR/other/bin/nvcc"
}

test_no_variable_or_policy_leaks() {
  set_up
  write_project 'project(p NONE)'
  configure_project
  cut -d= -f1 tree/variables | sort >before
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'cmake_policy(GET CMP0126 policy)' 'message(STATUS "policy: [${policy}]")' 'unset(policy)'
  "$CMAKE" --help-policy CMP0126 >/dev/null || skip_test "this CMake is too old to have CMP0126"
  configure_fresh
  expect_contains "policy: []"
  leaked=$(cut -d= -f1 tree/variables | grep -vxFf before | grep -vE '^_?GPUArch_' | xargs)
  assert_true "leaked: $leaked" test "$leaked" = "CMAKE_CUDA_ARCHITECTURES CUDAToolkit_ROOT"
}

test_escapes_special_characters() {
  set_up
  local name='a;b"c${x}@y@]] [\) message(FATAL_ERROR pwned)\'
  set_mock_gpus "9.0 $name" $'8.0 two\nlines\xff'
  write_project 'project(p NONE)' 'set(x BAD)' 'find_package(GPUArch)' 'list(LENGTH GPUArch_GPU_NAMES count)'
  configure_project -DGPUARCH_PROBES=driver
  expect_variable count 2
  expect_contains "$name" 'two\x0alines\xff'
  expect_configure_error '"${x}]]\x1b$(id)"' $'-DGPUARCH_ARCHITECTURES=${x}]]\e$(id)'
  expect_not_contains BAD
}
