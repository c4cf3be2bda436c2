"""Compiles GPU kernels, and runs them on NumPy arrays. See docs/python.md.

    saxpy = vyre.compile(source)
    saxpy(a=2, x=x, y=y).y
"""

from ._array import Array, Records, asarray, zeros
from ._device import Device, default_device
from ._library import Error, KernelWarning, lib
from ._program import Parameter, Program, Results, compile, load

__version__: str = lib.vyre_version().decode()

__all__ = [
    "Array",
    "Device",
    "Error",
    "KernelWarning",
    "Parameter",
    "Program",
    "Records",
    "Results",
    "asarray",
    "compile",
    "default_device",
    "load",
    "zeros",
]
