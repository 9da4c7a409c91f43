# End-to-end builds with real CMake and nvcc, which check the GPU code in the output files.

set_up() {
  mock_machine "2330 H100"
  export CUDA_PATH=${1:-$(dirname "$(dirname "$NVCC")")} FAKE_DRIVER_CUDA=19000
}

load_compile_command() { STDOUT=$(grep '"command".*k\.cu' tree/compile_commands.json) STDERR=; }

test_find_package_may_precede_project() { # needs: cuda
  set_up
  write_project 'find_package(GPUArch)' 'project(p CUDA)' 'add_executable(k k.cu)'
  configure_project
  build_project
  expect_gpu_code tree/k "sass=[90] ptx=[90]"
  mock_machine
  touch src/CMakeLists.txt
  build_project
  expect_contains "cached; no GPU is detected now"
  expect_not_contains Building
}

test_cmake_default_is_not_user_request() { # needs: cuda
  set_up
  write_project 'project(p CUDA)' 'set(default ${CMAKE_CUDA_ARCHITECTURES})' 'add_library(early OBJECT k.cu)' 'find_package(GPUArch)' 'add_executable(k k.cu)'
  configure_project
  expect_architectures 90
  default=$(sed -n 's/^default=//p' tree/variables)
  expect_contains "The list of early is $default, not 90" "before the targets are added"
  configure_fresh -DCMAKE_CUDA_ARCHITECTURES="$default"
  expect_architectures "$default"
  CUDAARCHS=80 configure_fresh -DCMAKE_CUDA_ARCHITECTURES="$default"
  expect_architectures "$default"
  configure_fresh -DCMAKE_CUDA_FLAGS="-arch=sm_86 -O2"
  expect_architectures 86
  expect_variable CMAKE_CUDA_FLAGS -O2
}

test_subproject_enabling_cuda_does_not_affect_parent() { # needs: toolkits
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  set_up "$TOOLS/cuda-13.0"
  write_project 'project(p NONE)' 'add_subdirectory(sub)' 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
  mkdir src/sub
  printf '%s\n' 'set(GPUARCH_CUDA_FLAGS -DSUB)' 'find_package(GPUArch)' 'if(EARLY)' 'enable_language(CUDA)' 'endif()' \
    'message(STATUS "sub: ${CMAKE_CUDA_ARCHITECTURES}.")' >src/sub/CMakeLists.txt
  configure_project -DEARLY=ON
  expect_contains "sub: 90."
  configure_project
  expect_contains "sub: 90."
  expect_architectures 75
  CUDAARCHS=90a configure_fresh
  expect_architectures 90a
  expect_variable CMAKE_CUDA_FLAGS ""
}

test_rejects_compiler_set_after_find_package() { # needs: plain-toolkits
  set_up "$TOOLS/cuda-13.0"
  write_project 'project(p NONE)' 'find_package(GPUArch)' "set(CMAKE_CUDA_COMPILER $TOOLS/cuda-12.8/bin/nvcc)" 'enable_language(CUDA)'
  expect_configure_error "--fresh and -DCMAKE_CUDA_COMPILER=$TOOLS/cuda-12.8/bin/nvcc"
}

# check_tool_versions CMAKE_VERSION CUDA_VERSION GENERATOR SUFFIXED_ARCHITECTURE
check_tool_versions() {
  CMAKE=$TOOLS/cmake-$1/bin/cmake
  local root=$TOOLS/cuda-$2 directory=tree
  [ "$2" != newest ] || root=$root/nvidia/cu13
  local host_compiler=g++-12
  [ "$2" != newest ] || host_compiler=c++ # Only the newest toolkit accepts the newest GCC.
  [[ $3 != *Multi* ]] || directory=tree/Release
  mock_machine "2330 H100"
  install_mock_toolkit . 11.0 # The nvcc on PATH must be ignored.
  write_project 'project(p CXX)' 'find_package(GPUArch REQUIRED)' 'include(CheckLanguage)' 'check_language(CUDA)' \
    'enable_language(CUDA)' 'find_package(CUDAToolkit REQUIRED)' 'find_package(GPUArch)' 'add_executable(k k.cu)' 'target_link_libraries(k CUDA::cudart_static)'
  CUDAARCHS="native;$4-real" configure_project -G "$3" -DCMAKE_BUILD_TYPE=Release "-DGPUARCH_CUDA_TOOLKIT_ROOT_DIR=$root" \
    -DGPUARCH_CUDA_FLAGS=-DEXTRA -DGPUARCH_CUDA_FLAGS_RELEASE=-DFAST -DGPUARCH_CUDA_FLAGS_DEBUG=-DSLOW
  expect_variable CMAKE_CUDA_COMPILER "$root/bin/nvcc"
  assert_true "expected CUDAToolkit_INCLUDE_DIRS under $root" grep -q "^CUDAToolkit_INCLUDE_DIRS=$root/" tree/variables
  expect_variable CMAKE_CUDA_HOST_COMPILER "$(command -v $host_compiler)"
  configure_project
  expect_not_contains Warning
  expect_variable CMAKE_CUDA_FLAGS -DEXTRA
  expect_variable CMAKE_CUDA_FLAGS_RELEASE "-O3 -DNDEBUG -DFAST"
  build_project --config Release
  expect_gpu_code $directory/k "sass=[90,$4] ptx=[90]"
}

