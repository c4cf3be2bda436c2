"""Runs files of plain kernels at sizes around the edges of tiles, and holds them against NumPy.

    against_numpy.py [--large] [--only NAME] FILE... [-- OPTIONS OF vyre-run]

Tuning is eager, unless --large adds sizes at which a GPU takes the tuned forms by itself. Blank
lines part the kernels of a file. Comments above a kernel say what it should do:

    // sizes: rows          a key of SIZES, for the kernel's sizes in the order of their names there
    // remark: TEXT         some remark holds this text
    // schedule: { ... }    it also runs under this schedule, in which a field left out is 1 or none
    // given: x = ...       Python that replaces an input; else they are small whole numbers
    // want: y = ...        Python that computes results; a result that is not set keeps its start

A kernel with float inputs runs twice at each size. Whole numbers give exact sums in any order, so
they show a lost or repeated term. Numbers of mixed magnitudes round at every step, so they show
another order: the result must have the bits that `want` computes in the inputs' own types. Where
the kernel leaves the order open, they are positive and the result must be close.
"""

import argparse
import functools
import json
import pathlib
import re
import subprocess
import sys
import tempfile

import numpy as np
from scheduled import completed

# The names of the sizes, their values, and the further values of --large.
SIZES = {
    "flat": (
        "n",
        [(n,) for n in (0, 1, 3, 4, 5, 15, 16, 17, 64, 65, 1023, 1024, 1025, 8192, 8199)],
        [(1 << 22,), ((1 << 22) + 3,), (1_500_001,)],
    ),
    "planes": (
        "h w",
        [(0, 4), (4, 0), (1, 1), (3, 4), (4, 4), (5, 7), (8, 8), (9, 132), (31, 32), (32, 36)]
        + [(33, 33), (64, 64), (65, 63), (63, 68), (68, 129)],
        [(2048, 1024), (1023, 2051), (1025, 2052), (100_003, 20), (20, 100_003)],
    ),
    "tables": (
        "h w",
        [(0, 8), (2, 2), (3, 8), (5, 7), (6, 12), (255, 9), (256, 8), (257, 33), (600, 20)],
        [(200_003, 100), (5000, 4001)],
    ),
    "rows": (
        "h w",
        [(0, 5), (5, 0), (1, 1), (3, 3), (70, 4), (9, 5), (7, 31), (8, 32), (9, 33), (5, 129)]
        + [(3, 1027), (2, 4096), (2, 4097), (2, 4100), (2, 16383), (2, 16384), (2, 16389)],
        [(1024, 1024), (1023, 1027), (100_003, 7), (50_000, 24), (5, 300_001)],
    ),
    "products": (
        "m n k",
        [(0, 4, 4), (4, 0, 4), (4, 4, 0), (1, 1, 1), (3, 5, 7), (16, 16, 16), (64, 64, 8)]
        + [(63, 65, 9), (68, 60, 36), (128, 128, 64), (129, 127, 33), (144, 80, 80)],
        [(2048, 2048, 128), (2047, 2049, 67), (2052, 2060, 100), (512, 528, 272), (500, 513, 65)],
    ),
    "images": (
        "f c h w",
        [(0, 2, 3, 3), (4, 0, 3, 3), (1, 1, 1, 1), (33, 5, 7, 6), (36, 4, 4, 12)],
        [(128, 32, 64, 64), (67, 19, 97, 101)],
    ),
}
OTHER_SIZES = {"batch": 3, "bins": 37}
TYPES = {"bool": "bool", "bf16": "f4"} | {
    f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "uif" for bits in (8, 16, 32, 64)
}


class Unordered:
    """Elements that may come in any order, followed by zeros."""

    def __init__(self, elements):
        self.elements = elements


def dot(left, right):
    return left.astype(float) @ right.astype(float)


def in_order(terms, start):
    """The sum that a loop gives, with a rounding after each term. NumPy's own adds in pairs."""
    return functools.reduce(np.add, terms, start)


def in_tree(terms):
    """The sum that `reduce` defines: neighbours in pairs, and an unpaired last term moves up."""
    if len(terms) == 0:
        return np.zeros(terms.shape[1:], terms.dtype)
    while len(terms) > 1:
        paired = len(terms) // 2 * 2
        terms = np.concatenate([terms[0:paired:2] + terms[1:paired:2], terms[paired:]])
    return terms[0]


