# Generates, configures and builds CMake projects.

cmake() { "$CMAKE" "$@"; }

install_gpuarch() { [ -d prefix ] || cmake --install "$BUILD" --prefix prefix >/dev/null; }

# write_project LINE...: writes src/CMakeLists.txt, which dumps its variables to tree/variables. The
# default is a minimal project that calls find_package(GPUArch).
write_project() {
  [ $# -gt 0 ] || set -- 'project(p NONE)' 'find_package(GPUArch)'
  mkdir -p src
  echo '__global__ void k(int *p) { *p = 1; } int main() { k<<<1, 1>>>(0); }' >src/k.cu
  printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'set(CMAKE_EXPORT_COMPILE_COMMANDS ON)' "$@" "include($SOURCE/tests/support/dump_variables.cmake)" >src/CMakeLists.txt
}

# try_configure ARGUMENT...: runs CMake without checking its status. Uses the installed package, or
# the module in VENDORED_DIR. With TEST_BUNDLE set, the bundle replaces both the installed package
# and $SOURCE/cmake.
try_configure() {
  [ -e src/CMakeLists.txt ] || write_project
  local search_option=-DCMAKE_MODULE_PATH=${VENDORED_DIR:-}
  if [[ -n ${TEST_BUNDLE:-} && ${VENDORED_DIR:-$SOURCE/cmake} == "$SOURCE/cmake" ]]; then
    [ -d bundle ] || cmake -DDESTINATION=bundle -P "$SOURCE/packaging/bundle.cmake"
    search_option=-DCMAKE_MODULE_PATH=$TEST_DIR/bundle
  elif [ -z "${VENDORED_DIR:-}" ]; then
    install_gpuarch
    search_option=-DCMAKE_PREFIX_PATH=$TEST_DIR/prefix
  fi
  run_command cmake -S src -B "${BUILD_TREE:-tree}" "$search_option" "$@"
}

configure_project() {
  try_configure "$@"
  [ "$STATUS" = 0 ] || fail "the configure failed"
  [[ $STDOUT$STDERR != *"("@(dev|policy|author)")"* ]] || fail "the configure printed a developer warning"
}

configure_fresh() {
  rm -rf tree
  configure_project "$@"
}

# expect_configure_error TEXT ARGUMENT...
expect_configure_error() {
  try_configure "${@:2}"
  expect_exit_status 1
  expect_contains "$1"
}

expect_variable() { assert_true "expected $1=$2, not $(grep -a "^$1=" tree/variables)" grep -qaxF -- "$1=$2" tree/variables; }
expect_architectures() { expect_variable CMAKE_CUDA_ARCHITECTURES "$1"; }
expect_cache_entry() { assert_true "expected $1=$2 in the cache" test "$(sed -n "s/^$1:[A-Z]*=//p" tree/CMakeCache.txt)" = "$2"; }
build_project() { run_checked cmake --build "${BUILD_TREE:-tree}" "$@"; }

# expect_gpu_code FILE "sass=[...] ptx=[...]"
expect_gpu_code() {
  expect_success gpuarch inspect --json "$1"
  local actual
  actual=$(grep -o '"sass": \[[^]]*\], "ptx": \[[^]]*\]' <<<"$STDOUT" | tr -d '" ' | sed 's/:/=/g; s/,ptx/ ptx/')
  assert_true "expected $2, not $actual" test "$actual" = "$2"
}

# build_example NAME ARGUMENT...: configures and builds examples/NAME. STDOUT is the configure
# output.
build_example() {
  run_checked cmake -S "$SOURCE/examples/$1" -B tree "${@:2}"
  CONFIGURE_OUTPUT=$STDOUT$STDERR
  build_project
  STDOUT=$CONFIGURE_OUTPUT
}
