# A build cache must not return code that gpuarch run fitted for a different GPU.
# shellcheck source=/dev/null
. "$SOURCE/tests/support/builds.sh"

test_ccache_key_includes_fitted_architectures() { # needs: cuda ccache
  set_up_real_nvcc
  link_host_programs ccache
  export CCACHE_DIR=$TEST_DIR/cache
  for number in 80 90 80; do
    expect_success gpuarch run $number -- ccache nvcc -arch=sm_52 -c k.cu -o k.o
    expect_gpu_code k.o "sass=[$number] ptx=[$number]"
  done
  expect_success ccache --print-stats
  expect_contains $'direct_cache_hit\t1'
  for number in 80 90; do
    GPUARCH_ARCHITECTURES=$number expect_success ccache "$PROGRAM" nvcc -arch=sm_52 -c k.cu -o k.o
    expect_gpu_code k.o "sass=[$number] ptx=[$number]"
  done
}

tear_down() { [ -z "${SCCACHE_SERVER_UDS:-}" ] || sccache --stop-server >/dev/null 2>&1 || true; }

# shellcheck disable=SC2086 # TWO_TARGETS is a list of arguments.
test_sccache_receives_fitted_flags() { # needs: toolkits caches
  mock_h100_machine
  PATH=$PATH:$TOOLS/cuda-12.8/bin
  ln -s "$TOOLS/caches/bin/sccache" bin
  echo '__global__ void k() {}' >k.cu
  export SCCACHE_DIR=$TEST_DIR/cache SCCACHE_SERVER_UDS=$TEST_DIR/socket SCCACHE_CONF=$TEST_DIR/none SCCACHE_IDLE_TIMEOUT=60
  printf 'all: ; sccache nvcc %s -c k.cu -o k.o\n' "$TWO_TARGETS" >Makefile
  for request in 90 80 "90 --no-preload"; do
    expect_success gpuarch run $request -- make
    expect_contains Fitted
    expect_gpu_code k.o "sass=[${request% *}] ptx=[]"
  done
  # The sccache server was started under gpuarch run, but must not fit the flags of this build.
  expect_success make
  expect_gpu_code k.o "sass=[80,90] ptx=[]"
}

test_statically_linked_cache_receives_fitted_flags() {
  set_up_mock_nvcc
  run_checked cc -static "$SOURCE/tests/mocks/echo.c" -o bin/sccache
  printf 'all: ; @sccache nvcc -arch=sm_60 k.cu\n' >Makefile
  expect_stdout "[$TEST_DIR/bin/nvcc][-arch=sm_90][k.cu]" run -- make
  expect_stdout "[$TEST_DIR/bin/nvcc][-arch=sm_90][k.cu]" run -- sh -c "sccache nvcc -arch=sm_60 k.cu; true"
  expect_stdout "[gcc][k.c]" run -- sh -c "sccache gcc k.c; true"
}

# Writes an sdist to index/ whose build backend packages nvcc's output as the file `kernels`.
set_up_sdist() {
  set_up_mock_nvcc
  install_writing_nvcc
  mkdir kernels-1.0 index
  printf '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n' >kernels-1.0/pyproject.toml
  cat >kernels-1.0/backend.py <<END
import subprocess, zipfile
def build_wheel(directory, config_settings=None, metadata_directory=None):
    subprocess.check_call("nvcc $TWO_TARGETS -c k.cu -o kernels".split())
    name = "kernels-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{directory}/{name}", "w") as wheel:
        wheel.write("kernels")
        wheel.writestr("kernels-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: kernels\nVersion: 1.0\n")
        wheel.writestr("kernels-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("kernels-1.0.dist-info/RECORD", "")
    return name
END
  tar -czf index/kernels-1.0.tar.gz kernels-1.0
  unset "${!PIP_@}" "${!UV_@}"
  export PIP_CONFIG_FILE=/dev/null PIP_DISABLE_PIP_VERSION_CHECK=1 UV_OFFLINE=1
}

# expect_installed "80 90" COMMAND...: runs the installer COMMAND, and asserts the architectures of
# the installed machine code.
expect_installed() {
  rm -rf site
  expect_success "${@:2}" --no-index --find-links index --no-build-isolation --target site kernels
  expect_compiled_architectures "$1" site/kernels
}

