"""Runs each entry of a file in one batch, and holds its results against the comments before it.

usage: lists.py FILE DIRECTORY SIZE,... [OPTION...]

`x` holds numbers below 100, and has the shape [n] or else [d, h, w].
"""

import re
import shlex
import subprocess
import sys

import numpy as np

source, directory, sizes, *options = sys.argv[1:]
entries = re.findall(
    r"((?:^// want: .*\n)+)^(?:kernel|pipeline) (\w+)\(in x: u32\[(\w+)", open(source).read(), re.M
)
assert entries
jobs, wanted = [], []
for comments, name, first_extent in entries:
    for size in map(int, sizes.split(",")):
        shape = (size,) if first_extent == "n" else (3, 5, size // 15)
        x = np.random.default_rng(size).integers(0, 100, shape, dtype=np.uint32)
        stem = f"{directory}/{name}-{size}"
        np.save(f"{stem}.npy", x)
        job = [source, f"--entry={name}", "--in", f"x={stem}.npy"]
        for result, formula in re.findall(r"want: (\w+) = (.*)", comments):
            wanted.append((f"{stem}-{result}.npy", np.asarray(eval(formula))))
            job += ["--out", f"{result}={wanted[-1][0]}"]
        jobs.append(shlex.join(job))

batch = subprocess.run(
    ["vyre-run", "--batch=-", *options], input="\n".join(jobs), text=True, stdout=subprocess.PIPE
)
assert batch.returncode == 0, batch.stdout
for path, values in wanted:
    found = np.load(path)
    assert found.shape == values.shape and (found == values).all(), (path, found, values)
