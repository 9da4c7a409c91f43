"""Builds seeded random CUDA programs with and without fitting, and compares what each GPU runs.

Each kernel stores a marker with its index and __CUDA_ARCH__. The markers that a GPU would load are
read from the fatbin, independently of GPUArch. With --execute, both programs also run on this
machine's GPU, which must print the same markers.
"""

import argparse
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

GPU_NAMES = {75: "T4", 80: "A100", 86: "RTX 3090", 89: "RTX 4090", 90: "H100", 120: "RTX 5090"}
LEVELS = [75, 80, 86, 89, 90, 120]
MARKER_PREFIX = 0x5A << 24

SOURCE = """
__device__ unsigned get_marker_INDEX() {
#if !defined(__CUDA_ARCH__)
  return 0;
#elif defined(__CUDA_ARCH_FEAT_SM90_ALL)
  return 0x5A000000 + (INDEX << 16) + __CUDA_ARCH__ + 1;
#else
  return 0x5A000000 + (INDEX << 16) + __CUDA_ARCH__;
#endif
}
__global__ void kernel_INDEX(unsigned *output) { *output = get_marker_INDEX(); }
void launch_INDEX(unsigned *output) { kernel_INDEX<<<1, 1>>>(output); }
"""
MAIN = """
extern "C" int printf(const char *, ...);
void launch_1(unsigned *output);
int main() {
  unsigned *output, markers[2] = {};
  cudaMalloc(&output, sizeof markers);
  cudaMemset(output, 0, sizeof markers);
  launch_0(output);
  launch_1(output + 1);
  cudaMemcpy(markers, output, sizeof markers, cudaMemcpyDeviceToHost);
  printf("%u %u\\n", markers[0], markers[1]);
}
"""

Commands = list[list[str]]


@dataclass
class FatbinEntry:
    is_ptx: bool
    capability: int
    is_specific: bool
    payload: bytes


def generate_arch_list(generator: random.Random) -> list[str]:
    """Returns entries of CMAKE_CUDA_ARCHITECTURES."""
    levels = sorted(generator.sample(LEVELS[:4], generator.randint(1, 2)))
    entries = [f"{level}{generator.choice(['', '', '-real', '-virtual'])}" for level in levels]
    return entries + generator.choice([[], [], [], ["90"], ["90a-real"], ["120"]])


def generate_arch_flags(generator: random.Random, code_kind: str = "sm") -> list[str]:
    if code_kind == "sm" and generator.random() < 0.3:
        return [f"-arch=sm_{generator.choice(LEVELS[:4])}"]
    flags = []
    for entry in generate_arch_list(generator):
        name, _, suffix = entry.partition("-")
        if suffix != "virtual" or code_kind == "lto":
            flags.append(f"-gencode=arch=compute_{name},code={code_kind}_{name}")
        if suffix != "real":
            flags.append(f"-gencode=arch=compute_{name},code=compute_{name}")
    if code_kind == "sm" and "90" not in "".join(flags) and generator.random() < 0.15:
        flags.append("-gencode=arch=compute_75,code=sm_90")
    return flags


def generate_nvcc_commands(generator: random.Random) -> Commands:
    mode = generator.choice(["whole", "rdc", "rdc", "rdc", "lto", "lto_in_one_call"])
    link = ["0.o", "1.o", "-o", "program"]
    if mode == "lto_in_one_call":
        return [["-dlto", f"-arch=sm_{generator.choice(LEVELS[:4])}", "0.cu", "1.cu", *link[2:]]]
    code_kind = "lto" if mode == "lto" else "sm"
    phase = "-c" if mode == "whole" else "-dc"
    commands = [
        [phase, *generate_arch_flags(generator, code_kind), f"{index}.cu"] for index in (0, 1)
    ]
    if mode == "lto":
        return [*commands, ["-dlto", f"-arch=sm_{generator.choice(LEVELS[1:5])}", *link]]
    return [*commands, [*generate_arch_flags(generator), *link]]


