"""Benchmarks `inspect` on the toolkit's libraries."""

import ctypes.util
import shutil
from pathlib import Path

from harness import (
    GPUARCH,
    measure_command,
    print_row,
    run_command,
)


def benchmark_binaries() -> None:
    nvcc = shutil.which("nvcc")
    if not nvcc:
        return
    toolkit = Path(nvcc).resolve().parents[1]
    found = {}
    for name in "cublasLt", "cusparse", "cufft":
        found[name] = library = next(toolkit.glob(f"lib*/lib{name}.so.*"), None)
        if library:
            cuobjdump = shutil.which("cuobjdump")
            peer_ms = (
                measure_command(cuobjdump, "-lelf", "-lptx", library, runs=3)[0] if cuobjdump else 0
            )
            size = library.stat().st_size >> 20
            gpuarch_case = measure_command(GPUARCH, "inspect", library, runs=11)
            print_row(f"`inspect`, {name}, {size} MiB", gpuarch_case, "cuobjdump", peer_ms)
    if (library := found["cublasLt"]) and ctypes.util.find_library("archive"):
        for copies in 1, 4:
            pack = f"tar chf - --hard-dereference {f'{library} ' * copies} | gzip -1 >big.tgz"
            run_command("sh", "-c", pack)
            size = copies * library.stat().st_size >> 20
            peer_ms = measure_command("tar", "tf", "big.tgz", runs=1)[0]
            gpuarch_case = measure_command(GPUARCH, "inspect", "big.tgz", runs=1)
            print_row(f"`inspect`, a tarball of {size} MiB", gpuarch_case, "`tar t`", peer_ms)
