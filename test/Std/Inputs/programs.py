"""Holds the examples that are whole programs against NumPy and SciPy.

usage: programs.py EXAMPLES
"""

import re
import sys
from pathlib import Path

import numpy as np
from harness import Batch, close, rng
from scipy import sparse, special
from scipy.sparse.linalg import spsolve

batch = Batch(Path(sys.argv[1]))


def conjugate_gradients():
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (23, 23))
    a, b = sparse.kronsum(line, line, "csr"), rng.normal(size=23 * 23)
    sparse.save_npz("a.npz", a)
    batch.add("--in a.npz", dict(b=b), x=close(spsolve(a, b), 0, 1e-4))
    batch.add("--in a.npz", dict(b=0 * b), x=close(0 * b), steps=close([0]))
    batch.add("--in a.npz -D T=f64", dict(b=b, tolerance=1e-13), x=close(spsolve(a, b), 0, 1e-11))


def particles():
    p = np.zeros(211, [("at", "f4", 3), ("velocity", "f4", 3), ("mass", "f4")])
    for field in p.dtype.names:
        p[field] = rng.random(p[field].shape)
    at, velocity = p["at"].astype("f8"), p["velocity"].astype("f8")
    for _ in range(3):
        offsets = at[None] - at[:, None]
        weights = p["mass"] * ((offsets**2).sum(2) + 0.01) ** -1.5
        velocity += 0.01 * (offsets * weights[..., None]).sum(1)
        at += 0.01 * velocity

    def moved(found):
        close(at, 0, 1e-5)(found["at"])
        close(velocity, 0, 1e-4)(found["velocity"])
        close(p["mass"])(found["mass"])

    def jostled(found):
        np.testing.assert_allclose(found["velocity"].std(), 5 * np.sqrt(4 * 0.01), 0.1)

    batch.add("", dict(particles=p, steps=3), particles=moved)
    batch.add("", dict(particles=np.zeros_like(p), steps=4, jostle=5), particles=jostled)


def search():
    text = rng.integers(0, 3, 100_003, "u1")
    for pattern in (b"\1\2\1\2", b"\0\0", b"\7"):
        starts = [each.start() for each in re.finditer(b"(?=%s)" % pattern, text.tobytes())]
        given = dict(text=text, pattern=np.frombuffer(pattern, "u1"))
        batch.add("", given, positions=np.array(starts, "u4"))


def classify():
    x, biases, readout = (rng.normal(size=shape) for shape in ((11, 32), (3, 32), (32, 10)))
    weights, state = rng.normal(0, 0.2, (3, 32, 32)), x
    for matrix, bias in zip(weights, biases):
        state = np.maximum(state @ matrix + bias, 0)
    chances = special.softmax(state @ readout, 1)
    classes = np.argsort(-chances)[:, :3]
    batch.add(
        "",
        dict(x=x, weights=weights, biases=biases, readout=readout, k=3),
        chances=close(np.take_along_axis(chances, classes, 1), 1e-4),
        classes=classes.astype("u4"),
    )


def group_by():
    keys, values = rng.integers(-300, 300, 20_011, "i4"), rng.random(20_011, "f4")
    groups, group_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
    batch.add(
        "",
        dict(keys=keys, values=values),
        groups=groups,
        counts=counts.astype("u4"),
        sums=close(np.bincount(group_of, values), 1e-6),
        maxima=np.array([values[keys == key].max() for key in groups]),
    )


for example in (conjugate_gradients, particles, search, classify, group_by):
    batch.program = Path(sys.argv[1]) / f"{example.__name__}.vyre"
    example()
batch.run()
