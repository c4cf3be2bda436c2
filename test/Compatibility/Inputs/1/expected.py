"""Writes the inputs of the samples and, computed with NumPy, their results."""

import numpy as np


def steps_to_one(value):
    return 0 if value <= 1 else 1 + steps_to_one(3 * value + 1 if value % 2 else value // 2)


def halved(values):
    values = np.trunc(values / 2)
    return halved(values) if abs(values).max() > 3 else values


x = (np.arange(20, dtype="i4") * 37 + 7) % 61 - 20
a = np.arange(15, dtype="f4").reshape(3, 5)
b = np.arange(20, dtype="f4").reshape(5, 4) % 3
table = np.array([10, 20, 30, 40], "u4")
ids = np.arange(20)


def integers(bias):
    columns = [
        np.trunc(x / 3) + np.fmod(x, 3) * bias,
        x >> 1 ^ ~x & 0xF0 | 1,
        [bin(v).count("1") for v in x.view("u4")] + np.append(table, 0)[ids % 5],
        x.astype("u1").astype("i4") + (x * 1000).astype("i2"),
        np.clip(x, -5, 5) * np.sign(x) + np.append(x[1:], 0),
        [steps_to_one(abs(int(v))) for v in x],
        sum(x + k % 4 for k in (0, 6, 9)),
        (x > 0) & (x != 7) | (x < -8),
    ]
    return np.stack(columns, axis=1).astype("i4")


rows = (a.astype("f8") @ b * 0.25).sum(axis=1)
first = 2 * np.sqrt(rows) + np.floor(np.log2(rows + 3))
second = 2 * np.tanh(rows / 100) + np.exp(-np.arange(3))
groups = x.reshape(5, 4)
arrays = dict(
    x=x,
    a=a,
    b=b,
    table=table,
    y=integers(bias=1),
    y_tuned=integers(bias=100),
    wide=(2**40 + ids * 5_000_000_000).astype("u8"),
    f=np.stack([first, second], axis=1).astype("f4"),
    halves=rows.astype("f2"),
    parts=np.add.reduceat(x, [0, 8, 16]).astype("i4"),
    totals=np.array([x.sum(), x.max()], "i4"),
    x_after=halved(x[::-1]).astype("i4"),
    ranks=((groups[:, None, :] < groups[:, :, None]).sum(2).ravel() << 4 | ids // 4).astype("u4"),
    roots=np.where(x < 0, -1, np.sqrt(abs(x))).astype("f4"),
    counts=np.bincount(x & 3).astype("u4"),
)
for name, array in arrays.items():
    np.save(f"{name}.npy", array)
