"""Benchmarks the detection and selection commands."""

from harness import GPUARCH, WORK, has_gpu, measure_command, print_row, run_command


def benchmark_commands() -> None:
    if not has_gpu():
        print_row("`select`, no GPU", measure_command(GPUARCH))
        return
    smi = measure_command("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")[0]
    query = measure_command("__nvcc_device_query", runs=9)[0]
    detect = measure_command(GPUARCH, "detect", runs=201)
    print_row("`detect`", detect, "nvidia-smi", smi)
    print_row("`detect`", detect, "`__nvcc_device_query`", query)
    print_row("`select`", measure_command(GPUARCH, runs=101), "nvidia-smi", smi)
    print_row(
        "`usable`", measure_command(GPUARCH, "usable", runs=9), "`__nvcc_device_query`", query
    )
    print_row("`doctor`", measure_command(GPUARCH, "doctor", runs=5))
    (WORK / "user.c").write_text("#include <gpuarch.h>\nint main(){return gpuarch_query(0,0);}\n")
    library = next(WORK.glob("prefix/lib*/libgpuarch.a"))
    run_command("cc", "user.c", "-Iprefix/include", library, "-ldl", "-o", "user")
    print_row(
        "`gpuarch_query`", measure_command(WORK / "user", runs=9), "`__nvcc_device_query`", query
    )