def generate_cmake_project(generator: random.Random, gpus: list[int]) -> str:
    """Returns a CMakeLists.txt. Before version 3.18, a device link ignores its link options."""
    lines = [f"cmake_minimum_required(VERSION {generator.choice(['3.17', '3.25', '3.25'])})"]
    origin = generator.choice(["list", "list", "flags", "default"])
    if origin == "list":
        lines.append(f"set(CMAKE_CUDA_ARCHITECTURES {' '.join(generate_arch_list(generator))})")
        scopes = ["variable", "property", "options", "source", "equal"]
    elif origin == "default":
        # Autofill replaces a default or a missing list, so only flags preserve the PTX level.
        default = ";".join(generate_arch_list(generator))
        lines += generator.choice(
            [[], [f'set(CMAKE_CUDA_ARCHITECTURES "{default}" CACHE STRING "")']]
        )
        lines.append(f"set(CMAKE_CUDA_FLAGS -arch=sm_{generator.choice(LEVELS[:2])})")
        scopes = ["variable", "property", "equal"]
    else:
        lines.append("set(CMAKE_CUDA_ARCHITECTURES OFF)")
        lines.append(f'set(CMAKE_CUDA_FLAGS "{" ".join(generate_arch_flags(generator))}")')
        scopes = ["variable", "property"]
    is_separable = generator.random() < 0.6
    lines += [
        "project(program CUDA)",
        'string(APPEND CMAKE_CUDA_FLAGS " --no-compress")',
        f"set(CMAKE_CUDA_SEPARABLE_COMPILATION {is_separable})",
        "add_library(library STATIC 1.cu)",
        "add_executable(program 0.cu)",
        "target_link_libraries(program library)",
    ]
    for index, target in enumerate(["program", "library"]):
        scope = generator.choice(scopes)
        if scope in ("property", "equal"):  # "equal" is the list that autofill selects.
            levels = generate_arch_list(generator) if scope == "property" else sorted(gpus)
            entries = " ".join(map(str, levels))
            lines.append(f"set_property(TARGET {target} PROPERTY CUDA_ARCHITECTURES {entries})")
        elif scope != "variable":
            owner = f"TARGET {target}" if scope == "options" else f"SOURCE {index}.cu"
            flags = " ".join(generate_arch_flags(generator))
            lines.append(f"set_property({owner} PROPERTY COMPILE_OPTIONS {flags})")
    return "\n".join(lines) + "\n"


def generate_findcuda_project(generator: random.Random) -> str:
    mode = generator.choice(["whole", "separable", "own_link"])
    shared, first, second, link = (
        " ".join(generate_arch_flags(generator)) if generator.random() < 0.6 else ""
        for _ in range(4)
    )
    lines = [
        "cmake_minimum_required(VERSION 3.18)",
        "project(program CXX)",
        "find_package(CUDA REQUIRED)",
        "set(CUDA_NVCC_EXECUTABLE $ENV{CUDACXX})",  # FindCUDA selects a link that fails in conda.
        f"set(CUDA_NVCC_FLAGS --no-compress {shared if first and second else '-arch=sm_75'})",
        f"set(CUDA_SEPARABLE_COMPILATION {mode != 'whole'})",
    ]
    if mode == "own_link":
        lines += [
            f"cuda_wrap_srcs(program OBJ first 0.cu OPTIONS {first})",
            f"cuda_wrap_srcs(program OBJ second 1.cu OPTIONS {second})",
            "set(link ${CMAKE_BINARY_DIR}/link.o)",
            f'cuda_link_separable_compilation_objects(${{link}} program "{link.replace(" ", ";")}"',
            '  "${first};${second}")',
            "add_executable(program ${first} ${second} ${link})",
            "set_property(TARGET program PROPERTY LINKER_LANGUAGE CXX)",
            "target_link_libraries(program ${CUDA_LIBRARIES})",
        ]
    else:
        lines += [
            f"cuda_add_library(library 1.cu OPTIONS {second})",
            f"cuda_add_executable(program 0.cu OPTIONS {first})",
            "target_link_libraries(program library)",
        ]
    return "\n".join(lines) + "\n"


def read_containers(program: Path, section: str) -> list[list[FatbinEntry]]:
    dump = program.with_suffix(".section")
    subprocess.run(["objcopy", "-O", "binary", "-j", section, program, dump], check=True)
    data = dump.read_bytes()
    containers = []
    for match in re.finditer(b"\x50\xed\x55\xba\x01\x00\x10\x00", data):
        offset = match.start() + 16
        end = offset + struct.unpack_from("<Q", data, offset - 8)[0]
        entries = []
        while offset < end:
            kind, header_size, size, capability, flags = struct.unpack_from(
                "<H2xIQ12xI8xQ", data, offset
            )
            offset += header_size + size
            if kind in (1, 2):
                payload = data[offset - size : offset]
                entries.append(FatbinEntry(kind == 1, capability, bool(flags & 0x100000), payload))
        containers.append(entries)
    return containers


