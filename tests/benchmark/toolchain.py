"""Benchmarks the selection of a compatible toolkit and host compiler."""

import os
from pathlib import Path

from harness import GPUARCH, measure_command, print_row

TOOLS = Path(os.environ.get("TEST_TOOLS", "/opt/gpuarch-ci"))


def benchmark_toolchain() -> None:
    """The baseline only prints the list, so the difference bounds the selection time."""
    toolkits = {
        "the default host compiler works": TOOLS / "cuda-newest/nvidia/cu13",
        "the host compiler is replaced": TOOLS / "cuda-13.0",
    }
    for label, root in toolkits.items():
        if not root.exists():
            continue
        options = ("90", "--cuda-toolkit-root-dir", root)
        select_ms, _ = measure_command(GPUARCH, *options)
        run_case = measure_command(GPUARCH, "run", *options, "--", "true")
        print_row(f"`run -- true`, where {label}", run_case, "`gpuarch 90`", select_ms)
