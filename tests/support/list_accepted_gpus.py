"""list_accepted_gpus.py COMPILER GPU...: prints the GPUs that ptxas, NVRTC or nvJitLink accepts."""

import ctypes
import subprocess
import sys
from pathlib import Path

compiler = sys.argv[1]


def is_accepted_by_ptxas(target: str) -> bool:
    Path("empty.ptx").write_text(".version 7.0\n.target sm_35\n.address_size 64\n")
    command = [compiler, f"-arch={target}", "empty.ptx", "-o", "empty.cubin"]
    return subprocess.run(command, capture_output=True).returncode == 0


def is_accepted_by_nvrtc(target: str) -> bool:
    library, program = ctypes.CDLL(compiler), ctypes.c_void_p()
    assert library.nvrtcCreateProgram(ctypes.byref(program), b"", b"empty.cu", 0, None, None) == 0
    options = (ctypes.c_char_p * 1)(f"--gpu-architecture={target}".encode())
    return bool(library.nvrtcCompileProgram(program, 1, options) == 0)


def is_accepted_by_nvjitlink(target: str) -> bool:
    library, handle = ctypes.CDLL(compiler), ctypes.c_void_p()
    major = compiler.rsplit(".", 1)[1]
    options = (ctypes.c_char_p * 1)(f"-arch={target}".encode())
    ptx = b".version 7.0\n.target sm_35\n.address_size 64\n.entry k() { ret; }\n\0"
    input_type_ptx = 2
    return (
        library[f"__nvJitLinkCreate_{major}_0"](ctypes.byref(handle), 1, options) == 0
        and library[f"__nvJitLinkAddData_{major}_0"](
            handle, input_type_ptx, ptx, ctypes.c_size_t(len(ptx)), b"k"
        )
        == 0
        and library[f"__nvJitLinkComplete_{major}_0"](handle) == 0
    )


def is_gpu_accepted(gpu: str) -> bool:
    name = Path(compiler).name.removeprefix("lib").split(".")[0]
    is_accepted = {
        "ptxas": is_accepted_by_ptxas,
        "nvrtc": is_accepted_by_nvrtc,
        "nvJitLink": is_accepted_by_nvjitlink,
    }[name]
    is_thor = gpu == "11.0"  # CUDA 12 numbers Thor's compute capability 10.1 instead of 11.0.
    return is_accepted("sm_" + gpu.replace(".", "")) or (is_thor and is_accepted("sm_101"))


print(*filter(is_gpu_accepted, sys.argv[2:]))
