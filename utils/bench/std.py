"""Times the standard library: beside CUB and cuFFT on a CUDA card, and elsewhere alone, with NumPy
as the judge of its results."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kernels
import numpy as np
from cases import Inputs, Kernel, Random, Shape, line, words
from harness import Setup, print_table
from job import Array, Job

PROGRAM = Path(__file__).with_suffix(".vyre")
#: Without a card there are about 2^20 elements.
SMALL_LOG_SIZE = 20


def call(
    name: str,
    inputs: Callable[..., Inputs],
    sizes: Callable[[int], list[Shape]],
    *outputs: str,
    tolerance: float = 0,
) -> Kernel:
    options = (f"--entry={name}",)
    return Kernel(name, inputs, sizes, outputs, tolerance, file=PROGRAM, options=options)


def named_words(*names: str) -> Callable[..., Inputs]:
    return lambda n: {name: Random((n,), "uint32") for name in names}


def signals(log: int) -> list[Shape]:
    """Lengths for each strategy: a tile, mixed radix, and a prime."""
    return [(1 << log - 16, n) for n in (4096, 256, 4000, 4093)]


CALLS = [
    call("sort_keys", named_words("keys"), line, "keys"),
    call("sort_pairs", named_words("keys", "values"), line, "keys", "values"),
    call("scan_inclusive", words, line, "sums"),
    call("fft_forward", lambda *shape: {"x": Random((*shape, 2))}, signals, "x", tolerance=2e-6),
]


def stable_sort(keys: Array, values: Array) -> dict[str, Array]:
    order = np.argsort(keys, kind="stable")
    return {"keys": keys[order], "values": values[order]}


NUMPY: dict[str, Callable[..., dict[str, Any]]] = {
    "sort_keys": lambda keys: {"keys": np.sort(keys)},
    "sort_pairs": stable_sort,
    "scan_inclusive": lambda x: {"sums": np.cumsum(x, dtype=x.dtype)},
    "fft_forward": lambda x: {"x": np.fft.fft(x @ [1, 1j]).view(np.float64)},
}


def measure_alone(job: Job) -> list[str]:
    report, results = job.time(job.setup.runs)
    job.check(results, NUMPY[job.kernel.name](**job.inputs), np.sort, job.kernel.tolerance)
    return [*job.label, f"{report['median_ms']:.3f}"]


def run(setup: Setup) -> None:
    device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    if device["kind"] == "discrete":
        kernels.compare(setup, CALLS)
        return
    print_table(
        f"{device['name']}, {device['driver']}. Medians of {setup.runs} runs.",
        ["Kernel", "Sizes", "vyre ms"],
        [
            setup.show(measure_alone(Job(setup, kernel, sizes)))
            for kernel in CALLS
            if setup.wants(kernel.name)
            for sizes in kernel.sizes(SMALL_LOG_SIZE)
        ],
    )
