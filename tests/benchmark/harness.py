"""Paths and timing functions that the sections of the benchmark share."""

import functools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
WORK = Path(tempfile.mkdtemp(prefix="gpuarch-bench-"))
GPUARCH = WORK / "prefix/bin/gpuarch"
VENDORED = f"-DCMAKE_MODULE_PATH={WORK}/bundle"
VENDORED_SOURCES = f"-DCMAKE_MODULE_PATH={SOURCE}/cmake"
INSTALLED = f"-DCMAKE_PREFIX_PATH={WORK}/prefix"
AUTOFILL = f"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={WORK}/prefix/share/cmake/GPUArch/GPUArchAuto.cmake"
type Argument = str | Path


def run_command(*command: Argument) -> str:
    result = subprocess.run(command, cwd=WORK, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def measure_command(*command: Argument, runs: int = 41) -> tuple[float, str]:
    milliseconds, kib = run_command(WORK / "measure", str(runs), *command).split()
    return float(milliseconds), f"{int(kib) / 1024:.1f} MiB"


def print_row(
    label: str, gpuarch_case: tuple[float, str], peer: str = "", peer_ms: float = 0
) -> None:
    comparison = f"{peer}: {peer_ms:.1f} | {peer_ms / gpuarch_case[0]:.1f}" if peer_ms else " | "
    print(f"| {label} | {gpuarch_case[0]:.1f} | {gpuarch_case[1]} | {comparison} |", flush=True)


def has_gpu() -> bool:
    return subprocess.run([GPUARCH, "usable"], capture_output=True).returncode == 0


def format_project(*lines: str) -> str:
    return "\n".join(("cmake_minimum_required(VERSION 3.18)", *lines, ""))


@functools.cache
def get_cmake_executable() -> str:
    """Bypasses pip's cmake wrapper script, whose start-up variance exceeds GPUArch's overhead."""
    (WORK / "where.cmake").write_text('message(STATUS "${CMAKE_COMMAND}")')
    return run_command("cmake", "-P", "where.cmake").removeprefix("-- ").strip()


def time_configure(text: str, *options: str, fresh: bool = True, name: str = "") -> float:
    source, tree = WORK / f"project{name}", WORK / f"tree{name}"
    source.mkdir(exist_ok=True)
    (source / "CMakeLists.txt").write_text(text)
    (source / "k.cu").touch()
    if fresh:
        shutil.rmtree(tree, ignore_errors=True)
    start = time.perf_counter()
    run_command(get_cmake_executable(), "-S", source, "-B", tree, *options)
    return 1000 * (time.perf_counter() - start)


def time_interleaved(
    variants: dict[str, tuple[str, ...]], runs: int, reconfigure: bool = False
) -> dict[str, float]:
    """Returns the median configure time per variant. To cancel drift in CPU speed, the variants are
    interleaved, and each is measured relative to the first variant of the same round."""
    times: dict[str, list[float]] = {name: [] for name in variants}
    for i in range(runs + reconfigure):
        for number, (name, variant) in enumerate(variants.items()):
            times[name].append(
                time_configure(*variant, fresh=not (reconfigure and i), name=str(number))
            )
    first = next(iter(times.values()))[reconfigure:]
    return {
        name: statistics.median(first)
        + statistics.median(a - b for a, b in zip(samples[reconfigure:], first, strict=True))
        for name, samples in times.items()
    }


def time_step(before: str, step: str, *options: str) -> float:
    """Returns the median time of the CMake code `step`, measured with string(TIMESTAMP)."""
    text = format_project(
        before,
        f'string(TIMESTAMP start "%s%f")\n{step}\nstring(TIMESTAMP end "%s%f")',
        'math(EXPR spent "${end} - ${start}")\nfile(WRITE ${CMAKE_BINARY_DIR}/spent ${spent})',
    )
    times = []
    for _ in range(8):
        time_configure(text, *options)
        times.append(int((WORK / "tree/spent").read_text()) / 1000)
    return statistics.median(times[1:])
