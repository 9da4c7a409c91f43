# The Python package, and the recipes of docs/packaging.md that docs.sh does not run.

# shellcheck source=tests/support/recipe.sh
. "$SOURCE/tests/support/recipe.sh"

# Creates a virtualenv with the wheel's file layout and a symlink to $PROGRAM.
set_up_python() {
  run_checked "$PYTHON" -m venv --without-pip venv
  SITE=$(echo "$TEST_DIR"/venv/lib/*/site-packages)
  cp -r "$SOURCE/python/gpuarch" "$SITE"
  mkdir "$SITE/gpuarch/bin"
  ln -s "$PROGRAM" "$SITE/gpuarch/bin/gpuarch"
  export PATH=$TEST_DIR/venv/bin:$PATH FAKE_DRIVER_CUDA=19000
  mock_machine "2330 NVIDIA H100"
  set_mock_gpus "9.0 NVIDIA H100"
}

# build_library FILE ARCHITECTURE...
build_library() {
  local flags=()
  echo '__global__ void k(int *p) { *p = 1; }' >k.cu
  for number in "${@:2}"; do flags+=("-gencode=arch=compute_$number,code=sm_$number"); done
  run_checked "$NVCC" -shared -Xcompiler -fPIC "${flags[@]}" --cudart none k.cu -o "$1"
}

test_doctests_pass_and_reports_match_types() { # needs: python cuda
  set_up_python
  build_library libadd.so 90
  CUDACXX=$NVCC expect_success python -m doctest "$SOURCE/docs/api.md"
  mkdir add-1.0.dist-info
  echo libadd.so,, >add-1.0.dist-info/RECORD
  expect_success python "$SOURCE/tests/support/check_report_types.py" libadd.so
}

test_handles_errors_and_edge_case_arguments() { # needs: python cuda
  set_up_python
  build_library ./--json 90
  cat >cases.py <<'END'
import pathlib, gpuarch
def get_error_status(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except gpuarch.Error as error:
        print(error)
        return error.status
assert get_error_status(gpuarch.select, "V100", cuda_version="13.0") == 1
assert get_error_status(gpuarch.select, min_arc=75) == 2
assert get_error_status(gpuarch.inspect, "missing") == 2
assert get_error_status(gpuarch.check, "--json", gpus=[]) == 2
assert gpuarch.select("RTX 4090", "T4", ptx="none", verify=False, gpu=None) == "75-real;89-real"
assert gpuarch.detect(probes="none")["gpus"] == []
assert gpuarch.check(pathlib.Path("--json"), gpus=90, exclude=["a;b", "c"])
assert not gpuarch.check("cases.d", gpus=90)
assert gpuarch.select((8, 0), (9, 0)) == gpuarch.select("8.0", "9.0")
for gpus, expected in ((9, 0), ["9.0"]), ([(8, 6), "H100"], ["8.6", "9.0"]), ((80, 90), ["8.0", "9.0"]):
    assert [row["gpu"] for row in gpuarch.check("--json", gpus=gpus)["summary"]["gpus"]] == expected
print("gpuarch", gpuarch.__version__)
END
  mkdir cases.d
  expect_success python cases.py
  expect_contains "Did you mean --min-arch" "12.9" "$(gpuarch --version)"
}

test_check_defaults_to_python_environment() { # needs: python cuda
  set_up_python
  mkdir "$SITE"/{good,broken} editable
  echo "$TEST_DIR/editable" >"$SITE/editable.pth"
  run_command python -m gpuarch check
  expect_exit_status 1
  expect_contains "no GPU code"
  build_library "$SITE/good/libgood.so" 90
  build_library libbroken.so 80 # The working directory must not be scanned.
  expect_success python -m gpuarch check
  expect_success python -c 'import gpuarch; assert gpuarch.check()'
  for directory in "$SITE/broken" editable; do
    cp libbroken.so "$directory"
    run_command python -m gpuarch check --gpus H100
    expect_exit_status 1
    expect_contains "${directory##*/}/libbroken.so"
    expect_success python -m gpuarch check "$SITE/good"
    rm "$directory/libbroken.so"
  done
}

test_makefile_recipe_fails_on_invalid_request() { # needs: cuda
  extract_recipe Makefile
  ln -s "$SOURCE/examples" .
  ln -s "$PROGRAM" bin/
  export PATH=$PATH:${NVCC%/*}
  run_command make GPUS=V100
  expect_exit_status 2
  expect_contains "12.9"
  assert_true "expected no output file" test ! -e add
  expect_success make -n "GPUS=A100;RTX 4090"
  expect_contains sm_80 sm_89
  mock_machine "2330 H100"
  expect_success make -n
  expect_contains sm_90
}

test_ci_gate_recipe_runs() { # needs: cuda
  extract_recipe gate.sh
  ln -s "$PROGRAM" bin/
  build_library old.so 75 80 90 120
  build_library new.so 75 80 90
  export GITHUB_STEP_SUMMARY=summary.md
  expect_success sh gate.sh old.so new.so
  expect_success grep -E '^\|.*A100.*native' summary.md
  run_command sh gate.sh new.so old.so
  expect_exit_status 1
  expect_contains 12.0
}
