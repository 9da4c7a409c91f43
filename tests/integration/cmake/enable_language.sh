# Hooks in check_language and enable_language, with real compilers.

set_up() {
  mock_machine "2330 H100"
  export CUDA_PATH=$TOOLS/cuda-${1:-13.0} FAKE_DRIVER_CUDA=19000
}

test_cmake_default_for_cuda_12_is_not_request() { # needs: toolkits
  set_up 12.8
  write_project 'project(p CUDA)' 'find_package(GPUArch)'
  configure_project
  expect_architectures 90
}

test_user_list_overrides_cache_entry_with_cmake_help_string() { # needs: toolkits
  set_up
  CMAKE=$TOOLS/cmake-newest/bin/cmake
  write_project 'set(CMAKE_CUDA_ARCHITECTURES "80;90" CACHE STRING "CUDA architectures")' 'project(p CUDA)' 'find_package(GPUArch)'
  echo '{"version": 3, "configurePresets": [{"name": "p", "cacheVariables": {"CMAKE_CUDA_ARCHITECTURES": "75"}}]}' >src/CMakePresets.json
  for option in -DCMAKE_CUDA_ARCHITECTURES=75 --preset=p; do
    configure_fresh "$option"
    expect_architectures 75
    configure_project
    expect_architectures 75
  done
}

test_subproject_reads_cudaarchs_on_each_configure() { # needs: plain-toolkits
  set_up
  write_project 'project(p NONE)' 'add_subdirectory(sub)'
  write_subdirectory sub 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_library(k OBJECT ../k.cu)'
  configure_project
  CUDAARCHS=80 configure_project
  expect_target_architectures k 80
  CUDAARCHS=90a configure_fresh
  CUDAARCHS=90a configure_project
  expect_target_architectures k 90a
  CUDAARCHS=auto configure_fresh
  mock_machine "20b0 A100"
  CUDAARCHS=auto configure_project
  expect_target_architectures k "80-real;90"
}

test_host_compiler_set_after_find_package_takes_precedence() { # needs: plain-toolkits
  set_up
  ln -s "$(find_host_program g++-12)" bin/other-g++
  write_project 'project(p CXX)' 'find_package(GPUArch)' "set(CMAKE_CUDA_HOST_COMPILER $TEST_DIR/bin/other-g++ CACHE FILEPATH \"\")" 'set(for_children "$ENV{CUDAHOSTCXX}")' 'enable_language(CUDA)' \
    'execute_process(COMMAND ${CMAKE_COMMAND} -E environment OUTPUT_FILE ${CMAKE_BINARY_DIR}/environment)'
  configure_project -DGPUARCH_CUDA_FLAGS=-DEXTRA
  expect_variable CMAKE_CUDA_HOST_COMPILER "$TEST_DIR/bin/other-g++"
  expect_variable for_children ""
  assert_true "expected CUDA* environment variables to be restored" test "$(grep ^CUDA tree/environment)" = "CUDA_PATH=$CUDA_PATH"
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'include(CheckLanguage)' 'check_language(CUDA)' \
    "set(CMAKE_CUDA_FLAGS -ccbin=$TEST_DIR/bin/other-g++)" 'enable_language(CUDA)' 'add_library(k OBJECT k.cu)'
  configure_fresh
  assert_true "expected exactly one -ccbin" test "$(grep -o -- -ccbin tree/compile_commands.json | wc -l)" = 1
}

test_extra_flags_propagate_to_check_language_and_compiler_identification() { # needs: plain-toolkits
  set_up
  printf '#!/bin/sh\ncase "$*" in *.cu*) case "$*" in *-DPASSWORD*) ;; *) exit 1 ;; esac ;; esac\nexec %s "$@"\n' "$CUDA_PATH/bin/nvcc" >bin/nvcc
  chmod +x bin/nvcc
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'include(CheckLanguage)' 'check_language(CUDA)' 'enable_language(CUDA)'
  CUDA_PATH='' configure_project -DGPUARCH_CUDA_FLAGS=-DPASSWORD
  expect_variable CMAKE_CUDA_COMPILER "$TEST_DIR/bin/nvcc"
  expect_cache_entry CMAKE_CUDA_FLAGS ""
}

