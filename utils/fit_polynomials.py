#!/usr/bin/env python3
"""Derives the polynomials and constants of the device's float functions.

Writes lib/Transforms/Library/F32Tables.vyre and F64Tables.vyre. Each polynomial is the shortest
weighted least-squares fit, at Chebyshev nodes, that adds less than a third of an ULP.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext
from pathlib import Path

getcontext().prec = 100
Curve = Callable[[Decimal], Decimal]
NODES = 120
ONE = Decimal(1)


@dataclass
class Format:
    bits: int
    digits: int
    largest_exponent: int
    # sin, cos and tan count up to 2^this many quarter turns in floats.
    quarter_turn_bits: int
    # From here on erf rounds to 1.
    erf_limit: int

    def rounded(self, number: Decimal, digits: int) -> Decimal:
        unit = Decimal(2) ** (math.frexp(number)[1] - digits)
        return (number / unit).to_integral_value() * unit

    def spell(self, number: Decimal) -> str:
        return f"{float(number):.{8 if self.bits == 32 else 16}e}"


@dataclass
class Polynomial:
    name: str
    meaning: str
    curve: Curve
    # How much an error in the curve counts in the function that uses it.
    weight: Curve
    low: float
    high: float


def scaled_pi(scale: int) -> int:
    """Machin's formula, in integers."""

    def arccot(x: int) -> int:
        terms = range(scale.bit_length() // 4)
        return sum((1 - k % 2 * 2) * (scale // ((2 * k + 1) * x ** (2 * k + 1))) for k in terms)

    return 16 * arccot(5) - 4 * arccot(239)


PI = Decimal(scaled_pi(10**110)) / 10**110
LN2 = Decimal(2).ln()


def series(coefficient: Callable[[int], Decimal]) -> Curve:
    coefficients = [coefficient(k) for k in range(250)]
    return lambda x: horner(coefficients, x)


def horner(coefficients: list[Decimal], x: Decimal) -> Decimal:
    total = Decimal(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def polynomials(form: Format) -> list[Polynomial]:
    def factorial(k: int) -> Decimal:
        return Decimal(math.factorial(k))

    def central(k: int) -> Decimal:
        return math.comb(2 * k, k) / Decimal(4) ** k

    erf_ratio = series(lambda k: 2 / PI.sqrt() * (-ONE) ** k / factorial(k) / (2 * k + 1))
    # Euler's series for atan, which converges quickly even at 1.
    euler = series(lambda k: 1 / central(k) / (2 * k + 1))

    def erfc(x: Decimal) -> Decimal:
        return 1 - x * erf_ratio(x * x)

    def tanh(x: Decimal) -> Decimal:
        return 1 - 2 / ((2 * x).exp() + 1)

    def odd(name: str, curve: Curve, limit: float, weight: int = 1) -> Polynomial:
        meaning = f"{name}(x) = x + x^3 p(x^2), for |x| <= {limit}"
        return Polynomial(name, meaning, curve, lambda s: s * weight, 0, limit**2)

    return [
        Polynomial("expm1", "expm1(x) = x + x^2 p(x), for |x| <= 0.35",
                   lambda x: (x.exp() - 1 - x) / x**2, lambda x: abs(x) * 2, -0.35, 0.35),
        Polynomial("log1p", "log1p(x) = x + x^2 p(x), for 1 + x from sqrt(1/2) to sqrt(2)",
                   lambda x: ((1 + x).ln() - x) / x**2, abs, -0.293, 0.4143),
        odd("sinh", series(lambda k: ONE / factorial(2 * k + 3)), 1),
        odd("tanh", lambda s: (tanh(s.sqrt()) / s.sqrt() - 1) / s, 0.75),
        # pow multiplies this one's error by the logarithm of its result.
        odd("atanh", series(lambda k: ONE / (2 * k + 3)), 0.172, form.largest_exponent // 8),
        odd("sin", series(lambda k: -((-ONE) ** k) / factorial(2 * k + 3)), 0.79),
        Polynomial("cos", "cos(x) = 1 + x^2 p(x^2), for |x| <= 0.79",
                   series(lambda k: -((-ONE) ** k) / factorial(2 * k + 2)), abs, 0, 0.79**2),
        odd("asin", series(lambda k: central(k + 1) / (2 * k + 3)), 0.6),
        odd("atan", lambda s: (euler(s / (1 + s)) / (1 + s) - 1) / s, 1),
        Polynomial("erf", "erf(x) = x + x p(x^2), for |x| <= 1",
                   lambda s: erf_ratio(s) - 1, lambda s: ONE, 0, 1),
        Polynomial("erfc", "1 - erf(1 + x) = exp2(p(x)), for 1 + x from 1 to ERF_LIMIT",
                   lambda x: erfc(1 + x).ln() / LN2,
                   lambda x: erfc(1 + x) + Decimal(2) ** (3 - form.digits), 0, form.erf_limit - 1),
    ]  # fmt: skip


def first_unknown(rows: list[list[Decimal]]) -> Decimal:
    """Solves symmetric positive equations, whose right sides are column 0, for column 1."""
    while len(rows) > 1:
        *rest, last = rows
        rows = [[a - b * row[-1] / last[-1] for a, b in zip(row[:-1], last)] for row in rest]
    return rows[0][0] / rows[0][1]


def fit(goal: Polynomial, form: Format) -> list[Decimal]:
    middle, radius = (goal.high + goal.low) / 2, (goal.high - goal.low) / 2
    nodes = [Decimal(middle + radius * math.cos(math.pi * (k + 0.5) / NODES)) for k in range(NODES)]
    samples = [(x, goal.curve(x), goal.weight(x)) for x in nodes]
    moments = [sum((w * w * x**k for x, _, w in samples), Decimal(0)) for k in range(64)]
    targets = [sum((w * w * x**k * y for x, y, w in samples), Decimal(0)) for k in range(32)]
    for count in range(1, len(targets)):
        # Each coefficient is rounded in turn, and the later ones make up for it.
        found: list[Decimal] = []
        for first in range(count):
            rows = [
                [targets[i] - sum(c * moments[i + j] for j, c in enumerate(found))]
                + moments[i + first : i + count]
                for i in range(first, count)
            ]
            found.append(form.rounded(first_unknown(rows), form.digits))
        error = max(abs(horner(found, x) - y) * w for x, y, w in samples)
        if error * 2**form.digits * 3 < 1:
            return found
    raise ArithmeticError(f"no polynomial fits {goal.name}")


def polynomial_text(goal: Polynomial, form: Format) -> str:
    last, *others = [form.spell(c) for c in reversed(fit(goal, form))]
    steps = [f"fma({'p' if i else last}, x, {c})" for i, c in enumerate(others)]
    body = "".join(f"  let p = {step};\n" for step in steps[:-1]) + f"  return {steps[-1]};\n"
    return f"// {goal.meaning}.\nfn {goal.name}_polynomial(x: T) -> T {{\n{body}}}\n"


def pieces_text(name: str, number: Decimal, count: int, factor_bits: int, form: Format) -> str:
    text = f"// Each piece but the last leaves room for an exact factor of {factor_bits} bits.\n"
    for index in range(1, count + 1):
        piece = form.rounded(number, form.digits - (factor_bits if index < count else 0))
        text += f"const {name}_{index}: T = {form.spell(piece)};\n"
        number -= piece
    return text


def turn_words_text(form: Format) -> str:
    count = (form.largest_exponent - form.digits) // form.bits + 4
    scale = 1 << (count + 1) * form.bits
    digits = (scale << count * form.bits) // (2 * scaled_pi(scale))
    words = [digits >> (count - i) * form.bits & (1 << form.bits) - 1 for i in range(count + 1)]
    body = "".join(
        f"  let word = select(index == {i}, 0x{words[i]:0{form.bits // 4}X}, word);\n"
        for i in range(1, count + 1)
    )
    return (
        "// The binary digits of 1 / (2 pi). Word 0 is the whole part.\n"
        "fn turn_word(index: u32) -> Unsigned {\n"
        f"  let word: Unsigned = 0;\n{body}  return word;\n}}\n"
    )


def tables_text(form: Format) -> str:
    quarter_pi = scaled_pi(1 << 2 * form.bits) >> form.bits + 2
    return "\n".join(
        [
            "// Written by utils/fit_polynomials.py.\n",
            f"const ERF_LIMIT: T = {form.erf_limit};\n"
            f"const QUARTER_TURN_LIMIT: T = {2**form.quarter_turn_bits - 1};\n"
            f"const QUARTER_PI_DIGITS: Unsigned = 0x{quarter_pi:X};\n",
            pieces_text("LN2", LN2, 2, form.largest_exponent.bit_length(), form),
            pieces_text("HALF_PI", PI / 2, 4, form.quarter_turn_bits, form),
            turn_words_text(form),
            *(polynomial_text(goal, form) for goal in polynomials(form)),
        ]
    )


def main() -> None:
    library = Path(__file__).resolve().parent.parent / "lib" / "Transforms" / "Library"
    for form in (Format(32, 24, 128, 11, 4), Format(64, 53, 1024, 20, 6)):
        (library / f"F{form.bits}Tables.vyre").write_text(tables_text(form))


if __name__ == "__main__":
    main()
