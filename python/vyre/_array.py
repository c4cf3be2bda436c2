"""Arrays that stay on a device."""

import math
import operator
from collections.abc import Mapping, Sequence
from ctypes import byref
from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

from ._device import Device, default_device
from ._host import BF16, BOOL, DTYPES, F32, TYPE_NAMES, as_numpy, dense, type_of
from ._library import BufferHandle, Error, check, extents, lib


def _as_asked(data: NDArray[Any], dtype: DTypeLike, copy: bool | None) -> NDArray[Any]:
    if copy is False:
        raise ValueError("the data is on a device, so NumPy can only get a copy")
    return data if dtype is None else data.astype(dtype, copy=False)


class Array:
    """An array on a device, from asarray(), zeros() or a call. numpy.asarray() reads it."""

    __slots__ = ("_handle", "device", "__weakref__")

    def __init__(self, handle: BufferHandle, device: Device) -> None:
        self._handle = handle
        self.device = device

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(lib.vyre_buffer_shape(self._handle)[: self.ndim])

    @property
    def ndim(self) -> int:
        return int(lib.vyre_buffer_rank(self._handle))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def type(self) -> str:
        """The element type as a program spells it."""
        return TYPE_NAMES[self._type]

    @property
    def dtype(self) -> "numpy.dtype[Any]":
        """What numpy.asarray() gives, which for bf16 is float32."""
        return DTYPES[self._type]

    @property
    def _type(self) -> int:
        return int(lib.vyre_buffer_type(self._handle))

    def copy(self) -> "Array":
        """A second array on the device."""
        made = _create(self.device, self._type, self.shape)
        check(lib.vyre_buffer_copy(made._handle, self._handle))
        return made

    def write(self, data: object) -> None:
        """Replaces all elements with those of an array of the same shape."""
        elements, code = dense(as_numpy(data))
        if elements.shape != self.shape:
            raise Error(f"the data has shape {elements.shape}; give one of {self.shape}")
        check(lib.vyre_buffer_write(self._handle, 0, elements.size, code, elements.ctypes.data))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        code = self._type
        data = numpy.empty(self.shape, numpy.uint32 if code == BOOL else DTYPES[code])
        wanted = F32 if code == BF16 else code
        check(lib.vyre_buffer_read(self._handle, 0, data.size, wanted, data.ctypes.data))
        return _as_asked(data.astype(DTYPES[code], copy=False), dtype, copy)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(numpy.asarray(self))

    def __repr__(self) -> str:
        return f"<vyre.Array {self.type}{list(self.shape)} on {self.device.name!r}>"


class Records:
    """An array of structs on a device, as one array for each field."""

    def __init__(self, fields: Mapping[str, "Array | Records"], shape: tuple[int, ...]) -> None:
        self.fields = dict(fields)
        self.shape = shape

    def __getitem__(self, field: str) -> "Array | Records":
        return self.fields[field]

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return _as_asked(join_fields(self.fields, self.shape), dtype, copy)

    def __repr__(self) -> str:
        return f"<vyre.Records {list(self.shape)} of {', '.join(self.fields)}>"


def join_fields(fields: Mapping[str, Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A record array. What a field has beyond the dimensions of `shape` belongs to each record."""
    columns = {name: numpy.asarray(field) for name, field in fields.items()}
    layout = [(name, column.dtype, column.shape[len(shape) :]) for name, column in columns.items()]
    records = numpy.empty(shape, layout)
    for name, column in columns.items():
        records[name] = column
    return records


def _create(
    device: Device, code: int, shape: tuple[int, ...], given: int = 0, address: int | None = None
) -> Array:
    handle = BufferHandle()
    status = lib.vyre_buffer_create(
        device._handle, code, len(shape), extents(shape), given, address, byref(handle)
    )
    check(status)
    return Array(handle, device)


def asarray(data: object, dtype: DTypeLike = None, *, device: Device | None = None) -> Any:
    """Copies data to a device, as an Array, or as Records for a record array.

    The elements keep their type unless `dtype` is given, which may also be "bfloat16". What is
    there already is returned as it is.
    """
    if isinstance(data, Array):
        device = device or data.device
        code = data._type if dtype is None else type_of(dtype)
        if device is data.device and code == data._type:
            return data
        dtype = "bfloat16" if code == BF16 else DTYPES[code]
    if isinstance(data, Records) and dtype is None:
        fields = {name: asarray(field, device=device) for name, field in data.fields.items()}
        return Records(fields, data.shape)
    device = device or default_device()
    found = as_numpy(data)
    if found.dtype.names is not None:
        layout = found.dtype if dtype is None else numpy.dtype(dtype)
        if not layout.names or not set(layout.names) <= set(found.dtype.names):
            raise Error(f"the records have {found.dtype}; give a dtype with some of those fields")
        fields = {n: asarray(found[n], layout[n].base, device=device) for n in layout.names}
        return Records(fields, found.shape)
    elements, given = dense(found)
    if found.dtype.kind == "c" and dtype is not None:
        dtype = numpy.empty(0, dtype).real.dtype
    code = given if dtype is None else type_of(dtype)
    return _create(device, code, elements.shape, given, elements.ctypes.data)


def zeros(shape: int | Sequence[int], dtype: DTypeLike, *, device: Device | None = None) -> Array:
    """An array of zeros, which is made on the device."""
    counts = tuple(map(operator.index, shape if isinstance(shape, Sequence) else (shape,)))
    if not all(0 <= count < 2**64 for count in counts):
        raise Error(f"the shape {counts} has an extent that is no count; give 0 or more")
    return _create(device or default_device(), type_of(dtype), counts)
