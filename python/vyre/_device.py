"""Devices, and the end of a process in which one is still at work."""

import atexit
import ctypes
import os
import threading

from ._library import NO_CACHE, VALIDATE, DeviceHandle, check, decode, encode, lib


class Device:
    """A Vulkan device. Calls on it take turns, from any thread.

    `selector` is "auto", an index or a part of a name, and by default VYRE_DEVICE or "auto".
    `cache` keeps compiled code on disk, and `validate` runs under the Khronos validation layer.
    """

    _any_opened = False

    def __init__(
        self, selector: str | int | None = None, *, cache: bool = True, validate: bool = False
    ) -> None:
        self._handle = DeviceHandle()
        flags = (0 if cache else NO_CACHE) | (VALIDATE if validate else 0)
        wanted = None if selector is None else encode(str(selector))
        check(lib.vyre_device_open(wanted, flags, ctypes.byref(self._handle)))
        Device._any_opened = True

    @property
    def name(self) -> str:
        return decode(lib.vyre_device_name(self._handle))

    @property
    def is_lost(self) -> bool:
        """Whether it takes no more work, as after a timeout."""
        return bool(lib.vyre_device_is_lost(self._handle))

    def __repr__(self) -> str:
        return f"<vyre.Device {self.name!r}>"


_default: Device | None = None
_opening = threading.Lock()


def default_device() -> Device:
    """The device of whatever names none. It is opened on first use, and again once it is lost."""
    global _default
    with _opening:
        if _default is None or _default.is_lost:
            _default = Device()
        return _default


# Has an entry for each run that a thread is in, and LOST once a device is.
unfinished: set[int] = set()
LOST = 0


def _forget_parent() -> None:
    """A driver would wait at exit for its threads, which a child does not have."""
    global _opening
    _opening = threading.Lock()
    if Device._any_opened:
        unfinished.add(LOST)


os.register_at_fork(after_in_child=_forget_parent)


@atexit.register
def _spare_busy_drivers() -> None:
    """Vulkan cannot cancel work, and a driver may crash or hang if it is torn down under some.

    So once Python has shut down, C's streams are flushed and the process ends with its own status,
    before the destructors of shared libraries. Handlers run in the reverse of their order here.
    """
    if unfinished:
        libc = ctypes.CDLL(None)
        libc.on_exit(libc._exit, None)
        libc["__cxa_atexit"](libc.fflush, None, None)
