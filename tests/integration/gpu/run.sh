# gpuarch run with PyTorch on a real GPU.

# expect_extension_targets "sass=[...] ptx=[...]" COMMAND...: builds the extension with load().
expect_extension_targets() {
  expect_success "${@:2}" "$PYTHON" load.py
  expect_gpu_code "$(tail -1 <<<"$STDOUT")" "$1"
}

test_pytorch_extension_cache_is_separate() { # needs: gpu cuda ninja
  PYTHON=$(find_host_program python3)
  "$PYTHON" -c 'import torch.utils.cpp_extension' 2>/dev/null || skip_test "PyTorch for the GPU is not installed"
  local number other_number=80
  number=$(gpuarch native --gpu best --format lowest 2>/dev/null)
  [ "$((number / 10))" != 8 ] || other_number=90
  export XDG_CACHE_HOME=$TEST_DIR/cache
  cat >k.cu <<'END'
__global__ void k(int *p) { *p = 42; }
extern "C" int launch(int *p) { k<<<1, 1>>>(p); return cudaGetLastError(); }
END
  cat >load.py <<END
import ctypes, os, torch
from torch.utils.cpp_extension import load
flags = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in ($other_number, $number)]
path = load("k", ["k.cu"], extra_cuda_cflags=flags, is_python_module=False)
if "OTHER_GPU" not in os.environ:
    value = torch.zeros(1, dtype=torch.int32, device="cuda")
    assert ctypes.CDLL(path).launch(ctypes.c_void_p(value.data_ptr())) == 0 and value.item() == 42
print(path)
END
  expect_extension_targets "sass=[$other_number] ptx=[]" gpuarch run $other_number -- env OTHER_GPU=1
  expect_extension_targets "sass=[$number] ptx=[]" gpuarch run --gpu best --
  expect_extension_targets "sass=[$(printf '%s\n' "$number" $other_number | sort -n | paste -sd,)] ptx=[]" env
}
