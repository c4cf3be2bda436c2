"""Times a call from Python on resident arrays, and what it adds to the launch and its wait.

A run of a job whose arguments stay is the launch and its wait, with the library's steps and one
foreign call. The same job with an empty grid submits nothing, and so times those two alone.
"""

import ctypes
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import BenchmarkError, Setup, print_table

CALLS = 200
LENGTH = 256
SOURCE = """
kernel saxpy(a: f32, in x: f32[n], inout y: f32[n]) {
  y[global_id.x] = fma(a, x[global_id.x], y[global_id.x]);
}
kernel add(in x: f32[n], in y: f32[n], out z: f32[n]) {
  z[global_id.x] = x[global_id.x] + y[global_id.x];
}
"""


def microseconds(cases: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The cases take turns, so that a drift of the clocks reaches all of them."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, call in cases.items():
            start = time.perf_counter()
            for _ in range(CALLS):
                call()
            times[name].append((time.perf_counter() - start) / CALLS * 1e6)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def bare_run(vyre: Any, program: Any, **sources: str) -> Callable[[], object]:
    library = vyre._library
    job = library.JobHandle()
    library.check(library.lib.vyre_job_create(program._handle, ctypes.byref(job)))
    for name, source in sources.items():
        library.check(library.lib.vyre_job_set_source(job, name.encode(), source.encode()))
    run_job = library.lib.vyre_job_run
    return lambda: run_job(job, 0) and library.check(3)


def run(setup: Setup) -> None:
    sys.path.insert(0, str(setup.bin.resolve().parent / "python"))
    try:
        vyre = importlib.import_module("vyre")
    except (ImportError, OSError) as error:
        raise BenchmarkError(f"{error}; build the target vyre-python, or install the wheel")
    device = vyre.Device(setup.device, cache=False)
    saxpy, add = (vyre.compile(SOURCE, entry=name, device=device) for name in ("saxpy", "add"))
    ones = np.ones(LENGTH, np.float32)
    x, y = vyre.asarray(ones, device=device), vyre.asarray(0 * ones, device=device)
    zeros = f"zeros:{LENGTH}"
    taken = microseconds(
        {
            "job": bare_run(vyre, saxpy, a="1", x=zeros, y=zeros),
            "empty job": bare_run(vyre, saxpy, a="1", x="zeros:0", y="zeros:0"),
            "resident, in place": lambda: saxpy(a=1.0, x=x, y=y),
            "resident, new result": lambda: add(x=x, y=x),
            "NumPy in and out": lambda: saxpy(a=1.0, x=ones, y=ones),
        },
        setup.runs,
    )
    if np.any(np.asarray(y) != (setup.runs + 1) * CALLS) or np.any(
        np.asarray(add(x=x, y=x).z) != 2
    ):
        raise BenchmarkError("the calls gave wrong results")

    launch = taken.pop("job") - taken.pop("empty job")
    rows = [["the launch and its wait", f"{launch:.1f}", ""]]
    rows += [[name, f"{total:.1f}", f"{total - launch:.1f}"] for name, total in taken.items()]
    title = f"A call from Python on {LENGTH} elements, on {device.name}"
    print_table(title, ["Call", "µs", "µs beyond the launch"], rows)
