"""Benchmarks `inspect` on wheels and `check` on Python environments."""

import ctypes.util
import importlib.util
import os
import shutil
import zipfile
from pathlib import Path

from harness import (
    GPUARCH,
    WORK,
    measure_command,
    print_row,
)


def find_site_packages() -> Path | None:
    """Returns the site-packages directory that contains PyTorch, if any."""
    torch = importlib.util.find_spec("torch")
    return Path(torch.origin).parents[1] if torch and torch.origin else None


def get_large_wheel() -> Path | None:
    """Returns BENCH_WHEEL, or else builds a wheel from the toolkit's math libraries."""
    if "BENCH_WHEEL" in os.environ:
        return Path(os.environ["BENCH_WHEEL"]).resolve()
    nvcc = shutil.which("nvcc")
    libraries = Path(nvcc).resolve().parents[1].glob("lib*/libcu[frs]*.so.*") if nvcc else ()
    files = sorted({library.resolve() for library in libraries})
    if not files:
        return None
    with zipfile.ZipFile(WORK / "large.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for file in files:
            wheel.write(file, file.name)
    return WORK / "large.whl"


def benchmark_packages() -> None:
    wheel = get_large_wheel() if ctypes.util.find_library("archive") else None
    if wheel and shutil.which("unzip"):
        peer_ms = measure_command("unzip", "-tq", wheel, runs=3)[0]
        cores = sorted(os.sched_getaffinity(0))
        for count in sorted({1, min(2, len(cores)), len(cores)}):
            allowed = ",".join(map(str, cores[:count]))
            gpuarch_case = measure_command(
                "taskset", "-c", allowed, GPUARCH, "inspect", wheel, runs=3
            )
            label = f"`inspect`, a wheel of {wheel.stat().st_size >> 20} MiB, cores: {count}"
            print_row(label, gpuarch_case, "`unzip -t`", peer_ms)
    if directory := os.environ.get("BENCH_ENVIRONMENT") or find_site_packages():
        directory = Path(directory).resolve()
        sizes = [file.stat().st_size for file in directory.rglob("*") if file.is_file()]
        first_bytes = "find", directory, "-type", "f", "-exec", "head", "-qc", "512", "{}", "+"
        peer_ms = measure_command(*first_bytes, runs=5)[0]
        gpuarch_case = measure_command(GPUARCH, "check", directory, "--gpus", "H100", runs=11)
        label = f"`check`, an environment of {sum(sizes) / 2**30:.1f} GiB and {len(sizes):,} files"
        print_row(label, gpuarch_case, "each file's first bytes", peer_ms)
