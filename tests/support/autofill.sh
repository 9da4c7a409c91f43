# Configures projects under autofill, and reads the machine code of their commands.

set_up_autofill() {
  mock_machine "$@"
  export CUDACXX=$NVCC FAKE_DRIVER_CUDA=19000
  AUTOFILL_OPTION=-DCMAKE_PROJECT_INCLUDE_BEFORE=$TEST_DIR/prefix/share/cmake/GPUArch/GPUArchAuto.cmake
  [ -z "${TEST_BUNDLE:-}" ] || AUTOFILL_OPTION=-DCMAKE_PROJECT_INCLUDE_BEFORE=$TEST_DIR/bundle/FindGPUArch.cmake
}

configure_with_autofill() {
  configure_with_cached_compiler "$AUTOFILL_OPTION" "$@"
  expect_exit_status 0
}

# expect_machine_code COMMAND_LINE "LEVEL>TARGET ...": asserts the machine code that nvcc generates.
expect_machine_code() {
  local actual
  actual=$(tr -d '\\"' <<<"$1" | sed -E 's/-arch[= ]sm_(\w+)/arch=compute_\1,code=sm_\1/g' | grep -oE 'arch=compute_\w+,code=[][a-z_0-9,]*' |
    sed -nE 's/arch=compute_(\w+),.*sm_(\w+).*/\1>\2/p' | sort -uV | xargs)
  assert_true "expected machine code '$2', not '$actual', in: $1" test "$actual" = "$2"
}

expect_compile_code() { expect_machine_code "$(grep "\"command\".*/$1" tree/compile_commands.json)" "$2"; }
expect_link_code() { expect_machine_code "$(<"tree/CMakeFiles/$1.dir/dlink.txt")" "$2"; }
