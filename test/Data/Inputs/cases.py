"""Passes files through kernels that do nothing, all in one batch, and checks what comes out."""

import json
import shlex
import subprocess
from pathlib import Path

import numpy as np

ELEMENTS = {"bool": "?", "u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "u32": "u4"}
ELEMENTS |= {"i32": "i4", "u64": "u8", "i64": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}

jobs = []


def file(name, contents):
    """Writes a file with a name of its own that ends as given."""
    path = Path(f"{len(jobs)}-{name}")
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return str(path)


def add(source, element, rank, expected, destination=None):
    program = Path(f"{element}-{rank}.vyre")
    program.write_text(f"kernel k(inout x: {element}[{', '.join('abcd'[:rank])}]) grid(1) {{ }}")
    output = destination or f"{len(jobs)}.out.npy"
    jobs.append(([str(program), "--in", f"x={source}", "--out", f"x={output}"], output, expected))


def reads(source, expected, element="f32"):
    expected = np.asarray(expected).astype(ELEMENTS[element])
    add(source, element, expected.ndim, expected)


def writes(source, element, rank, destination):
    add(source, element, rank, None, destination)


def refuses(source, message, element="f32", rank=2, destination=None):
    add(source, element, rank, message, destination)


def run():
    lines = "".join(shlex.join(words) + "\n" for words, _, _ in jobs)
    command = ["vyre-run", "--device=interp", "--batch", "-"]
    done = subprocess.run(command, input=lines.encode(), capture_output=True)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == len(jobs) > 0, done.stderr[-2000:]
    faults = []
    for (words, output, expected), answer in zip(jobs, answers):
        if isinstance(expected, str):
            right = answer.get("exit") == 1 and expected in answer["error"]
        elif answer["ok"] and expected is not None:
            answer = np.load(output)
            right = np.array_equal(answer, expected, equal_nan=True)
        else:
            right = answer["ok"]
        if not right:
            faults.append(f"{words[2]}: got {answer}, expected {expected}")
    assert not faults, "\n".join(faults)


class Batch:
    """Whole command lines, each of which must give some outputs or fail with some message."""

    def __init__(self, defaults=""):
        self.defaults, self.jobs = shlex.split(defaults), []

    def gives(self, line, outputs=None):
        self.jobs.append((line, 0, outputs or {}))

    def fails(self, line, message, code=1):
        self.jobs.append((line, code, message))

    def run(self):
        Path("jobs.txt").write_text("".join(line + "\n" for line, _, _ in self.jobs))
        command = ["vyre-run", "--device=interp", "--batch", "jobs.txt", *self.defaults]
        done = subprocess.run(command, capture_output=True)
        answers = [json.loads(line) for line in done.stdout.splitlines()]
        assert len(answers) == len(self.jobs) > 0, done.stderr[-2000:]
        faults = [
            f"{line}: got {answer}, expected {expected}"
            for (line, code, expected), answer in zip(self.jobs, answers)
            if answer.get("exit", 0) != code
            or not (expected in answer["error"] if code else expected == answer["outputs"])
        ]
        assert not faults, "\n".join(faults)
