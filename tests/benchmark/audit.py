"""Benchmarks the audit on large projects."""

from harness import AUTOFILL, INSTALLED, WORK, format_project, print_row, time_configure


def measure_audit(label: str, body: str, *options: str, autofill: bool = False) -> None:
    """Times the audit between two deferred calls that enclose it. The baseline is the whole
    first configure. Ninja is the fastest generator, so it gives the worst ratio."""
    timer = """
        macro(start_timer)
          string(TIMESTAMP start "%s%f")
        endmacro()
        macro(stop_timer)
          string(TIMESTAMP end "%s%f")
          math(EXPR elapsed "${end} - ${start}")
          file(WRITE ${CMAKE_BINARY_DIR}/elapsed ${elapsed})
        endmacro()
        cmake_language(DEFER CALL start_timer)
        cmake_language(DEFER CALL cmake_language DEFER CALL stop_timer)"""
    find = "" if autofill else "find_package(GPUArch)"
    text = format_project("project(p CUDA)", find, body, timer)
    options = (
        "-GNinja",
        AUTOFILL if autofill else INSTALLED,
        "-DCMAKE_CUDA_ARCHITECTURES=80;90",
        *options,
    )
    samples = []
    for _ in range(3):
        total = time_configure(text, *options)
        samples.append((int((WORK / "tree/elapsed").read_text()) / 1000, total))
    audit, total = sorted(samples)[1]
    print_row(
        f"The audit of {label}", (audit, f"{100 * audit / total:.1f}%"), "first configure", total
    )


def benchmark_audit() -> None:
    (WORK / "files").mkdir()
    for i in range(8011):
        for suffix in "cu", "cpp":
            (WORK / f"files/{i}.{suffix}").touch()

    def format_loop(*lines: str) -> str:
        return "\n".join(("foreach(i RANGE 1 ${COUNT})", *lines, "endforeach()"))

    equal = format_loop("add_library(k${i} OBJECT ../files/${i}.cu)")
    different = format_loop(
        "add_library(k${i} STATIC ../files/${i}.cu)",
        "target_compile_options(k${i} PRIVATE -DNUMBER=${i} -Xcompiler=-Wall)",
        "target_link_libraries(k${i} PRIVATE m other${i})",
    )
    nested = """file(CONFIGURE OUTPUT part/CMakeLists.txt CONTENT [[math(EXPR last "${i} + 9")
        foreach(j RANGE ${i} ${last})
        add_library(k${j} OBJECT ../../files/${j}.cu)
        endforeach()]] @ONLY)
        foreach(i RANGE 1 ${COUNT} 10)
        add_subdirectory(${CMAKE_BINARY_DIR}/part ${i})
        endforeach()"""
    chain = format_loop(
        "add_library(k${i} OBJECT ../files/${i}.cu)",
        'math(EXPR previous "${i} / 2")',
        "target_link_libraries(k${i} PUBLIC k${previous})",
    )
    flags = "add_library(k0 INTERFACE)\ntarget_compile_options(k0 INTERFACE -arch=sm_86)"
    for count in 500, 2000, 8000:
        measure_audit(f"{count:,} targets", equal, f"-DCOUNT={count}")
    for label, body, autofill in (
        ("with their own options and libraries", different, False),
        ("in 200 directories", nested, False),
        ("that inherit a flag through links", f"{flags}\n{chain}", False),
        ("under autofill", f"set(CMAKE_CUDA_ARCHITECTURES 75 80 86 90)\n{equal}", True),
    ):
        measure_audit(f"2,000 targets {label}", body, "-DCOUNT=2000", autofill=autofill)