test_only_compiler_test_uses_reduced_list() { # needs: plain-toolkits
  set_up
  printf '#!/bin/sh\necho "$*" >>%s/calls\nexec %s "$@"\n' "$TEST_DIR" "$CUDA_PATH/bin/nvcc" >bin/nvcc
  chmod +x bin/nvcc
  echo 'set(CMAKE_CUDA_FLAGS_INIT -DFROM_RULES)' >rules.cmake
  write_project "set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA $TEST_DIR/rules.cmake)" 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' \
    'set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)' 'try_compile(built ${CMAKE_BINARY_DIR}/try ${CMAKE_SOURCE_DIR}/k.cu)'
  for CMAKE in "$TOOLS"/cmake-{3.24,newest}/bin/cmake; do
    rm -f calls
    CUDA_PATH='' configure_fresh "-DGPUARCH_ARCHITECTURES=A100;H100"
    assert_true "expected 80-virtual in the compiler test: $(<calls)" test "$(parse_architectures "$(grep 'FROM_RULES.*-c .*ABI' calls)")" = 80-virtual
    assert_true "expected the full list in try_compile: $(<calls)" test "$(parse_architectures "$(grep 'FROM_RULES.*/k\.cu' calls)")" = "80-real;90"
    expect_architectures "80-real;90"
    expect_variable CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "$TEST_DIR/rules.cmake"
  done
}

# CMake skips its compiler test in a second directory and on a reconfigure.
test_try_compile_uses_full_list_when_compiler_test_is_skipped() { # needs: plain-toolkits
  set_up
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'add_subdirectory(sub)' 'enable_language(CUDA)' 'set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)' \
    'try_compile(built ${CMAKE_BINARY_DIR}/try ${CMAKE_SOURCE_DIR}/k.cu OUTPUT_VARIABLE log)' 'file(WRITE ${CMAKE_BINARY_DIR}/log "${log}")'
  write_subdirectory sub 'enable_language(CUDA)'
  for CMAKE in "$TOOLS"/cmake-{3.28,newest}/bin/cmake; do
    for configure_function in configure_fresh configure_project; do
      $configure_function "-DGPUARCH_ARCHITECTURES=A100;H100" -DGPUARCH_CUDA_FLAGS=-DEXTRA
      expect_exit_status 0
      assert_true "$configure_function: $(<tree/log)" test "$(parse_architectures "$(grep 'EXTRA.*/k\.cu' tree/log)")" = "80-real;90"
    done
  done
}

# CMake re-parses the value of a watched variable, and a backslash causes a syntax error.
test_watched_variables_may_contain_backslashes() {
  install_mock_toolkit . 13.0
  mock_machine "2330 H100"
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'set(_desc [[C:\build ${x]])' 'set(CMAKE_CUDA_COMPILER [[C:\cuda\bin\nvcc]])'
  configure_project
  expect_variable _desc 'C:\build ${x'
}

test_compiler_change_resets_cache() { # needs: plain-toolkits
  set_up
  export CMAKE_PREFIX_PATH=$TEST_DIR/prefix # The reset discards every -D option except the compiler.
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'find_package(CUDAToolkit)'
  configure_project
  configure_project "-DCMAKE_CUDA_COMPILER=$TOOLS/cuda-12.8/bin/nvcc"
  configure_project
  expect_variable GPUArch_CUDA_VERSION 12.8
  expect_variable CUDAToolkit_VERSION_MINOR 8
}

