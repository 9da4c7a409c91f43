"""Defines `prune()` and the types of its report."""

import json
from os import PathLike
from typing import TypedDict, cast

from ._program import Option, run_program
from .reports import Verdict


class PrunedGpu(TypedDict):
    gpu: str
    verdict_before: Verdict
    verdict_after: Verdict


class PrunedFile(TypedDict):
    """A modified binary. For a wheel member, the byte counts are uncompressed sizes."""

    path: str
    bytes_before: int
    bytes_after: int
    removed_bytes: int


class SkippedFile(TypedDict):
    path: str
    reason: str
    nvidia_library: bool
    unused_bytes: int


class PruneReport(TypedDict):
    """The result of `prune()`. `bytes_before` and `bytes_after` measure the whole input."""

    path: str
    output: str | None
    bytes_before: int
    bytes_after: int
    gpus: list[PrunedGpu]
    files: list[PrunedFile]
    skipped: list[SkippedFile]


def prune(
    path: str | PathLike[str],
    gpus: Option,
    *,
    output: str | PathLike[str] | None = None,
    in_place: bool = False,
    dry_run: bool = False,
    **options: Option,
) -> PruneReport:
    """Remove the GPU code that `gpus` do not use from a binary, a directory or a wheel.

    Exactly one of `output`, `in_place` and `dry_run` is required. Raises Error with status 1,
    and writes nothing, if a GPU fails before pruning or would have a worse verdict after it.
    """
    mode = {"output": output, "in_place": in_place, "dry_run": dry_run}
    process = run_program(
        "prune", [path], {"json": True, "gpus": gpus, **mode, **options}, valid_statuses=[0]
    )
    return cast(PruneReport, json.loads(process.stdout))
