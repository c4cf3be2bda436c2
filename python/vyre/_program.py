"""Programs, their calls and their results."""

import ctypes
import itertools
import math
import os
import sys
import types
import warnings
from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref, c_double, c_int64
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from ._array import Array, Records, join_fields
from ._device import LOST, Device, default_device, unfinished
from ._host import F64, I64, TYPE_NAMES, as_numpy, dense
from ._library import BufferHandle, Error, JobHandle, KernelWarning, ProgramHandle
from ._library import check, decode, encode, extents, lib


class Parameter(NamedTuple):
    name: str
    # "scalar", "size", or the keyword of a buffer, such as "in", "out" or "inout".
    kind: str
    # Of a lane, as a program spells it.
    type: str
    lanes: int
    # The dimensions of a buffer without the lanes, and else 0.
    rank: int


class Results(types.SimpleNamespace):
    """The `out` and `inout` parameters: by attribute, by name, or unpacked in their order."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __contains__(self, name: object) -> bool:
        return name in vars(self)

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            ...


def _milliseconds(timeout: float | None) -> int:
    if timeout is None:
        return 0
    if not timeout > 0:
        raise Error(f"the timeout is {timeout}; give seconds above 0, or None")
    return math.ceil(min(timeout * 1000, 2**32 - 1))


def _fields_of(name: str, value: Any) -> Mapping[str, object]:
    if isinstance(value, Records):
        return value.fields
    if hasattr(value, "keys"):
        return {field: value[field] for field in value.keys()}
    records = as_numpy(value)
    if records.dtype.names is None:
        raise Error(f"input '{name}' is a struct; give a record array, or a dict of its fields")
    return {field: records[field] for field in records.dtype.names}


def _set_from_host(job: JobHandle, name: str, encoded: bytes, value: object) -> None:
    if isinstance(value, (str, os.PathLike)):
        return check(lib.vyre_job_set_source(job, encoded, encode(value)))
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return check(lib.vyre_job_set_source(job, encoded, b"%d" % value))
    try:
        data, code = dense(as_numpy(value))
    except Error as cause:
        raise Error(f"input '{name}': {cause}") from None
    shape = extents(data.shape)
    check(lib.vyre_job_set_data(job, encoded, data.ndim, shape, code, data.ctypes.data))


class Program:
    """A kernel or a pipeline, from compile() or load(). Call it with its inputs by keyword."""

    def __init__(self, handle: ProgramHandle, device: Device, timeout: float | None) -> None:
        self._handle = handle
        self.device = device
        self.timeout = timeout
        self.name = decode(lib.vyre_program_name(handle))
        described = (lib.vyre_program_parameter(handle, index) for index in itertools.count())
        self.parameters = tuple(
            Parameter(decode(p.name), decode(p.kind), TYPE_NAMES[p.type], p.lanes, p.rank)
            for p in (pointer.contents for pointer in itertools.takewhile(bool, described))
        )
        self._encoded = {each.name: each.name.encode() for each in self.parameters}
        self._on_device = {p.name for p in self.parameters if p.rank and p.kind != "push"}
        self._results = [each for each in self.parameters if each.kind in ("out", "inout")]
        # A struct `p` is the parameters `p.at`, `p.mass` and so on.
        paths = [name.split(".") for name in self._encoded]
        self._structs = {".".join(path[:end]) for path in paths for end in range(1, len(path))}
        # Each call borrows a job, with the plans that it has kept, so threads share none.
        self._idle_jobs: list[JobHandle] = []

    def __call__(self, /, **arguments: object) -> Results:
        return self._call(arguments, self.timeout)

    def run(self, arguments: Mapping[str, object], *, timeout: float | None = None) -> Results:
        """The same call, with a timeout of its own in seconds."""
        return self._call(arguments, self.timeout if timeout is None else timeout)

    def _call(self, arguments: Mapping[str, object], timeout: float | None) -> Results:
        try:
            job = self._idle_jobs.pop()
        except IndexError:
            job = JobHandle()
            check(lib.vyre_job_create(self._handle, byref(job)))
        try:
            if self._structs:
                arguments = self._split_structs(arguments)
            resident = self._set_arguments(job, arguments)
            self._run(job, _milliseconds(timeout))
            results = {each.name: self._result(job, each, resident) for each in self._results}
        finally:
            lib.vyre_job_clear(job)
            self._idle_jobs.append(job)
        return Results(**(self._join_structs(results, "") if self._structs else results))

    def _set_arguments(self, job: JobHandle, arguments: Mapping[str, object]) -> dict[str, Array]:
        """Returns those that are used where they lie, on the device."""
        resident = {}
        for name, value in arguments.items():
            encoded = self._encoded.get(name) or encode(name)
            if isinstance(value, Array) and name in self._on_device:
                resident[name] = value
                check(lib.vyre_job_set_buffer(job, encoded, value._handle))
            elif isinstance(value, float):
                check(lib.vyre_job_set_scalar(job, encoded, F64, byref(c_double(value))))
            elif isinstance(value, int) and -(2**63) <= value < 2**63:
                check(lib.vyre_job_set_scalar(job, encoded, I64, byref(c_int64(value))))
            else:
                _set_from_host(job, name, encoded, value)
        return resident

    def _run(self, job: JobHandle, milliseconds: int) -> None:
        # An interrupt that arrives during the call leaves the entry, which is on the safe side.
        unfinished.add(id(job))
        status = lib.vyre_job_run(job, milliseconds)
        if status and self.device.is_lost:
            unfinished.add(LOST)
        unfinished.discard(id(job))
        failure = status and lib.vyre_last_error()
        if printed := lib.vyre_job_output(job):
            sys.stderr.write(decode(printed))
        if status:
            raise Error(decode(failure), status)
        if messages := lib.vyre_job_messages(job):
            warnings.warn(decode(messages).rstrip(), KernelWarning, stacklevel=4)

    def _result(self, job: JobHandle, parameter: Parameter, resident: dict[str, Array]) -> Any:
        given = resident.get(parameter.name)
        if given is not None and parameter.kind == "inout":
            return given
        handle = BufferHandle()
        check(lib.vyre_job_result(job, self._encoded[parameter.name], byref(handle)))
        made = Array(handle, self.device)
        if given is not None and given.shape == made.shape:
            return given
        return made if resident and parameter.kind == "out" else numpy.asarray(made)

    def _split_structs(self, arguments: Mapping[str, object]) -> dict[str, object]:
        split: dict[str, object] = {}

        def add(name: str, value: object) -> None:
            if name in split:
                raise Error(f"input '{name}' is given twice; keep one")
            if name in self._encoded or name not in self._structs:
                split[name] = value
                return
            for field, part in _fields_of(name, value).items():
                path = f"{name}.{field}"
                # A table may have further columns, but a stray key of a dict is a slip.
                if path in self._encoded or path in self._structs or isinstance(value, dict):
                    add(path, part)

        for name, value in arguments.items():
            add(name, value)
        return split

    def _join_structs(self, results: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        """The results whose names start with `prefix`, with each struct among them as one."""
        joined = {}
        below = [each for each in self._results if each.name.startswith(prefix)]
        for head in dict.fromkeys(each.name[len(prefix) :].split(".")[0] for each in below):
            if prefix + head in results:
                joined[head] = results[prefix + head]
                continue
            inner = f"{prefix}{head}."
            fields = self._join_structs(results, inner)
            leaf = min((p for p in below if p.name.startswith(inner)), key=lambda p: p.rank)
            shape = results[leaf.name].shape[: leaf.rank]
            stays = all(isinstance(field, (Array, Records)) for field in fields.values())
            joined[head] = Records(fields, shape) if stays else join_fields(fields, shape)
        return joined

    def __repr__(self) -> str:
        return f"<vyre.Program {self.name}({', '.join(self._encoded)})>"


def _words(
    entry: str | None, defines: Mapping[str, object] | None, options: Sequence[str]
) -> "ctypes.Array[ctypes.c_char_p]":
    if isinstance(options, str):
        raise Error(f"the options are one string; give a list of words, as in {options.split()}")
    words = [*options, *([] if entry is None else [f"--entry={entry}"])]
    for name, value in (defines or {}).items():
        words += ["-D", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
    return (ctypes.c_char_p * len(words))(*map(encode, words))


def _adopt(handle: ProgramHandle, device: Device, timeout: float | None) -> Program:
    if messages := lib.vyre_program_messages(handle):
        warnings.warn(decode(messages).rstrip(), KernelWarning, stacklevel=3)
    return Program(handle, device, timeout)


def compile(
    source: str | bytes,
    *,
    entry: str | None = None,
    defines: Mapping[str, object] | None = None,
    options: Sequence[str] = (),
    name: str | None = None,
    device: Device | None = None,
    timeout: float | None = None,
) -> Program:
    """Reads a program in any form. Its code is made for the sizes of its calls, and cached.

    `entry` and `defines` are the tools' --entry and -D, and `options` are more of their words.
    Messages show `name`, and imports are relative to its folder. A call that takes more than
    `timeout` seconds fails.
    """
    text = source.encode(errors="surrogateescape") if isinstance(source, str) else source
    label = None if name is None else encode(name)
    words = _words(entry, defines, options)
    device = device or default_device()
    handle = ProgramHandle()
    status = lib.vyre_program_compile(
        device._handle, text, len(text), label, words, len(words), byref(handle)
    )
    check(status)
    return _adopt(handle, device, timeout)


def load(
    path: "str | os.PathLike[str]",
    *,
    entry: str | None = None,
    defines: Mapping[str, object] | None = None,
    options: Sequence[str] = (),
    device: Device | None = None,
    timeout: float | None = None,
) -> Program:
    """Like compile(), for a file. That may also be a module from vyre-translate."""
    words = _words(entry, defines, options)
    device = device or default_device()
    handle = ProgramHandle()
    check(lib.vyre_program_load(device._handle, encode(path), words, len(words), byref(handle)))
    return _adopt(handle, device, timeout)
