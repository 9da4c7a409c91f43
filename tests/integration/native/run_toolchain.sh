# The toolkit and host compiler under `gpuarch run`. Most commands are dry runs of a real nvcc.

# shellcheck source=tests/support/toolchain.sh
. "$SOURCE/tests/support/toolchain.sh"

set_up() {
  mock_machine "${GPU:-2330 H100}"
  export FAKE_DRIVER_CUDA=19000
  hide_default_toolkit_roots
  use_toolkits "$@"
  touch k.cu
}

# expect_host_compiler PATH: asserts that the nvcc dry run preprocesses with the compiler at PATH.
expect_host_compiler() { expect_contains "#\$ \"$(dirname "$1")\"/$(basename "$1") -D"; }

# install_mock_gcc PATH VERSION [TARGET]
install_mock_gcc() {
  install_mock_tool "$1"
  printf 'Target: %s\ngcc version %s.1.0\n' "${3:-$(uname -m)-linux-gnu}" "$2" >"$1.stdout"
}

# install_mock_torch CUDA_VERSION: creates a mock virtualenv whose python prints CUDA_HOME.
install_mock_torch() {
  mkdir -p venv/bin venv/lib/python3.12/site-packages/torch
  touch venv/pyvenv.cfg
  echo "__all__ = ['cuda']"$'\n'"cuda: Optional[str] = $1" >venv/lib/python3.12/site-packages/torch/version.py
  printf '#!/bin/sh\necho "$CUDA_HOME"\nexit $1\n' | tee venv/bin/python >bin/uv
  chmod +x venv/bin/python bin/uv
}

test_replaces_makefile_compiler_but_not_users() { # needs: plain-toolkits mounts
  set_up 12.0 # nvcc 12.0 ignores NVCC_CCBIN.
  echo 'all: ; @nvcc $(FLAGS) --dryrun -c k.cu' >Makefile
  for flags in "" "-ccbin g++" "--compiler-bindir=$(dirname "$(command -v gcc)")"; do
    FLAGS=$flags expect_success gpuarch run -- make
    expect_host_compiler "$TEST_DIR/bin/g++-12"
    expect_not_contains warning
  done
  ln -s "$(find_host_program g++-12)" other-g++
  for flags in "" "-ccbin g++"; do
    CUDAHOSTCXX=$TEST_DIR/other-g++ FLAGS=$flags expect_success gpuarch run -- make
    expect_host_compiler "$TEST_DIR/other-g++"
  done
  FLAGS="-ccbin g++ -allow-unsupported-compiler" expect_success gpuarch run -- make
  expect_not_contains "/g++-12 -D"
  expect_error 1 "does not replace a compiler that you named" run -- make "FLAGS=-ccbin g++"
  expect_success gpuarch nvcc --dryrun -c k.cu
  expect_host_compiler "$TEST_DIR/bin/g++-12"
}

test_search_finds_newest_accepted_compiler() { # needs: plain-toolkits mounts
  set_up 12.9
  rm bin/g++-12
  expect_error 1 "conda create -y -n gcc-14 -c conda-forge gxx=14" run -- touch started
  assert_true "expected no command to start" test ! -e started
  expect_selected() {
    expect_success gpuarch run -- sh -c 'echo "$CUDAHOSTCXX $NVCC_CCBIN"'
    expect_last_stdout "$1 $1"
  }
  install_mock_gcc environment/bin/x86_64-conda-linux-gnu-g++ 14
  echo "$TEST_DIR/environment" >"$HOME/.conda/environments.txt"
  expect_selected "$TEST_DIR/environment/bin/x86_64-conda-linux-gnu-g++"
  for version in 9 13 15; do install_mock_gcc bin/g++-$version $version; done
  install_mock_gcc bin/riscv64-linux-gnu-g++-14 14 riscv64-linux-gnu
  expect_selected "$TEST_DIR/bin/g++-13"
}

