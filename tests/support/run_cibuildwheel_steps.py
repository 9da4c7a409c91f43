"""Runs a cibuildwheel configuration's Linux steps in the working directory, without a container."""

import os
import subprocess
import sys
from pathlib import Path

from cibuildwheel.options import CommandLineArguments, Options  # type: ignore[import-not-found]
from cibuildwheel.util.helpers import prepare_command  # type: ignore[import-not-found]

arguments = CommandLineArguments.defaults()
arguments.config_file = sys.argv[1]
options = Options("linux", arguments, env={}).build_options(None)
environment = options.environment.as_dictionary({**os.environ, "CIBUILDWHEEL": "1"})


def run_shell_command(command: str, **placeholders: Path) -> None:
    script = prepare_command(command, project=".", package=".", **placeholders)
    subprocess.run(["sh", "-c", script], env=environment, check=True)


run_shell_command(options.before_build)
run_shell_command("pip wheel . --wheel-dir built")
run_shell_command(
    options.repair_command, wheel=next(Path("built").glob("*.whl")), dest_dir=Path("repaired")
)
