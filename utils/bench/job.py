"""One kernel at one size: its input files, its runs, and the check of its results."""

import functools
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
from cases import Kernel, Random, Shape
from harness import BenchmarkError, Setup

Array = npt.NDArray[Any]


@functools.lru_cache(maxsize=4)
def pool(kind: str, seed: int, length: int) -> Array:
    random = np.random.default_rng(seed)
    if kind == "uint32":
        return random.integers(0, 1 << 32, length, dtype=np.uint32)
    return random.random(length, dtype=np.float32).astype(kind, copy=False)


def generate(wanted: Random, seed: int) -> Array:
    """Nearby sizes share one draw, which saves most of the time."""
    count = math.prod(wanted.shape)
    return pool(wanted.kind, seed, 1 << (count - 1).bit_length())[:count].reshape(wanted.shape)


class Job:
    def __init__(self, setup: Setup, kernel: Kernel, sizes: Shape) -> None:
        self.setup, self.kernel = setup, kernel
        self.label = [kernel.name, " x ".join(map(str, sizes))]
        self.inputs: dict[str, Array | float] = {}
        self.arguments = [kernel.path, *kernel.options, f"--device={setup.device}"]
        for seed, (name, given) in enumerate(kernel.inputs(*sizes).items()):
            source: object = given
            if isinstance(given, Random):
                self.inputs[name] = generate(given, min(seed, 1))
                source = setup.scratch / f"{name}.npy"
                np.save(source, self.inputs[name])
            else:
                self.inputs[name] = given
            self.arguments += ["--in", f"{name}={source}"]

    def time(self, runs: int, *options: str, keep: bool = True) -> tuple[Any, dict[str, Array]]:
        """The report of `--benchmark`, and the results if they are kept."""
        files = {
            name: self.setup.scratch / f"{name}.out.npy" for name in self.kernel.outputs if keep
        }
        outputs = [word for name, file in files.items() for word in ("--out", f"{name}={file}")]
        report = self.setup.run(
            "vyre-run", *self.arguments, f"--benchmark={runs}", *options, *outputs
        )
        results = {name: np.load(file, mmap_mode="c") for name, file in files.items()}
        for file in files.values():
            file.unlink()
        return json.loads(report), results

    def check(
        self, found: Mapping[str, Any], wanted: Mapping[str, Any], sort: Any, tolerance: float
    ) -> None:
        """Takes arrays of NumPy or of PyTorch, with that library's sort."""
        for name in self.kernel.outputs:
            ours, theirs = found[name].reshape(-1), wanted[name].reshape(-1)
            if name == self.kernel.unordered:
                ours, theirs = (sort(each[: int(wanted["count"][0])]) for each in (ours, theirs))
            if ours.shape != theirs.shape or not (
                abs(ours - theirs).max() <= tolerance * abs(theirs).max()
                if tolerance
                else (ours == theirs).all()
            ):
                raise BenchmarkError(f"{' at '.join(self.label)} gives a wrong '{name}'")
