"""Runs every subgroup operator with the options given, and computes what each lane should get."""

import functools
import json
import math
import operator
import subprocess
import sys

options = sys.argv[1:]


def run(*arguments, text=None):
    command = ["vyre-run", *arguments, *options]
    return json.loads(subprocess.check_output(command, input=text, text=True))


width = run("--describe-device")["subgroup_size"]


def fold(combine):
    return lambda lanes, own: functools.reduce(combine, lanes.values())


# An expression of v, and its value from the v of each active lane and the lane that asks.
CASES = {
    "subgroup_add(v)": fold(operator.add),
    "subgroup_mul(u32(v) | 1)": lambda lanes, own: math.prod(v | 1 for v in lanes.values())
    % 2**32,
    "subgroup_min(v)": fold(min),
    "subgroup_max(v)": fold(max),
    "subgroup_and(v)": fold(operator.and_),
    "subgroup_or(v)": fold(operator.or_),
    "subgroup_xor(v)": fold(operator.xor),
    "subgroup_inclusive_add(v)": lambda lanes, own: sum(v for k, v in lanes.items() if k <= own),
    "subgroup_exclusive_add(v)": lambda lanes, own: sum(v for k, v in lanes.items() if k < own),
    "subgroup_ballot(v < 0) % 1000003": lambda lanes, own: sum(
        1 << k for k, v in lanes.items() if v < 0
    )
    % 1000003,
    "subgroup_shuffle(v, lane_id + 1)": lambda lanes, own: lanes.get(own + 1, 0),
    "subgroup_shuffle(v, lane_id - 2)": lambda lanes, own: lanes.get(own - 2, 0),
    "subgroup_shuffle(v, 1 << 16)": lambda lanes, own: 0,
    "subgroup_shuffle(bf16(v), 1)": lambda lanes, own: lanes.get(1, 0),
    "subgroup_add(f32(v))": fold(operator.add),
    "subgroup_min(f16(v))": fold(min),
    "subgroup_max(f64(v))": fold(max),
    "subgroup_add(u8(v))": lambda lanes, own: sum(lanes.values()) % 256,
    "subgroup_min(i64(v) << 33) >> 33": fold(min),
    "subgroup_xor(v < 0)": lambda lanes, own: sum(v < 0 for v in lanes.values()) % 2,
    "lane_id": lambda lanes, own: own,
    "subgroup_size": lambda lanes, own: width,
}

# Rows of 7 end inside subgroups, and the last subgroup of each workgroup is short.
COLUMNS, ROWS, GROUPS = 7, 5, 2
SIZE = COLUMNS * ROWS
stores = "".join(f"y[{row}, i] = i64({case});" for row, case in enumerate(CASES))
kernel = f"""
kernel k(in x: i32[n], out y: i64[{len(CASES)}, n], out ids: u32[n, 2])
    grid({COLUMNS * GROUPS}, {ROWS}) workgroup({COLUMNS}, {ROWS}) {{
  let i = group_id.x * {SIZE} + local_id.y * {COLUMNS} + local_id.x;
  let v = x[i];
  ids[i, 0] = subgroup_id;
  ids[i, 1] = subgroup_count;
  if v % 3 != 0 {{ {stores} }}
}}"""

x = [i * 37 % 101 - 50 for i in range(SIZE * GROUPS)]
results = run("-", "--json", "--in", f"x={x}", text=kernel)["outputs"]
for i in range(len(x)):
    subgroup, own = divmod(i % SIZE, width)
    assert results["ids"][i] == [subgroup, math.ceil(SIZE / width)], (i, results["ids"][i])
    together = range(i - own, min(i - own + width, (i // SIZE + 1) * SIZE))
    lanes = {k: x[j] for k, j in enumerate(together) if x[j] % 3 != 0}
    for (case, value), row in zip(CASES.items(), results["y"], strict=True):
        wanted = value(lanes, own) if own in lanes else 0
        assert row[i] == wanted, f"{case} is {row[i]} in invocation {i}, and should be {wanted}"
