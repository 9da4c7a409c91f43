# Mock build tools for `gpuarch run`, which print their arguments as [one][two].

install_echo_mocks() {
  for name; do
    [[ $name == */* ]] || name=bin/$name
    mkdir -p "$(dirname "$name")"
    cp "$TEST_BINARY_DIR/mock_echo$EXE" "$name$EXE"
    touch "$(dirname "$name")/nvcc.profile"
  done
}

check_fitting_row() {
  local flags=${2//G/-gencode=arch=compute_} fitted=${3//G/-gencode=arch=compute_}
  read -r -a arguments <<<"$flags"
  GPUARCH_ARCHITECTURES=$1 expect_stdout "[${fitted// /][}][k.cu]" nvcc "${arguments[@]}" k.cu
}

expect_no_temporary_files() { assert_true "expected no temporary files" test -z "$(ls -A "$TEST_DIR/scratch")"; }

mock_h100_machine() {
  mock_machine "2330 H100"
  mkdir scratch
  export TMPDIR=$TEST_DIR/scratch XDG_CACHE_HOME=$TEST_DIR/cache
}

set_up_mock_nvcc() {
  mock_h100_machine
  install_echo_mocks nvcc show
}

set_up_real_nvcc() {
  mock_h100_machine
  PATH=$PATH:$(dirname "$NVCC")
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
}

# Replaces nvcc with a mock that writes its arguments to the output file, and logs its path.
install_writing_nvcc() {
  install_echo_mocks real/nvcc-mock
  rm bin/nvcc
  cat >bin/nvcc <<END
#!/bin/sh
for argument; do
  [ "\$previous" != -o ] || { echo "\$*" >"\$argument" && echo "\$argument" >>$TEST_DIR/compiled && exit; }
  previous=\$argument
done
exec $TEST_DIR/real/nvcc-mock "\$@"
END
  chmod +x bin/nvcc
}

# expect_compiled_architectures "80 90" FILE...: asserts the sm_N architectures in each FILE, which the mock
# from install_writing_nvcc wrote.
expect_compiled_architectures() {
  local file actual
  for file in "${@:2}"; do
    actual=$(grep -o 'sm_[0-9]*' "$file" | cut -c4- | xargs)
    assert_true "expected $1 in $file, not $actual" test "$actual" = "$1"
  done
}

# shellcheck disable=SC2034 # Used by the test files.
TWO_TARGETS="-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90"
