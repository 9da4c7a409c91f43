"""Runs the gpuarch executable that is bundled in this package."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence

type Capability = tuple[int, int]
type _Value = str | int | float | os.PathLike[str] | Capability
type Option = _Value | Sequence[_Value] | None

PROGRAM = os.path.join(
    os.path.dirname(os.path.abspath(__file__)),
    "bin",
    "gpuarch.exe" if os.name == "nt" else "gpuarch",
)


class Error(Exception):
    """The program failed. `status` is 1 if a request cannot be met, and 2 for invalid input."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


def _find_package_directories() -> list[str]:
    """Return the directories that this interpreter imports packages from, without nested ones."""
    script_directory = [] if sys.flags.safe_path else sys.path[:1]
    stdlib_directories = [sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED")]
    directories = [path for path in sys.path if path not in script_directory + stdlib_directories]
    if os.path.isdir(os.path.join(sys.prefix, "conda-meta")):
        directories += [os.path.join(sys.prefix, name) for name in ("lib", "Library")]
    prefixes = {
        os.path.join(os.path.realpath(path), "") for path in directories if os.path.isdir(path)
    }
    outermost = [a for a in prefixes if not any(a != b and a.startswith(b) for b in prefixes)]
    return sorted(map(os.path.normpath, outermost))


def build_environment(arguments: Sequence[str]) -> dict[str, str]:
    """Return the program's environment, with the default paths for `check`."""
    if "check" not in arguments:
        return dict(os.environ)
    return {**os.environ, "_GPUARCH_PYTHON_PATHS": "\n".join(_find_package_directories())}


def _is_capability(value: object) -> bool:
    """Distinguish PyTorch's (9, 0) from a pair of GPUs such as (80, 90)."""
    match value:
        case tuple((int(), int(minor))):
            return 0 <= minor <= 9
    return False


def format_value(value: _Value) -> str:
    if isinstance(value, tuple) and _is_capability(value):
        return f"{value[0]}.{value[1]}"
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _format_option(name: str, value: Option) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, str | int | float | os.PathLike):
        return [f"{flag}={format_value(value)}"]
    if _is_capability(value):
        return [f"{flag}={value[0]}.{value[1]}"]
    if name in ("exclude", "allow_partial"):  # A pattern may contain any separator.
        return [f"{flag}={format_value(item)}" for item in value]
    return [f"{flag}={';'.join(map(format_value, value))}"]


def run_program(
    command: str,
    arguments: Iterable[_Value],
    options: Mapping[str, Option],
    valid_statuses: Sequence[int],
) -> subprocess.CompletedProcess[str]:
    """Run `command`. Raise Error if stdout is empty or the status is not in `valid_statuses`."""
    flags = [flag for name, value in options.items() for flag in _format_option(name, value)]
    process = subprocess.run(
        [PROGRAM, command, *flags, "--", *map(format_value, arguments)],
        env=build_environment([command]),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode not in valid_statuses or not process.stdout:
        message = process.stderr.rstrip() or f"gpuarch exited with status {process.returncode}"
        raise Error(message, process.returncode)
    print(process.stderr, end="", file=sys.stderr)
    return process
