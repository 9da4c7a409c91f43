"""The types of the program's JSON reports.

A capability is a string such as "8.6". A target is a string such as "90a".
"""

from typing import Literal, TypedDict

Verdict = Literal["native", "jit", "conditional", "partial", "fails"]


class ServedGpu(TypedDict):
    name: str | None
    capability: str


class Selection(TypedDict):
    """The result of `select(format="json")`."""

    architectures: list[str]
    source: str
    gpus: list[ServedGpu]
    cuda_version: str | None
    cuda_compiler: str | None
    cuda_toolkit_root_dir: str | None
    driver_cuda_version: str | None
    messages: list[str]


class Gpu(TypedDict):
    index: int
    name: str
    capability: str


class Probe(TypedDict):
    name: str
    outcome: Literal["found", "none", "unsure", "unavailable", "failed", "skipped"]
    detail: str | None


class Machine(TypedDict):
    """The result of `detect()`."""

    source: str | None
    gpus: list[Gpu]
    probes: list[Probe]


class Sizes(TypedDict):
    """For each kind of code, the size in bytes per target."""

    sass: dict[str, int]
    ptx: dict[str, int]
    lto: dict[str, int]
    tile: dict[str, int]


class File(TypedDict):
    path: str
    sass: list[str]
    ptx: list[str]
    lto: list[str]
    tile: list[str]
    without_kernels: list[str]
    cuda: str | None
    cpu: str | None
    bytes: Sizes


class SupportedGpu(TypedDict):
    gpu: str
    generation: str
    verdict: Verdict
    driver_cuda: str | None
    driver: int | None


class InspectionSummary(TypedDict):
    files: int
    cuda: list[str]
    cpus: list[str]
    gpus: list[SupportedGpu]
    bytes: Sizes


class CoveredTarget(TypedDict):
    target: str
    covered_by: str
    bytes: int


class Savings(TypedDict):
    """Possible size reductions. `unused_bytes` is None unless `gpus` was passed."""

    code_bytes: int
    unused_bytes: int | None
    covered: list[CoveredTarget]


class Inspection(TypedDict):
    """The result of `inspect()`."""

    files: list[File]
    savings: Savings
    summary: InspectionSummary


class Result(TypedDict):
    """The verdict for one file on one GPU."""

    path: str
    gpu: str
    name: str | None
    verdict: Verdict
    reason: str
    driver_cuda: str | None
    add: str | None
    advice: str | None
    kernels: list[str]
    needed_by: str | None
    package: str | None
    passed: bool


class GpuVerdict(TypedDict):
    gpu: str
    name: str | None
    verdict: Verdict
    passed: bool
    driver_cuda: str | None
    driver: int | None


class PackageGpu(GpuVerdict):
    """The verdict for one package on one GPU. `reason` and `advice` are from its worst result."""

    reason: str
    advice: str | None
    files: list[str]


class Package(TypedDict):
    """A wheel or a conda package, installed or not. `verdict` is the worst verdict in `gpus`."""

    name: str
    version: str | None
    location: str
    verdict: Verdict
    passed: bool
    gpus: list[PackageGpu]


class Baseline(TypedDict):
    verdict: Verdict
    driver_cuda: str | None
    worse: bool


class CheckedGpu(GpuVerdict):
    """The verdict for the whole input on one GPU."""

    files_at_fault: list[str]
    baseline: Baseline | None


class CheckSummary(TypedDict):
    passed: bool
    files: int
    gpus: list[CheckedGpu]
    missing_libraries: list[str]


class CheckReport(TypedDict):
    """The result of `check()`."""

    results: list[Result]
    packages: list[Package]
    messages: list[str]
    summary: CheckSummary
