"""What each operator and cast should give, by Python's integers and NumPy's long double."""

import itertools
import operator
import random
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[3] / "utils"))
import accuracy  # noqa: E402
from accuracy import FLOATS, INEXACT, Exact, Float  # noqa: E402


@dataclass(frozen=True)
class Integer:
    """An integer type or bool. Its values are held as long doubles, like those of a Float."""

    name: str
    bits: int
    low: int
    high: int

    def wrap(self, number):
        return (number - self.low) % (self.high - self.low + 1) + self.low

    def saturate(self, number):
        return min(max(number, self.low), self.high)

    def encode(self, values):
        return np.array([int(x) % (1 << self.bits) for x in values], f"u{self.bits // 8}")

    def decode(self, bits):
        return np.array([self.wrap(int(x)) for x in bits], Exact)

    def flush(self, values):
        return values


BOOL = Integer("bool", 32, 0, 1)
INTEGERS = [
    Integer(f"{letter}{bits}", bits, low, low + 2**bits - 1)
    for bits in (8, 16, 32, 64)
    for letter, low in (("u", 0), ("i", -(2 ** (bits - 1))))
]
TYPES = {each.name: each for each in [BOOL, *INTEGERS, *FLOATS]}
COMPARISONS = dict(zip("== != < <= > >=".split(), "eq ne lt le gt ge".split()))


@dataclass
class Row:
    """An expression over x, y and z, in which `<T>` stands for a scalar or a vector of T."""

    code: str
    result: object
    reference: object
    # What a device may give instead.
    alternatives: object = ()
    ulps: int = 0


def each(function):
    """Applies a function of Python integers to arrays."""
    return lambda *arrays: np.array([function(*map(int, at)) for at in zip(*arrays)], Exact)


def comparisons(symbols):
    def row(symbol):
        compare = getattr(operator, COMPARISONS[symbol])
        return Row(f"x {symbol} y", BOOL, lambda x, y, z: compare(x, y).astype(Exact))

    return [row(symbol) for symbol in symbols]


def bool_rows():
    table = {
        "x & y": lambda x, y, z: x and y,
        "x | y": lambda x, y, z: x or y,
        "x ^ y": lambda x, y, z: x != y,
        "x && y": lambda x, y, z: x and y,
        "x || y": lambda x, y, z: x or y,
        "!x": lambda x, y, z: not x,
        "select(x, y, z)": lambda x, y, z: y if x else z,
    }
    return [Row(code, BOOL, each(f)) for code, f in table.items()] + comparisons(["==", "!="])


def integer_rows(form):
    bits = form.bits

    def divide(x, y):
        return int(Fraction(x, y)) if y else 0 if form.low else form.high

    def remainder(x, y):
        return x - divide(x, y) * y if y else 0

    def digits(x):
        return format(x % 2**bits, f"0{bits}b")

    def rotate(x, count):
        return int(digits(x)[count % bits :] + digits(x)[: count % bits], 2)

    table = {
        "x + y": lambda x, y, z: x + y,
        "x - y": lambda x, y, z: x - y,
        "x * y": lambda x, y, z: x * y,
        "x / y": lambda x, y, z: divide(x, y),
        "x % y": lambda x, y, z: remainder(x, y),
        "x / 7": lambda x, y, z: divide(x, 7),
        "x % 7": lambda x, y, z: remainder(x, 7),
        "x / 0": lambda x, y, z: divide(x, 0),
        "x << y": lambda x, y, z: x << y % bits,
        "x >> y": lambda x, y, z: x >> y % bits,
        "x << <i8>(y)": lambda x, y, z: x << y % bits,
        "x >> <u64>(y)": lambda x, y, z: x >> y % bits,
        "x >> 3": lambda x, y, z: x >> 3,
        "x << 65": lambda x, y, z: x << 1,
        "x & y": lambda x, y, z: x & y,
        "x | y": lambda x, y, z: x | y,
        "x ^ y": lambda x, y, z: x ^ y,
        "-x": lambda x, y, z: -x,
        "~x": lambda x, y, z: ~x,
        "select(x < y, y, z)": lambda x, y, z: y if x < y else z,
        "min(x, y)": lambda x, y, z: min(x, y),
        "max(x, y)": lambda x, y, z: max(x, y),
        "clamp(x, y, z)": lambda x, y, z: min(max(x, y), z),
        "abs(x)": lambda x, y, z: abs(x),
        "sign(x)": lambda x, y, z: (x > 0) - (x < 0),
        "popcount(x)": lambda x, y, z: digits(x).count("1"),
        "clz(x)": lambda x, y, z: bits - len(digits(x).lstrip("0")),
        "ctz(x)": lambda x, y, z: bits - len(digits(x).rstrip("0")),
        "reverse_bits(x)": lambda x, y, z: int(digits(x)[::-1], 2),
        "rotate_left(x, y)": lambda x, y, z: rotate(x, y),
        "rotate_right(x, y)": lambda x, y, z: rotate(x, -y),
        "mul_high(x, y)": lambda x, y, z: x * y >> bits,
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "saturating_add(x, y)": lambda x, y, z: form.saturate(x + y),
        "saturating_sub(x, y)": lambda x, y, z: form.saturate(x - y),
        "saturating_mul(x, y)": lambda x, y, z: form.saturate(x * y),
    }
    rows = [
        Row(code, form, each(lambda *operands, f=f: form.wrap(f(*operands))))
        for code, f in table.items()
    ]
    return rows + comparisons(COMPARISONS)


