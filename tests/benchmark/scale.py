"""Benchmarks `inspect` and `check` on inputs with many GPU files or containers."""

import shutil

from harness import GPUARCH, WORK, measure_command, print_row, run_command

FILE_COUNT = 50_000
CONTAINER_COUNT = 1_000_000


def benchmark_scale() -> None:
    if not shutil.which("nvcc"):
        return
    (WORK / "k.cu").write_text("__global__ void k(int *p) { *p = 1; }")
    targets = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)]
    run_command("nvcc", "-fatbin", *targets, "k.cu", "-o", "files.fatbin")
    for i in range(FILE_COUNT):
        path = WORK / f"many/{i // 100}/k{i}.so"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(WORK / "files.fatbin")
    # Compressed, so that the file is small and each container must be decompressed.
    run_command("nvcc", "-fatbin", "-Xfatbin=-compress-all", targets[1], "k.cu", "-o", "one.fatbin")
    with open(WORK / "containers.fatbin", "wb") as file:
        for _ in range(1000):
            file.write((WORK / "one.fatbin").read_bytes() * (CONTAINER_COUNT // 1000))
    for path, label in (
        ("many", f"{FILE_COUNT:,} GPU files"),
        ("containers.fatbin", f"{CONTAINER_COUNT:,} containers"),
    ):
        for command in ["inspect"], ["check", "--gpus=H100"]:
            case = measure_command(GPUARCH, *command, path, runs=3)
            print_row(f"`{command[0]}`, {label}", case)
