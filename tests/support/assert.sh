# Command execution and assertions. expect_* functions check the result of the last command.

fail() {
  printf 'FAILED: %s\n--- command: %s\n--- status: %s\n--- stdout:\n%s\n--- stderr:\n%s\n' \
    "$*" "${COMMAND:-}" "${STATUS:-}" "${STDOUT:-}" "${STDERR:-}" >&2
  exit 1
}

# assert_true DESCRIPTION COMMAND...: every assertion calls this function, and run-case fails a test
# that never does. Set-up functions must use run_checked or fail instead.
assert_true() {
  echo >>"$TEST_DIR/.assertions"
  "${@:2}" || fail "$1"
}

run_command() {
  COMMAND=$* STATUS=0
  "$@" >"$TEST_DIR/.out" 2>"$TEST_DIR/.err" || STATUS=$?
  STDOUT=$(<"$TEST_DIR/.out") STDERR=$(<"$TEST_DIR/.err")
  [[ $STDERR != *"Sanitizer"* && $STDERR != *"runtime error:"* ]] || fail "stderr contains a sanitizer report"
}

# run_checked COMMAND...: runs a set-up command, and fails the test if its status is not 0. Unlike
# expect_success, it does not count as an assertion.
run_checked() {
  run_command "$@"
  [ "$STATUS" = 0 ] || fail "a set-up command failed"
}

string_contains() { [[ $1 == *"$2"* ]]; }
string_excludes() { [[ $1 != *"$2"* ]]; }

expect_exit_status() { assert_true "expected exit status $1" test "$STATUS" = "$1"; }
expect_last_stdout() { assert_true "expected stdout '$1'" test "$STDOUT" = "$1"; }
expect_empty_stderr() { assert_true "expected empty stderr" test -z "$STDERR"; }
expect_contains() { for text; do assert_true "expected '$text'" string_contains "$STDOUT$STDERR" "$text"; done; }
expect_not_contains() { for text; do assert_true "did not expect '$text'" string_excludes "$STDOUT$STDERR" "$text"; done; }
expect_contains_once() { assert_true "expected '$1' once" test "$(grep -cF -- "$1" <<<"$STDOUT"$'\n'"$STDERR")" = 1; }

expect_success() {
  run_command "$@"
  expect_exit_status 0
}

# shellcheck disable=SC2086 # EMULATOR is a command line, or empty.
run_emulated() { $EMULATOR "$@"; }
gpuarch() { run_emulated "$PROGRAM" "$@"; }

# expect_stdout EXPECTED ARGUMENT...: asserts that gpuarch succeeds and prints exactly EXPECTED.
expect_stdout() {
  expect_success gpuarch "${@:2}"
  expect_last_stdout "$1"
}

# expect_error STATUS TEXT ARGUMENT...: asserts that gpuarch exits with STATUS and prints TEXT.
expect_error() {
  run_command gpuarch "${@:3}"
  expect_exit_status "$1"
  expect_contains "$2"
}

# expect_json EXPRESSION: parses stdout as JSON into `j`, and asserts the Python EXPRESSION.
expect_json() { assert_true "expected $1" "$PYTHON" -c "import json, sys; j = json.load(sys.stdin); sys.exit(not ($1))" <"$TEST_DIR/.out"; }

# for_each_row TABLE FUNCTION: calls FUNCTION with the fields of each row of data/TABLE.tsv. A "-"
# field is passed as an empty string.
for_each_row() {
  local fields i
  while IFS=$'\t' read -r -u 9 -a fields; do
    [[ ${#fields[@]} -gt 0 && ${fields[0]} != '#'* ]] || continue
    for i in "${!fields[@]}"; do [ "${fields[i]}" != - ] || fields[i]=; done
    "$2" "${fields[@]}"
  done 9<"$DATA_DIR/$1.tsv"
}

# run_with_memory_limit MIB COMMAND...: limits the address space. ASan builds get no limit, because
# ASan reserves terabytes.
run_with_memory_limit() (
  grep -q __asan_init "$PROGRAM" || ulimit -v $(($1 * 1024))
  "${@:2}"
)