test_builds_with_cmake_3_18_cuda_12_0_makefiles() { # needs: plain-toolkits
  check_tool_versions 3.18 12.0 "Unix Makefiles" 90a
}

test_builds_with_cmake_3_18_cuda_12_9_ninja() { # needs: plain-toolkits ninja
  check_tool_versions 3.18 12.9 Ninja 100f
}

test_builds_with_cmake_3_24_cuda_12_8_multi_config() { # needs: plain-toolkits ninja
  check_tool_versions 3.24 12.8 "Ninja Multi-Config" 90a
}

test_builds_with_cmake_3_24_cuda_13_0_ninja() { # needs: plain-toolkits ninja
  check_tool_versions 3.24 13.0 Ninja 100f
}

test_builds_with_cmake_3_28_newest_cuda_makefiles() { # needs: plain-toolkits
  check_tool_versions 3.28 newest "Unix Makefiles" 120f
}

test_builds_with_newest_cmake_newest_cuda_multi_config() { # needs: plain-toolkits ninja
  check_tool_versions newest newest "Ninja Multi-Config" 100f
}

test_suffixed_list_persists_after_cmakefiles_deletion() { # needs: toolkits
  CMAKE=$TOOLS/cmake-3.28/bin/cmake
  set_up "$TOOLS/cuda-13.0"
  write_project 'project(p CUDA)' 'find_package(GPUArch)'
  configure_project -DGPUARCH_ARCHITECTURES=100f
  rm -r tree/CMakeFiles
  configure_project
  expect_architectures 100f
}

test_passes_architecture_flags_to_nvcc_exactly_once() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'find_package(GPUArch)' 'add_executable(k k.cu)'
  CUDAFLAGS="-gencode arch=compute_80,code=sm_80 -DUSER" configure_project "-DGPUARCH_CUDA_FLAGS=-arch=sm_86 -DEXTRA"
  configure_project
  load_compile_command
  expect_contains "-DUSER -DEXTRA"
  expect_not_contains "-arch=" "-gencode"
  build_project
  expect_gpu_code tree/k "sass=[80,86] ptx=[86]"
}

test_extracts_architectures_from_toolchain_init_flags() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_executable(k k.cu)'
  for variable in CMAKE_CUDA_FLAGS_INIT CMAKE_CUDA_FLAGS_RELEASE_INIT; do
    echo "string(APPEND $variable \" -arch=sm_80\")" >toolchain.cmake # CMake includes this file twice.
    configure_fresh -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake" -DCMAKE_BUILD_TYPE=Release
    expect_architectures 80
    expect_empty_stderr
    expect_contains "Found GPUArch: 80 (from $variable)"
    load_compile_command
    expect_contains "code=[compute_80,sm_80]"
    expect_not_contains -arch=sm_80
  done
}

test_rejects_libraries_from_different_toolkit() { # needs: plain-toolkits
  set_up "$TOOLS/cuda-13.0"
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  write_project 'project(p CXX)' 'find_package(CUDAToolkit REQUIRED)' 'find_package(GPUArch)'
  PATH=$TOOLS/cuda-13.0/bin:$PATH expect_configure_error "libraries of CUDA 13.0" -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TOOLS/cuda-12.8"
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'find_package(CUDAToolkit REQUIRED)'
  expect_configure_error "cmake --fresh" # The CUDA 13.0 library paths are still cached.
  write_project 'project(p CXX)' 'find_package(CUDAToolkit REQUIRED)' 'find_package(GPUArch)'
  configure_fresh -DGPUARCH_CUDA_TOOLKIT_ROOT_DIR="$TOOLS/cuda-12.8" -DCUDAToolkit_ROOT="$TOOLS/cuda-12.8"
  expect_variable GPUArch_CUDA_VERSION 12.8
}

