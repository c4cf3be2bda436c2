"""Holds `reduce` against the tree of the manual, built here level by level with NumPy.

usage: reduce.py FOLDER vyre-run OPTIONS...
"""

import os
import subprocess
import sys

import numpy as np

LENGTHS = [0, 1, 2, 3, 5, 31, 32, 33, 1000]
ROWS = 7

# Each result has a column for each length. `fixed` has literal bounds, so short ones are unrolled.
PROGRAM = """
fn sum_of(in x: T[rows, n], row: u32, length: u32) -> T {
  return reduce(+, j in 0..length, x[row, j]);
}
kernel trees(in x: T[rows, n], in f: T[rows, n], in lengths: u32[k], out sums: T[rows, k],
             out products: T[rows, k], out strided: T[rows, k], out fixed: T[rows, k]) grid(rows) {
  let row = global_id.x;
  for c in 0..k {
    sums[row, c] = sum_of(x, row, lengths[c]);
    products[row, c] = reduce(*, j in 4..lengths[c] + 4, f[row, j - 4]);
    strided[row, c] = reduce(+, j: i32 in -7..i32(lengths[c]) - 7 step 3, x[row, j + 7]);
  }
  FIXED
}
pipeline on_host(in x: T[rows, n], in lengths: u32[k], out sums: T[rows, k]) {
  for c in 0..k { sums[0, c] = sum_of(x, 0, lengths[c]); }
}
"""


def tree(terms, combine, identity):
    if len(terms) == 0:
        return terms.dtype.type(identity)
    while len(terms) > 1:
        paired = len(terms) // 2 * 2
        terms = np.concatenate([combine(terms[0:paired:2], terms[1:paired:2]), terms[paired:]])
    return terms[0]


def table(rows, combine, identity, step=1):
    return np.array([[tree(row[:n:step], combine, identity) for n in LENGTHS] for row in rows])


def check(name, dtype, command):
    random = np.random.default_rng(7)
    shape = (ROWS, max(LENGTHS))
    # No partial sum is subnormal, which a device may flush.
    exponents = random.integers(-3, 7, shape) * (1 if name == "f16" else 3)
    x = (random.choice([-1, 1], shape) * random.uniform(1, 2, shape) * 2.0**exponents).astype(
        dtype
    )
    x[-1] = -0.0
    f = np.exp(random.uniform(-0.1, 0.1, shape)).astype(dtype)
    np.save("x.npy", x)
    np.save("f.npy", f)
    sums = table(x, np.add, 0)
    assert (sums[:, -1] != np.cumsum(x, axis=1)[:, -1]).any(), "the data hides the order"

    def run(entry, inputs, expected):
        options = [f"--in={each}" for each in inputs + ["x=x.npy"]]
        options += ["--in=lengths=" + ",".join(map(str, LENGTHS))]
        options += [f"--out={result}={result}.npy" for result in expected]
        subprocess.run(
            command + ["trees.vyre", f"--entry={entry}", "-D", f"T={name}"] + options, check=True
        )
        for result, wanted in expected.items():
            found = np.load(f"{result}.npy")[: len(wanted)]
            assert found.tobytes() == wanted.tobytes(), f"{name} {result}:\n{found}\n{wanted}"

    products, strided = table(f, np.multiply, 1), table(x, np.add, 0, step=3)
    run("trees", ["f=f.npy"], dict(sums=sums, products=products, strided=strided, fixed=sums))
    run("on_host", [], dict(sums=sums[:1]))


os.makedirs(sys.argv[1], exist_ok=True)
os.chdir(sys.argv[1])
fixed = [f"fixed[row, {c}] = reduce(+, j in 0..{n}, x[row, j]);" for c, n in enumerate(LENGTHS)]
with open("trees.vyre", "w") as file:
    file.write("type T = f32;" + PROGRAM.replace("FIXED", "\n  ".join(fixed)))
for name, dtype in [("f16", np.float16), ("f32", np.float32), ("f64", np.float64)]:
    check(name, dtype, sys.argv[2:])
