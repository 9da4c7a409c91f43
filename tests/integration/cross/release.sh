# Runs the wheel that packaging/release builds for the target platform under an emulator.

test_wheel_reads_packages_without_system_libraries() { # needs: cuda wheels zip
  local platform=linux-aarch64 tag=manylinux_2_34_aarch64 scripts=bin packages=lib/python3.12/site-packages
  [ -z "$EXE" ] || platform=windows-x86_64 tag=win_amd64 scripts=Scripts packages=Lib/site-packages
  SKBUILD_CMAKE_BUILD_TYPE=Debug PATH=$HOST_PATH run_checked "$SOURCE/packaging/release" dist $platform
  # pip --target installs scripts in bin/, so the test recreates the virtualenv layout.
  run_checked "$TOOLS/python/bin/pip" install --no-index --find-links dist --only-binary=:all: --platform $tag \
    --target "venv/$packages" gpuarch
  mv "venv/$packages/bin" "venv/$scripts"
  assert_true "expected libarchive's licence" compgen -G "venv/$packages/gpuarch/share/doc/*/third-party/libarchive/*"

  echo '__global__ void k() {}' >k.cu
  run_checked "$NVCC" -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 -c k.cu
  run_checked "$(find_host_program zip)" k-1.0-py3-none-any.whl k.o
  for PROGRAM in "venv/$scripts/gpuarch$EXE" "venv/$packages/gpuarch/bin/gpuarch$EXE"; do
    expect_success gpuarch check k-1.0-py3-none-any.whl --gpus A100,H100
    expect_contains native
    expect_error 1 fails check k-1.0-py3-none-any.whl --gpus T4
  done
}
