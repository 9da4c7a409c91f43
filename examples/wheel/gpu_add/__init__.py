"""Adds two integers on the GPU."""

import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).with_name("libadd.so")))
_library.gpu_add.restype = ctypes.c_char_p


def add(a: int, b: int) -> int:
    result = ctypes.c_int()
    error: bytes | None = _library.gpu_add(a, b, ctypes.byref(result))
    if error:
        raise RuntimeError(error.decode())
    return result.value
