"""Usage: gpu_operations.py torch|jax|cupy

Runs GPU operations on fixed inputs, and prints a hash of each result. The CUDA files that the
process loaded go to standard error.
"""

import hashlib
import os
import sys

import numpy as np

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_gpu_deterministic_ops=true"
MATRIX = np.random.default_rng(1).standard_normal((128, 128)).astype(np.float32)
POSITIVE_DEFINITE = MATRIX @ MATRIX.T + 128 * np.eye(128, dtype=np.float32)


def list_array_operations(xp, matrix, positive):
    """Return the operations that have NumPy's API in PyTorch, JAX and CuPy."""
    return {
        "matmul": lambda: matrix @ positive,
        "exp": lambda: xp.exp(matrix),
        "sum": lambda: xp.sum(matrix, 0),
        "cumsum": lambda: xp.cumsum(matrix, 1),
        "argsort": lambda: xp.argsort(matrix),
        "fft": lambda: xp.fft.fft(matrix),
        "fft_prime": lambda: xp.fft.fft(matrix[:, :127]),
        "rfft2": lambda: xp.fft.rfft2(matrix),
        "cholesky": lambda: xp.linalg.cholesky(positive),
        "solve": lambda: xp.linalg.solve(positive, matrix),
        "inv": lambda: xp.linalg.inv(positive),
        "qr": lambda: xp.linalg.qr(matrix)[1],
        "svd": lambda: xp.linalg.svd(matrix)[1],
        "eigh": lambda: xp.linalg.eigh(positive)[0],
    }


def list_torch_operations():
    import torch
    from torch.nn import functional
    from torch.nn.attention import SDPBackend, sdpa_kernel

    matrix, positive = (torch.from_numpy(array).cuda() for array in (MATRIX, POSITIVE_DEFINITE))
    images, weights = matrix.reshape(4, 16, 16, 16), positive[:18].reshape(16, 16, 3, 3)
    heads = matrix.reshape(1, 2, 128, 64).half()
    fp8, scale = matrix.to(torch.float8_e4m3fn), torch.ones(128, 1, device="cuda")

    def compute_attention(backend):
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(heads, heads, heads)

    def compute_gradient():
        leaf = matrix.clone().requires_grad_()
        functional.gelu(leaf @ positive).sum().backward()
        return leaf.grad

    operations = list_array_operations(torch, matrix, positive) | {
        "matmul_half": lambda: matrix.half() @ matrix.half(),
        "matmul_bfloat16": lambda: (matrix.bfloat16() @ matrix.bfloat16()).float(),
        "matmul_double": lambda: matrix.double() @ matrix.double(),
        "matmul_int8": lambda: torch._int_mm(matrix.char(), matrix.char().T),
        "conv2d": lambda: functional.conv2d(images, weights),
        "conv2d_half": lambda: functional.conv2d(images.half(), weights.half() / 128),
        "batch_norm": lambda: torch.nn.BatchNorm2d(16).cuda()(images),
        "max_pool": lambda: functional.max_pool2d(images, 2),
        "layer_norm": lambda: functional.layer_norm(matrix, (128,)),
        "softmax": lambda: matrix.softmax(1),
        "lstm": lambda: torch.nn.LSTM(128, 32).cuda()(matrix)[0],
        "flash_attention": lambda: compute_attention(SDPBackend.FLASH_ATTENTION),
        "efficient_attention": lambda: compute_attention(SDPBackend.EFFICIENT_ATTENTION),
        "cudnn_attention": lambda: compute_attention(SDPBackend.CUDNN_ATTENTION),
        "sparse_matmul": lambda: torch.eye(128, device="cuda").to_sparse_csr() @ matrix,
        "topk": lambda: matrix.topk(5)[0],
        "randn": lambda: torch.randn(1000, device="cuda"),
        "gradient": compute_gradient,
    }
    if torch.cuda.get_device_capability() >= (8, 9):
        operations["matmul_fp8"] = lambda: torch._scaled_mm(
            fp8, fp8.T, scale, scale.T, out_dtype=torch.bfloat16
        ).float()
    torch.manual_seed(1)
    return operations, lambda tensor: tensor.detach().cpu().numpy()


def list_jax_operations():
    import jax

    matrix, positive = jax.device_put((MATRIX, POSITIVE_DEFINITE), jax.devices("gpu")[0])
    return list_array_operations(jax.numpy, matrix, positive) | {
        "lu": lambda: jax.lax.linalg.lu(matrix)[2],
        "conv": lambda: jax.lax.conv(
            matrix.reshape(4, 16, 16, 16), positive[:18].reshape(16, 16, 3, 3), (1, 1), "SAME"
        ),
        "top_k": lambda: jax.lax.top_k(matrix, 4)[0],
    }, np.asarray


def list_cupy_operations():
    import torch  # noqa: F401, I001 # Loads NVIDIA's libraries; CuPy would ignore PYTHONPATH for them.
    import cupy

    matrix, positive = cupy.asarray(MATRIX), cupy.asarray(POSITIVE_DEFINITE)
    return list_array_operations(cupy, matrix, positive) | {
        "thrust_sort": lambda: cupy.sort(matrix.ravel()),
        "cub_max": lambda: matrix.max(),
        "curand": lambda: cupy.random.RandomState(1).normal(size=1000),
        "generator": lambda: cupy.random.default_rng(1).standard_normal(1000),
    }, cupy.asnumpy


def main():
    library = sys.argv[1]
    operations, convert_to_numpy = {
        "torch": list_torch_operations,
        "jax": list_jax_operations,
        "cupy": list_cupy_operations,
    }[library]()
    for name, operation in operations.items():
        result = np.ascontiguousarray(convert_to_numpy(operation()))
        print(f"{library}.{name}", hashlib.sha256(result.tobytes()).hexdigest(), flush=True)
    with open("/proc/self/maps") as maps:
        paths = {line.split()[-1] for line in maps if "cu" in line.rpartition("/")[2]}
    print(*(f"loaded {path}" for path in sorted(paths)), sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
