"""Holds std.sort against NumPy's stable sort, bit for bit."""

import sys

import numpy as np
from harness import CHECKED, FLOATS, NUMBERS, Batch, any_bits, bits, rng, stored

np.seterr(invalid="ignore")
batch = Batch("sort.vyre")


def ascending(x):
    return np.argsort(x, kind="stable")


def keys(name, n, options=""):
    x = any_bits(name, n)

    def check(found):
        np.testing.assert_array_equal(found, np.sort(x))
        np.testing.assert_array_equal(np.sort(bits(found)), np.sort(bits(x)))
        negative = np.signbit(found[found == 0]).tolist()
        assert negative == sorted(negative, reverse=True)

    batch.add(f"--entry=keys -D K={name} {options}", dict(x=stored(x, name)), x=check)


def pairs(name, value, n, options=""):
    x = any_bits(name, n)
    v = rng.random((n, 3), "f4") if value == "vec3<f32>" else any_bits(value, n)
    given = dict(x=stored(x, name), v=stored(v, value))
    options += f" --entry=pairs -D K={name} -D V={value}"
    batch.add(options, given, x=x[ascending(x)], v=v[ascending(x)])


def argsort(name, n, options=""):
    x = any_bits(name, n)
    options += f" --entry=argsort -D K={name}"
    batch.add(options, dict(x=stored(x, name)), order=ascending(x).astype("u4"))


def rows(name, shape, options=""):
    x = any_bits(name, shape)
    order = ascending(x)
    options += f" --entry=rows -D K={name}"
    sorted_x = np.take_along_axis(x, order, 1)
    batch.add(options, dict(x=stored(x, name)), x=sorted_x, order=order.astype("u4"))


def top(name, shape, k, options=""):
    x = any_bits(name, shape)
    order = ascending(-x if name in FLOATS else ~x)[:, :k]
    options += f" --entry=top -D K={name}"
    best = np.take_along_axis(x, order, 1)
    batch.add(options, dict(x=stored(x, name), k=k), best=best, order=order.astype("u4"))


if sys.argv[1] == "types":
    for name, value in zip(NUMBERS, NUMBERS[5:] + NUMBERS[:5]):
        keys(name, 1009, CHECKED)
        pairs(name, value, 1009, CHECKED)
        rows(name, (5, 13), CHECKED)
        top(name, (3, 13), 13, CHECKED)
        top(name, (3, 23), 19, CHECKED)
    for n in (0, 1, 2):
        argsort("f16", n, CHECKED)
        pairs("i8", "vec3<f32>", n * n * n, CHECKED)
        rows("i8", (n, 3), CHECKED)
        rows("i8", (3, n), CHECKED)
        top("i8", (n, 3), 2, CHECKED)
        top("i8", (3, n), n, CHECKED)
    for width in (4, 32, 64):
        pairs("u8", "f64", 5147, f"{CHECKED} --subgroup-size={width}")
    top("i8", (2, 2053), 2053, CHECKED)
    top("f16", (2, 2053), 40, CHECKED)
else:
    # A tile has 5120 keys, and a row of up to 2048 is sorted in one.
    for n in (0, 1, 5119, 5120, 5121, 1_000_003):
        keys("f32", n)
        pairs("f32", "u32", n)
    for shape in ((1, 2048), (301, 7), (1, 2049), (31, 2053)):
        rows("f32", shape)
    for shape, k in (((101, 1009), 5), ((7, 1009), 100)):
        top("f32", shape, k)
batch.run()
