"""usage: elementwise.py ROOT SCRATCH VYRE-RUN..."""

import subprocess
import sys
from pathlib import Path

import numpy as np

root, scratch, *vyre_run = sys.argv[1:]
kernels = Path(root, "utils", "bench", "kernels")
Path(scratch).mkdir(exist_ok=True)
random = np.random.default_rng(1)


def check(program, inputs, expected, *options):
    command = [*vyre_run, str(program), "--ulp=0", *options]
    for flag, arrays in (("--in", inputs), ("--expect", expected)):
        for name, array in arrays.items():
            path = Path(scratch, f"{flag[2:]}-{name}.npy")
            np.save(path, array)
            command += [flag, f"{name}={path}"]
    subprocess.run(command, check=True)


def floats(*shape):
    return random.standard_normal(shape, dtype=np.float32)


for size, delivery in zip((0, 1, 3, 4, 5, 1023, 1024, 1027), ("auto", "off") * 4):
    a, b = floats(size), floats(size)
    check(kernels / "add.vyre", {"a": a, "b": b}, {"c": a + b}, f"--inline-params={delivery}")

# The result is as long as the longer input, and the shorter one reads as zeros past its end.
a, b = floats(1001), floats(70)
check(kernels / "add_guarded.vyre", {"a": a, "b": b}, {"c": a + np.pad(b, (0, 931))})

a, b = floats(37, 19), floats(37, 19)
check(kernels / "larger.vyre", {"a": a, "b": b}, {"c": np.maximum(a, b)})

x = floats(1030)
clipped = {"x": np.maximum(x, 0), "cut": np.where(x < 0, x, 0), "count": np.array([(x < 0).sum()])}
check(Path(__file__).with_name("clip.vyre"), {"x": x}, clipped)
