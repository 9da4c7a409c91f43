# Mock machines: /proc, /sys and /dev files, driver libraries and tools.

# shellcheck disable=SC2034 # Used by the test files.
UUID=GPU-a0000001-0b0c-4000-8000-00000000000f

isolate_environment() {
  mkdir -p bin home lib root "$BUILD/tests/host-programs"
  if [ ! -e "$BUILD/tests/host-programs/.done" ]; then
    for name in ar as awk basename bash c++ cat cc chmod cmp cp cut dd dirname echo env find g++ gcc git grep \
      gzip head id kill ld ln ls make mkdir mkfifo mktemp mount mv nm ninja objcopy ranlib readelf readlink rm sed seq \
      setsid sh sleep sort stat strip tail tar tee timeout touch tr truncate umount uname wc xargs ${EMULATOR%% *}; do
      ln -sf "$(find_host_program "$name" || echo /nowhere)" "$BUILD/tests/host-programs/" 2>/dev/null || true
    done
    touch "$BUILD/tests/host-programs/.done"
  fi
  export PATH=$TEST_DIR/bin:$BUILD/tests/host-programs GPUARCH_FSROOT=$TEST_DIR/root
  # GPUArch searches the conda environments that are registered under $HOME.
  export HOME=$TEST_DIR/home
  export CPLUS_INCLUDE_PATH=$SOURCE/tests/mocks/include # See bits/specfun.h there.
  install_mock_libraries mock_library
}

install_mock_libraries() {
  if [ "$EXE" = .exe ]; then
    export WINEPATH="Z:$TEST_DIR/bin"
    for name in nvcuda nvml; do
      # Ignore errors from ln, because a concurrent test may have created the symbolic link.
      ln -s "$TEST_BINARY_DIR/mock_library.lib" "$WINEPREFIX/drive_c/windows/system32/$name.dll" 2>/dev/null || true
    done
    return
  fi
  export LD_LIBRARY_PATH=$TEST_DIR/lib
  for name in libcuda.so.1 libnvidia-ml.so.1; do ln -sf "$TEST_BINARY_DIR/$1.lib" "lib/$name"; done
  MOCK_RUNTIME=$TEST_BINARY_DIR/$1.lib
}

# install_mock_tool PATH: copies the mock tool to PATH, or to bin/PATH if PATH has no slash.
install_mock_tool() {
  local path=$1
  [[ $path == */* ]] || path=bin/$path
  mkdir -p "$(dirname "$path")"
  if [[ -n $EMULATOR && -z $EXE ]]; then # A cross-compiled binary needs an emulator wrapper.
    printf '#!/bin/sh\nexec %s -0 "$0" "%s" "$@"\n' "$EMULATOR" "$TEST_BINARY_DIR/mock_tool" >"$path"
    chmod +x "$path"
  else
    cp "$TEST_BINARY_DIR/mock_tool$EXE" "$path$EXE"
  fi
}

# install_mock_toolkit DIRECTORY VERSION [ARCHITECTURES]: installs a mock nvcc and CUDA Runtime.
# Without ARCHITECTURES, nvcc --help lists no architectures, as in old CUDA releases.
install_mock_toolkit() {
  install_mock_tool "$1/bin/nvcc"
  touch "$1/bin/nvcc.profile"
  echo "Cuda compilation tools, release $2, V$2.1" >"$1/bin/nvcc--version.stdout"
  {
    echo "For example, 'nvcc --gpu-architecture=sm_13' or 'sm_13'."
    # shellcheck disable=SC2086 # $3 is split into architectures.
    [ -z "${3:-}" ] || echo "Allowed values for this option:  $(printf "'sm_%s'," $3)'native'."
  } >"$1/bin/nvcc--help.stdout"
  mkdir -p "$1/lib64"
  if [ "$EXE" = .exe ]; then
    cp "$TEST_BINARY_DIR/mock_library.lib" "$1/bin/cudart64_13.dll"
  else
    ln -sf "$MOCK_RUNTIME" "$1/lib64/libcudart.so.13"
  fi
}

# set_mock_gpus "9.0 NVIDIA H100"...: sets the GPUs that the mock libraries and tools report.
set_mock_gpus() {
  local IFS='|'
  export FAKE_GPUS="$*"
}

# add_pci_device ADDRESS VENDOR DEVICE CLASS
add_pci_device() {
  local directory=root/sys/bus/pci/devices/$1
  mkdir -p "$directory"
  echo "0x$2" >"$directory/vendor"
  echo "0x$3" >"$directory/device"
  echo "0x$4" >"$directory/class"
}

# mock_machine "2330 NVIDIA H100"...: writes /proc, /sys and /dev files for accessible GPUs with
# these PCI device IDs and names.
mock_machine() {
  local minor=0 gpu address
  rm -rf root/{dev,proc,sys}
  mkdir -p root/dev root/proc/driver/nvidia
  add_pci_device 0000:00:00.0 8086 0d57 060000
  add_pci_device 0000:00:01.0 10de 22a3 068000 # This PCI device is an NVSwitch, not a GPU.
  for gpu; do
    printf -v address '0000:%02x:00.0' $((minor + 16))
    add_pci_device "$address" 10de "${gpu:0:4}" 030200
    mkdir -p "root/proc/driver/nvidia/gpus/$address"
    printf 'Model: \t\t %s\nGPU UUID: \t GPU-a%07x-0b0c-4000-8000-00000000000f\nDevice Minor: \t %d\nGPU Excluded:\t No\n' \
      "${gpu:5}" $((minor + 1)) $minor >"root/proc/driver/nvidia/gpus/$address/information"
    : >root/dev/nvidia$minor
    minor=$((minor + 1))
  done
  set_kernel_driver_version 580.178.04
}

set_kernel_driver_version() { echo "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  $1  Release Build" >root/proc/driver/nvidia/version; }

# mock_jetson CHIP NODE: writes a device tree for the SoC CHIP, and the device file /dev/NODE.
mock_jetson() {
  rm -rf root/{dev,proc,sys}
  mkdir -p root/proc/device-tree root/proc/driver/nvidia "$(dirname "root/dev/$2")"
  printf 'nvidia,board\0nvidia,%s\0' "$1" >root/proc/device-tree/compatible
  : >"root/dev/$2"
  set_kernel_driver_version 35.3.1
}

# Mounts an empty tmpfs over each default toolkit path. Requires the `mounts` dependency.
hide_installed_toolkits() {
  [[ $CMAKE != /usr/local/* && $BUILD != /usr/local/* ]] || skip_test "CMake or the build directory is under /usr/local"
  for directory in /usr/local /opt/cuda* /opt/nvidia /usr/lib/nvidia-cuda-toolkit; do
    [ ! -d "$directory" ] || mount -t tmpfs none "$directory"
  done
}

expect_no_leaked_processes() {
  local pid state
  [ -e "$FAKE_PIDS" ] || return 0
  while read -r pid; do
    for _ in 1 2 3 4 5 6 7 8 9 10; do
      state=$(cut -d' ' -f3 "/proc/$pid/stat" 2>/dev/null || echo Z)
      [ "$state" = Z ] || sleep 0.2
    done
    assert_true "expected process $pid to have exited" test "$state" = Z
  done <"$FAKE_PIDS"
  rm "$FAKE_PIDS"
}
