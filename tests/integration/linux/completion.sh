# Bash completion. The cursor is on the last argument.

# expect_completions EXPECTED ARGUMENT...
expect_completions() {
  # shellcheck source=/dev/null
  . "$SOURCE/packaging/gpuarch.bash"
  COMP_WORDS=(gpuarch "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY=()
  _gpuarch gpuarch || true
  assert_true "expected '$1' after '${*:2}', not '${COMPREPLY[*]}'" test "${COMPREPLY[*]}" = "$1"
}

test_completes_commands_and_requests() {
  expect_completions "detect doctor" d
  expect_completions "portable prune" p
  expect_completions portable select A100 p
  expect_completions portable check file --gpus p
}

test_completes_options_per_command() {
  expect_completions --gpus check --gpus
  expect_completions "" detect --gpus
  expect_completions --in-place prune --in-
  expect_completions --markdown check --ma
  expect_completions --strict check --st
  expect_completions native check --require ""
  expect_completions "--min-arch --min-cuda" usable --min
}

test_completes_option_values() {
  expect_completions "baseline family specific" --features ""
  expect_completions family --features = f
  expect_completions "all newest none" --ptx =
  expect_completions torch --format t
}

test_defers_paths_to_bash() {
  expect_completions "" check p
  expect_completions "" --cuda-compiler p
  expect_completions "" run -- p
}

test_completed_formats_are_valid() {
  expect_completions "bazel capabilities clang cmake env json kokkos lowest numbers nvcc nvhpc rules-cuda spack torch" --format ""
  for format in "${COMPREPLY[@]}"; do expect_success gpuarch A100 --cuda-version 13.0 --format "$format"; done
}