test_separates_pip_wheel_cache() { # needs: wheels
  set_up_sdist
  local pip=("$TOOLS/python/bin/python" -m pip install)
  mkdir -p cache/pip/http-v2
  expect_installed 90 gpuarch run -- "${pip[@]}"
  expect_installed 80 gpuarch run A100 -- env "${pip[@]}"
  expect_installed 90 gpuarch run --no-preload -- env "${pip[@]}"
  expect_contains "Using cached"
  expect_installed "80 90" "${pip[@]}"
  assert_true "expected a shared download cache" test "$(echo cache/pip/gpuarch/90-*/http-v2)" -ef cache/pip/http-v2
  expect_installed 90 gpuarch run -- env "$TOOLS/python/bin/pip" install --cache-dir other
  assert_true "expected no wheel in the shared cache" test -d other/gpuarch -a ! -e other/wheels
}

test_separates_uv_wheel_cache() { # needs: wheels caches
  set_up_sdist
  printf 'cache-dir = "%s"\n' "$TEST_DIR/configured" >uv.toml
  local uv=("$TOOLS/caches/bin/uv" pip install --python "$TOOLS/python/bin/python")
  expect_installed 90 gpuarch run -- "${uv[@]}"
  expect_installed 80 gpuarch run A100 -- env "${uv[@]}"
  expect_installed "80 90" "${uv[@]}"
  : >compiled
  expect_installed 90 gpuarch run -- "${uv[@]}"
  assert_true "expected a cache hit" test ! -s compiled
  assert_true "expected a shared archive" test "$(echo configured/gpuarch/90-*/archive-v0)" -ef configured/archive-v0
}

test_uv_run_preserves_arguments_of_its_command() {
  set_up_mock_nvcc
  install_echo_mocks uv
  expect_success gpuarch run -- uv run --with a --cache-dir=/first --frozen train.py --cache-dir /second
  expect_contains "[--cache-dir=/first/gpuarch/90-" "[train.py][--cache-dir][/second]"
}

test_warns_about_other_package_caches() {
  set_up_mock_nvcc
  install_echo_mocks poetry
  expect_success gpuarch run -- poetry --call "nvcc -c k.cu"
  expect_contains "poetry caches the packages that it builds"
  expect_success gpuarch run -- poetry --call true
  expect_not_contains warning
}

test_invalidates_setuptools_build_directory() { # needs: python caches
  set_up_mock_nvcc
  install_writing_nvcc
  touch k.cu
  cat >setup.py <<END
import os
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
class build_cuda(build_ext):
    def build_extensions(self):
        os.makedirs(self.build_temp, exist_ok=True)
        os.makedirs(self.build_lib, exist_ok=True)
        output = f"{self.build_temp}/k.o"
        self.compiler.compile = lambda *_, **__: self.spawn(f"nvcc $TWO_TARGETS -c k.cu -o {output}".split()) or [output]
        self.compiler.link_shared_object = lambda objects, path, **_: os.rename(objects[0], path)
        super().build_extensions()
setup(name="kernels", py_modules=[], ext_modules=[Extension("k", ["k.cu"])], cmdclass={"build_ext": build_cuda})
END
  export PYTHONPATH=$TOOLS/setuptools
  expect_success gpuarch run -- "$PYTHON" setup.py build_ext
  expect_compiled_architectures 90 build/lib.*/k.*.so
  expect_success "$PYTHON" setup.py build_ext
  expect_compiled_architectures "80 90" build/lib.*/k.*.so
}

test_separates_pytorch_extension_directory() {
  set_up_mock_nvcc
  expect_success gpuarch run -- show --env TORCH_EXTENSIONS_DIR
  expect_contains "$TEST_DIR/cache/torch_extensions/gpuarch/90-"
  TORCH_EXTENSIONS_DIR=/extensions expect_success gpuarch run -- "$PROGRAM" run A100 -- show --env TORCH_EXTENSIONS_DIR
  assert_true "expected one directory for the A100" string_contains "<$STDOUT" "</extensions/gpuarch/80-"
}
