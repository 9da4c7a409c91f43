#!/usr/bin/env python3
"""Benchmarks GPUArch against comparable tools: tests/benchmark/benchmark.py [SECTION...]

Each other module in this directory, except harness.py, is a section. Rows that require an absent
tool or GPU are omitted.

For packages, BENCH_WHEEL may name a wheel, and BENCH_ENVIRONMENT a site-packages directory
for an H100. The defaults are a wheel of the toolkit's libraries, and PyTorch's site-packages.
"""

import importlib
import os
import shutil
import sys
from pathlib import Path

from harness import (
    SOURCE,
    WORK,
    run_command,
)


def main() -> None:
    sections = sorted(
        {path.stem for path in Path(__file__).parent.glob("*.py")} - {"benchmark", "harness"}
    )
    if unknown := set(sys.argv[1:]) - set(sections):
        sys.exit(f"Unknown section {min(unknown)}. The sections are: {', '.join(sections)}")
    run_command("cmake", "-S", SOURCE, "-B", "build", "-DBUILD_TESTING=OFF")
    run_command("cmake", "--build", "build", "--parallel", str(os.cpu_count()))
    run_command("cmake", "--install", "build", "--prefix", "prefix")
    run_command("cmake", "-DDESTINATION=bundle", "-P", SOURCE / "packaging/bundle.cmake")
    run_command("cc", "-O2", SOURCE / "tests/benchmark/measure.c", "-o", "measure")
    print(run_command("cmake", "--version").splitlines()[0], "on", os.cpu_count(), "cores\n")
    print("| Work | ms | Peak memory | Peer: ms | Times as fast |\n|---|--:|--:|---|--:|")
    for name in sys.argv[1:] or sections:
        getattr(importlib.import_module(name), f"benchmark_{name}")()


if __name__ == "__main__":
    try:
        main()
    finally:
        shutil.rmtree(WORK)
