# Builds and runs a program for the rows of data/toolchains.tsv, with each build system. By default
# the rows are a random sample with seed TOOLCHAIN_SEED; TOOLCHAIN_ROWS=all builds every row.

# shellcheck source=tests/support/toolchain.sh
. "$SOURCE/tests/support/toolchain.sh"

check_toolchain_row() {
  local toolkit=$1 others=$2 gpu=$3 version=$4 machine_code=$5 message=$6
  [[ ${TOOLCHAIN_ROWS:-} == all ]] || ((ROW_INDEX++ == SAMPLED_ROW)) || return 0
  echo "$BUILD_SYSTEM: $*"
  rm -rf tree
  # shellcheck disable=SC2086 # A list of names.
  use_toolkits "$toolkit" $others
  mock_machine "$gpu"
  run_command "build_with_$BUILD_SYSTEM"
  expect_contains "$message"
  if [ -z "$version" ]; then
    assert_true "expected an error before the build" test "$STATUS" != 0 -a ! -e tree/Makefile -a ! -e tree/k.o
    return
  fi
  expect_exit_status 0
  [ "$version" != newest ] || version=$(nvcc --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
  expect_contains ", CUDA $version"
  [ -z "$machine_code" ] || expect_not_contains "CMake Warning at" "CMake Warning:" "gpuarch: warning" redefinition
  expect_mixed_program_runs tree/app "$version"
  expect_success gpuarch check tree/app --gpus "${gpu#* }"
  if [ -n "$machine_code" ]; then expect_contains "machine code for $machine_code"; else expect_contains jit; fi
}

check_build_system() {
  BUILD_SYSTEM=$1 ROW_INDEX=0
  RANDOM=$((${TOOLCHAIN_SEED:-2027} + $2))
  SAMPLED_ROW=$((RANDOM % $(grep -vc '^#' "$DATA_DIR/toolchains.tsv")))
  export FAKE_DRIVER_CUDA=19000
  hide_default_toolkit_roots
  install_gpuarch
  write_mixed_sources
  for_each_row toolchains check_toolchain_row
}

test_builds_with_find_package() { # needs: plain-toolkits mounts
  check_build_system find_package 1
}

test_builds_with_autofill() { # needs: plain-toolkits mounts
  check_build_system autofill 2
}

test_builds_with_findcuda() { # needs: plain-toolkits mounts
  check_build_system findcuda 3
}

test_builds_with_make() { # needs: plain-toolkits mounts
  check_build_system make 4
}

test_builds_with_meson() { # needs: plain-toolkits mounts meson ninja
  link_host_programs meson
  check_build_system meson 5
}
