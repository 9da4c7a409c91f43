"""Usage: prune_properties.py GPUARCH CUDA_BIN_DIRECTORY COMPILER [EMULATOR...]

Prunes random programs and libraries, and checks the result with other tools and an independent
model of the driver's selection. PRUNE_SEED and PRUNE_COUNT set the seed and the number of cases.
"""

import os
import random
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GPUARCH, CUDA_BIN, COMPILER, *EMULATOR = sys.argv[1:]
BINUTILS_PREFIX = COMPILER.removesuffix("gcc")
TARGETS = ["75", "80", "86", "89", "90", "90a", "100", "120"]
GPUS = [75, 80, 86, 89, 90, 100, 103, 120]
VERDICTS = ["native", "jit", "conditional", "partial", "fails"]
PTX_KIND, CUBIN_KIND = 1, 2

# The host program prints each fatbin container through its reference, as the CUDA runtime would
# read the container.
HOST_CODE = r"""
#include <stdio.h>
#include <string.h>
struct wrapper { int magic, version; const char *data, *unused; };
static void print_container(const char *container) {
  unsigned long size;
  memcpy(&size, container + 8, 8);
  fwrite(container, 1, 16 + size, stdout);
}
static void read_bytes(const volatile char *bytes, long size) { while (size--) (void)bytes[size]; }
"""
LOADER_CODE = r"""
#include <dlfcn.h>
int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  Dl_info info;
  return library && dladdr(dlsym(library, "main"), &info) ? ((int (*)())info.dli_saddr)() : 1;
}
"""


def run_command(*command, valid_statuses=(0,)):
    process = subprocess.run(command, capture_output=True)
    assert process.returncode in valid_statuses, (command, process.returncode, process.stderr)
    return process


def build_images():
    """Compile one kernel, with enough data that a removed cubin frees whole pages."""
    values = ",".join(str(random.Random(index).getrandbits(32)) for index in range(6000))
    Path("k.cu").write_text(
        f"__device__ unsigned table[] = {{{values}}};"
        "__global__ void look_up(unsigned *p) { *p = table[*p]; }"
    )
    run_command(f"{CUDA_BIN}/nvcc", "-arch=compute_75", "-ptx", "k.cu", "-o", "75.ptx")
    Path("90.ptx").write_text(Path("75.ptx").read_text().replace("sm_75", "sm_90"))
    for target in TARGETS:
        run_command(f"{CUDA_BIN}/ptxas", f"-arch=sm_{target}", "75.ptx", "-o", f"{target}.cubin")


@dataclass(frozen=True)
class Entry:
    kind: int
    cc: int
    is_specific: bool
    content: bytes


def parse_containers(data):
    containers, offset = [], 0
    while offset < len(data):
        magic, size = struct.unpack_from("<I4xQ", data, offset)
        assert magic == 0xBA55ED50, f"no container at byte {offset}"
        offset += 16
        entries, end = [], offset + size
        while offset < end:
            kind, header_size, size, cc, flags = struct.unpack_from("<H2xIQ12xI8xQ", data, offset)
            content = data[offset : offset + header_size + size]
            entries.append(Entry(kind, cc, bool(flags & 0x100000), content))
            offset += header_size + size
        containers.append(entries)
    return containers


def select_entries(entries, gpu):
    """Return the newest machine code that runs on `gpu`, or else the newest PTX."""
    usable = [e for e in entries if e.cc == gpu or (e.cc < gpu and not e.is_specific)]
    candidates = [e for e in usable if e.kind == CUBIN_KIND and e.cc // 10 == gpu // 10] or [
        e for e in usable if e.kind == PTX_KIND
    ]
    return [e for e in candidates if e.cc == max(other.cc for other in candidates)]


