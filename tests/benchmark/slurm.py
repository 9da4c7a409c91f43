"""Benchmarks the `slurm` request against a real Slurm controller with 10,000 nodes."""

import os
import shutil
import statistics

from harness import GPUARCH, SOURCE, WORK, print_row, run_command


def benchmark_slurm() -> None:
    if not shutil.which("slurmctld", path=os.environ["PATH"] + ":/usr/sbin"):
        return
    lines = run_command(
        "bash", SOURCE / "tests/benchmark/slurm.sh", WORK / "measure", GPUARCH
    ).splitlines()
    sinfo, total, replayed = (
        statistics.median(float(line.split()[0]) for line in lines[i::3]) for i in range(3)
    )
    kib = int(lines[-1].split()[1])
    print_row("`slurm`, 10,000 nodes, with sinfo", (total, ""), "sinfo alone", sinfo)
    print_row("`slurm`, the same answer replayed", (replayed, f"{kib / 1024:.1f} MiB"))
