"""compare_with_ldd.py GPUARCH LDD COUNT: generates COUNT layouts of libraries, and requires that
check and ldd find the same files. The working directory must contain code.o, with GPU code."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

gpuarch, ldd, layout_count = sys.argv[1], sys.argv[2], int(sys.argv[3])
root = Path("layout").resolve()
DIRECTORIES = ["a", "b", "a/sub", "work"]
SUBDIRECTORIES = ["", "", "", "glibc-hwcaps/x86-64-v2", "lib/x86_64-linux-gnu", "lib64"]


def generate_search_path(generator: random.Random, has_origin: bool) -> str:
    entries = [str(root / name) for name in DIRECTORIES]
    entries += ["", "../b", f"{root}/a/$LIB", f"{root}/b/${{LIB}}"]
    if has_origin:
        entries += ["$ORIGIN", "${ORIGIN}/sub", "$ORIGIN/../b", "$ORIGIN/$LIB"] * 2
    return ":".join(generator.choices(entries, k=generator.randint(2, 4)))


def link_library(generator: random.Random, path: Path, needed: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    tags = generator.choice(["--enable-new-dtags", "--disable-new-dtags"])
    command = ["ld", "-shared", "code.o", "-o", str(path), "-soname", path.name, tags]
    if generator.random() < 0.8:
        command += ["-rpath", generate_search_path(generator, has_origin=True)]
    subprocess.run(command + [f"stubs/{name}" for name in needed], check=True)


def generate_layout(generator: random.Random) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for name in DIRECTORIES:
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, needed in ("libleaf.so", []), ("libmiddle.so", ["libleaf.so"]):
        directories = [root / a / b for a in DIRECTORIES for b in SUBDIRECTORIES]
        first, *others = dict.fromkeys(generator.sample(directories, 5))
        link_library(generator, first / name, needed)
        for directory in others:
            directory.mkdir(parents=True, exist_ok=True)
            if generator.random() < 0.5:
                (directory / name).symlink_to(first / name)
            else:
                shutil.copy(first / name, directory / name)
    needed = generator.choice([["libmiddle.so"], ["libleaf.so", "libmiddle.so"]])
    link_library(generator, root / "a/top.so", needed)
    (root / "b/top.so").symlink_to("../a/top.so")


Path("stubs").mkdir()
for stub in "libleaf.so", "libmiddle.so":
    link_library(random.Random(0), Path("stubs", stub), [])
found_count = 0
for seed in range(layout_count):
    generator = random.Random(seed)
    generate_layout(generator)
    top = str(root / generator.choice("ab") / "top.so")
    environment = {**os.environ, "LD_LIBRARY_PATH": generate_search_path(generator, False)}
    if generator.random() < 0.4:
        del environment["LD_LIBRARY_PATH"]
    listing, report = (
        subprocess.run(
            command, cwd=root / "work", env=environment, capture_output=True, text=True
        ).stdout
        for command in ([ldd, top], [gpuarch, "check", top, "--gpus=90", "--json"])
    )
    expected = {(root / "work" / path).resolve() for path in re.findall(r"(\S+\.so) \(", listing)}
    actual = {Path(row["path"]) for row in json.loads(report)["results"] if row["needed_by"]}
    assert actual == expected, f"seed {seed}: check found {actual}, and ldd printed:\n{listing}"
    found_count += len(expected)
assert found_count > layout_count / 2, f"only {found_count} libraries were found"