def write_source(generator, references):
    """Write one container for each element of `references`, and the code that prints them."""
    definitions, statements = [], []
    for index, reference in enumerate(references):
        name = f"fatbin{index}"
        targets = generator.sample(
            TARGETS, generator.randint(5, 8) if index == 0 else generator.randint(1, 6)
        )
        images = [f"--image3=kind=elf,sm={target},file={target}.cubin" for target in targets]
        for level in ["75"] if index == 0 else generator.choice([[], ["75"], ["90"], ["75", "90"]]):
            images.append(f"--image3=kind=ptx,sm={level},file={level}.ptx")
        compression = generator.choice(
            ["--compress=false", "--compress-all", "--compress-mode=speed"]
        )
        run_command(
            f"{CUDA_BIN}/fatbinary", f"--create={name}", f"--ident={name}", compression, *images
        )
        size = Path(name).stat().st_size
        section = ".rodata" if reference == "rodata" else ".nv_fatbin"
        visibility = "default" if reference == "exported" else "hidden"
        export = f".globl {name}\\n" if reference == "exported" else ""
        definitions += [
            f'asm(".pushsection {section},\\"a\\"\\n.balign 8\\n{export}.type {name},%object\\n'
            f'{name}: .incbin \\"{name}\\"\\n.size {name},{size}\\n.popsection");',
            f'extern const char {name}[] __attribute__((visibility("{visibility}")));',
            f"static volatile struct wrapper wrapper{index}"
            ' __attribute__((section(".nvFatBinSegment")))'
            f" = {{0x466243b1, 1, {name}, 0}};",
        ]
        statements.append(f"print_container(wrapper{index}.data);")
        if reference in ("pointer", "interior"):
            distance = 16 * (reference == "interior")
            definitions.append(f"static const char *volatile pointer{index} = {name} + {distance};")
            address = f"(pointer{index} - {distance})"
        else:
            address = name
        if reference != "wrapper":
            statements += [
                f"if ({address} != wrapper{index}.data) return 3;",
                f"read_bytes({address}, {size});",
            ]
    lines = [HOST_CODE, *definitions, "int main() {", *statements, "return 0; }"]
    Path("host.c").write_text("\n".join(lines))


def generate_link_flags(generator, is_library):
    linker = generator.choice(
        ["bfd", "lld", "lld", "bfd", "gold"] if not EMULATOR else ["bfd", "lld"]
    )
    flags = ["-shared"] if is_library else [generator.choice(["-pie", "-no-pie"])]
    flags += [
        f"-fuse-ld={linker}",
        "-B.",
        f"-Wl,--build-id={generator.choice(['sha1', 'sha1', 'none'])}",
    ]
    optional_flags = ["-s", "-Wl,--gc-sections", "-Wl,--hash-style=both", "-Wl,-z,now", "-rdynamic"]
    if linker != "gold":
        optional_flags += ["-Wl,-z,noseparate-code", "-Wl,-z,max-page-size=16384"]
    if linker == "lld":
        optional_flags.append("-Wl,-z,pack-relative-relocs")
    if linker == "bfd" and not EMULATOR:
        optional_flags.append("-Wl,-z,pack-relative-relocs")
    return flags + [flag for flag in optional_flags if generator.random() < 0.4]


def load_containers(path, is_library):
    command = ["./loader", f"./{path}"] if is_library else [f"./{path}"]
    return parse_containers(run_command(*EMULATOR, *command).stdout)


def get_verdict_rank(path, gpu):
    check = run_command(GPUARCH, "check", path, f"--gpus={gpu}", "--json", valid_statuses=(0, 1))
    return max(
        VERDICTS.index(name) for name in re.findall(r'"verdict": "(\w+)"', check.stdout.decode())
    )


def check_retained_entries(original, pruned, references, gpus, keep_ptx):
    for before, after, reference in zip(original, pruned, references, strict=True):
        used = {entry for gpu in gpus for entry in select_entries(before, gpu)}
        used |= {entry for entry in before if keep_ptx and entry.kind == PTX_KIND}
        # The host compiler's optimizer may also compute an address inside the container, in
        # read_bytes.
        if reference == "interior" or (reference != "wrapper" and after == before):
            assert after == before, "a container with an interior reference changed"
        elif used:
            assert after == [entry for entry in before if entry in used], "wrong entries were kept"
        else:
            assert len(after) <= 1 and set(after) <= set(before), "unused entries were kept"


