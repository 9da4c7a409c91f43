"""Benchmarks selection for large requests, and detection of many GPUs."""

from harness import GPUARCH, WORK, measure_command, print_row


def benchmark_large() -> None:
    assumed = "--cuda-version=13.0", "--probes=none"
    for count in 64, 640:
        root = WORK / f"root{count}"
        for i in range(count):
            address = f"{i // 256:04x}:{i % 256:02x}:00.0"
            for path, text in (
                (f"sys/bus/pci/devices/{address}/device", "0x2330" if i % 2 else "0x20b0"),
                (f"proc/driver/nvidia/gpus/{address}/information", f"Device Minor: {i}"),
                (f"dev/nvidia{i}", ""),
            ):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text + "\n")
        print_row(
            f"`detect`, {count} recorded GPUs",
            measure_command(GPUARCH, "detect", f"--fsroot={root}"),
        )
    names = ["NVIDIA H100 80GB HBM3", "nvidia_a100-sxm4-40gb", "RTX 6000 Ada", "8.6+PTX", "Turing"]
    for count in 10, 1000, 10000:
        (WORK / "names").write_text("\n".join(names[i % 5] for i in range(count)))
        print_row(
            f"`select`, a file of {count} names",
            measure_command(GPUARCH, "@names", *assumed, runs=11),
        )
    rows = "".join(f"NVIDIA H100, 9.0, GPU-{i:032x}\n" for i in range(10000))
    (WORK / "table").write_text("name, compute_cap, uuid\n" + rows)
    print_row(
        "`select`, a CSV of 10,000 GPUs", measure_command(GPUARCH, "@table", *assumed, runs=11)
    )