def float_rows(form):
    def rounded(function, *operands):
        # A double is exact for f64, and has enough digits that the others may round twice.
        return form.round(function(*(x.astype("f8") for x in operands)).astype(Exact))

    def fused(x, y, z):
        def one(*operands):
            a, b, c = (Fraction(*number.as_integer_ratio()) for number in operands)
            exact = a * b + c
            # Rounded to odd at 62 digits, which a long double holds.
            scale = exact.numerator.bit_length() - exact.denominator.bit_length() - 61
            whole, lost = divmod(exact, Fraction(2) ** scale)
            return (
                np.ldexp(Exact(whole | bool(lost)), scale)
                if exact
                else operands[0] * operands[1] + operands[2]
            )

        sums = [one(*at) if np.isfinite(at).all() else at[0] * at[1] + at[2] for at in zip(x, y, z)]
        return form.round(np.array(sums, Exact))

    def unfused(x, y, z):
        return rounded(np.add, rounded(np.multiply, x, y), z)

    def unfused_and_flushed(x, y, z):
        return rounded(
            np.add, np.where(form.flush(x * y) == 0, x * y * 0, rounded(np.multiply, x, y)), z
        )

    def through_f32(x, y, z):
        return form.round((x.astype("f4") * y.astype("f4") + z.astype("f4")).astype(Exact))

    def minimum(x, y):
        return np.where(x == y, np.where(np.signbit(x), x, y), np.fmin(x, y))

    def maximum(x, y):
        return -minimum(-x, -y)

    def with_either_zero(code, reference):
        def operand_if_zero(index):
            def alternative(*operands):
                value = reference(*operands)
                both_zero = (form.flush(value) == 0) & (form.flush(operands[index]) == 0)
                return np.where(both_zero, operands[index], value)

            return alternative

        return Row(code, form, reference, [operand_if_zero(i) for i in range(code.count(",") + 1)])

    table = {
        "x + y": lambda x, y, z: rounded(np.add, x, y),
        "x - y": lambda x, y, z: rounded(np.subtract, x, y),
        "x * y": lambda x, y, z: rounded(np.multiply, x, y),
        "x % y": lambda x, y, z: np.fmod(x, y),
        "-x": lambda x, y, z: -x,
        "select(x < y, y, z)": lambda x, y, z: np.where(x < y, y, z),
        "abs(x)": lambda x, y, z: abs(x),
        "sign(x)": lambda x, y, z: np.sign(x) + 0,
        "floor(x)": lambda x, y, z: np.floor(x),
        "ceil(x)": lambda x, y, z: np.ceil(x),
        "trunc(x)": lambda x, y, z: np.trunc(x),
        "round(x)": lambda x, y, z: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
        "copysign(x, y)": lambda x, y, z: np.copysign(x, y),
    }
    tests = {"is_nan(x)": np.isnan, "is_inf(x)": np.isinf, "is_finite(x)": np.isfinite}
    return [
        *(Row(code, form, reference) for code, reference in table.items()),
        *(Row(code, BOOL, lambda x, y, z, f=f: f(x).astype(Exact)) for code, f in tests.items()),
        *comparisons(COMPARISONS),
        Row("pow(x, 2.0)", form, lambda x, y, z: x * x, ulps=1),
        Row("pow(x, 3.0)", form, lambda x, y, z: x * x * x, ulps=2),
        Row("x * y + z", form, unfused, (unfused_and_flushed,)),
        Row(
            "fma(x, y, z)",
            form,
            fused,
            (unfused, unfused_and_flushed) + (through_f32,) * (form.bits == 16),
        ),
        with_either_zero("min(x, y)", lambda x, y, z: minimum(x, y)),
        with_either_zero("max(x, y)", lambda x, y, z: maximum(x, y)),
        with_either_zero("clamp(x, y, z)", lambda x, y, z: minimum(maximum(x, y), z)),
        *(
            Row(f.code, form, lambda *xyz, f=f: f.reference(*xyz[: f.arity]), ulps=f.bound(form))
            for f in INEXACT
        ),
    ]


