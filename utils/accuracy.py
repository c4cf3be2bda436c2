#!/usr/bin/env python3
"""Measures the worst error of each inexact float operator on a device, and prints a Markdown table.

Exits with 1 if an error passes the bound that docs/arithmetic.md promises. The reference is NumPy's
long double.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Exact = np.longdouble
PI = 4 * np.arctan(Exact(1))
# The floats that lie nearest to a multiple of pi / 2.
HARDEST_F32_ANGLE = 16367173 * 2.0**72
HARDEST_F64_ANGLE = 6381956970095103 * 2.0**797


@dataclass(frozen=True)
class Float:
    """A float type. Its values are held as long doubles."""

    name: str
    bits: int
    digits: int

    @property
    def overflow_exponent(self) -> int:
        return 1 << self.bits - self.digits - 1

    @property
    def least_normal(self) -> Exact:
        return Exact(np.ldexp(Exact(1), 2 - self.overflow_exponent))

    @property
    def overflow(self) -> Exact:
        return Exact(np.ldexp(Exact(1), self.overflow_exponent))

    def ulp(self, x: Array) -> Array:
        size = np.clip(abs(x), self.least_normal, self.overflow * 0.75)
        return np.asarray(np.ldexp(Exact(1), np.frexp(size)[1] - self.digits))

    def round(self, x: Array) -> Array:
        rounded = np.rint(x / self.ulp(x)) * self.ulp(x)
        return np.where(abs(rounded) >= self.overflow, rounded * np.inf, rounded)

    def encode(self, x: Array) -> Array:
        if self.name == "bf16":
            return np.asarray(x.astype("f4").view("u4") >> 16, "u2")
        return x.astype(f"f{self.bits // 8}").view(f"u{self.bits // 8}")

    def decode(self, bits: Array) -> Array:
        if self.name == "bf16":
            return np.asarray(bits.astype("u4") << 16).view("f4").astype(Exact)
        return bits.astype(f"u{self.bits // 8}").view(f"f{self.bits // 8}").astype(Exact)

    def flush(self, x: Array) -> Array:
        return np.where(abs(x) < self.least_normal, x * 0, x)


FLOATS = [Float("f16", 16, 11), Float("bf16", 16, 8), Float("f32", 32, 24), Float("f64", 64, 53)]


def erf(x: Array) -> Array:
    """A series with no negative term."""
    bounded = np.clip(x, -7, 7)
    total = np.ones_like(x)
    for k in range(160, 0, -1):
        total = 1 + total * 2 * bounded * bounded / (2 * k + 1)
    return np.asarray(2 / np.sqrt(PI) * bounded * np.exp(-bounded * bounded) * total)


def power(x: Array, y: Array) -> Array:
    """The C library's long double function may take -2^63 for odd."""
    return np.asarray(np.power(np.where(y % 2 == 0, abs(x), x), y))


@dataclass(frozen=True)
class Inexact:
    code: str
    reference: Callable[..., Array]
    f32_bound: int = 4
    f64_bound: int = 4

    @property
    def arity(self) -> int:
        return 2 if "y" in self.code else 1

    def bound(self, form: Float) -> int:
        return {32: self.f32_bound, 64: self.f64_bound}.get(form.bits, 1)


INEXACT = [
    Inexact("x / y", np.divide, 3, 3),
    Inexact("sqrt(x)", np.sqrt, 3, 3),
    Inexact("rsqrt(x)", lambda x: np.asarray(1 / np.sqrt(x))),
    Inexact("exp(x)", np.exp),
    Inexact("exp2(x)", np.exp2),
    Inexact("expm1(x)", np.expm1),
    Inexact("log(x)", np.log),
    Inexact("log2(x)", np.log2),
    Inexact("log1p(x)", np.log1p),
    Inexact("pow(x, y)", power, 16, 64),
    Inexact("erf(x)", erf),
    Inexact("sin(x)", np.sin),
    Inexact("cos(x)", np.cos),
    Inexact("tan(x)", np.tan, 6, 6),
    Inexact("asin(x)", np.arcsin),
    Inexact("acos(x)", np.arccos),
    Inexact("atan(x)", np.arctan),
    Inexact("atan2(x, y)", np.arctan2),
    Inexact("sinh(x)", np.sinh),
    Inexact("cosh(x)", np.cosh),
    Inexact("tanh(x)", np.tanh),
]


def ulp_error(got: Array, exact: Array, form: Float) -> Array:
    """Infinite where a NaN, an infinity or a zero with its sign is missed, or a NaN appears."""
    top = form.overflow
    error = abs(np.clip(got, -top, top) - np.clip(exact, -top, top)) / form.ulp(exact)
    same = (got == exact) & (np.signbit(got) == np.signbit(exact)) | np.isnan(got) & np.isnan(exact)
    special = ~np.isfinite(exact) | (exact == 0) | np.isnan(got)
    flushed = (got == 0) & (exact != 0) & (abs(exact) <= form.least_normal * 1.001)
    return np.where(same | flushed, 0, np.where(special, np.inf, error))


def least_error(
    got: Array,
    reference: Callable[..., Array],
    operands: Sequence[Array],
    source: Float,
    form: Float,
) -> Array:
    """The error, given that each subnormal operand may have been taken as zero."""
    error = ulp_error(got, reference(*operands), form)
    where = np.logical_or.reduce([(source.flush(x) == 0) & (x != 0) for x in operands])
    for taken in itertools.product(*[(x[where], source.flush(x[where])) for x in operands]):
        error[where] = np.minimum(error[where], ulp_error(got[where], reference(*taken), form))
    return error


