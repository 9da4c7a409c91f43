"""Benchmarks the overhead of `gpuarch run` and `gpuarch nvcc`."""

import resource
import shutil
import statistics

from harness import (
    GPUARCH,
    SOURCE,
    WORK,
    Argument,
    has_gpu,
    measure_command,
    print_row,
    run_command,
)


def measure_launcher(request: tuple[str, ...]) -> None:
    """Measures the time added to one nvcc call. --dryrun minimizes nvcc's own time; it is in the
    environment, because on the command line it would mark a probe, which is not fitted."""
    (WORK / "k.cu").touch()
    arguments = "-arch=native", "-c", "k.cu"
    (number,) = run_command(*request, GPUARCH, "--format", "lowest").split()
    measure = "env", "NVCC_APPEND_FLAGS=--dryrun", WORK / "measure", "21"
    variants: dict[str, tuple[Argument, ...]] = {
        "plain": (*measure, "nvcc", f"-arch=sm_{number}", *arguments[1:]),
        "Added to an nvcc call by `gpuarch nvcc`": (*measure, GPUARCH, "nvcc", *arguments),
        "Added to an nvcc call by `run`": (GPUARCH, "run", "--", *measure, "nvcc", *arguments),
    }
    rounds = [
        {
            name: float(run_command(*request, *variant).split()[0])
            for name, variant in variants.items()
        }
        for _ in range(7)
    ]
    for name in list(variants)[1:]:
        print_row(
            name, (statistics.median(samples[name] - samples["plain"] for samples in rounds), "")
        )


def measure_cpu_time(*command: Argument) -> float:
    """Returns the user and system time of `command` and its descendants, in milliseconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_command(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def measure_fitted_compile(request: tuple[str, ...]) -> None:
    """Compares `run` with a project's list against one target. The runs are interleaved."""
    arguments = "-c", SOURCE / "examples/add/add.cu", "-o", "add.o"
    (number,) = run_command(*request, GPUARCH, "--format", "lowest").split()
    flags = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (number, 75, 80, 86, 89)]
    pairs = [
        (
            measure_cpu_time(*request, GPUARCH, "run", "--", "nvcc", *flags, *arguments),
            measure_cpu_time("nvcc", flags[0], *arguments),
        )
        for _ in range(7)
    ]
    fitted_ms, single_ms = (statistics.median(times) for times in zip(*pairs, strict=True))
    print_row("CPU time of `run` and one fitted compile", (fitted_ms, ""), "one target", single_ms)


def benchmark_builds() -> None:
    if not shutil.which("nvcc"):
        return
    request = ("env",) if has_gpu() else ("env", "GPUARCH_ARCHITECTURES=H100")
    measure_launcher(request)
    measure_fitted_compile(request)
    print_row(
        "`run`, around an empty command", measure_command(*request, GPUARCH, "run", "--", "true")
    )
