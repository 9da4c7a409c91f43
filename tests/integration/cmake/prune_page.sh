# The commands and recipes of docs/prune.md, and gpuarch.prune().
# shellcheck source=tests/integration/cmake/docs.sh
. "$SOURCE/tests/integration/cmake/docs.sh"
# shellcheck source=tests/support/prune.sh
. "$SOURCE/tests/support/prune.sh"

test_prune_page_commands_succeed() { # needs: cuda
  run_page_commands docs/prune.md
  expect_contains "Unused on 9.0" "Pruned add for 9.0"
  expect_gpu_code copy/add-h100 "sass=[90] ptx=[]"
}

# Extracts the recipes of docs/prune.md, and creates index/ with the demo wheel as pip's only
# package.
set_up_recipe() {
  extract_page_blocks docs/prune.md
  create_site_directory
  create_wheel
  mkdir index
  mv $WHEEL index
  echo demo >requirements.txt
  ln -s "$PROGRAM" bin/gpuarch
  export PIP_CONFIG_FILE=/dev/null PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
}

test_dockerfile_and_wheel_recipes_succeed() { # needs: cuda python zip libarchive
  set_up_recipe
  ln -s "$PYTHON" bin/python3
  sed "s/^RUN //; s|/opt/venv|$TEST_DIR/venv|g" copy/Dockerfile.prune >run-line.sh
  PIP_FIND_LINKS=index expect_success sh -e run-line.sh
  expect_targets 90 "" venv/lib/python3*/site-packages/demo
  expect_success run_record_tool verify venv/lib/python3*/site-packages

  expect_success venv/bin/pip uninstall --yes demo
  sed -i 's/^pip download/& --find-links index/' copy/prune-wheels.sh
  PATH=$TEST_DIR/venv/bin:$PATH expect_success bash -e copy/prune-wheels.sh
  expect_targets "80 90" "" venv/lib/python3*/site-packages/demo
}

test_python_function_prunes() { # needs: cuda python
  build_prunable_files
  cp -r "$SOURCE/python/gpuarch" .
  mkdir gpuarch/bin
  ln -s "$PROGRAM" gpuarch/bin/gpuarch
  cat >cases.py <<'END'
import pathlib, gpuarch
library = pathlib.Path("libkernels.so")
report = gpuarch.prune(library, ["A100", "RTX 4090"], output=pathlib.Path("out.so"), keep_ptx=True)
assert report["bytes_after"] == pathlib.Path("out.so").stat().st_size < report["bytes_before"]
assert gpuarch.inspect("out.so")["files"][0]["sass"] == ["80", "86"]
for gpu, options, expected_status in ("T4", {"in_place": True}, 1), ("A100", {}, 2):
    try:
        gpuarch.prune(library, gpu, **options)
        raise AssertionError(gpu)
    except gpuarch.Error as error:
        assert error.status == expected_status, error
END
  expect_success "$PYTHON" cases.py
}