def edge_values(form: Float) -> Array:
    one = np.ones(1, Exact)
    step = form.ulp(one)[0]
    limits = [form.least_normal * step, form.least_normal, form.overflow * (1 - step / 2)]
    plain = [
        0,
        np.inf,
        0.5,
        1,
        1.5,
        2,
        2.5,
        3,
        100,
        100000,
        1e30,
        2.0**31,
        2.0**32,
        2.0**63,
        2.0**64,
    ]
    close = [0.5 - step / 4, 1 - step / 2, 1 + step, 1 / step + 1, form.overflow / 3]
    angles = [PI / 2, PI, HARDEST_F32_ANGLE, HARDEST_F64_ANGLE]
    sizes = np.unique(form.round(np.array(limits + plain + close + angles, Exact)))
    return np.concatenate([sizes, -sizes, [np.nan]])


def random_operands(form: Float, count: int, seed: int) -> tuple[Array, Array]:
    """Pairs from all over the type, and from where the functions are hardest."""
    generator = np.random.default_rng(seed)

    def uniform(limit: float) -> Array:
        return np.asarray(generator.uniform(-1, 1, count // 8) * Exact(limit))

    def anywhere() -> Array:
        return form.decode(generator.integers(0, 1 << form.bits, count // 8, "u8")) + 0

    def small() -> Array:
        return np.asarray(uniform(1) * np.exp2(uniform(20) - 10))

    largest_log = form.overflow_exponent * 0.72
    base = form.round(1 + uniform(0.5))
    quarter_turns = np.rint(uniform(4096)) * PI / 2
    x = [
        anywhere(),
        uniform(1),
        uniform(2),
        uniform(8),
        uniform(largest_log),
        small(),
        base,
        quarter_turns,
    ]
    y = [anywhere(), uniform(1), uniform(2), np.rint(uniform(30)), uniform(8), small()]
    y += [uniform(largest_log) / np.log(base), anywhere()]
    return form.round(np.concatenate(x)), form.round(np.concatenate(y))


@dataclass
class Tools:
    folder: Path | None
    device: str | None
    validate: bool = False

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--bin", type=Path, help="the folder of the tools; by default the PATH")
        parser.add_argument("--device", help="as for vyre-run")

    def call(self, tool: str, *arguments: str, source: bytes) -> bytes:
        command = [str(self.folder / tool) if self.folder else tool, "-", *arguments]
        done = subprocess.run(command, input=source, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            sys.exit(f"{tool} ended with status {done.returncode}")
        return done.stdout

    def run(self, program: bytes, inputs: dict[str, Array], *options: str) -> bytes:
        """Gives the bytes of the buffer `results`."""
        with tempfile.TemporaryDirectory() as folder:
            arguments = [*options, "--out", "results=raw:-"]
            arguments += ["--device", self.device] if self.device else []
            arguments += ["--validate"] if self.validate else []
            for name, data in inputs.items():
                data.tofile(f"{folder}/{name}")
                arguments += ["--in", f"{name}=raw:{folder}/{name}"]
            return self.call("vyre-run", *arguments, source=program)


def measure(form: Float, tools: Tools, count: int, attribute: str) -> list[tuple[float, str]]:
    """The worst error of each operator, and where it is."""
    edges = edge_values(form)
    random_x, random_y = random_operands(form, count, seed=1)
    x = np.concatenate([np.repeat(edges, len(edges)), random_x])
    y = np.concatenate([np.tile(edges, len(edges)), random_y])
    stores = "".join(f"results[{row}, i] = {each.code};\n" for row, each in enumerate(INEXACT))
    program = f"""type T = {form.name};
        {attribute}
        kernel measure(in xs: T[n], in ys: T[n], out results: T[{len(INEXACT)}, n]) grid(n) {{
        let i = global_id.x; let x = xs[i]; let y = ys[i]; {stores} }}"""
    raw = tools.run(program.encode(), {"xs": form.encode(x), "ys": form.encode(y)})
    results = form.decode(np.frombuffer(raw, f"u{form.bits // 8}")).reshape(len(INEXACT), -1)

    worst = []
    for each, got in zip(INEXACT, results):
        error = least_error(got, each.reference, [x, y][: each.arity], form, form)
        at = error.argmax()
        worst.append((float(error[at]), f"{got[at]} for x = {x[at]}, y = {y[at]}"))
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    Tools.add_options(parser)
    parser.add_argument(
        "--samples", type=int, default=1 << 18, help="random operands for each type"
    )
    parser.add_argument("--type", action="append", choices=[form.name for form in FLOATS])
    parser.add_argument("--fast-math", action="store_true", help="measure under @fast_math")
    options = parser.parse_args()
    forms = [form for form in FLOATS if not options.type or form.name in options.type]
    tools = Tools(options.bin, options.device)
    attribute = "@fast_math" if options.fast_math else ""
    columns = [measure(form, tools, options.samples, attribute) for form in forms]

    print("| Operation |", " | ".join(f"`{form.name}`" for form in forms), "|")
    print("|---" * (len(forms) + 1) + "|")
    failures = []
    for each, *cells in zip(INEXACT, *columns):
        print(f"| `{each.code}` |", " | ".join(f"{error:.3g}" for error, _ in cells), "|")
        failures += [
            f"{form.name} {each.code} is off by {error:.3g} ULP: {place}\n"
            for form, (error, place) in zip(forms, cells)
            if error > each.bound(form)
        ]
    sys.stderr.writelines(failures)
    return 1 if failures else 0


if __name__ == "__main__":
    np.seterr(all="ignore")
    sys.exit(main())
