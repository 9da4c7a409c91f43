"""Checks the program's JSON for a library against the types in gpuarch.reports."""

import sys
import types
import typing
from typing import Any, Literal

import gpuarch
from gpuarch import reports


def matches_type(value: Any, expected: Any) -> bool:
    origin, type_arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin is types.UnionType or origin is typing.Union:
        return any(matches_type(value, argument) for argument in type_arguments)
    if origin is Literal:
        return value in type_arguments
    if origin is list:
        return isinstance(value, list) and all(
            matches_type(item, type_arguments[0]) for item in value
        )
    if origin is dict:
        return isinstance(value, dict) and all(
            matches_type(item, type_arguments[1]) for item in value.values()
        )
    if typing.is_typeddict(expected) and isinstance(value, dict):
        fields = typing.get_type_hints(expected)
        assert value.keys() == fields.keys(), f"{expected}: {value.keys() ^ fields.keys()}"
        for name, item in value.items():
            assert matches_type(item, fields[name]), f"{expected}: {name} is {item!r}"
        return True
    return type(value) is expected


library = sys.argv[1]
assert matches_type(gpuarch.select(format="json"), reports.Selection)
assert matches_type(
    gpuarch.select("portable", cuda_version="12.4", format="json"), reports.Selection
)
assert matches_type(gpuarch.detect(), reports.Machine)
assert matches_type(gpuarch.inspect(library), reports.Inspection)
assert matches_type(gpuarch.inspect(library, gpus=90), reports.Inspection)
assert matches_type(gpuarch.prune(library, 90, dry_run=True), gpuarch.pruning.PruneReport)
assert matches_type(gpuarch.check(library), reports.CheckReport)
failed_report = gpuarch.check(library, gpus=75)
assert failed_report["packages"] and failed_report["messages"]
assert matches_type(failed_report, reports.CheckReport)
assert matches_type(
    gpuarch.check(library, gpus=[80, "H100"], baseline=library), reports.CheckReport
)
