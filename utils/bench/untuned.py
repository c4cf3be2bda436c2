"""Times each kernel with and without tuning, from tiny sizes up, and checks that the two agree."""

import json

import numpy as np
from cases import MEMORY_BOUND, PRODUCTS, Kernel, Shape
from harness import Setup, print_table
from job import Job

#: An untuned sum of floats adds one value at a time, and so loses digits.
TOLERANCE = 2e-2


def speedup(setup: Setup, kernel: Kernel, sizes: Shape) -> str:
    job = Job(setup, kernel, sizes)
    tuned, found = job.time(setup.runs)
    untuned, wanted = job.time(setup.runs, "-O0")
    job.check(found, wanted, np.sort, TOLERANCE if kernel.tolerance else 0)
    return f"{untuned['median_ms'] / tuned['median_ms']:.2f}"


def run(setup: Setup) -> None:
    device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    logs = [10, 14, 18, 22] if device["kind"] == "discrete" else [10, 14, 20]
    print_table(
        f"Time at -O0 over time tuned, on {device['name']}. Medians of {setup.runs} runs.",
        ["Kernel", *(f"2^{log}" for log in logs)],
        [
            setup.show(
                [kernel.name, *(speedup(setup, kernel, kernel.sizes(log)[0]) for log in logs)]
            )
            for kernel in [*MEMORY_BOUND, *PRODUCTS]
            if setup.wants(kernel.name)
        ],
    )
