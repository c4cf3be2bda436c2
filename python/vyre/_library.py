"""The functions of vyre_c.h. ctypes releases the interpreter lock during each call."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Callable, ClassVar

BAD_INPUT = 1
NO_CACHE, VALIDATE = 1, 2


class Error(Exception):
    """A failure, with the message that a tool would print.

    `code` is that tool's exit code: 1 for a bad program or bad data, 3 where the device cannot
    serve, a kernel traps or the time runs out.
    """

    __module__ = "vyre"

    def __init__(self, message: str, code: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


class KernelWarning(UserWarning):
    """A warning of the compiler, or a trap that was resumed."""

    __module__ = "vyre"


class CParameter(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_char_p),
        ("type", c_uint32),
        ("lanes", c_uint32),
        ("rank", c_uint32),
    ]


_POINTER, _TEXT, _TYPE, _STATUS = c_void_p, c_char_p, c_uint32, c_int

# The result and then the arguments of each function.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (_TEXT,),
    "last_error": (_TEXT,),
    "device_open": (_STATUS, _TEXT, c_uint32, _POINTER),
    "device_free": (None, _POINTER),
    "device_name": (_TEXT, _POINTER),
    "device_is_lost": (c_int, _POINTER),
    "buffer_create": (_STATUS, _POINTER, _TYPE, c_size_t, _POINTER, _TYPE, _POINTER, _POINTER),
    "buffer_free": (None, _POINTER),
    "buffer_type": (_TYPE, _POINTER),
    "buffer_rank": (c_size_t, _POINTER),
    "buffer_shape": (POINTER(c_uint64), _POINTER),
    "buffer_read": (_STATUS, _POINTER, c_uint64, c_uint64, _TYPE, _POINTER),
    "buffer_write": (_STATUS, _POINTER, c_uint64, c_uint64, _TYPE, _POINTER),
    "buffer_copy": (_STATUS, _POINTER, _POINTER),
    "program_load": (_STATUS, _POINTER, _TEXT, _POINTER, c_size_t, _POINTER),
    "program_compile": (_STATUS, _POINTER, _TEXT, c_size_t, _TEXT, _POINTER, c_size_t, _POINTER),
    "program_free": (None, _POINTER),
    "program_name": (_TEXT, _POINTER),
    "program_messages": (_TEXT, _POINTER),
    "program_parameter": (POINTER(CParameter), _POINTER, c_size_t),
    "job_create": (_STATUS, _POINTER, _POINTER),
    "job_free": (None, _POINTER),
    "job_set_buffer": (_STATUS, _POINTER, _TEXT, _POINTER),
    "job_set_data": (_STATUS, _POINTER, _TEXT, c_size_t, _POINTER, _TYPE, _POINTER),
    "job_set_scalar": (_STATUS, _POINTER, _TEXT, _TYPE, _POINTER),
    "job_set_source": (_STATUS, _POINTER, _TEXT, _TEXT),
    "job_clear": (_STATUS, _POINTER),
    "job_run": (_STATUS, _POINTER, c_uint32),
    "job_result": (_STATUS, _POINTER, _TEXT, _POINTER),
    "job_messages": (_TEXT, _POINTER),
    "job_output": (_TEXT, _POINTER),
}

lib = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libvyre.so.0"))
for _name, (_result, *_arguments) in _SIGNATURES.items():
    _function = getattr(lib, f"vyre_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


class Handle(c_void_p):
    """Owns a handle of the library. Those may be freed in any order."""

    # Unlike a global, this is still there while the interpreter shuts down.
    free: ClassVar[Callable[["Handle"], None]]

    def __del__(self) -> None:
        type(self).free(self)
        # Another finalizer of the same garbage may still use it, and then gets an error.
        self.value = None


class DeviceHandle(Handle):
    free = lib.vyre_device_free


class BufferHandle(Handle):
    free = lib.vyre_buffer_free


class ProgramHandle(Handle):
    free = lib.vyre_program_free


class JobHandle(Handle):
    free = lib.vyre_job_free


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(text: "str | os.PathLike[str]") -> bytes:
    """C would take a NUL for the end, and go on with a part of the text."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{text!r} holds a NUL character; remove it")
    return encoded


def check(status: int) -> None:
    if status:
        raise Error(decode(lib.vyre_last_error()), status)


def extents(shape: tuple[int, ...]) -> "ctypes.Array[c_uint64]":
    return (c_uint64 * len(shape))(*shape)
