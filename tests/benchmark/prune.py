"""Benchmarks `prune` against nvprune and cp. BENCH_ENVIRONMENT may name site-packages."""

import importlib.util
import os
import shutil
import statistics
from pathlib import Path

from harness import GPUARCH, WORK, Argument, measure_command, print_row, run_command

TOOLS = Path(os.environ.get("TEST_TOOLS", "/opt/gpuarch-ci"))
OUTPUT = WORK / "pruned"


def measure_writer(*command: Argument) -> tuple[float, str]:
    """Appends a new output path to `command`, and returns the median of three runs."""
    results = []
    for _ in range(3):
        OUTPUT.mkdir()
        os.sync()
        results.append(measure_command("sh", "-c", 'exec "$@" "$0/$$"', OUTPUT, *command, runs=1))
        shutil.rmtree(OUTPUT)
    return statistics.median_low(results)


def benchmark_prune() -> None:
    prune = GPUARCH, "prune", "--gpus=90"
    nvprune = shutil.which("nvprune") or TOOLS / "nvprune/bin/nvprune"
    libraries = [
        *Path("/usr/local/cuda/lib64").glob("libcublasLt_static.a"),
        *TOOLS.glob("cublas-static/targets/*/lib/libcublasLt_static.a"),
    ]
    if libraries and Path(nvprune).exists():
        print_row(
            f"`prune`, `libcublasLt_static.a` of {libraries[0].stat().st_size >> 20} MiB",
            measure_writer(*prune, libraries[0], "--include-nvidia-libraries", "--output"),
            "nvprune",
            measure_writer(nvprune, "-arch=sm_90", libraries[0], "-o")[0],
        )
    torch = importlib.util.find_spec("torch")
    directory = os.environ.get("BENCH_ENVIRONMENT") or (
        torch and torch.origin and Path(torch.origin).parents[1]
    )
    if directory:
        size = run_command("du", "-sm", directory).split()[0]
        copy_ms = measure_writer("cp", "-a", directory)[0]
        for options in [], ["--include-nvidia-libraries"]:
            print_row(
                f"`{' '.join(['prune', *options])}`, a directory of {size} MiB",
                measure_writer(*prune, directory, *options, "--output"),
                "cp -a",
                copy_ms,
            )
