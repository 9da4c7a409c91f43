# Fixtures for directories and container images that contain GPU code.
# shellcheck source=tests/support/binaries.sh
. "$SOURCE/tests/support/binaries.sh"

# Builds old.so (sm_80, fails on an H100) and new.so (sm_90). Both are raw fatbins instead of shared
# libraries, to keep the files small.
build_test_libraries() {
  compile_cuda old.so 80-real -fatbin "$KERNEL_SOURCE"
  compile_cuda new.so 90-real -fatbin "$KERNEL_SOURCE"
}

# copy_to_paths FILE PATH...
copy_to_paths() { for path in "${@:2}"; do mkdir -p "$(dirname "$path")" && cp "$1" "$path"; done; }

get_listed_paths() { sed -n 's/^ *{"path": "\([^"]*\)", "sass".*/\1/p' <<<"$STDOUT" | xargs; }

# expect_inspected_files "PATH..." ARGUMENT...: asserts that gpuarch inspect lists exactly the given
# paths.
expect_inspected_files() {
  expect_success gpuarch inspect --json "${@:2}"
  assert_true "expected the files $1" test "$(get_listed_paths)" = "$1"
}

get_first_cpu() { sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status; }
