"""Writes jobs for the scan, the sort and the workgroup functions, with NumPy's results.

usage: primitives.py FOLDER EXAMPLES
"""

import itertools
import shlex
import sys
from pathlib import Path

import numpy as np

folder, examples = map(Path, sys.argv[1:])
folder.mkdir(parents=True, exist_ok=True)
random = np.random.default_rng(0)
numbers = itertools.count()


def words(n):
    return random.integers(0, 1 << 32, n, dtype=np.uint32)


def job(program, options, given, wanted):
    line = [str(program), *options.split()]
    for flag, arrays in (("--in", given), ("--expect", wanted)):
        for name, array in arrays.items():
            path = folder / f"{next(numbers)}.npy"
            np.save(path, array)
            line += [flag, f"{name}={path}"]
    return shlex.join(line) + "\n"


def scan(n, options=""):
    x = words(n)
    sums = np.cumsum(x, dtype=np.uint32)
    return job(examples / "scan.vyre", options, {"x": x, "sums": words(n)}, {"sums": sums})


def sort(keys, options=""):
    return job(examples / "sort.vyre", options, {"keys": keys}, {"keys": np.sort(keys)})


def second_try(tile):
    """Keys that no earlier pass has ordered fail the check, and still move stably."""
    keys = words(2 * tile)
    moved = keys[np.argsort(keys >> 8 & 255, kind="stable")]
    return job(Path(__file__).with_name("one-pass.vyre"), "", {"keys": keys}, {"keys": moved})


def collectives(width, kind, name):
    x = random.integers(-1000, 1000, (2, width)).astype(kind)
    through = np.cumsum(x, axis=1, dtype=kind)
    wanted = {"through": through, "before": through - x}
    for result, each in (("sum", through[:, -1]), ("least", x.min(1)), ("most", x.max(1))):
        wanted[result] = np.repeat(each[:, None], width, axis=1)
    program = Path(__file__).with_name("workgroup.vyre")
    return job(program, f"-D WIDTH={width} -D Number={name}", {"x": x}, wanted)


def around(tile):
    return [0, 1, tile - 1, tile, tile + 1, 2 * tile + 33]


SMALL_SCAN = "-D SCAN_WIDTH=64 -D SCAN_ITEMS=3"
SMALL_SORT = "-D SORT_WIDTH=256 -D SORT_ITEMS=8"
small = [
    *(scan(n, SMALL_SCAN) for n in [*around(192), 70 * 192]),
    scan(9 * 192 + 5, f"{SMALL_SCAN} -D PATIENCE=0"),
    *(sort(words(n), SMALL_SORT) for n in around(2048)),
    sort(words(2100) | np.uint32(0xFEFFFFFE), SMALL_SORT),
    second_try(2048),
    collectives(1, np.uint32, "u32"),
    collectives(67, np.int32, "i32"),
    collectives(256, np.float32, "f32"),
]
as_written = [
    *(scan(n) for n in [*around(8192), 500_003]),
    *(sort(words(n)) for n in [*around(5120), 300_001]),
    sort(np.full(20_000, 0xFFFFFFFF, np.uint32)),
]
(folder / "small.jobs").write_text("".join(small))
(folder / "as-written.jobs").write_text("".join(as_written))
