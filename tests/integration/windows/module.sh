# The CMake module with the Windows builds of CMake and nvcc.

cmake() { run_emulated "$TOOLS/cmake-windows/bin/cmake.exe" "$@"; }

set_up() {
  set_mock_gpus "9.0 NVIDIA H100"
  mkdir "Program Files"
  cp -r "$TOOLS/nvcc-windows/nvidia/cu13" "Program Files/CUDA é"
  export CUDA_PATH="Z:${TEST_DIR//\//\\}\\Program Files\\CUDA é"
  write_project 'project(p NONE)' 'find_package(GPUArch REQUIRED)' 'gpuarch_intersect(part SUPPORTED 90a)'
}

expect_configure_detects_gpu() {
  expect_success cmake -S src -B tree -G Ninja "-DCMAKE_MAKE_PROGRAM=Z:$TOOLS/cmake-windows/scripts/ninja.exe" "$@"
  expect_contains "Found GPUArch: 90 for NVIDIA H100 (this machine, nvml probe), CUDA 13.0"
  sed -i 's/\r$//' tree/variables
  expect_architectures 90
  expect_variable part 90a-real
  expect_variable GPUArch_CUDA_COMPILER "Z:$TEST_DIR/Program Files/CUDA é/bin/nvcc.exe"
}

test_installed_package_configures() { # needs: toolkits
  set_up
  "$CMAKE" --install "$BUILD" --prefix prefix >/dev/null
  expect_configure_detects_gpu "-DCMAKE_PREFIX_PATH=Z:$TEST_DIR/prefix"
  rm -r tree
  expect_configure_detects_gpu "-DCMAKE_PREFIX_PATH=Z:$TEST_DIR/prefix" "-DCMAKE_CUDA_COMPILER=$CUDA_PATH\\bin\\nvcc.exe"
}

test_vendored_copy_builds_helper_with_mingw() { # needs: toolkits x86_64-w64-mingw32-gcc
  set_up
  cp "$TEST_BINARY_DIR/wine_bridge.exe" bin/gcc.exe
  cat >bridge <<END
#!$(find_host_program bash)
set -- "\${@//Z:/}"
PATH='$HOST_PATH' x86_64-w64-mingw32-gcc "\${@:2}" >>"$TEST_DIR/gcc.log" 2>&1
: >"\$1"
END
  chmod +x bridge
  FAKE_BRIDGE="Z:$TEST_DIR/bridge" expect_configure_detects_gpu "-DCMAKE_MODULE_PATH=Z:$SOURCE/cmake"
  echo A100 >gpus.txt
  FAKE_BRIDGE="Z:$TEST_DIR/bridge" expect_success cmake tree "-DGPUARCH_ARCHITECTURES=@Z:$TEST_DIR/gpus.txt"
  expect_contains "Found GPUArch: 80"
}
