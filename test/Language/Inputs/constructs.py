"""Writes seeded programs of the constructs that the reader lowers, with results from Python.

usage: constructs.py FOLDER SEED [PROGRAMS]

Each program is written twice, as text and as a Python closure that shares nothing with the reader.
`tick` has an effect, so a wrong order or number of evaluations changes the result.
"""

import random
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
rng = random.Random(int(sys.argv[2]))
WORD = 1 << 32
TABLE = [rng.randrange(WORD) for _ in range(37)]

PRELUDE = f"""
struct Pair<A, B> {{ a: A, b: B }}
struct Node {{ v: vec3<u32>, p: Pair<u32, vec2<u32>> }}
const TABLE = {TABLE};
fn tick(inout clock: u32[1]) -> u32 {{ clock[0] = clock[0] * 5 + 1; return clock[0]; }}
fn flip<A, B>(p: Pair<A, B>) -> Pair<B, A> {{ return Pair(p.b, p.a); }}
fn same<T>(v: T) -> T {{ return v; }}
fn order<T>(a: T, b: T) -> (T, T) {{ if b < a {{ return (b, a); }} return (a, b); }}
"""


class State:
    def __init__(self):
        self.clock = 1
        self.nodes = [((0, 0, 0), (0, (0, 0)))] * 3
        self.v = (1, 2, 3, 4)

    def tick(self):
        self.clock = (self.clock * 5 + 1) % WORD
        return self.clock

    def load(self, index):
        return self.nodes[index] if index < 3 else ((0, 0, 0), (0, (0, 0)))


def combine(pattern, meaning, *parts):
    """Operands are evaluated once, from left to right."""
    text = pattern.format(*(part[0] for part in parts))
    return text, lambda s: meaning(s, *[part[1](s) for part in parts])


def letters(axes):
    return "".join("xyzw"[axis] for axis in axes)


def scalar(depth):
    if depth <= 0:
        n = rng.randrange(50)
        return rng.choice([(f"{n}u32", lambda s: n), ("tick(clock)", State.tick)])
    d, lanes, side = depth - 1, rng.randint(2, 4), rng.randrange(2)
    choice = rng.randrange(8)
    if choice == 0:
        return combine("({} - {})", lambda s, a, b: (a - b) % WORD, scalar(d), scalar(d))
    if choice == 1:
        return combine("TABLE[{} % 41]", lambda s, i: (TABLE + [0] * 4)[i % 41], scalar(d))
    if choice == 2:

        def products(s, a, b):
            return sum(x * y for x, y in zip(a, b)) % WORD

        return combine("dot({}, {})", products, vector(lanes, d), vector(lanes, d))
    if choice == 3:
        pattern = f"order({{}}, {{}}).{side}"
        return combine(pattern, lambda s, a, b: sorted((a, b))[side], scalar(d), scalar(d))
    if choice == 4:
        return combine("flip({}.p).b", lambda s, n: n[1][0], node(d))
    if choice == 5:
        return combine(f"{{}}.{letters([side])}", lambda s, v: v[side], vector(lanes, d))
    if choice == 6:
        (left, first), (right, second) = scalar(d), scalar(d)
        text = f"u32({left} % 2 == 0 && {right} % 2 == 0)"
        return text, lambda s: int(first(s) % 2 == 0 and second(s) % 2 == 0)
    text, term = scalar(d)
    return f"reduce(^, j in 0..2, {text})", lambda s: term(s) ^ term(s)


def vector(lanes, depth):
    d, choice = depth - 1, rng.randrange(5) if depth > 0 else 0
    if choice == 0:
        axes = [rng.randrange(4) for _ in range(lanes)]
        return f"v.{letters(axes)}", lambda s: tuple(s.v[axis] for axis in axes)
    if choice == 1:
        source = rng.randint(2, 4)
        axes = [rng.randrange(source) for _ in range(lanes)]

        def pick(s, v):
            return tuple(v[axis] for axis in axes)

        return combine(f"{{}}.{letters(axes)}", pick, vector(source, d))
    if choice == 2 and lanes > 2:
        pattern = f"vec{lanes}<u32>({{}}, {{}})"
        return combine(pattern, lambda s, a, v: (a, *v), scalar(d), vector(lanes - 1, d))
    if choice == 3 and lanes == 3:

        def product(s, a, b):
            return tuple((a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2]) % WORD for i in range(3))

        return combine("cross({}, {})", product, vector(3, d), vector(3, d))
    if lanes < 4:
        field = "{}.v" if lanes == 3 else "{}.p.b"
        return combine(field, lambda s, n: n[0] if lanes == 3 else n[1][1], node(d))
    parts = [scalar(d - 1) for _ in range(4)]
    return combine("vec4<u32>({}, {}, {}, {})", lambda s, *v: v, *parts)


