"""Reads a DLPack tensor on the host. numpy.from_dlpack refuses bf16, and before NumPy 1.25 bool."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy
from numpy.typing import NDArray

from ._library import Error

# Of DLDeviceType: plain memory, and what CUDA or ROCm has pinned.
_ON_HOST = (1, 3, 11)
# NumPy's kind for each DLDataTypeCode that has one here.
_KINDS = {0: "i", 1: "u", 2: "f", 4: "V", 5: "c", 6: "b"}


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


_open_capsule = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Borrowed:
    """Shows a tensor to NumPy. The capsule is not consumed, so it frees the tensor as it goes."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule
        tensor = _open_capsule(capsule, b"dltensor").contents
        if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
            raise Error(
                f"no element type holds DLPack's type {tensor.code} of {tensor.bits} bits; "
                "give bools, integers or floats"
            )
        size = tensor.bits // 8
        strides = tensor.strides[: tensor.ndim] if tensor.strides else None
        self.__array_interface__ = {
            "version": 3,
            "data": ((tensor.data or 0) + tensor.byte_offset, True),
            "typestr": numpy.dtype(f"{_KINDS[tensor.code]}{size}").str,
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": strides and tuple(size * stride for stride in strides) or None,
        }


def view(tensor: Any) -> NDArray[Any]:
    if hasattr(tensor, "__dlpack_device__") and tensor.__dlpack_device__()[0] not in _ON_HOST:
        raise Error("the tensor is in the memory of another device; move it to the host first")
    try:
        return numpy.asarray(_Borrowed(tensor.__dlpack__()))
    except BufferError:
        # Read-only data travels only by DLPack 1, which NumPy asks for since its version 2.1.
        return numpy.asarray(numpy.from_dlpack(tensor))
