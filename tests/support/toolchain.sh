# Real toolkits without wrapper scripts, and one small program for each build system.

get_toolkit_root() {
  case $1 in
  pip-13.0) echo "$TOOLS/pip-cuda-13.0/nvidia/cu13" ;;
  pip-newest) echo "$TOOLS/cuda-newest/nvidia/cu13" ;;
  *) echo "$TOOLS/cuda-$1" ;;
  esac
}

# use_toolkits FIRST [OTHER...]: puts the CUDA toolkit FIRST on PATH, and registers each OTHER
# toolkit as a conda environment.
use_toolkits() {
  BASE_PATH=${BASE_PATH:-$PATH}
  PATH=$(get_toolkit_root "$1")/bin:$BASE_PATH
  mkdir -p "$HOME/.conda"
  for name in "${@:2}"; do get_toolkit_root "$name"; done >"$HOME/.conda/environments.txt"
}

# Like hide_installed_toolkits, but excludes /usr/local/bin, which may contain the default compiler.
hide_default_toolkit_roots() {
  for directory in /usr/local/cuda?* /usr/local/cuda /opt/cuda* /opt/nvidia /usr/lib/nvidia-cuda-toolkit; do
    [ ! -d "$directory" ] || mount -t tmpfs none "$directory"
  done
}

run_installed() { "$TEST_DIR/prefix/bin/gpuarch" run "$@"; }

# Writes the CUDA and C++ sources of a program that exits with status 0 even without a GPU. host.cpp
# needs a symbol that was added in GCC 16's libstdc++.
write_mixed_sources() {
  mkdir -p src
  cat >src/k.cu <<'END'
extern "C" int printf(const char *, ...);
__global__ void k(int *p) { *p = 1; }
int call_host_library();
int main(int argc, char **) {
  if (argc > 1) k<<<1, 1>>>(0);
  printf("nvcc %d.%d", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
  return call_host_library();
}
END
  cat >src/host.cpp <<'END'
#include <debug/safe_base.h>
struct sequence : __gnu_debug::_Safe_sequence_base { void detach() const { _M_detach_all(); } };
int call_host_library() { sequence().detach(); return 0; }
END
}

write_cmake_lists() { printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' "$@" >src/CMakeLists.txt; }

# Each build_with_* function builds tree/app from the files of write_mixed_sources. Only its first
# command uses GPUArch.
build_with_find_package() {
  write_cmake_lists 'project(p CXX)' 'find_package(GPUArch REQUIRED)' 'enable_language(CUDA)' 'add_executable(app k.cu host.cpp)'
  cmake -S src -B tree "-DCMAKE_PREFIX_PATH=$TEST_DIR/prefix" && cmake --build tree
}

build_with_autofill() {
  write_cmake_lists 'project(p CUDA CXX)' 'add_executable(app k.cu host.cpp)'
  cmake -S src -B tree "-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake" && cmake --build tree
}

build_with_findcuda() {
  write_cmake_lists 'project(p C CXX)' 'find_package(CUDA REQUIRED)' 'cuda_add_executable(app k.cu host.cpp)'
  run_installed -- "$CMAKE" -S src -B tree && cmake --build tree
}

build_with_make() {
  printf '%s\n' 'app: k.o host.o ; nvcc $^ -o $@' 'k.o: ../src/k.cu ; nvcc -c $< -o $@' 'host.o: ../src/host.cpp ; $(CXX) -c $< -o $@' >src/Makefile
  mkdir tree
  run_installed -- make -C tree -f ../src/Makefile
}

build_with_meson() {
  printf '%s\n' "project('p', 'cpp', 'cuda')" "executable('app', 'k.cu', 'host.cpp')" >src/meson.build
  run_installed -- meson setup tree src && ninja -C tree
}

# expect_mixed_program_runs FILE CUDA_VERSION
expect_mixed_program_runs() {
  expect_success "$1"
  expect_last_stdout "nvcc $2"
  assert_true "expected a symbol of GCC 16's libstdc++" grep -qa GLIBCXX_3.4.35 "$1"
}
