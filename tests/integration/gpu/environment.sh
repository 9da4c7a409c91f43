# Compares check verdicts for the installed PyTorch environment with real imports and launches.
# shellcheck source=tests/support/packages.sh
. "$SOURCE/tests/support/packages.sh"

find_site_packages() {
  SITE=$("$PYTHON" -c 'import importlib.util as u; print(u.find_spec("torch").origin.removesuffix("/torch/__init__.py"))' 2>/dev/null) ||
    skip_test "the GPU machine has no PyTorch"
}

test_installed_environment_passes() { # needs: gpu python
  find_site_packages
  expect_success "$PYTHON" -c 'import torch; assert torch.ones(8, device="cuda").sum().item() == 8'
  expect_success gpuarch check "$SITE"
  echo "$STDOUT$STDERR"
  assert_true "expected at most 12 lines" test "$(wc -l <<<"$STDOUT$STDERR")" -le 12
}

test_reports_incompatible_extension() { # needs: gpu cuda python
  find_site_packages
  mkdir -p extra/broken
  sed 's/int main()/extern "C" int launch()/' "$KERNEL_SOURCE" >extension.cu
  compile_cuda extra/broken/_C.so 75-real -shared -Xcompiler -fPIC extension.cu
  install_package extra broken 1.0
  expect_success "$PYTHON" -c 'import ctypes; ctypes.CDLL("extra/broken/_C.so").launch()'
  expect_last_stdout 209
  expect_error 1 "broken 1.0" check "$SITE" extra
  echo "$STDOUT$STDERR"
}

test_reports_shadowed_library() { # needs: gpu python
  find_site_packages
  local library
  library=$(find "$SITE/nvidia" -name 'libnvJitLink.so.*' -printf '%f' -quit)
  link_symbol_library "old/$library" nvJitLinkVersion
  export LD_LIBRARY_PATH=$TEST_DIR/old:${LD_LIBRARY_PATH:-}
  # Importing PyTorch 2.11 succeeds with the outdated libnvJitLink, so load cuSPARSE directly.
  run_command "$PYTHON" -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "$(find "$SITE/nvidia" -name 'libcusparse.so.*' -print -quit)"
  echo "$STDERR" | tail -1
  expect_exit_status 1
  expect_contains "undefined symbol: __nvJitLink"
  expect_error 1 "old/$library (found through LD_LIBRARY_PATH)" check "$SITE"
  echo "$STDOUT$STDERR"
}