test_search_finds_gcc_toolset() { # needs: mounts
  [[ $BUILD != /opt/* && $SOURCE != /opt/* ]] || skip_test "the build directory is under /opt"
  mount -t tmpfs none /opt
  install_mock_toolkit . 13.0
  mkdir -p include/crt
  echo '#if __GNUC__ > 15' >include/crt/host_config.h
  install_mock_gcc bin/gcc 16
  install_mock_gcc /opt/rh/gcc-toolset-14/root/usr/bin/g++ 14
  expect_success gpuarch run 90 -- echo
  expect_contains "Using the host compiler /opt/rh/gcc-toolset-14/root/usr/bin/g++"
}

test_every_variable_names_announced_toolkit() { # needs: plain-toolkits mounts
  set_up 13.0
  local root=$TOOLS/cuda-12.8
  CUDA_HOME=$TOOLS/cuda-13.0 CUDA_PATH=$TOOLS/cuda-13.0 CUDACXX=$TOOLS/cuda-13.0/bin/nvcc \
    expect_success gpuarch run --cuda-toolkit-root-dir "$root" -- sh -c 'echo $CUDA_HOME $CUDA_PATH $CUDACXX $(command -v nvcc)'
  expect_last_stdout "$root $root $root/bin/nvcc $root/bin/nvcc"
  echo 'all: ; @$(TOOLKIT)$(CUDA_DIR)/bin/nvcc --dryrun -c k.cu' >Makefile
  expect_success gpuarch run -- make "CUDA_DIR=$root"
  expect_contains "CUDA 12.8 (from CUDA_DIR)"
  TOOLKIT=$root expect_success gpuarch run -- make
  expect_contains "The build chose $root/bin/nvcc, which is CUDA 12.8, not 13.0"
  expect_host_compiler "$TEST_DIR/bin/g++-12"
}

test_replaces_only_toolkit_that_search_found() { # needs: plain-toolkits mounts
  set_up 13.0 12.0 12.9
  FAKE_DRIVER_CUDA=12040 expect_success gpuarch run -- echo
  expect_contains "Using CUDA 12.9" "needs a newer driver than the one for CUDA 12.4"
  expect_not_contains warning
  mock_machine "1b80 GTX 1080"
  CUDA_PATH=$TOOLS/cuda-13.0 expect_error 1 "CUDA 12.9 is installed" run -- echo
  expect_error 1 "CUDA 12.9 is installed" # Without a subcommand, gpuarch uses the nvcc on PATH.
  use_toolkits 12.0 13.0
  mock_machine "2b85 RTX 5090"
  expect_success gpuarch run -- echo
  expect_contains "only PTX" "CUDA 13.0 is installed"
  expect_success gpuarch run --min-cuda 12.4 -- echo
  expect_contains "Using CUDA 13.0" "below this project's minimum"
}

test_working_toolkit_is_not_replaced_by_incomplete_one() { # needs: mounts
  hide_default_toolkit_roots
  mock_machine "2b85 RTX 5090"
  install_mock_toolkit . 12.4
  install_mock_toolkit environment 12.9
  mkdir include environment/include
  touch include/cublas_v2.h
  CONDA_PREFIX=$TEST_DIR/environment expect_success gpuarch run -- echo
  expect_contains "only PTX"
  touch environment/include/cublas_v2.h
  CONDA_PREFIX=$TEST_DIR/environment expect_success gpuarch run -- echo
  expect_contains "Using CUDA 12.9"
}

test_compatible_default_compilers_skip_search() { # needs: mounts
  hide_default_toolkit_roots
  mock_machine "2330 H100"
  install_mock_toolkit . 13.0
  mkdir -p include/crt environment/bin
  echo '#if __GNUC__ > 99' >include/crt/host_config.h
  printf '#!/bin/sh\ntouch %s/queried\n' "$TEST_DIR" | tee environment/bin/nvcc >bin/g++-12
  chmod +x environment/bin/nvcc bin/g++-12
  CONDA_PREFIX=$TEST_DIR/environment expect_success gpuarch run -- echo
  assert_true "expected no query of another toolkit or compiler" test ! -e queried
}

test_toolkit_matches_pytorch() { # needs: plain-toolkits mounts
  set_up 13.0 12.9
  install_mock_torch "'12.8'"
  expect_stdout "$TOOLS/cuda-12.9" run -- venv/bin/python
  expect_contains "does not match PyTorch's CUDA 12"
  VIRTUAL_ENV=$TEST_DIR/venv expect_stdout "$TOOLS/cuda-12.9" run -- uv
  CUDA_HOME=$TOOLS/cuda-12.8 expect_stdout "$TOOLS/cuda-12.8" run -- venv/bin/python
  use_toolkits 13.0
  expect_error 3 "PyTorch here is for CUDA 12.8" run -- venv/bin/python 3
  expect_contains "cuda-version=12.9"
  install_mock_torch None
  expect_stdout "$TOOLS/cuda-13.0" run -- venv/bin/python
}

test_pip_toolkit_links_bundled_runtime() { # needs: plain-toolkits mounts
  set_up pip-13.0
  echo 'extern "C" int cudaRuntimeGetVersion(int *); int main() { int v; return cudaRuntimeGetVersion(&v); }' >main.cpp
  expect_success gpuarch run -- sh -c 'g++ main.cpp -lcudart -Wl,--trace | grep libcudart | xargs readlink -f'
  expect_last_stdout "$(get_toolkit_root pip-13.0)/lib/libcudart.so.13"
}

test_failure_ends_with_diagnosis() { # needs: plain-toolkits mounts
  set_up 12.9
  echo 'all: ; /usr/local/cuda-8.0/bin/nvcc -c k.cu' >Makefile
  expect_error 2 "make CUDA_PATH=$TOOLS/cuda-12.9" run -- make
  cp -rs "$TOOLS/cuda-12.0" old
  cp --remove-destination "$TOOLS/cuda-12.0/bin/nvcc" old/bin
  rm old/bin/ptxas
  PATH=$BASE_PATH:$TOOLS/cuda-13.0/bin expect_error 1 "nvcc is from CUDA 12.0, but it runs $TOOLS/cuda-13.0/bin/ptxas, which is from CUDA 13.0" \
    run 61 --cuda-toolkit-root-dir old -- sh -c 'exit 1'
}

test_explains_wheel_without_nvcc() { # needs: mounts
  hide_default_toolkit_roots
  local wheel=venv/lib/python3.12/site-packages/nvidia/cuda_nvcc
  install_mock_tool $wheel/bin/ptxas
  VIRTUAL_ENV=$TEST_DIR/venv expect_error 1 "nvidia-cuda-nvcc-cu12 have ptxas, but no nvcc" doctor
  expect_error 1 "but no nvcc" 90 --cuda-toolkit-root-dir $wheel
}
