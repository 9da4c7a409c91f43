# Tests of support/run-case.

# run_test_body CODE: runs CODE as a test, in a nested run-case.
run_test_body() {
  echo "test_body() { $1; }" >body.sh
  cp "$BUILD/tests/config.sh" .
  PATH=$HOST_PATH run_command bash "$SOURCE/tests/support/run-case" config.sh "$PWD/body.sh" test_body
}

test_set_up_alone_is_not_an_assertion() {
  for body in : 'run_checked true' 'try_configure() { run_command true; }; CMAKE=true; configure_fresh; build_project' \
    'NVCC=/bin/true FIXTURE_CACHE=cache; . "$SOURCE/tests/support/binaries.sh"; touch k.o; compile_cuda k.o 90'; do
    run_test_body "$body"
    expect_exit_status 1
    expect_contains "the test asserted nothing"
  done
  run_test_body 'expect_success true'
  expect_exit_status 0
}

test_set_up_failure_fails_the_test() {
  run_test_body 'expect_success true; run_checked false'
  expect_exit_status 1
  expect_contains "a set-up command failed"
  run_test_body 'try_configure() { run_command echo "CMake Warning (dev)"; }; expect_success true; configure_project'
  expect_exit_status 1
  expect_contains "developer warning"
}
