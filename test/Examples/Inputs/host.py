"""Translates every example, holds its ABI against the schema, and runs it in the example host.

    host.py EXAMPLES SCHEMA
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np

random = np.random.default_rng(0)
words = random.integers(0, 2**32, 6000, dtype="u4")
words.tofile("words.bin")
small = words >> 20
floats = random.normal(size=300).astype("f4")
a, b = floats[:200].reshape(10, 20), floats[200:].reshape(20, 5)
shifted = floats.astype(float) - 0.5
gelu = 0.5 * shifted * (1 + np.tanh(0.7978846 * (shifted + 0.044715 * shifted**3)))
# Each point of a plane is the mean of its neighbours, so a plane is what a plate settles to.
plane = np.add.outer(np.arange(4.0), 2 * np.arange(4.0))
plate = plane.copy()
plate[1:-1, 1:-1] = 0

# The inputs, and the results. Sums of floats are compared to 1e-4.
CASES = {
    "activate": (dict(x=floats, bias=-0.5, gain=2), dict(y=2 * gelu)),
    "bfs": (
        dict(n=5, first=[0, 2, 3, 4, 4, 4], targets=[1, 2, 3, 3], source=0),
        dict(distance=[0, 1, 1, 2, 2**32 - 1]),
    ),
    "block_sum": (dict(x=floats), dict(sums=np.add.reduceat(floats, [0, 128, 256]))),
    "blur": (dict(h=1, channels=1, image=[0, 90, 0, 0, 9]), dict(result=[45, 30, 30, 3, 5])),
    "classify": (
        dict(width=2, x=[1, 2], weights=[1, 0, 0, -1], biases=[0, 0], readout=[0, 1, 5, 0], k=1),
        dict(chances=[1 / (1 + np.exp(-1))], classes=[1]),
    ),
    "collatz": (dict(n=3, first=26), dict(steps=[10, 111, 18])),
    "conjugate_gradients": (
        dict(indptr=[0, 2, 4], indices=[0, 1, 0, 1], data=[4, 1, 1, 3], b=[1, 2]),
        dict(x=np.linalg.solve([[4, 1], [1, 3]], [1, 2])),
    ),
    "count_primes": (dict(limit=1000), dict(primes=[168])),
    "group_by": (
        dict(keys=[7, -3, 7, 7], values=[1, 2, 4, 3]),
        dict(groups=[-3, 7], counts=[1, 3], sums=[2, 8], maxima=[2, 4]),
    ),
    "heat": (dict(h=4, plate=plate), dict(plate=plane)),
    "histogram": (dict(x=words), dict(bins=np.bincount(words & 255, minlength=256))),
    "matmul": (dict(k=20, a=a, b=b), dict(c=a @ b)),
    "normalize": (dict(x=[3, -1, 7, 5]), dict(y=[0.5, 0, 1, 0.75], extremes=[-1, 7])),
    "particles": (
        {"particles.at": [1, 2, 3], "particles.velocity": [4, 5, 6], "particles.mass": 1, "dt": 2},
        {"particles.at": [9, 12, 15]},
    ),
    "saxpy": (dict(a=2, x=floats, y=floats), dict(y=3 * floats)),
    "scan": (dict(x=small, sums=0 * small), dict(sums=np.cumsum(small))),
    "search": (dict(text=[1, 2, 1, 2, 1], pattern=[1, 2, 1]), dict(positions=[0, 2])),
    "sort": (dict(keys=words), dict(keys=np.sort(words))),
    "stream_histogram": (dict(file="words.bin"), dict(bins=np.bincount(words >> 24))),
}
OPTIONS = {"stream_histogram": ["-D", "PIECE=2500"]}

schema = jsonschema.Draft202012Validator(json.loads(Path(sys.argv[2]).read_text()))
for path in sorted(Path(sys.argv[1]).glob("*.vyre")):
    if not re.search("^(kernel|pipeline)", path.read_text(), re.M):
        continue
    inputs, wanted = CASES.pop(path.stem)
    translate = ["vyre-translate", path, "-o", "k.spv", "--abi=k.json"]
    subprocess.run(translate + OPTIONS.get(path.stem, []), check=True)
    schema.validate(json.loads(Path("k.json").read_text()))
    given = [f"{name}={','.join(map(str, np.ravel(value)))}" for name, value in inputs.items()]
    printed = subprocess.check_output(["vyre-example-host", "k.spv", "k.json", *given], text=True)
    found = dict(line.split(" = ") for line in printed.splitlines())
    for name, values in wanted.items():
        np.testing.assert_allclose(json.loads(found[name]), np.ravel(values), 0, 1e-4, err_msg=path)
assert not CASES, f"no such examples: {list(CASES)}"