def cast_row(source, target):
    def reference(x, y, z):
        if target == BOOL:
            return (x != 0).astype(Exact)
        if isinstance(target, Float):
            return target.round(x)
        if isinstance(source, Float):
            return each(target.saturate)(np.nan_to_num(x).clip(-(2.0**65), 2.0**65))
        return each(target.wrap)(x)

    return Row(f"<{target.name}>(x)", target, reference)


def chain_rows(form):
    """A cast and then a second cast or a comparison, which a driver may be tempted to merge."""

    def chain(middle, last):
        first = cast_row(form, middle)

        def through(between):
            return lambda x, y, z: last.reference(between(first.reference(x, y, z)), y, z)

        code = last.code.replace("x", first.code)
        return Row(code, last.result, through(lambda x: x), [through(middle.flush)])

    def after(middle):
        yield from (cast_row(middle, target) for target in TYPES.values() if target != middle)
        for symbol in ("<", ">", "==") if middle != BOOL else ():
            compare = getattr(operator, COMPARISONS[symbol])
            yield Row(f"x {symbol} 3", BOOL, lambda x, y, z, f=compare: f(x, 3).astype(Exact))

    return [chain(each, last) for each in TYPES.values() if each != form for last in after(each)]


def rows_for(form):
    own = (
        float_rows(form)
        if isinstance(form, Float)
        else integer_rows(form)
        if form != BOOL
        else bool_rows()
    )
    return own + [cast_row(form, target) for target in TYPES.values()]


def near_ties(form):
    """Numbers at and just beside a tie of a narrower float, which show a cast that rounds twice."""
    digits = form.digits if isinstance(form, Float) else form.high.bit_length()
    return [
        2 ** (digits - 1) + odd * 2 ** (digits - 1 - narrow.digits) + nudge
        for narrow in FLOATS
        if narrow.digits < digits
        for odd in (1, 3)
        for nudge in (-1, 0, 1)
    ]


def operands_for(form, count):
    """x, y and z: all pairs of edge values, and then random ones."""
    choose = random.Random(1)
    if isinstance(form, Float):
        edges = list(accuracy.edge_values(form))
        ties = [Exact(number) / 2 ** (form.digits - 1) for number in near_ties(form)]
        pairs = list(zip(*accuracy.random_operands(form, count, seed=2)))
    else:
        small = [
            0,
            1,
            2,
            3,
            7,
            form.bits - 1,
            form.bits,
            form.bits + 1,
            2 ** (form.bits // 2),
            form.high,
        ]
        edges = sorted({form.wrap(sign * n) for n in small + [form.high + 1] for sign in (1, -1)})
        ties = near_ties(form)
        numbers = [
            choose.randint(form.low, form.high) >> choose.randrange(form.bits) * (k % 3 == 0)
            for k in range(2 * count)
        ]
        pairs = list(zip(numbers[::2], numbers[1::2]))
    pairs = [*itertools.product(edges, edges), *((n, n) for n in ties), *pairs]
    pairs += pairs[: -len(pairs) % 4]
    x, y = np.array(pairs, Exact).T
    return x, y, np.array(choose.sample(list(y), len(y)), Exact)
