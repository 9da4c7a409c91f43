# The GPUArch::gpuarch target in consumer projects. Each program's exit status is the compute
# capability.

# write_library_project LANGUAGES LINE...: writes a project, with equivalent C, C++ and CUDA
# sources.
write_library_project() {
  set_mock_gpus "9.0 H100"
  install_mock_toolkit . 13.0
  write_project "project(p $1)" 'find_package(GPUArch)' "${@:2}"
  write_sources
}

write_sources() {
  for suffix in c cpp cu; do
    # ga_buffer_append and required collide with internal identifiers of the library.
    printf '%s\n' '#include <gpuarch.h>' 'int ga_buffer_append(void) { return 0; }' 'static int required = 0;' \
      'int one(void) { static gpuarch_machine m; gpuarch_query(0, &m); return m.gpus[0].capability + required; }' >src/one.$suffix
    printf '%s\n' '#include <gpuarch.h>' 'int two(void) { return (int)gpuarch_query(0, 0); }' >src/two.$suffix
    echo 'int one(void); int two(void); int main(void) { return one() + two(); }' >src/main.$suffix
  done
}

expect_app_detects_gpu() {
  build_project
  expect_not_contains warning
  run_command "${1:-tree/app}"
  expect_exit_status 90
}

# expect_global_symbols FILE NAMES: asserts that the sorted global symbols defined in FILE are
# NAMES.
expect_global_symbols() {
  local actual
  actual=$(nm -g --defined-only "$1" | awk '$3 !~ /^DW\./ { print $3 }' | sort | xargs)
  assert_true "expected the symbols '$2', not '$actual'" test "$actual" = "$2"
}

run_with_oldest_and_newest_cmake() {
  install_gpuarch
  for version in 3.18 newest; do
    rm -rf tree
    CMAKE=$TOOLS/cmake-$version/bin/cmake "$@"
  done
}

test_is_not_built_unless_linked() {
  write_library_project C 'add_library(headers INTERFACE)' 'add_library(other STATIC main.c)'
  configure_project
  build_project
  assert_true "expected no build rule for the library" test -z "$(grep -rl 'library/gpuarch' tree)"
}

test_supports_object_libraries_precompiled_headers_and_unity_builds() { # needs: toolkits
  write_library_project "C CXX" 'add_compile_options(-std=c++17 -fno-rtti -Werror)' 'add_subdirectory(sub)'
  mkdir src/sub
  printf '%s\n' 'foreach(name one two)' 'add_library(${name} OBJECT ../${name}.cpp)' \
    'target_link_libraries(${name} PUBLIC GPUArch::gpuarch)' 'endforeach()' 'target_precompile_headers(two PRIVATE <vector>)' \
    'add_executable(app ../main.cpp)' 'target_link_libraries(app PRIVATE one two)' >src/sub/CMakeLists.txt
  expect_single_library_compile() {
    configure_project -DCMAKE_UNITY_BUILD=ON
    expect_app_detects_gpu tree/sub/app
    assert_true "expected exactly one object file for the library" test "$(find tree -name 'gpuarch*.o' | wc -l)" = 1
  }
  run_with_oldest_and_newest_cmake expect_single_library_compile
}

test_shared_library_exports_no_internal_symbols() { # needs: clang-22
  link_host_programs clang-22
  for choice in "C c gcc" "C c clang-22" "CXX cpp g++"; do
    read -r language suffix compiler <<<"$choice"
    write_library_project "$language" "add_library(mylib SHARED one.$suffix two.$suffix)" 'target_link_libraries(mylib PRIVATE GPUArch::gpuarch)' \
      "add_executable(app main.$suffix)" 'target_link_libraries(app mylib)'
    configure_fresh "-DCMAKE_${language}_COMPILER=$compiler" "-DCMAKE_${language}_FLAGS=-Wall -Wextra -pedantic -Werror" \
      -DCMAKE_C_STANDARD=99 -DCMAKE_CXX_STANDARD=11 -DCMAKE_BUILD_TYPE=Debug
    expect_app_detects_gpu
    expect_global_symbols "$(find tree -name 'gpuarch*.o')" gpuarch_query
    expect_success nm -DC --defined-only tree/libmylib.so
    assert_true "expected no exported ga_* symbols from the library" test "$(grep -c ga_ <<<"$STDOUT")" = 1 # The one match is the project's ga_buffer_append.
  done
}

test_builds_in_cuda_only_project_with_nvcc_options() { # needs: cuda
  set_mock_gpus "9.0 H100"
  write_project 'find_package(GPUArch)' 'project(p CUDA)' 'add_executable(app main.cu one.cu two.cu)' \
    'target_compile_options(app PRIVATE --expt-relaxed-constexpr)' 'target_link_libraries(app GPUArch::gpuarch)'
  write_sources
  CUDACXX=$NVCC configure_project -DGPUARCH_ARCHITECTURES=90-virtual
  expect_not_contains Warning
  expect_app_detects_gpu
}

test_builds_if_only_subdirectory_enables_language() { # needs: toolkits
  write_library_project NONE 'add_subdirectory(sub)'
  mkdir src/sub
  printf '%s\n' 'project(sub C)' 'foreach(name one two)' 'add_library(${name} OBJECT ../${name}.c)' \
    'target_link_libraries(${name} PRIVATE GPUArch::gpuarch)' 'endforeach()' 'target_precompile_headers(two PRIVATE <stdio.h>)' \
    'add_executable(app ../main.c)' 'target_link_libraries(app PRIVATE one two)' >src/sub/CMakeLists.txt
  configure_project -DCMAKE_UNITY_BUILD=ON
  expect_app_detects_gpu tree/sub/app
}

test_installed_libraries_do_not_depend_on_gpuarch() { # needs: toolkits ninja
  link_host_programs gcc-ar gcc-ranlib
  check_exported_libraries() {
    write_library_project C 'foreach(name one two)' 'add_library(${name} STATIC ${name}.c)' \
      'target_link_libraries(${name} PRIVATE $<BUILD_INTERFACE:GPUArch::gpuarch> ${CMAKE_DL_LIBS})' 'endforeach()' \
      'add_library(shared SHARED two.c)' 'target_link_libraries(shared PRIVATE GPUArch::gpuarch)' \
      'install(TARGETS one two shared EXPORT mylib)' 'install(EXPORT mylib DESTINATION cmake)'
    configure_project -G Ninja -DCMAKE_INSTALL_PREFIX="$TEST_DIR/mylib" -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
    build_project --target install
    write_project 'project(p C)' "include($TEST_DIR/mylib/cmake/mylib.cmake)" 'add_executable(app main.c)' \
      'target_link_libraries(app -Wl,--whole-archive one two -Wl,--no-whole-archive)'
    configure_fresh
    expect_app_detects_gpu
    rm -r mylib
  }
  run_with_oldest_and_newest_cmake check_exported_libraries
}

test_builds_in_windows_dll_with_project_definitions() { # needs: x86_64-w64-mingw32-gcc
  write_library_project C 'add_compile_definitions(WIN32_LEAN_AND_MEAN UNICODE NOMINMAX)' 'add_library(mylib SHARED one.c two.c)' \
    'target_link_libraries(mylib PRIVATE GPUArch::gpuarch)'
  PATH=$HOST_PATH configure_project -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc -DCMAKE_C_FLAGS=-Werror
  PATH=$HOST_PATH build_project
  expect_success "$(find_host_program x86_64-w64-mingw32-nm)" -g --defined-only tree/libmylib.dll.a
  expect_contains gpuarch_query
  expect_not_contains ga_pool_alloc
}
