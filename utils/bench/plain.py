"""Times plain kernels, as written and under @fast_math, beside eager PyTorch and torch.compile.

Workers check results and compile peers side by side, then take turns on the card to be timed.
Without a CUDA card, the suite only checks small sizes against PyTorch on the CPU.
"""

import json
import multiprocessing
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

from harness import BenchmarkError, Setup, print_table
from scores import CHECKED_HEADER, MODES, TIMED_HEADER, Row, print_scores

#: Each holds a context on the card.
MAX_WORKERS = 16
RAM_DISK = Path("/dev/shm")
#: The mean size of a case's large inputs, with room for the results that are being checked.
BYTES_PER_CASE = 500_000_000


def attempt(
    process: Executor, step: Callable[..., Row], setup: Setup, row: Row, *more: bool
) -> Row:
    """Whatever goes wrong in a worker, its death included, is the fault of a row."""
    try:
        return process.submit(step, setup, row, *more).result()
    except Exception as error:
        fault = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        return replace(row, faults=dict.fromkeys(MODES, fault) | row.faults)


def measure(setup: Setup, rows: list[Row], on_card: bool) -> list[Row]:
    from workloads import worker

    count = min(len(rows), len(os.sched_getaffinity(0)), MAX_WORKERS)
    idle: SimpleQueue[Executor] = SimpleQueue()

    def check(row: Row) -> tuple[Executor, Row]:
        process = idle.get()
        row = attempt(process, worker.check, setup, row, on_card)
        idle.put(process)
        setup.show(row.checked_cells())
        return process, row

    def time(process: Executor, row: Row) -> Row:
        if len(row.faults) < len(MODES):
            row = attempt(process, worker.time, setup, row)
        setup.show(row.timed_cells())
        return row

    with ExitStack() as stack:
        # Pools of one, because a case is timed by the process that holds its compiled peer.
        context = multiprocessing.get_context("spawn")
        for _ in range(count):
            idle.put(stack.enter_context(ProcessPoolExecutor(1, context, worker.start)))
        with ThreadPoolExecutor(count) as threads:
            checked = list(threads.map(check, rows))
        rows = [time(process, row) if on_card else row for process, row in checked]
        # A process takes a second to leave the card, so they all leave at once.
        with ThreadPoolExecutor(count) as threads:
            for _ in range(count):
                threads.submit(idle.get().shutdown)
    return rows


def run(setup: Setup) -> None:
    # The other suites run without PyTorch.
    try:
        import torch
        from workloads.worker import CASES
    except ImportError as error:
        raise BenchmarkError(f"{error}; the suite 'plain' needs PyTorch") from error

    rows = [
        Row(case.name, case.set_name, case.family)
        for case in CASES.values()
        if any(map(setup.wants, (case.name, case.set_name, case.family)))
    ]
    if not rows:
        setup.show([f"plain: no kernel, family or set matches '{setup.only}'"])
        return
    device = {"name": "the interpreter", "kind": "software"}
    if setup.device != "interp":
        device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    on_card = device["kind"] == "discrete" and torch.cuda.is_available()

    # Every timed run reads its inputs again, so they stay in memory where they fit.
    fits = on_card and shutil.disk_usage(RAM_DISK).free > len(rows) * BYTES_PER_CASE
    with tempfile.TemporaryDirectory(dir=RAM_DISK if fits else setup.scratch) as scratch:
        rows = measure(replace(setup, scratch=Path(scratch)), rows, on_card)

    if on_card:
        title = f"{device['name']}, {device['driver']}, PyTorch {torch.__version__}."
        print_table(title, TIMED_HEADER, [row.timed_cells() for row in rows])
        print_scores(rows)
    else:
        title = f"Small sizes on {device['name']}, checked against PyTorch. Times need CUDA."
        print_table(title, CHECKED_HEADER, [row.checked_cells() for row in rows])
    if failed := [row.name for row in rows if row.faults]:
        raise BenchmarkError(f"{len(failed)} of {len(rows)} kernels fail: {', '.join(failed)}")