test_selects_host_compiler() { # needs: plain-toolkits clang++-19
  set_up "$TOOLS/cuda-12.0"
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'if(OWN)' 'set(CMAKE_CUDA_HOST_COMPILER ${OWN})' 'endif()' 'enable_language(CUDA)'
  configure_project "-DCMAKE_CXX_COMPILER=$(find_host_program clang++-19)"
  expect_contains "bin/g++-12: $(find_host_program clang++-19) is clang 19, but CUDA 12.0 accepts clang up to 14"
  configure_fresh "-DOWN=$(find_host_program g++-12)"
  expect_variable CMAKE_CUDA_HOST_COMPILER "$(find_host_program g++-12)"
  # Without -allow-unsupported-compiler, CMake's compiler test fails.
  printf '#!/bin/sh\nexec g++-12 -U__GNUC__ -D__GNUC__=13 -w "$@"\n' >bin/too-new
  chmod +x bin/too-new
  rm -r tree
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)'
  CUDAHOSTCXX=$TEST_DIR/bin/too-new expect_configure_error "unsupported GNU version"
  CUDAHOSTCXX=$TEST_DIR/bin/too-new configure_fresh -DCMAKE_CUDA_FLAGS=-DUSER "-DGPUARCH_CUDA_FLAGS=-allow-unsupported-compiler -U__GNUC__ -D__GNUC__=12"
}

test_finds_toolkit_outside_path_or_behind_wrapper() { # needs: toolkits mounts
  hide_installed_toolkits
  mock_machine "2330 H100"
  ln -s "$TOOLS/cuda-12.8" /usr/local/cuda
  write_project 'find_package(GPUArch)' 'project(p CUDA)' 'find_package(CUDAToolkit REQUIRED)'
  configure_project
  expect_variable CMAKE_CUDA_COMPILER /usr/local/cuda/bin/nvcc
  printf '#!/bin/sh\nexec %s "$@"\n' "$TOOLS/cuda-12.9/bin/nvcc" >bin/nvcc
  chmod +x bin/nvcc
  configure_fresh
  for name in CUDAToolkit_INCLUDE_DIRS CUDA_cudart_LIBRARY; do
    assert_true "$(grep "^$name=" tree/variables)" grep -q "^$name=$TOOLS/cuda-12.9/" tree/variables
  done
}

test_detects_in_place_toolkit_upgrade() { # needs: plain-toolkits
  ln -s "$TOOLS/cuda-12.8" cuda
  set_up "$TEST_DIR/cuda"
  write_project 'find_package(GPUArch)' 'project(p CUDA)'
  configure_project
  ln -sfn "$TOOLS/cuda-12.9" cuda
  expect_configure_error "was CUDA 12.8 when this tree was configured"
}

test_nvcc_is_queried_at_each_configure() { # needs: plain-toolkits
  set_up "$TOOLS/cuda-12.8"
  write_project 'project(p NONE)' 'find_package(GPUArch)'
  for _ in first second; do
    configure_project -DGPUARCH_ARCHITECTURES=all
    expect_variable GPUArch_NUMBERS "50;52;53;60;61;62;70;72;75;80;86;87;89;90;100;101;120"
    expect_variable GPUArch_MAX_CXX_STANDARD 20
  done
  printf '#!/bin/sh\nexec "%s/cuda-$WRAPPED/bin/nvcc" "$@"\n' "$TOOLS" >bin/nvcc
  chmod +x bin/nvcc
  WRAPPED=12.8 configure_fresh "-DGPUARCH_CUDA_COMPILER=$TEST_DIR/bin/nvcc"
  WRAPPED=12.9 configure_project
  expect_variable GPUArch_CUDA_VERSION 12.9
}

test_supports_clang_as_cuda_compiler() { # needs: toolkits clang++-19
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  mock_machine "2b85 RTX 5090"
  mkdir headers
  touch headers/curand_mtgp32_kernel.h # Clang includes this header; conda packages it separately.
  export CPATH=$TEST_DIR/headers PATH=$PATH:$TOOLS/cuda-12.8/bin
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_executable(k k.cu)'
  configure_project "-DGPUARCH_CUDA_COMPILER=$(find_host_program clang++-19)" "-DCMAKE_CUDA_FLAGS=--cuda-path=$TOOLS/cuda-12.8/targets/x86_64-linux" -DGPUARCH_VERIFY=ON -DGPUARCH_TARGET_CPU=other -DGPUARCH_ARCHITECTURES="A100;RTX 5090"
  expect_contains "Clang with CUDA 12.8" Verified
  expect_architectures "80-real;90"
  build_project
  expect_gpu_code tree/k "sass=[80,90] ptx=[90]"
}

