"""Benchmarks the initial CMake configure and reconfigures."""

from harness import (
    AUTOFILL,
    GPUARCH,
    INSTALLED,
    VENDORED,
    VENDORED_SOURCES,
    format_project,
    has_gpu,
    print_row,
    run_command,
    time_interleaved,
    time_step,
)


def benchmark_first_configure(find: str) -> None:
    plain, gpuarch_case = format_project("project(p CUDA)"), format_project(find, "project(p CUDA)")
    portable = "-DGPUARCH_ARCHITECTURES=portable"
    variants: dict[str, tuple[str, ...]] = {
        "explicit": (
            plain,
            f"-DCMAKE_CUDA_ARCHITECTURES={run_command(GPUARCH, 'portable').strip()}",
        ),
        "`portable`, installed": (gpuarch_case, INSTALLED, portable),
        "`portable`, vendored": (gpuarch_case, VENDORED, portable),
    }
    if has_gpu():
        variants["native"] = (plain, "-DCMAKE_CUDA_ARCHITECTURES=native")
        variants["this GPU, installed"] = (gpuarch_case, INSTALLED)
        variants["this GPU, vendored"] = (gpuarch_case, VENDORED)
    medians = time_interleaved(variants, 5)
    explicit, native = medians.pop("explicit"), medians.pop("native", 0)
    for name, median in medians.items():
        peer = ("the same list by hand", explicit) if "portable" in name else ("`native`", native)
        print_row(f"A whole first configure, {name}", (median, ""), *peer)


def benchmark_configure_overhead(find: str) -> None:
    """Compares total configure times with and without GPUArch, including the deferred audit."""
    select = "include(FindCUDA/select_compute_arch)\ncuda_select_nvcc_arch_flags(flags Auto)"
    peer = time_step("project(p CUDA)", select)
    for reconfigure in False, True:
        cuda_lines = ("enable_language(CUDA)", "add_executable(k k.cu)") if reconfigure else ()
        gpuarch_case = format_project("project(p NONE)", find, *cuda_lines)
        variants: dict[str, tuple[str, ...]] = {
            "plain": (
                format_project("project(p NONE)", *cuda_lines),
                "-DCMAKE_CUDA_ARCHITECTURES=90",
            ),
            "installed": (gpuarch_case, INSTALLED),
            "vendored": (gpuarch_case, VENDORED),
            "vendored as directories": (gpuarch_case, VENDORED_SOURCES),
            "autofill": (format_project("project(p NONE)", *cuda_lines), AUTOFILL),
        }
        medians = time_interleaved(variants, 101 if reconfigure else 11, reconfigure)
        for name in list(variants)[1:]:
            label = f"Added to a {'later' if reconfigure else 'first'} configure, {name}"
            added = medians[name] - medians["plain"], ""
            print_row(label, added, "`select_compute_arch`", 0 if reconfigure else peer)


def benchmark_configure() -> None:
    find, plain = "find_package(GPUArch REQUIRED)", "project(p NONE)"
    benchmark_first_configure(find)
    benchmark_configure_overhead(find)
    entries = ["75", "80", "86", "89", "90", "90a", "100f", "100a", "103f", "120f"]
    lists = [f"{a} {b} {c}" for c in ("", "121") for a in entries for b in entries]
    for distinct in 25, 200:
        calls = (f"gpuarch_intersect(out SUPPORTED {lists[i % distinct]})" for i in range(200))
        elapsed = time_step(f"{plain}\n{find}", "\n".join(calls), INSTALLED)
        print_row(f"200 `gpuarch_intersect`, {distinct} different lists", (elapsed, ""))
    print_row("100 `find_package`", (time_step(plain, "\n".join([find] * 100), INSTALLED), ""))
