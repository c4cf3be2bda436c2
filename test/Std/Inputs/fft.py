"""Holds std.fft against NumPy's transform in double precision."""

import numpy as np
from harness import CHECKED, Batch, dtype, rng

batch = Batch("fft.vyre")


def within(wanted, tolerance):
    def check(found):
        assert found.shape == (*wanted.shape, 2)
        error = np.linalg.norm(found @ [1, 1j] - wanted, axis=1)
        assert (error <= tolerance * np.linalg.norm(wanted, axis=1)).all(), error

    return check


def both(name, rows, n, options=""):
    x = rng.normal(size=(rows, n, 2)).astype(dtype(name))
    z = x @ [1, 1j]
    forward, inverse = (np.fft.fft(z), np.fft.ifft(z)) if z.size else (z, z)
    tolerance = {"f32": 5e-7, "f64": 2e-15}[name]
    wanted = dict(x=within(forward, tolerance), y=within(inverse, tolerance))
    batch.add(f"-D T={name} {options}", dict(x=x, y=x), **wanted)


# Every power of two in a tile, with a last tile that is not full, and some beyond it.
for levels in range(16):
    both("f32", 3 + (4096 >> levels), 1 << levels)
for n in (0, 3, 5, 7, 11, 49, 97, 360, 1000, 1009, 2 * 1009, 4099, 40_960, 100_003):
    both("f32", 2, n)
both("f32", 0, 64)
for n in (11, 16, 32, 210, 512, 4096):
    both("f32", 2, n, CHECKED)
for n in (1, 13, 64, 210):
    both("f64", 2, n, CHECKED)
batch.run()