def mixed(random, shape, element, is_signed):
    """Full significands, at exponents so far apart that small terms are rounded away."""
    reach = 4 if element == "f16" else 12
    values = random.uniform(1, 2, shape) * 2.0 ** random.integers(-reach, reach // 4, shape)
    values = (values * random.choice([-1 if is_signed else 1, 1], shape)).astype(TYPES[element])
    if element == "bf16":
        values = (values.view("u4") & 0xFFFF0000).view("f4")
    return values if is_signed else values.astype(float)


def shifted(plane, down, across, mode="constant"):
    """The neighbour of each element. Outside it is 0, or with 'edge' the nearest."""
    height, width = plane.shape[-2:]
    margins = [(0, 0)] * (plane.ndim - 2) + [(2, 2)] * 2
    padded = np.pad(plane, margins, mode if plane.size else "constant")
    return padded[..., 2 + down :, 2 + across :][..., :height, :width]


def scattered(operator, start, places, values):
    """What atomics leave in a table. Those out of bounds do nothing."""
    table, inside = start.copy(), (places >= 0) & (places < len(start))
    operator.at(table, places[inside], np.broadcast_to(values, places.shape)[inside])
    return table


class Kernel:
    def __init__(self, text, folder):
        self.name, signature = re.search(
            r"kernel (\w+)\((.*?)\)\s*(?:grid|work|\{)", text, re.S
        ).groups()
        self.buffers = re.findall(r"(inout|in|out) (\w+): (\w+)\[(.*?)\]", signature)
        self.sizes = set(re.findall(r"[a-z]\w*", " ".join(each[3] for each in self.buffers)))
        self.notes = re.findall(r"^// (\w+): (.*)", text, re.M)
        self.floats = {name for _, name, element, _ in self.buffers if "f" in element}
        code = re.sub("//.*", "", text)
        summed = set(re.findall(r"atomic_add\((\w+)", code))
        self.is_ordered = "@fast_math" not in code and not summed & self.floats
        self.path = folder / f"{self.name}.vyre"
        self.path.write_text(text)
        self.schedules = []
        for index, schedule in enumerate(self.noted("schedule")):
            self.schedules.append(folder / f"{self.name}.{index + 1}.schedule")
            self.schedules[-1].write_text(f"schedule {self.name} {completed(schedule)}")

    def noted(self, key):
        return [text for name, text in self.notes if name == key]

    def jobs(self, is_large):
        names, small, large = SIZES[self.noted("sizes")[0]]
        reads_floats = any(role != "out" and name in self.floats for role, name, *_ in self.buffers)
        for schedule in [None, *self.schedules]:
            for values in small + (large if is_large else []):
                for is_mixed in [False, True][: 1 + reads_floats]:
                    yield Job(self, dict(zip(names.split(), values)), is_mixed, schedule)


class Job:
    def __init__(self, kernel, sizes, is_mixed, schedule):
        self.kernel, self.sizes, self.is_mixed = kernel, OTHER_SIZES | sizes, is_mixed
        self.schedule = schedule
        name = schedule.stem if schedule else kernel.name
        self.label = f"{name}_" + "x".join(map(str, sizes.values())) + "_mixed" * is_mixed

    def file(self, name):
        return self.kernel.path.with_name(f"{self.label}_{name}.npy")

    def prepare(self):
        """Writes the inputs, works out the results, and returns the arguments of vyre-run."""
        random = np.random.default_rng(1)
        scope = dict(self.sizes, np=np, random=random, Unordered=Unordered)
        scope.update(dot=dot, in_order=in_order, in_tree=in_tree)
        scope.update(shifted=shifted, scattered=scattered)
        for role, name, element, extents in self.kernel.buffers:
            shape = eval(f"({extents.replace('/', '//')},)", dict(self.sizes))
            low, high = {"u": (0, 15), "b": (0, 2)}.get(np.dtype(TYPES[element]).kind, (-7, 8))
            scope[name] = random.integers(low, high, shape) * (role != "out")
            if self.is_mixed and name in self.kernel.floats:
                scope[name] = mixed(random, shape, element, self.kernel.is_ordered)
                scope[name] = scope[name] if role != "out" else np.zeros_like(scope[name])
        exec("\n".join(self.kernel.noted("given")), scope)
        words = [str(self.kernel.path)] + [f"--schedule={self.schedule}"] * bool(self.schedule)
        for name in sorted(self.kernel.sizes):
            words += ["--in", f"{name}={self.sizes[name]}"]
        for role, name, element, _ in self.kernel.buffers:
            if role != "out":
                np.save(self.file(name), scope[name].astype(TYPES[element]))
                words += ["--in", f"{name}={self.file(name)}"]
            if role != "in":
                words += ["--out", f"{name}={self.file(name + '_result')}"]
        with np.errstate(all="ignore"):
            exec("\n".join(self.kernel.noted("want")), scope)
        self.wanted = {
            name: scope[name] for role, name, _, _ in self.kernel.buffers if role != "in"
        }
        return words

    def faults(self):
        for name, wanted in self.wanted.items():
            found = np.load(self.file(name + "_result")).ravel()
            if isinstance(wanted, Unordered):
                count = len(wanted.elements)
                found = np.concatenate([np.sort(found[:count]), found[count:]])
                wanted = np.pad(np.sort(wanted.elements), (0, len(found) - count))
            wanted = np.ravel(wanted)
            if found.dtype.kind == "f":
                # Whole numbers stay exact, so the tolerance is for `exp` and division.
                tolerance = 0 if np.array_equal(wanted, np.round(wanted)) else 1e-4
                if self.is_mixed:
                    close = 2e-3 if found.dtype == np.float16 else 1e-4
                    tolerance = 0 if self.kernel.is_ordered else close
                wanted = wanted.astype(found.dtype)
                same = np.isclose(found, wanted, tolerance, tolerance / 1000, equal_nan=True)
            else:
                same = found == wanted.astype(np.int64).astype(found.dtype)
            for at in np.flatnonzero(~same)[:1]:
                yield f"{name}[{at}] is {found[at]}, not {wanted[at]}; {np.sum(~same)} differ"


def check(path, options, run_options, folder):
    """Prints each fault, and returns the numbers of jobs and of faults."""
    parts = [part for part in path.read_text().split("\n\n") if re.search("^// sizes", part, re.M)]
    kernels = [Kernel(part, folder) for part in parts]
    kernels = [kernel for kernel in kernels if options.only in (None, kernel.name)]
    jobs, lines, planned, is_eager = [], [], [], not options.large
    for kernel in kernels:
        for index, job in enumerate(kernel.jobs(options.large)):
            jobs.append(job)
            # Nothing but its schedule tunes a job that has one, since its sizes are small.
            words = " ".join(
                job.prepare() + ["--tune", "eager=1"] * (is_eager and not job.schedule)
            )
            lines.append(
                words + " --remarks" * (index == 0 and bool(kernel.noted("remark"))) + "\n"
            )
            if job.schedule and not job.is_mixed:
                planned.append((job.schedule, words + " --plan\n"))
    lines += [line for _, line in planned]
    command = ["vyre-run", "--batch", "-", "--no-cache", *run_options]
    done = subprocess.run(command, input="".join(lines), text=True, capture_output=True)
    answers = [json.loads(line) for line in done.stdout.splitlines()]

    faults = []
    for job, answer in zip(jobs, answers):
        found = job.faults() if answer["ok"] else [answer["error"]]
        faults += [f"{job.label}: {fault}" for fault in found]
    for kernel in kernels:
        remarks = re.findall(rf"/{kernel.name}\.vyre:.* remark: (.*)", done.stderr)
        for text in kernel.noted("remark"):
            if not any(text in remark for remark in remarks):
                faults.append(f"{kernel.name}: no remark says '{text}', among {set(remarks)}")
    # A schedule whose conditions never hold would pass without having run.
    unused = {schedule for schedule, _ in planned}
    for (schedule, _), answer in zip(planned, answers[len(jobs) :]):
        launches = answer.get("plan", {}).get("launches", [])
        variants = [each.get("entry_point", "").partition(".")[2] for each in launches]
        if variants and "plain" not in variants:
            unused.discard(schedule)
    faults += [f"{schedule.stem}: no size launches this schedule" for schedule in sorted(unused)]
    if len(answers) < len(lines) or (done.returncode and not faults):
        faults.append(f"vyre-run exits with {done.returncode}: {done.stderr[-2000:]}")
    for fault in faults:
        print(fault, flush=True)
    return len(jobs), len(faults)


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only")
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    options = parser.parse_args(sys.argv[1:split])
    has_failed = False
    for path in options.files:
        with tempfile.TemporaryDirectory() as folder:
            jobs, faults = check(path, options, sys.argv[split + 1 :], pathlib.Path(folder))
        print(f"{path.name}: {jobs} jobs, {faults} faults", flush=True)
        has_failed |= faults > 0 or (jobs == 0 and not options.only)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