test_deleted_cache_equals_fresh_configure() { # needs: plain-toolkits
  set_up
  CMAKE=$TOOLS/cmake-3.24/bin/cmake
  echo 'set(GPUARCH_ARCHITECTURES 90a)' >toolchain.cmake
  write_project 'find_package(GPUArch)' 'project(p CUDA)'
  for _ in new deleted; do
    rm -f tree/CMakeCache.txt
    CMAKE_TOOLCHAIN_FILE=$TEST_DIR/toolchain.cmake configure_project "-DCMAKE_CUDA_COMPILER=$CUDA_PATH/bin/nvcc"
    expect_architectures 90a
    expect_empty_stderr
  done
}

test_pip_toolkit_provides_its_libraries() { # needs: toolkits cuda
  mock_machine "2330 H100"
  mkdir pip
  cp -rs "$TOOLS/cuda-newest/nvidia/cu13/"* pip
  cp --remove-destination "$TOOLS"/cuda-newest/nvidia/cu13/bin/nvcc* pip/bin
  touch pip/lib/libcublas.so.13
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'find_package(CUDAToolkit REQUIRED)' \
    'get_target_property(runtime CUDA::cudart IMPORTED_LOCATION)' 'get_target_property(blas CUDA::cublas IMPORTED_LOCATION)'
  for CMAKE in "$TOOLS"/cmake-{3.24,newest}/bin/cmake; do
    PATH=$PATH:$(dirname "$NVCC") configure_fresh "-DCUDA_TOOLKIT_ROOT_DIR=$TEST_DIR/pip"
    expect_variable runtime "$TEST_DIR/pip/lib/libcudart.so.13"
    expect_variable blas "$TEST_DIR/pip/lib/libcublas.so.13"
  done
}

test_newest_clang_embeds_ptx_and_supports_family_targets() { # needs: toolkits clang-newest
  CMAKE=$TOOLS/cmake-3.28/bin/cmake
  mock_machine "2330 H100"
  mkdir headers
  touch headers/curand_mtgp32_kernel.h # Clang includes this header; conda packages it separately.
  export CPATH=$TEST_DIR/headers PATH=$PATH:$TOOLS/cuda-12.9/bin:$TOOLS/clang-newest/bin
  write_project 'project(p NONE)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'add_library(k STATIC k.cu)'
  # Clang's new offload driver requires clang-linker-wrapper, which is not installed.
  configure_project "-DGPUARCH_CUDA_COMPILER=$TOOLS/clang-newest/bin/clang++" "-DCMAKE_CUDA_FLAGS=--no-offload-new-driver --cuda-path=$TOOLS/cuda-12.9/targets/x86_64-linux" "-DGPUARCH_ARCHITECTURES=A100;H100"
  build_project
  expect_gpu_code tree/libk.a "sass=[80,90] ptx=[90]"
  expect_stdout 100f 100f --cuda-compiler "$TOOLS/clang-newest/bin/clang++"
}

test_gpuarch_check_uses_driver_and_linked_libraries() { # needs: cuda
  mock_machine "2330 H100"
  export CUDACXX=$NVCC
  write_project 'project(p CXX)' 'find_package(GPUArch)' 'enable_language(CUDA)' 'set(CMAKE_SKIP_BUILD_RPATH ON)' 'add_library(k SHARED k.cu)' \
    'if(OWN)' 'set_property(TARGET k PROPERTY CUDA_ARCHITECTURES ${OWN})' 'endif()' 'add_executable(app app.cpp)' 'target_link_libraries(app k)' 'gpuarch_check(app)'
  echo 'int main() {}' >src/app.cpp
  configure_with_cached_compiler
  FAKE_DRIVER_CUDA=11020 run_command cmake --build tree
  assert_true "expected the build to fail with an old driver" test "$STATUS" != 0
  FAKE_DRIVER_CUDA=19000 build_project
  configure_project -DOWN=80-real
  FAKE_DRIVER_CUDA=19000 run_command cmake --build tree
  assert_true "expected the build to fail with an sm_80 library" test "$STATUS" != 0
  expect_contains libk.so
}
