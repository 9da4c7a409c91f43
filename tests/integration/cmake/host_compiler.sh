# Host compiler selection in CMake builds, with unwrapped toolkits and GCC 16 as the default
# compiler.

# shellcheck source=tests/support/toolchain.sh
. "$SOURCE/tests/support/toolchain.sh"

set_up() {
  mock_machine "2330 H100"
  export FAKE_DRIVER_CUDA=19000
  use_toolkits "${1:-13.0}"
  install_gpuarch
  AUTOFILL=-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake
}

expect_only_host_compiler() {
  assert_true "expected only -ccbin $1 in $2" test "$(grep -ohE -- '-ccbin[= ;]+[^ ;")]*' "$2" | sed 's/-ccbin[= ;]*//' | sort -u)" = "$1"
}

test_replaces_compiler_that_project_copies() { # needs: plain-toolkits
  set_up
  write_project 'project(p CXX)' 'set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER} CACHE STRING "" FORCE)' 'enable_language(CUDA)' \
    'set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})' 'string(APPEND CMAKE_CUDA_FLAGS " ${EXTRA}")' 'add_library(k OBJECT k.cu)'
  configure_project "$AUTOFILL"
  expect_contains_once "Using the host compiler $TEST_DIR/bin/g++-12"
  expect_not_contains Warning
  expect_only_host_compiler "$TEST_DIR/bin/g++-12" tree/compile_commands.json
  configure_project "-DEXTRA=-ccbin g++"
  expect_only_host_compiler "$TEST_DIR/bin/g++-12" tree/compile_commands.json
  expect_variable GPUArch_CUDA_HOST_COMPILER "$TEST_DIR/bin/g++-12"
}

test_replaces_findcuda_flag_when_project_selects_list() { # needs: plain-toolkits
  set_up
  write_project 'project(p C)' 'find_package(CUDA REQUIRED)' 'list(APPEND CUDA_NVCC_FLAGS -ccbin ${CMAKE_C_COMPILER} "-Xcompiler -fPIC")' \
    'cuda_compile_ptx(files k.cu)' 'add_custom_target(ptx ALL DEPENDS ${files})'
  expect_success cmake -S src -B tree "$AUTOFILL" -DPROJ_CUDA_ARCHITECTURES=All
  expect_contains "The project chooses the targets"
  expect_success cmake --build tree
  expect_not_contains redefinition
}

test_preserves_user_specified_host_compiler() { # needs: plain-toolkits mounts
  set_up
  hide_default_toolkit_roots
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)'
  local compiler
  compiler=$(command -v g++)
  for option in -DCMAKE_CUDA_HOST_COMPILER= -DCMAKE_CUDA_FLAGS=-ccbin= -DGPUARCH_CUDA_FLAGS=-ccbin=; do
    rm -rf tree
    expect_configure_error "is gcc 16, but CUDA 13.0 accepts gcc up to 15" "$option$compiler" "-DCMAKE_CXX_COMPILER=$compiler"
    expect_contains "Name $TEST_DIR/bin/g++-12 instead"
  done
  rm -rf tree
  CUDAHOSTCXX=g++ expect_configure_error "does not replace a compiler that you named"
}

test_stops_with_install_command_only_when_cuda_is_enabled() { # needs: plain-toolkits mounts
  set_up
  hide_default_toolkit_roots
  rm bin/g++-12
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'if(ENABLE)' 'enable_language(CUDA)' 'endif()'
  configure_project
  expect_empty_stderr
  expect_variable GPUArch_CUDA_HOST_COMPILER ""
  expect_configure_error "conda create -y -n gcc-15 -c conda-forge gxx=15" -DENABLE=ON
}

test_wrapper_that_selects_compiler_causes_no_message() { # needs: plain-toolkits
  set_up
  printf '#!/bin/sh\nNVCC_CCBIN=g++-12 exec %s "$@"\n' "$TOOLS/cuda-13.0/bin/nvcc" >bin/nvcc
  chmod +x bin/nvcc
  write_project 'project(p NONE)' 'find_package(GPUArch)'
  PATH=$BASE_PATH configure_project "-DCMAKE_CXX_COMPILER=$(command -v g++)"
  expect_empty_stderr
  expect_not_contains "Using the host compiler"
  expect_variable GPUArch_CUDA_HOST_COMPILER "$TEST_DIR/bin/g++-12"
}

test_build_directory_caches_toolkit_and_host_compiler() { # needs: plain-toolkits mounts
  set_up 12.9
  hide_default_toolkit_roots
  mkdir beside
  ln -s "$(command -v c++)" "$TOOLS/cuda-13.0/bin/nvcc" beside # CMake prefers the nvcc in the directory of c++.
  write_project 'project(p CXX CUDA)'
  configure_project "$AUTOFILL" "-DCMAKE_CXX_COMPILER=$TEST_DIR/beside/c++"
  expect_contains_once "Found GPUArch"
  expect_variable CMAKE_CUDA_COMPILER "$TOOLS/cuda-12.9/bin/nvcc"
  use_toolkits 13.0
  expect_success run_installed -- "$CMAKE" tree
  expect_not_contains "CUDA 13.0"
  expect_variable CMAKE_CUDA_HOST_COMPILER "$TEST_DIR/bin/g++-12"
}

test_names_cmake_version_for_cuda_standard() { # needs: plain-toolkits
  set_up
  CMAKE=$TOOLS/cmake-3.24/bin/cmake
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_library(k k.cu)' \
    'set_target_properties(k PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)'
  expect_configure_error "CUDA standard 20 needs CMake 3.25.2"
}

# Simulates a Visual Studio build by setting CMAKE_GENERATOR. bin/mock-cmake replaces the child
# configure that reports CMAKE_VS_PLATFORM_TOOLSET_CUDA before project().
test_visual_studio_chooses_toolkit() {
  mock_machine "2330 H100"
  install_mock_toolkit . 12.8
  install_mock_toolkit newest 13.0
  export CUDA_PATH_V13_0=$TEST_DIR/newest
  cat >bin/mock-cmake <<'END'
#!/bin/sh
mkdir -p "$4" && printf 'CMAKE_CROSSCOMPILING=FALSE\nCMAKE_VS_PLATFORM_TOOLSET_CUDA=%s\n' "$TOOLSET" >"$4/request"
END
  chmod +x bin/mock-cmake
  write_project 'function(find)' 'set(CMAKE_GENERATOR "Visual Studio 17 2022")' "set(CMAKE_COMMAND $TEST_DIR/bin/mock-cmake)" 'find_package(GPUArch)' \
    'endfunction()' 'if(EARLY)' 'find()' 'endif()' 'project(p NONE)' 'if(NOT EARLY)' 'find()' 'endif()'
  TOOLSET=13.0 configure_project -DEARLY=ON
  expect_contains "CUDA 13.0 (from CMAKE_VS_PLATFORM_TOOLSET_CUDA)"
  for early in ON OFF; do
    TOOLSET='' configure_fresh -DEARLY=$early
    expect_contains "Could NOT find GPUArch: this Visual Studio has no CUDA integration"
  done
}