test_cross_compiles_for_aarch64() { # needs: cuda aarch64-linux-gnu-gcc
  set_up
  VENDORED_DIR=$SOURCE/cmake
  printf '%s\n' 'set(CMAKE_SYSTEM_NAME Linux)' 'set(CMAKE_SYSTEM_PROCESSOR aarch64)' "set(CMAKE_C_COMPILER $(find_host_program aarch64-linux-gnu-gcc))" 'set(CMAKE_CUDA_ARCHITECTURES Orin)' >arm.cmake
  write_project 'find_package(GPUArch)' 'set(found ${CMAKE_CUDA_ARCHITECTURES})' 'project(p C)' 'add_executable(app app.c)' 'target_link_libraries(app GPUArch::gpuarch)'
  printf '#include <gpuarch.h>\nint main(void) { return gpuarch_query(0, 0); }\n' >src/app.c
  PATH=$HOST_PATH configure_project -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/arm.cmake"
  expect_variable found 87
  PATH=$HOST_PATH build_project
  expect_success readelf -h tree/app
  expect_contains AArch64
}

test_request_overrides_toolchain_list_on_reconfigure() { # needs: cuda
  set_up
  echo 'set(CMAKE_CUDA_ARCHITECTURES 75)' >toolchain.cmake
  write_project 'find_package(GPUArch)' 'project(p CUDA)'
  configure_project -DCMAKE_TOOLCHAIN_FILE="$TEST_DIR/toolchain.cmake" -DGPUARCH_ARCHITECTURES=A100
  expect_contains 'CMAKE_CUDA_ARCHITECTURES requests "75"'
  expect_architectures 80
  configure_project
  expect_architectures 80
}

test_verify_runs_once() { # needs: cuda
  set_up
  mock_machine
  configure_project -DGPUARCH_VERIFY=ON -DGPUARCH_ARCHITECTURES=80
  expect_contains Verified
  configure_project
  expect_not_contains Verified
  expect_configure_error "does not compile" -DGPUARCH_CUDA_FLAGS=--no-such-flag
  expect_configure_error "does not compile" -DGPUARCH_CUDA_FLAGS= -DGPUARCH_CUDA_FLAGS_DEBUG=--no-such-flag -DCMAKE_BUILD_TYPE=Debug
}

test_gpuarch_check_fails_build() { # needs: cuda
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_library(k STATIC k.cu)' 'gpuarch_check(k ${GPUS})'
  for VENDORED_DIR in "$SOURCE/cmake" ""; do
    configure_fresh
    build_project
    expect_contains native
    configure_project "-DGPUS=GPUS;H100;RTX 4090"
    rm -f tree/libk.a
    for _ in 1 2; do
      run_command cmake --build tree
      assert_true "expected the build to fail" test "$STATUS" != 0
      expect_contains "RTX 4090 (8.9)" 89-real
    done
  done
  configure_project -DGPUS= -DGPUARCH_ARCHITECTURES=80-virtual
  build_project
  expect_contains "8.0  jit"
}

test_c_library_builds_in_each_language() { # needs: cuda
  set_up
  set_mock_gpus "9.0 H100"
  for pair in C=c CXX=cpp CUDA=cu; do
    write_project 'find_package(GPUArch)' "project(p ${pair%=*})" 'set(CMAKE_C_STANDARD 99)' 'set(CMAKE_CXX_STANDARD 11)' \
      "add_executable(app app.${pair#*=})" 'target_link_libraries(app GPUArch::gpuarch)'
    printf '#include <gpuarch.h>\nint main(void) { static gpuarch_machine m; gpuarch_query(0, &m); return m.gpus[0].capability; }\n' >"src/app.${pair#*=}"
    configure_fresh "-DCMAKE_C_FLAGS=-Wall -Wextra -pedantic -Werror" "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wold-style-cast -Werror"
    build_project
    expect_not_contains warning
    run_command tree/app
    expect_exit_status 90
    expect_success readelf -d tree/app
    expect_not_contains libcuda
  done
}

test_c_library_links_into_exported_static_library() {
  install_mock_toolkit . 13.0
  set_mock_gpus "9.0 H100"
  write_project 'project(p C)' 'find_package(GPUArch)' 'add_library(mylib STATIC mylib.c)' \
    'target_link_libraries(mylib PRIVATE $<BUILD_INTERFACE:GPUArch::gpuarch> ${CMAKE_DL_LIBS})' \
    'install(TARGETS mylib EXPORT mylib)' 'install(EXPORT mylib DESTINATION cmake)'
  printf '#include <gpuarch.h>\nint mylib(void) { return gpuarch_query(0, 0); }\n' >src/mylib.c
  configure_project -DCMAKE_INSTALL_PREFIX="$TEST_DIR/mylib"
  build_project --target install
  write_project 'project(p C)' "include($TEST_DIR/mylib/cmake/mylib.cmake)" 'add_executable(app app.c)' 'target_link_libraries(app mylib)'
  echo 'int mylib(void); int main(void) { return mylib(); }' >src/app.c
  configure_fresh
  build_project
  expect_success tree/app
}