def check_with_other_tools(pruned, references, is_library):
    readelf = run_command("readelf", "--all", "--wide", "pruned")
    assert readelf.stderr == run_command("readelf", "--all", "--wide", "original").stderr
    build_ids = [
        re.findall(rb"Build ID: \w+", run_command("readelf", "-n", path).stdout)
        for path in ("original", "pruned")
    ]
    assert build_ids[0] == build_ids[1], "the build ID changed"
    for strip in (f"{BINUTILS_PREFIX}strip", "llvm-strip"):
        process = run_command(strip, "pruned", "-o", "stripped")
        assert not process.stderr, process.stderr
        assert load_containers("stripped", is_library) == pruned, f"{strip} changed the containers"
    listing = run_command(f"{CUDA_BIN}/cuobjdump", "--list-elf", "--all-fatbin", "pruned").stdout
    cubin_count = sum(
        entry.kind == CUBIN_KIND
        for entries, reference in zip(pruned, references, strict=True)
        for entry in entries
        if reference != "rodata"
    )
    assert listing.count(b".cubin") == cubin_count, listing


def check_random_case(generator):
    """Prune one random binary, check the result, and return the size reduction in bytes."""
    other_references = ["code", "pointer", "interior", "exported", "rodata"]
    references = [
        generator.choice(other_references) if index and generator.random() < 0.25 else "wrapper"
        for index in range(generator.randint(1, 6))
    ]
    is_library, keep_ptx = generator.random() < 0.5, generator.random() < 0.2
    gpus = generator.sample(GPUS, generator.randint(1, 2))
    link_flags = generate_link_flags(generator, is_library)
    compile_flags = [
        generator.choice(["-O0", "-O2"]),
        "-fno-pie" if "-no-pie" in link_flags else "-fPIC",
    ]
    if not EMULATOR and generator.random() < 0.2:
        compile_flags.append("-mcmodel=large")
    print(references, gpus, *compile_flags, *link_flags, flush=True)
    write_source(generator, references)
    run_command(COMPILER, "-c", "host.c", *compile_flags)
    run_command(COMPILER, "host.o", "-o", "original", *link_flags)
    options = [f"--gpus={','.join(map(str, gpus))}", *["--keep-ptx"] * keep_ptx]
    run_command(GPUARCH, "prune", "original", "--output=pruned", *options)
    original, pruned = (load_containers(path, is_library) for path in ("original", "pruned"))
    check_retained_entries(original, pruned, references, gpus, keep_ptx)
    check_with_other_tools(pruned, references, is_library)
    for gpu in gpus:
        assert get_verdict_rank("pruned", gpu) <= get_verdict_rank("original", gpu)

    run_command(GPUARCH, "prune", "pruned", "--output=twice", f"--gpus={gpus[0]}")
    check_retained_entries(
        pruned, load_containers("twice", is_library), references, gpus[:1], False
    )

    run_command(GPUARCH, "prune", "host.o", "--in-place", *options)
    run_command(COMPILER, "host.o", "-o", "relinked", *link_flags)
    check_retained_entries(
        original, load_containers("relinked", is_library), references, gpus, keep_ptx
    )

    saved_size = Path("original").stat().st_size - Path("pruned").stat().st_size
    removed_size = sum(len(e.content) for c in original for e in c) - sum(
        len(e.content) for c in pruned for e in c
    )
    if set(references) == {"wrapper"} and not (EMULATOR and "-no-pie" in link_flags):
        page_size = 65536 if EMULATOR else 16384
        assert saved_size > removed_size - page_size - 4096, (saved_size, removed_size)
    return saved_size


def main():
    seed = int(os.environ.get("PRUNE_SEED", "1"))
    count = int(os.environ.get("PRUNE_COUNT", "10" if EMULATOR else "24"))
    build_images()
    Path("loader.c").write_text(LOADER_CODE)
    run_command(COMPILER, "-D_GNU_SOURCE", "loader.c", "-o", "loader")
    shrunk_count = 0
    for case_seed in range(seed, seed + count):
        print(f"PRUNE_SEED={case_seed}", end=" ")
        shrunk_count += check_random_case(random.Random(case_seed)) > 0
    print(f"{shrunk_count} of {count} files shrank")
    assert count < 10 or shrunk_count >= count / 3


if __name__ == "__main__":
    main()
