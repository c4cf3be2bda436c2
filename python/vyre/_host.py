"""Brings data on the host into a form that the library takes: dense, and of one of its types."""

from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

from . import _dlpack
from ._library import Error

# In the order of the constants of vyre_c.h.
TYPE_NAMES = "bool u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64".split()
BOOL, U32, U64, I64, BF16, F32, F64 = map(TYPE_NAMES.index, "bool u32 u64 i64 bf16 f32 f64".split())

# What NumPy gets for each type. It has no bf16, and float32 holds each exactly.
DTYPES = [numpy.dtype(code) for code in "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f4 f8".split()]

# By kind and size. ml_dtypes describes its bfloat16 as two bytes of no kind.
_TYPES = {(dtype.kind, dtype.itemsize): code for code, dtype in enumerate(DTYPES) if code != BF16}
_TYPES["V", 2] = BF16


def type_of(dtype: DTypeLike) -> int:
    if isinstance(dtype, str) and dtype == "bfloat16":
        return BF16
    described = numpy.dtype(dtype)
    code = _TYPES.get((described.kind, described.itemsize))
    if code is None or (code == BF16 and described.name not in ("bfloat16", "void16")):
        raise Error(f"no element type holds {described}; give bools, integers or floats")
    return code


def _from_sequence(data: object) -> NDArray[Any]:
    found = numpy.asarray(data)
    # NumPy rounds integers to floats where only some of them fit int64.
    if found.dtype == numpy.float64 and found.size and found.min() >= 0 and found.max() >= 2**63:
        if all(isinstance(each, int) for each in numpy.array(data, object).flat):
            return numpy.array(data, numpy.uint64)
    return found


def as_numpy(data: Any) -> NDArray[Any]:
    """A view of the data where that can be had. Nothing is written through it."""
    if isinstance(data, numpy.ma.MaskedArray) and numpy.any(data.mask):
        raise Error("the array has masked elements; give their value with filled()")
    try:
        if isinstance(data, (list, tuple)):
            return _from_sequence(data)
        if isinstance(data, (bytes, bytearray)):
            return numpy.asarray(memoryview(data))
        if hasattr(data, "__dlpack__") and not isinstance(data, numpy.ndarray):
            return _dlpack.view(data)
        return numpy.asarray(data)
    except (ValueError, TypeError, BufferError, RuntimeError) as cause:
        raise Error(f"cannot read this {type(data).__name__} as an array: {cause}") from cause


def dense(data: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The elements in row-major order, and their type. A complex number becomes two lanes."""
    if data.dtype.kind == "c":
        data = numpy.stack([data.real, data.imag], axis=-1)
    if data.dtype.names is not None:
        raise Error(f"the array has the fields {', '.join(data.dtype.names)}; give one of them")
    code = type_of(data.dtype)
    stored = DTYPES[U32] if code == BOOL else data.dtype if code == BF16 else DTYPES[code]
    return data.astype(stored, order="C", copy=False), code
