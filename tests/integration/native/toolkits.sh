# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

list_real_compilers() { echo "$TOOLS"/cuda-1*/bin/nvcc "$TOOLS/cuda-newest/nvidia/cu13/bin/nvcc"; }
get_nvcc_release() { "$1" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p'; }

test_table_matches_real_compilers() { # needs: plain-toolkits
  for nvcc in $(list_real_compilers); do
    for options in all "all-major" "portable --features specific --target-cpu aarch64" "portable --features family --target-cpu aarch64"; do
      # shellcheck disable=SC2086
      expect_stdout "$(gpuarch $options --cuda-compiler "$nvcc")" $options --cuda-version "$(get_nvcc_release "$nvcc")"
    done
  done
}

test_all_and_all_major_match_nvcc() { # needs: toolkits
  list_fatbin_entries() { "$nvcc" -dryrun "$@" -c -x cu /dev/null 2>&1 | grep -oE 'kind=[a-z]+,sm=[0-9]+' | sort -u; }
  for nvcc in $(list_real_compilers); do
    for keyword in all all-major; do
      expect_success gpuarch $keyword --cuda-compiler "$nvcc" --format nvcc
      # shellcheck disable=SC2086
      assert_true "expected the same fatbin entries as $nvcc -arch=$keyword" test "$(list_fatbin_entries $STDOUT)" = "$(list_fatbin_entries -arch=$keyword)" -a -n "$(list_fatbin_entries $STDOUT)"
    done
  done
}

test_nvcc_accepts_generated_lists_and_check_passes() { # needs: toolkits
  local names=(T4 A100 A40 Orin L40 H100 B200 B300 Thor "RTX 5090" GB10 Rubin) features=(baseline family specific) ptx=(newest all none)
  RANDOM=2027
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  for nvcc in $(list_real_compilers); do
    for _ in 1 2; do
      request=${names[RANDOM % 12]},${names[RANDOM % 12]},${names[RANDOM % 12]}
      expect_success gpuarch "$request" --cuda-compiler "$nvcc" --format nvcc --features "${features[RANDOM % 3]}" --ptx "${ptx[RANDOM % 3]}"
      # shellcheck disable=SC2086
      expect_success "$nvcc" $STDOUT -fatbin k.cu -o k.fatbin
      expect_success gpuarch check k.fatbin --gpus "$request"
    done
  done
}

expect_toolkit_root() {
  expect_success gpuarch 80 --format json "${@:2}"
  expect_contains "\"cuda_toolkit_root_dir\": \"$1\""
}

test_resolves_wrappers_and_symlinks() { # needs: plain-toolkits ccache
  local real=$TOOLS/cuda-12.8
  printf '#!/bin/sh\nexec %s "$@"\n' "$real/bin/nvcc" >bin/nvcc
  chmod +x bin/nvcc
  expect_toolkit_root "$real"
  ln -sf "$(find_host_program ccache)" bin/nvcc
  CCACHE_DIR=$TEST_DIR/ccache PATH=$PATH:$real/bin expect_toolkit_root "$real"
  ln -sf "$real/bin/nvcc" bin/nvcc
  expect_toolkit_root "$real"
  expect_contains "\"cuda_compiler\": \"$real/bin/nvcc\""
  expect_toolkit_root "$real" --cuda-toolkit-root-dir "$real/targets/x86_64-linux"
}

test_supports_debian_and_hpc_sdk_layouts() {
  install_mock_toolkit usr/lib/nvidia-cuda-toolkit 11.8
  install_mock_toolkit usr 11.8
  rm usr/bin/nvcc.profile
  echo "#\$ _HERE_=$TEST_DIR/usr/lib/nvidia-cuda-toolkit/bin" >usr/bin/nvcc-v.stdout
  PATH=$TEST_DIR/usr/bin:$PATH expect_toolkit_root "$TEST_DIR/usr"
  install_mock_toolkit sdk/cuda/12.6 12.6
  install_mock_toolkit sdk/compilers 12.6
  rm sdk/compilers/bin/nvcc.profile
  echo "#\$ TOP=$TEST_DIR/sdk/cuda/12.6/bin/.." >sdk/compilers/bin/nvcc-v.stdout
  PATH=$TEST_DIR/sdk/compilers/bin:$PATH expect_toolkit_root "$TEST_DIR/sdk/cuda/12.6"
}

test_selects_best_toolkit_from_default_paths() { # needs: mounts
  hide_installed_toolkits
  for version in 11.8 12.6 13.0; do install_mock_toolkit /usr/local/cuda-$version $version; done
  expect_toolkit_root /usr/local/cuda-13.0
  set_mock_gpus "7.0 V100"
  expect_success gpuarch
  expect_contains "CUDA 12.6 (/usr/local/cuda-12.6)"
  FAKE_DRIVER_CUDA=11040 expect_success gpuarch
  expect_contains "CUDA 11.8"
  install_mock_toolkit venv/lib/python3.12/site-packages/nvidia/cu13 13.2
  VIRTUAL_ENV=$TEST_DIR/venv expect_toolkit_root "$TEST_DIR/venv/lib/python3.12/site-packages/nvidia/cu13" --probes none
  ln -s cuda-13.0 /usr/local/cuda
  expect_error 1 "CUDA 12.6 is installed: choose it with --cuda-toolkit-root-dir /usr/local/cuda-12.6"
  CUDA_HOME=/usr/local/cuda-11.8 expect_toolkit_root /usr/local/cuda-11.8
}

test_outputs_gpu_capabilities_without_toolkit() { # needs: mounts
  hide_installed_toolkits
  set_mock_gpus "6.1 GTX 1080" "13.0 Future"
  expect_stdout "61-real;130"
  expect_contains "unchecked" "no CUDA toolkit was found"
  expect_stdout "90a-real;90-virtual" H100 --features specific
  CUDA_HOME=/nowhere expect_stdout "75-real;80-real;90-real;100-real;120" portable --target-cpu x86_64
  expect_contains "assumes CUDA 13.0" "CUDA_HOME contains none"
  expect_error 1 "install a CUDA toolkit" doctor
  expect_error 1 "needs a CUDA compiler" --verify
}

test_clang_list_is_limited_to_clang_and_toolkit_support() { # needs: toolkits clang++-19
  link_host_programs clang++-19
  export GPUARCH_CUDA_COMPILER=clang++-19 GPUARCH_CUDA_TOOLKIT_ROOT_DIR=$TOOLS/cuda-12.9
  expect_stdout 90 "RTX 5090"
  expect_stdout "90;90a-real" H100 --features specific
  expect_error 1 "Clang 19 has no sm_100" 100
}

test_verify_reports_compile_and_launch_failures() { # needs: cuda
  export GPUARCH_CUDA_COMPILER=$NVCC TMPDIR=$TEST_DIR/tmp
  mkdir tmp
  expect_stdout 80 80 --verify
  expect_contains "Verified" "no GPU here"
  mock_machine "2330 H100" # The real CUDA Runtime cannot initialize this mock GPU.
  expect_error 1 "The test kernel does not run" --verify
  NVCC_APPEND_FLAGS=--no-such-flag expect_error 1 "does not compile" --verify
  expect_contains no-such-flag
  assert_true "expected no temporary files" test -z "$(ls tmp)"
}

test_ids_and_names_match_pci_ids() { # needs: pci.ids python
  install_mock_toolkit every 13.0 "20 30 35 37 50 52 53 60 61 70 75 80 86 89 90 100 103 110 120 121"
  mock_machine "0000 GPU"
  expect_success "$PYTHON" "$SOURCE/tests/support/check_pci_ids.py" "$PROGRAM" /usr/share/misc/pci.ids
}
