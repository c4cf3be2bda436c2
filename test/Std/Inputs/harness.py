"""Runs entries of a program in one batch, and hands each one's results to a check."""

import shlex
import subprocess
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)

INTEGERS = [f"{sign}{bits}" for bits in (8, 16, 32, 64) for sign in "ui"]
FLOATS = ["f16", "bf16", "f32", "f64"]
NUMBERS = INTEGERS + FLOATS
CHECKED = "--device=interp --check=strict"


def dtype(name):
    """A bf16 is held in a float32 whose low half is zero."""
    return np.dtype("f4" if name == "bf16" else f"{name[0]}{int(name[1:]) // 8}")


def bits(x):
    return np.ascontiguousarray(x).view(f"u{x.itemsize}")


def narrow(x, name):
    """Converts to a type, to nearest even."""
    x = np.asarray(x).astype(dtype(name))
    if name != "bf16":
        return x
    return ((bits(x) + 0x7FFF + (bits(x) >> 16 & 1)) & 0xFFFF0000).view("f4").reshape(x.shape)


def any_bits(name, shape):
    """Keys of every bit pattern. Half of them are a few edge cases, so there are many ties."""
    width = int(name.lstrip("bfiu"))
    top = 1 << width - 1
    edges = [0, 1, top - 1]
    if name in FLOATS:
        infinity = top - (1 << {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}[name])
        edges += [infinity - 1, infinity, infinity + 1]
    edges = np.array(edges + [top + each for each in edges], "u8")
    x = rng.integers(0, 2 * top, shape, "u8")
    x = np.where(rng.random(shape) < 0.5, rng.choice(edges, shape), x)
    if name == "bf16":
        x <<= np.uint64(16)
    return x.astype(f"u{dtype(name).itemsize}").view(dtype(name))


def stored(x, name):
    """As a file holds it. A bf16 goes as its two bytes, which keeps the payload of a NaN."""
    return (bits(x) >> 16).astype("u2").view("V2") if name == "bf16" else x


def same_bits(wanted):
    def check(found):
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), (found, wanted)
        np.testing.assert_array_equal(bits(found), bits(wanted))

    return check


def close(wanted, rtol=0, atol=0):
    def check(found):
        assert found.shape == np.shape(wanted), (found.shape, np.shape(wanted))
        np.testing.assert_allclose(found, wanted, rtol, atol)

    return check


class Batch:
    def __init__(self, program):
        self.program = Path(__file__).parent / program
        self.lines, self.checks = [], []

    def add(self, options, given, **wanted):
        """Each result is an array whose bits must come out, or a function that checks it."""
        job = len(self.lines)
        line = [str(self.program), *options.split()]
        for name, value in given.items():
            if isinstance(value, np.ndarray):
                np.save(f"{job}.{name}.npy", value)
                value = f"{job}.{name}.npy"
            line += ["--in", f"{name}={value}"]
        for name, check in wanted.items():
            line += ["--out", f"{name}={job}.{name}.out.npy"]
            self.checks.append((job, name, check if callable(check) else same_bits(check)))
        self.lines.append(shlex.join(line))

    def run(self):
        Path("jobs").write_text("\n".join(self.lines) + "\n")
        done = subprocess.run(["vyre-run", "--validate", "--batch", "jobs"], capture_output=True)
        assert done.returncode == 0 and not done.stderr, done.stderr.decode()
        for job, name, check in self.checks:
            try:
                check(np.load(f"{job}.{name}.out.npy"))
            except AssertionError as error:
                raise AssertionError(f"'{name}' of {self.lines[job]}") from error
