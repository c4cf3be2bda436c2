"""Runs every operator and cast on the given types, in one kernel for each, and checks the results.

    check_operators.py [--bin DIR] [--device D] [--way WAY]... [TYPE]...
"""

import argparse
import itertools
import re
import sys

import numpy as np
from operators import BOOL, TYPES, Exact, Float, accuracy, chain_rows, operands_for, rows_for

RANDOM_OPERANDS = 1000
FOLDED_OPERANDS = 40


def spell(row, lanes):
    return re.sub(r"<(\w+)>", r"\1" if lanes == 1 else rf"vec{lanes}<\1>", row.code)


def bits_of(code, form):
    return f"u64({code})" if form == BOOL else f"u64(bitcast<u{form.bits}>({code}))"


def kernel(form, rows, lanes):
    places = [f"i * {lanes} + {lane}" for lane in range(lanes)]
    lines = ["let i = global_id.x;"]
    for name in "xyz":
        loads = ", ".join(f"{name}s[{place}]" for place in places)
        lines.append(f"let {name} = {loads if lanes == 1 else f'vec{lanes}<T>({loads})'};")
    for index, row in enumerate(rows):
        lines.append(f"let value = {spell(row, lanes)};")
        for place, axis in zip(places, "xyzw"):
            lane = "value" if lanes == 1 else f"value.{axis}"
            lines.append(f"results[{index}, {place}] = {bits_of(lane, row.result)};")
    parameters = f"in xs: T[n], in ys: T[n], in zs: T[n], out results: u64[{len(rows)}, n]"
    head = f"type T = {form.name};\nkernel operators({parameters}) grid(n / {lanes}) {{"
    return "\n".join([head, *lines, "}"]).encode()


def on_device(tools, form, rows, operands, way):
    program = kernel(form, rows, lanes=2 if way == "vectors" else 1)
    options = ["-O0"] if way.endswith("O0") else []
    if way.startswith("portable"):
        program = tools.call("vyre-translate", "--target=portable", *options, source=program)
        options = []
    inputs = {f"{name}s": form.encode(values) for name, values in zip("xyz", operands)}
    raw = tools.run(program, inputs, *options)
    return np.frombuffer(raw, "u8").reshape(len(rows), -1)


def folded(tools, form, rows, operands):
    lines = ["@lenient; kernel operators(out results: u64[]) {"]
    for values in zip(*map(form.encode, operands)):
        for name, bits in zip("xyz", values):
            literal = (
                f"bool({bits})" if form == BOOL else f"bitcast<{form.name}>({bits}u{form.bits})"
            )
            lines.append(f"let {name} = {literal};")
        lines += [f"results[0] = {bits_of(spell(row, 1), row.result)};" for row in rows]
    text = tools.call("vyre-opt", "--canonicalize", source="\n".join(lines + ["}"]).encode())
    stored = re.findall(r"results\[0\] = (.*);", text.decode())
    return (
        np.array([int(each.removesuffix("u64")) for each in stored], "u8").reshape(-1, len(rows)).T
    )


def matches(got, wanted, row, may_flush):
    if not isinstance(row.result, Float):
        return got == wanted
    close = accuracy.ulp_error(got, wanted, row.result) <= row.ulps
    return close if may_flush or row.ulps else close & ((got != 0) | (wanted == 0))


def wrong_places(form, row, got, operands, is_device):
    """A device may take a subnormal operand as zero, and may give one of the alternatives."""
    wrong = np.arange(len(got))
    references = [row.reference, *row.alternatives * is_device]
    choices = [[x, form.flush(x)][: 1 + is_device] for x in operands]
    for taken, reference in itertools.product(itertools.product(*choices), references):
        if wrong.size:
            wanted = np.asarray(reference(*(x[wrong] for x in taken)), Exact)
            wrong = wrong[~matches(got[wrong], wanted, row, is_device)]
    return wrong


def check(tools, form, way):
    rows = chain_rows(form) if way == "chains" else rows_for(form)
    operands = operands_for(form, RANDOM_OPERANDS)
    if way == "chains":
        operands = [x[np.unique(operands[0], return_index=True)[1][::4]] for x in operands]
    if way == "vectors":
        rows = [row for row in rows if row.code not in ("x && y", "x || y")]
    if way == "constants":
        # The host's C library folds cos and tan, and some are 8 ULP off at this angle.
        places = np.flatnonzero(abs(operands[0]) != accuracy.HARDEST_F64_ANGLE)
        chosen = np.random.default_rng(3).permutation(places)[:FOLDED_OPERANDS]
        operands = [np.where(np.isnan(x), np.nan, x)[chosen] for x in operands]
        results = folded(tools, form, rows, operands)
    else:
        results = on_device(tools, form, rows, operands, way)

    failures = 0
    for row, bits in zip(rows, results, strict=True):
        got = row.result.decode(bits)
        wrong = wrong_places(form, row, got, operands, way != "constants")
        failures += len(wrong)
        for at in wrong[:2]:
            given = [x[at : at + 1] for x in operands]
            wanted = row.reference(*given)[0]
            print(
                f"{form.name}, {way}: {spell(row, 1)} is {got[at]!s}, not {wanted!s},",
                f"for x, y, z = {', '.join(str(x[0]) for x in given)} (one of {len(wrong)})",
            )
    print(f"{form.name}, {way}: {failures} of {results.size} results are wrong")
    return failures == 0


def main():
    ways = ["tuned", "O0", "portable", "portable-O0", "vectors", "constants", "chains"]
    parser = argparse.ArgumentParser(description=__doc__)
    accuracy.Tools.add_options(parser)
    parser.add_argument("--way", action="append", choices=ways, help="by default all")
    parser.add_argument("--validate", action="store_true", help="as for vyre-run")
    parser.add_argument("types", nargs="*", metavar="TYPE", help="by default all")
    options = parser.parse_args()
    tools = accuracy.Tools(options.bin, options.device, options.validate)
    jobs = itertools.product(options.types or TYPES, options.way or ways)
    return 0 if all([check(tools, TYPES[name], way) for name, way in jobs]) else 1


if __name__ == "__main__":
    np.seterr(all="ignore")
    sys.exit(main())
