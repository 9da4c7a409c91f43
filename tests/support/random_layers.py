"""random_layers.py SEED DIRECTORY FILE...: writes one random directory tree per image layer."""

import random
import shutil
import sys
from pathlib import Path


def populate_directory(directory: Path, depth: int, files: list[str], is_first: bool) -> None:
    directory.mkdir(parents=True)
    if not is_first and depth and random.random() < 0.15:
        (directory / ".wh..wh..opq").touch()
    for name in "a", "ab", "b", "c":
        kind = random.choice(["none"] * 3 + ["directory"] * 4 + ["code"] * 2 + ["text", "whiteout"])
        if kind == "directory" and depth < 3:
            populate_directory(directory / name, depth + 1, files, is_first)
        elif kind in ("directory", "code"):
            shutil.copy(random.choice(files), directory / name)
        elif kind == "text":
            (directory / name).write_text("text")
        elif kind == "whiteout" and not is_first:
            (directory / f".wh.{name}").touch()


random.seed(int(sys.argv[1]))
for layer in range(4):
    populate_directory(Path(sys.argv[2], str(layer)), 0, sys.argv[3:], layer == 0)
