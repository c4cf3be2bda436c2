"""The libraries that kernels are timed against: PyTorch on a CUDA card, else NumPy."""

import importlib
import statistics
import time
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float32]
WARM_UP_RUNS = 5


class Peer(Protocol):
    name: str

    def time(self, function: str, inputs: Sequence[Array], runs: int) -> tuple[float, Array]:
        """The median milliseconds and the result of a function, into memory that exists."""


class Torch:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.name = f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}"

    def time(self, function: str, inputs: Sequence[Array], runs: int) -> tuple[float, Array]:
        torch = self.torch
        resident = [torch.from_numpy(array).cuda() for array in inputs]
        result = torch.empty_like(resident[0])
        events = [torch.cuda.Event(enable_timing=True) for _ in range(WARM_UP_RUNS + runs)]
        # The host stays ahead of the card, so the gaps between events hold no launch latency.
        for event in events:
            getattr(torch, function)(*resident, out=result)
            event.record()
        torch.cuda.synchronize()
        timed = events[WARM_UP_RUNS - 1 :]
        median = statistics.median(start.elapsed_time(end) for start, end in zip(timed, timed[1:]))
        on_host = result.cpu().numpy()
        del resident, result
        torch.cuda.empty_cache()
        return median, on_host


class NumPy:
    name = f"NumPy {np.__version__} on one core"

    def time(self, function: str, inputs: Sequence[Array], runs: int) -> tuple[float, Array]:
        result = np.empty_like(inputs[0])
        times = []
        for _ in range(WARM_UP_RUNS + runs):
            start = time.perf_counter()
            getattr(np, function)(*inputs, out=result)
            times.append((time.perf_counter() - start) * 1e3)
        return statistics.median(times[WARM_UP_RUNS:]), result


def best_peer(on_gpu: bool) -> Peer:
    try:
        torch = importlib.import_module("torch") if on_gpu else None
    except ImportError:
        torch = None
    if torch and torch.cuda.is_available():
        return Torch(torch)
    return NumPy()
