"""Selects the target GPUs of a CUDA build, and checks that binaries support them.

Each function runs the gpuarch executable. Keyword arguments map to its options: `min_arch=75`
is `--min-arch=75`. Notices and warnings are written to `sys.stderr`.
"""

import json
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from ._program import PROGRAM, Capability, Error, Option, format_value, run_program
from .pruning import prune
from .reports import CheckReport, Inspection, Machine, Selection

__all__ = ["PROGRAM", "Error", "check", "detect", "inspect", "prune", "select"]

__version__: str

if not TYPE_CHECKING:

    def __getattr__(name: str) -> str:
        """Resolve `__version__` lazily by running `gpuarch --version`."""
        if name != "__version__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return run_program("--version", [], {}, valid_statuses=[0]).stdout.split()[-1]


@overload
def select(  # type: ignore[overload-overlap]
    *request: str | int | Capability, format: Literal["json"], **settings: Option
) -> Selection: ...
@overload
def select(*request: str | int | Capability, format: str = "cmake", **settings: Option) -> str: ...
def select(
    *request: str | int | Capability, format: str = "cmake", **settings: Option
) -> str | Selection:
    """Return the architectures for a request such as "A100", 86, (9, 0) or "portable".

    The default request is this machine's GPUs.
    """
    arguments = [";".join(map(format_value, request))] if request else []
    process = run_program("select", arguments, {"format": format, **settings}, valid_statuses=[0])
    if format.lower() == "json":
        return cast(Selection, json.loads(process.stdout))
    return process.stdout.rstrip("\n")


def detect(**settings: Option) -> Machine:
    """Return the visible GPUs (possibly an empty list) and the result of each probe."""
    process = run_program("detect", [], {"json": True, **settings}, valid_statuses=[0, 1])
    return cast(Machine, json.loads(process.stdout))


def inspect(*paths: str | PathLike[str], **options: Option) -> Inspection:
    """Return the GPU code in programs, libraries, directories and packages."""
    process = run_program("inspect", paths, {"json": True, **options}, valid_statuses=[0])
    return cast(Inspection, json.loads(process.stdout))


class _FailedReport(dict[str, Any]):
    """A falsy report, so that `assert check()` fails when the check does."""

    def __bool__(self) -> bool:
        return False


def check(*paths: str | PathLike[str], gpus: Option = None, **options: Option) -> CheckReport:
    """Check whether `paths` run on `gpus`. The report is truthy only if they pass.

    The defaults are the current Python environment, and this machine's GPUs and driver.
    """
    process = run_program(
        "check", paths, {"json": True, "gpus": gpus, **options}, valid_statuses=[0, 1]
    )
    report = json.loads(process.stdout)
    return cast(CheckReport, _FailedReport(report) if process.returncode else report)
