"""Runs every collective on every type that suits it, and holds the results against NumPy's.

usage: collectives.py FOLDER RANKS kernel|pipeline OPTION...
"""

import functools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

LENGTH, PART = 7, 3
INTEGERS = {f"{sign}{8 * size}": f"{sign}{size}" for sign in "ui" for size in (1, 2, 4, 8)}
FLOATS = {"f16": "f2", "bf16": "f4", "f32": "f4", "f64": "f8"}
NUMERIC = {"sum": np.add, "min": np.fmin, "max": np.fmax}
BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}

folder, ranks, form, *options = sys.argv[1:]
ranks = int(ranks)
random = np.random.default_rng(ranks)
parameters, statements, arguments, wanted = [], [], [], {}


def rounded(name, values):
    """A bf16 is held as an f32 whose low half is rounded away, with ties to even."""
    if name != "bf16":
        return values
    bits = values.view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4")


def encode(name, values):
    return ((values.view("u4") >> 16).astype("u2") if name == "bf16" else values).tobytes()


def draw(name):
    if name == "bool":
        return random.integers(0, 2, LENGTH, dtype="u4")
    if name in INTEGERS:
        return np.frombuffer(random.bytes(LENGTH * int(name[1:]) // 8), INTEGERS[name])
    values = random.normal(size=LENGTH) * 10.0 ** random.integers(-2, 3, LENGTH)
    return rounded(name, values.astype(FLOATS[name]))


def buffer(kind, name, inputs, results):
    """Declares a buffer with the contents that each rank gives it and should get back."""
    label = f"b{len(parameters)}"
    parameters.append(f"{kind} {label}: {name}[{len((inputs or results)[0])}]")
    for rank in range(ranks):
        if inputs:
            Path(f"{label}.{rank}.bin").write_bytes(encode(name, inputs[rank]))
        if results:
            wanted[f"{label}.{rank}.out"] = (len(statements), encode(name, results[rank]))
    arguments.extend(["--in", f"{label}={label}.%r.bin"] if inputs else [])
    arguments.extend(["--out", f"{label}={label}.%r.out"] if results else [])
    return label


def padded(values, length):
    return np.concatenate([values, np.zeros(length, values.dtype)])[:length]


def add_reductions(name, operator, combine):
    inputs = [draw(name) for _ in range(ranks)]
    if name in FLOATS and operator != "sum" and ranks > 1:
        inputs[0][0] = inputs[1][1] = np.nan
    total = functools.reduce(lambda left, right: rounded(name, combine(left, right)), inputs)
    statements.append(f"all_reduce({buffer('inout', name, inputs, [total] * ranks)}, {operator});")
    parts = [padded(total[PART * rank :], PART) for rank in range(ranks)]
    target, source = buffer("out", name, None, parts), buffer("in", name, inputs, None)
    statements.append(f"reduce_scatter({target}, {source}, {operator});")


def add_moves(name):
    inputs = [draw(name) for _ in range(ranks)]
    target = buffer("out", name, None, [padded(np.concatenate(inputs), 2 * LENGTH + 2)] * ranks)
    statements.append(f"all_gather({target}, {buffer('in', name, inputs, None)});")
    shared = buffer("inout", name, inputs, [inputs[-1]] * ranks)
    statements.append(f"broadcast({shared}, rank_count - 1);")


os.makedirs(folder, exist_ok=True)
os.chdir(folder)
for name in [*INTEGERS, *FLOATS, "bool"]:
    operators = {**({} if name == "bool" else NUMERIC), **({} if name in FLOATS else BITWISE)}
    for operator, combine in operators.items():
        add_reductions(name, operator, combine)
    add_moves(name)

body = "\n".join(statements)
grid = "grid(1)" if form == "kernel" else ""
Path("all.vyre").write_text(f"{form} all({', '.join(parameters)}) {grid} {{\n{body}\n}}\n")
subprocess.run(
    ["mpirun", "-n", str(ranks), "vyre-run", "all.vyre", *arguments, *options], check=True
)
for path, (statement, expected) in wanted.items():
    assert Path(path).read_bytes() == expected, f"{path} is wrong after {statements[statement]}"