def node(depth):
    d, choice = depth - 1, rng.randrange(5) if depth > 0 else 0
    if choice == 0:
        return combine("nodes[{} % 4]", lambda s, i: s.load(i % 4), scalar(d))
    if choice == 1:

        def make(s, v, a, b):
            return (v, (a, b))

        return combine("Node({}, Pair({}, {}))", make, vector(3, d), scalar(d), vector(2, d))
    if choice == 2:
        pattern = "Node {{ p: Pair {{ b: {}, a: {} }}, v: {} }}"
        return combine(
            pattern, lambda s, b, a, v: (v, (a, b)), vector(2, d), scalar(d), vector(3, d)
        )
    if choice == 3:

        def choose(s, c, a, b):
            return a if c % 2 == 0 else b

        return combine("select({} % 2 == 0, {}, {})", choose, scalar(d), node(d), node(d))
    return combine("same({})", lambda s, n: n, node(d))


def statement(depth):
    if rng.randrange(2):

        def store(s, i, n):
            if i % 4 < 3:
                s.nodes[i % 4] = n

        return combine("nodes[{} % 4] = {};", store, scalar(depth - 1), node(depth))
    axes = rng.sample(range(4), rng.randint(2, 4))

    def assign(s, new):
        s.v = tuple(new[axes.index(i)] if i in axes else s.v[i] for i in range(4))

    return combine(f"v.{letters(axes)} = {{}};", assign, vector(len(axes), depth))


def job(name, text, wanted, given={}, options=""):
    (folder / f"{name}.vyre").write_text(text)
    words = [str(folder / f"{name}.vyre"), options]
    for flag, arrays in (("--in", given), ("--expect", wanted)):
        for key, array in arrays.items():
            np.save(folder / f"{name}-{key}.npy", array)
            words += [flag, f"{key}={folder / f'{name}-{key}.npy'}"]
    print(" ".join(words))


def records(name):
    state, lines, results = State(), [], []
    for index in range(8):
        for text, run in (statement(2), scalar(3)):
            value = run(state)
            lines.append(text if value is None else f"y[{index}] = {text};")
        results.append(value)
    body = "\n  ".join(lines)
    text = f"""{PRELUDE}kernel k(out y: u32[9], out nodes: Node[3]) grid(1) {{
  local clock: u32[1];
  clock[0] = 1;
  var v = vec4<u32>(1, 2, 3, 4);
  {body}
  y[8] = clock[0];
}}
"""
    wanted = {
        "y": results + [state.clock],
        "nodes.v": [n[0] for n in state.nodes],
        "nodes.p.a": [n[1][0] for n in state.nodes],
        "nodes.p.b": [n[1][1] for n in state.nodes],
    }
    job(name, text, {key: np.array(value, np.uint32) for key, value in wanted.items()})


def reversed_ranges(kind, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    edges = [low, low + 1, 0, 1, 5, high - 1, high]
    cases = [(a, b, s) for a in edges for b in edges for s in (low, 0, 1, 3, 100, high)]
    hashes = []
    for a, b, s in cases:
        visited = reversed(range(a, b, s)) if s > 0 else []
        hashes.append([0, 0])
        for column, counters in enumerate((visited, reversed(range(a, b)))):
            for j in counters:
                hashes[-1][column] = (hashes[-1][column] * 31 + j + 1) % WORD
    text = f"""kernel k(in r: {kind}[n, 3], out y: u32[n, 2]) grid(n) {{
  let i = global_id.x;
  for j in reverse(r[i, 0]..r[i, 1] step r[i, 2]) {{ y[i, 0] = y[i, 0] * 31 + u32(i32(j)) + 1; }}
  for j in reverse(r[i, 0]..r[i, 1]) {{ y[i, 1] = y[i, 1] * 31 + u32(i32(j)) + 1; }}
}}
"""
    job(f"reverse-{kind}", text, {"y": np.array(hashes, np.uint32)}, {"r": np.array(cases, dtype)})


def geometry():
    a, b = np.random.default_rng(rng.randrange(WORD)).normal(size=(2, 64, 3)).astype(np.float32)

    def dot(p, q):
        return (p[:, 0] * q[:, 0] + p[:, 1] * q[:, 1]) + p[:, 2] * q[:, 2]

    t = b[:, :1]
    exact = {"d": dot(a, b), "c": np.cross(a, b), "m": a * (np.float32(1) - t) + b * t}
    rounded = {"l": np.linalg.norm(a, axis=1), "u": a / np.linalg.norm(a, axis=1, keepdims=True)}
    text = """kernel k(in a: vec3<f32>[n], in b: vec3<f32>[n], out d: f32[n], out l: f32[n],
         out c: vec3<f32>[n], out m: vec3<f32>[n], out u: vec3<f32>[n]) {
  let i = global_id.x;
  d[i] = dot(a[i], b[i]);  c[i] = cross(a[i], b[i]);  m[i] = mix(a[i], b[i], b[i].x);
  l[i] = length(a[i]);  u[i] = normalize(a[i]);
}
"""
    job("exact", text, exact, {"a": a, "b": b}, "--ulp=0")
    job("rounded", text, rounded, {"a": a, "b": b}, "--ulp=8")


for number in range(int(sys.argv[3]) if len(sys.argv) > 3 else 12):
    records(f"records-{number}")
reversed_ranges("i8", np.int8)
reversed_ranges("u8", np.uint8)
geometry()
