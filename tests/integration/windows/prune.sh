# gpuarch prune rewrites only ELF files, so the command is unsupported on Windows.

test_prune_reports_unsupported_platform() {
  touch kernels.dll
  expect_error 2 "prune does not run on Windows" prune kernels.dll --gpus 90 --in-place
}