def select_entry(entries: list[FatbinEntry], gpu: int) -> FatbinEntry | None:
    usable = [
        entry
        for entry in entries
        if entry.capability == gpu
        or (
            entry.capability < gpu
            and not entry.is_specific
            and (entry.is_ptx or entry.capability // 10 == gpu // 10)
        )
    ]
    return max(
        usable,
        key=lambda entry: (not entry.is_ptx, entry.capability, entry.is_specific),
        default=None,
    )


def find_markers(containers: list[list[FatbinEntry]], gpu: int) -> set[int]:
    markers: set[int] = set()
    for entry in filter(None, (select_entry(entries, gpu) for entries in containers)):
        if entry.is_ptx:
            numbers = [int(text) for text in re.findall(rb"\b15\d{8}\b", entry.payload)]
        else:
            words = entry.payload[: len(entry.payload) // 4 * 4]
            numbers = [number for (number,) in struct.iter_unpack("<I", words)]
        markers |= {
            number
            for number in numbers
            if number >> 17 == MARKER_PREFIX >> 17 and (number & 0xFFFF) // 10 in LEVELS
        }
    return markers


def predict_markers(program: Path, gpu: int) -> list[int]:
    """If the linked image has no code for `gpu`, the driver links the relocatable code itself."""
    linked = read_containers(program, ".nv_fatbin")
    if not any(select_entry(entries, gpu) for entries in linked):
        linked = read_containers(program, "__nv_relfatbin")
    return sorted(find_markers(linked, gpu))


def build_program(directory: Path, commands: Commands, environment: dict[str, str]) -> str | None:
    """Returns the output of the first command that fails, or None."""
    for index in (0, 1):
        text = SOURCE.replace("INDEX", str(index)) + (MAIN if index == 0 else "")
        (directory / f"{index}.cu").write_text(text)
    for command in commands:
        result = subprocess.run(
            command, cwd=directory, env=environment, capture_output=True, text=True, check=False
        )
        if result.returncode:
            return f"{' '.join(command)}\n{result.stdout}{result.stderr}"
    return None


def compare_programs(unedited: Path, fitted: Path, gpus: list[int], execute: int) -> str:
    outcome = "skipped"
    for gpu in gpus:
        expected = predict_markers(unedited, gpu)
        if [marker >> 16 & 1 for marker in expected] != [0, 1]:
            continue  # The unedited program lacks a kernel for this GPU.
        observed = {"the fitted fatbin": predict_markers(fitted, gpu)}
        if gpu == execute:
            for program in (unedited, fitted):
                output = subprocess.run([program], capture_output=True, text=True, check=True)
                observed[str(program)] = [int(text) for text in output.stdout.split()]
        for origin, markers in observed.items():
            if markers != expected:
                levels = [[marker & 0xFFFF for marker in item] for item in (markers, expected)]
                return f"FAILED on {gpu}: {origin} has {levels[0]}, expected {levels[1]}"
        outcome = "executed" if gpu == execute or outcome == "executed" else "compared"
    return outcome


def run_case(options: argparse.Namespace, seed: int) -> str:
    generator = random.Random(seed)
    gpus = generator.sample(sorted(GPU_NAMES)[1:], generator.randint(1, 2))
    if options.execute and options.execute not in gpus:
        gpus[0] = options.execute
    environment = os.environ | {
        "GPUARCH_ARCHITECTURES": ";".join(GPU_NAMES[gpu] for gpu in gpus),
        "CUDACXX": options.nvcc,
        "CUDA_BIN_PATH": str(Path(options.nvcc).parent),  # for FindCUDA
    }
    project = ""
    if seed % 3 == 2:
        project = generate_cmake_project(generator, gpus)
    elif seed % 6 == 3:
        project = generate_findcuda_project(generator)
    if project:
        build = [options.cmake, "--build", "."]
        unedited = [[options.cmake, "."], build]
        fitted = [[options.cmake, ".", f"-DCMAKE_PROJECT_INCLUDE_BEFORE={options.autofill}"], build]
    else:
        commands = [["--no-compress", *command] for command in generate_nvcc_commands(generator)]
        unedited = [[options.nvcc, *command] for command in commands]
        fitted = [[options.gpuarch, "nvcc", *command] for command in commands]
    with tempfile.TemporaryDirectory() as root:
        programs = [Path(root, name, "program") for name in ("unedited", "fitted")]
        for program in programs:
            program.parent.mkdir()
            program.with_name("CMakeLists.txt").write_text(project)
        if build_program(programs[0].parent, unedited, environment) or not any(
            len(predict_markers(programs[0], gpu)) == 2 for gpu in gpus
        ):
            outcome = "skipped"
        elif error := build_program(programs[1].parent, fitted, environment):
            outcome = f"FAILED to build: {error}"
        else:
            outcome = compare_programs(programs[0], programs[1], gpus, options.execute)
    description = project or "\n".join(" ".join(command[1:]) for command in unedited)
    print(f"seed {seed}, GPUs {gpus}: {outcome}", flush=True)
    if outcome.startswith("FAILED"):
        print(description, flush=True)
    return outcome.split()[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gpuarch", "nvcc", "cmake", "autofill"):
        parser.add_argument(f"--{name}", required=True, help="its path")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--execute", type=int, default=0, metavar="CC", help="this machine's GPU")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    with ThreadPoolExecutor(options.jobs) as executor:
        outcomes = list(executor.map(lambda seed: run_case(options, seed), seeds))
    print(", ".join(f"{outcomes.count(name)} {name}" for name in sorted(set(outcomes))))
    return int("FAILED" in outcomes or set(outcomes) == {"skipped"})


if __name__ == "__main__":
    sys.exit(main())
