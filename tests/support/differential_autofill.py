"""Configures seeded random CMake projects with and without autofill, and compares their commands.

Nothing is compiled, so this covers many more layouts than differential_fitting.py. For each file
and GPU, the PTX level that the GPU would run is derived from the flags, independently of GPUArch.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GPU_NAMES = {80: "A100", 86: "RTX 3090", 89: "RTX 4090", 90: "H100", 120: "RTX 5090"}
LEVELS = ["75", "80", "86", "89", "90", "90a", "120", "120a"]
DEFAULT_LIST = "75-real;75-virtual"  # nvcc's default, in a spelling that no project draws
# The compiler's identification is cached, so this script caches the default as CMake would.
DEFAULT_LIST_SCRIPT = f"""if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES "{DEFAULT_LIST}" CACHE STRING "")
endif()
"""


def generate_list(generator: random.Random) -> str:
    levels = generator.sample(LEVELS, generator.randint(1, 3))
    return ";".join(level + generator.choice(["", "", "-real", "-virtual"]) for level in levels)


def generate_flags(generator: random.Random) -> str:
    flags = []
    for level in generator.sample(LEVELS, generator.randint(1, 2)):
        kinds = generator.choice([["sm"], ["compute"], ["sm", "compute"]])
        flags += [f"-gencode=arch=compute_{level},code={kind}_{level}" for kind in kinds]
    return " ".join(flags)


def generate_directory_command(generator: random.Random) -> str:
    arch_list, flags = generate_list(generator), generate_flags(generator)
    commands = [
        f'set(CMAKE_CUDA_ARCHITECTURES "{arch_list}")',
        f'set(CMAKE_CUDA_ARCHITECTURES "{arch_list}" CACHE STRING "" FORCE)',
        "set(CMAKE_CUDA_ARCHITECTURES OFF)",
        f'string(APPEND CMAKE_CUDA_FLAGS " {flags}")',
        f'string(APPEND CMAKE_CUDA_FLAGS_RELEASE " {flags}")',
        f'set(CMAKE_CUDA_FLAGS "{flags}")',
        f"add_compile_options({flags})",
    ]
    commands += [
        f"if(NOT CMAKE_CUDA_ARCHITECTURES STREQUAL OFF)\n{command}\nendif()"
        for command in (
            f'list(APPEND CMAKE_CUDA_ARCHITECTURES "{arch_list}")',
            f'set(CMAKE_CUDA_ARCHITECTURES "{arch_list}" ${{CMAKE_CUDA_ARCHITECTURES}})',
        )
    ]
    return generator.choice(commands) if generator.random() < 0.35 else ""


def generate_default(generator: random.Random) -> str:
    assignment = f'set(CMAKE_CUDA_ARCHITECTURES "{generate_list(generator)}"'
    return generator.choice(
        [
            f'{assignment} CACHE STRING "")',
            f"if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\n{assignment})\nendif()",
        ]
    )


def generate_target(generator: random.Random, name: str) -> list[str]:
    arch_list, flags = generate_list(generator), generate_flags(generator)
    commands = [
        f'set_property(TARGET {name} PROPERTY CUDA_ARCHITECTURES "{arch_list}")',
        f"set_property(TARGET {name} PROPERTY CUDA_ARCHITECTURES 90)",
        f"set_property(TARGET {name} PROPERTY CUDA_ARCHITECTURES 90a)",
        f"set_property(TARGET {name} PROPERTY CUDA_ARCHITECTURES OFF)",
        f"set_property(TARGET {name} PROPERTY CUDA_ARCHITECTURES ${{CMAKE_CUDA_ARCHITECTURES}})",
        f"get_property(list TARGET {name} PROPERTY CUDA_ARCHITECTURES)\nif(list)\n"
        f'set_property(TARGET {name} APPEND PROPERTY CUDA_ARCHITECTURES "{arch_list}")\nendif()',
        f"target_compile_options({name} PRIVATE {flags})",
        f"target_compile_options({name} INTERFACE {flags})",
        f'set_property(TARGET {name} PROPERTY COMPILE_FLAGS "{flags}")',
        f"set_property(SOURCE ${{CMAKE_SOURCE_DIR}}/a.cu APPEND PROPERTY COMPILE_OPTIONS {flags})",
        f"target_link_libraries({name} PRIVATE {'m' if name == 'first' else 'first'})",
    ]
    return [
        generate_directory_command(generator),
        f"add_library({name} OBJECT ${{CMAKE_SOURCE_DIR}}/a.cu ${{CMAKE_SOURCE_DIR}}/b.cu)",
        *generator.sample(commands, generator.randint(0, 2)),
    ]


def write_project(generator: random.Random, source: Path, has_default: bool) -> None:
    root = [
        "cmake_minimum_required(VERSION 3.25)",
        generator.choice(["", f'set(CMAKE_CUDA_ARCHITECTURES "{generate_list(generator)}")']),
        "project(p NONE)",
        generate_default(generator) if has_default else "",
        generate_directory_command(generator),
        "enable_language(CUDA)",
        *generate_target(generator, "first"),
        *generate_target(generator, "second"),
        "add_subdirectory(sub)",
        generate_directory_command(generator),
    ]
    (source / "sub").mkdir(parents=True)
    (source / "CMakeLists.txt").write_text("\n".join(root) + "\n")
    (source / "sub/CMakeLists.txt").write_text("\n".join(generate_target(generator, "third")))
    for name in ("a.cu", "b.cu"):
        (source / name).touch()


def configure_project(options: argparse.Namespace, build: Path, *arguments: str) -> dict[str, str]:
    """Returns the compile command of each object file."""
    shutil.copytree(options.compiler_cache, build / "CMakeFiles" / options.compiler_cache.name)
    command = [options.cmake, "-S", build.with_name("source"), "-B", build, *arguments]
    command += ["-G", "Unix Makefiles"]
    command += ["-DCMAKE_PLATFORM_INFO_INITIALIZED=1", f"-DCMAKE_CUDA_COMPILER={options.nvcc}"]
    command += ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(command, capture_output=True, check=True)
    # This target repeats the configure step if a build would.
    command = [options.cmake, "--build", build, "--target", "cmake_check_build_system"]
    subprocess.run(command, capture_output=True, check=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    return {entry["command"].split(" -o ")[-1]: entry["command"] for entry in entries}


def predict_level(command: str, gpu: int) -> str | None:
    """Returns the PTX level of the code that the driver selects for `gpu`."""
    candidates = []
    for level, codes in re.findall(r"arch=compute_(\w+),code=(\S+)", command):
        for kind, number, suffix in re.findall(r"(sm|compute)_(\d+)(a?)", codes):
            capability = int(number)
            is_compatible = kind == "compute" or capability // 10 == gpu // 10
            if capability == gpu or (capability < gpu and not suffix and is_compatible):
                candidates.append((kind == "sm", capability, suffix, level))
    return max(candidates)[-1] if candidates else None


def compare_commands(unedited: str, fitted: str, gpu: int, has_default: bool) -> bool | None:
    """Returns None if fitting may choose the level, because no code of the project runs."""
    default_flags = r"\S*arch=compute_75,code=\[sm_75\]\S* \S*arch=compute_75,code=\[compute_75\]"
    expected, actual = predict_level(unedited, gpu), predict_level(fitted, gpu)
    if expected is None:
        return None
    if predict_level(re.sub(default_flags, "", unedited), gpu) != expected:
        return None if actual else False
    # The GPU's own target replaces a plain default, unless flags have other code for the GPU.
    flag_level = predict_level(" ".join(re.findall(r"-gencode=\S+", unedited)), gpu)
    is_replaceable = has_default and flag_level in (None, str(gpu)) and "a" not in expected
    return actual == expected or (is_replaceable and actual == str(gpu))


def run_case(options: argparse.Namespace, seed: int) -> list[bool]:
    generator = random.Random(seed)
    gpus = generator.choice([[90], generator.sample(sorted(GPU_NAMES), generator.randint(1, 2))])
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        has_default = generator.random() < 0.3
        write_project(generator, root / "source", has_default)
        script = root / "default.cmake"
        script.write_text(DEFAULT_LIST_SCRIPT)
        unedited = configure_project(
            options, root / "unedited", f"-DCMAKE_USER_MAKE_RULES_OVERRIDE_CUDA={script}"
        )
        fitted = configure_project(
            options,
            root / "fitted",
            f"-DCMAKE_PROJECT_INCLUDE_BEFORE={options.autofill}",
            f"-DGPUARCH_ARCHITECTURES={';'.join(GPU_NAMES[gpu] for gpu in gpus)}",
        )
        results = []
        for name, command in unedited.items():
            for gpu in gpus:
                result = compare_commands(command, fitted[name], gpu, has_default)
                results += [] if result is None else [result]
                if result is False:
                    print(f"seed {seed}, GPU {gpu} of {gpus}:\n{command}\n{fitted[name]}")
        if not all(results):
            print(*(path.read_text() for path in root.glob("source/**/*.txt")), sep="\n---\n")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("nvcc", "cmake", "autofill"):
        parser.add_argument(f"--{name}", required=True, help="its path")
    parser.add_argument("--compiler-cache", type=Path, required=True, help="a CMakeFiles/VERSION")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    results = [result for seed in seeds for result in run_case(options, seed)]
    print(f"{results.count(True)} equal, {results.count(False)} different")
    return int(not results or not all(results))


if __name__ == "__main__":
    sys.exit(main())
