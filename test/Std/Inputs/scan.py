"""Holds std.scan against NumPy. Float sums must have the bits of the order in the manual."""

import sys

import numpy as np
from harness import CHECKED, FLOATS, NUMBERS, Batch, any_bits, close, dtype, narrow, rng, stored

batch = Batch("scan.vyre")


def values(name, shape):
    return narrow(rng.normal(size=shape), name) if name in FLOATS else any_bits(name, shape)


def in_blocks(x, heads, name):
    """A prefix of even length is a prefix of the pairs. One of odd length adds its last element."""
    if len(x) < 2:
        return x

    def join(left, right, starts):
        return np.where(starts, right, narrow(left[: len(right)] + right, name))

    pairs = join(x[::2], x[1::2], heads[1::2])
    y = x.copy()
    y[1::2] = in_blocks(pairs, heads[:-1:2] | heads[1::2], name)
    y[2::2] = join(y[1::2], x[2::2], heads[2::2])
    return y


def prefixes(x, heads, name):
    if name in FLOATS:
        through = in_blocks(x, heads, name)
    else:
        through = np.cumsum(x, dtype=x.dtype)
        starts = np.maximum.accumulate(np.arange(len(x)) * heads)
        through -= (through - x)[starts]
    before = np.roll(through, 1)
    before[:1] = before[heads] = 0
    return dict(through=through, before=before)


def sums(name, n, options=""):
    x = values(name, n)
    options += f" --entry=sums -D X={name} -D T={name}"
    batch.add(options, dict(x=x), **prefixes(x, np.zeros(n, bool), name))


def widening(x, source, name):
    wanted = prefixes(x.astype(dtype(name)), np.zeros(len(x), bool), name)
    batch.add(f"{CHECKED} --entry=sums -D X={source} -D T={name}", dict(x=x), **wanted)


def extremes(name, n, options=""):
    x = values(name, n)
    if name in FLOATS:
        x[::7] = np.nan
    wanted = dict(least=close(np.fmin.accumulate(x)), most=close(np.fmax.accumulate(x)))
    batch.add(f"--entry=extremes -D T={name} {options}", dict(x=x), **wanted)


def segments(name, n, length, options=""):
    x, heads = values(name, n), rng.random(n) < 1 / length
    options += f" --entry=segments -D T={name}"
    batch.add(options, dict(x=x, heads=heads), **prefixes(x, heads, name))


def runs(key, name, n, groups, options=""):
    keys, x = np.sort(rng.choice(values(key, groups), n)), values(name, n)
    if key in FLOATS:
        keys[n - n // 9 :] = np.nan
    unique, starts = np.unique(keys, return_index=True)
    heads = np.isin(np.arange(n), starts)
    batch.add(
        f"--entry=runs -D K={key} -D T={name} {options}",
        dict(keys=stored(keys, key), x=x),
        unique=close(unique),
        sums=prefixes(x, heads, name)["through"][np.roll(heads, -1)],
        least=np.minimum.reduceat(x, starts),
        most=np.maximum.reduceat(x, starts),
    )


# The model of the order is itself held against NumPy.
x = values("f64", 1009)
np.testing.assert_allclose(in_blocks(x, np.zeros(1009, bool), "f64"), np.cumsum(x), 0, 1e-12)

if sys.argv[1] == "types":
    for name, key in zip(NUMBERS, NUMBERS[5:] + NUMBERS[:5]):
        sums(name, 2053, CHECKED)
        extremes(name, 211, CHECKED)
        segments(name, 2053, 50, CHECKED)
        runs(key, name, 211, 20, CHECKED)
    widening(rng.random(1009) < 0.5, "bool", "u32")
    widening(values("i8", 1009), "i8", "i32")
    widening(values("u32", 1009), "u32", "u64")
    widening(values("f16", 1009), "f16", "f32")
    zeros = np.full(3, -0.0, "f4")
    batch.add(f"{CHECKED} --entry=sums -D X=f32 -D T=f32", dict(x=zeros), through=zeros)
else:
    # A tile has 2048 elements, or 8192 for integers. The last length needs three levels of tiles.
    for n in (0, 1, 2047, 2048, 8192, 8209, 2048 * 2048 + 2063):
        sums("f32", n)
        sums("u32", n)
        segments("f32", n, max(n // 5, 1))
    sums("u64", 100_003)
    sums("f16", 100_003)
    extremes("f32", 100_003)
    for n in (0, 1, 100_003):
        runs("i32", "f32", n, 37)
    x = values("f32", (7, 1009))
    batch.add("--entry=rows -D T=f32", dict(x=x), through=np.cumsum(x, axis=1))
batch.run()
