# shellcheck source=tests/integration/cmake/docs.sh
. "$SOURCE/tests/integration/cmake/docs.sh"

test_check_page_commands_succeed() { # needs: cuda
  run_page_commands docs/check.md
  expect_contains "Summary: 1 file with GPU code" "H100 (9.0)  jit" "9.0   jit      fails"
}
