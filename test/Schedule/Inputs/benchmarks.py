"""Schedules the kernels of utils/bench for an H200, at the inputs in benchmarks.txt.

    benchmarks.py chosen        prints their schedules
    benchmarks.py round-trip    checks that setting what was printed changes no code
"""

import json
import pathlib
import re
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
BENCH = HERE.parents[2] / "utils" / "bench"
TARGET = HERE.parents[1] / "Inputs" / "h200.json"


def tool(*words, text=b""):
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, check=True).stdout


class Benchmark:
    def __init__(self, line):
        self.name, *inputs = line.split()
        self.program = [BENCH / self.name, f"--target={TARGET}"]
        self.plan = ["vyre-run", *self.program, "--plan", *(f"--in={each}" for each in inputs)]
        given = dict(each.split("=") for each in inputs)
        sizes = json.loads(tool(*self.plan, "-O0", "--no-cache"))["sizes"]
        # `--size` also takes the integer scalars, and the length of a buffer without a shape.
        source = (BENCH / self.name).read_text()
        for name, value in given.items():
            if re.search(rf"\b{name}: ([ui]32\b(?!\[)|\w+\[\])", source):
                sizes[name] = value.removeprefix("zeros:")
        self.sizes = [f"--size={name}={value}" for name, value in sizes.items()]

    def printed(self, sizes):
        return tool("vyre-opt", *self.program, "--print-schedule", *sizes)

    def code_of_run(self, *options):
        """The cache is the one place that shows what vyre-run has compiled."""
        with tempfile.TemporaryDirectory() as folder:
            tool(*self.plan, f"--cache-dir={folder}", *options)
            [entry] = [path for path in pathlib.Path(folder).rglob("*") if path.is_file()]
            stored = entry.read_bytes()
        return stored[stored.index(b"\x03\x02\x23\x07") :]

    def differences(self):
        for_any, for_sizes = self.printed([]), self.printed(self.sizes)
        for command, schedules in [
            (["vyre-opt", "-O"], for_any),
            (["vyre-opt", "-O", *self.sizes], for_sizes),
            (["vyre-translate"], for_any),
        ]:
            chosen = tool(*command, *self.program)
            if chosen != tool(*command, *self.program, "--schedule=-", text=schedules):
                yield " ".join(command)
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(for_sizes)
            if self.code_of_run() != self.code_of_run(f"--schedule={file.name}"):
                yield "vyre-run"


def main():
    lines = (HERE / "benchmarks.txt").read_text().splitlines()[1:]
    listed = {BENCH / line.split()[0] for line in lines}
    for path in sorted({*BENCH.glob("plain/*.vyre"), *BENCH.glob("kernels/*.vyre")} - listed):
        sys.exit(f"{path} has no line in benchmarks.txt")
    for line in lines:
        if sys.argv[1] == "chosen":
            each = Benchmark(line)
            print("//", each.name, *each.sizes)
            print(each.printed(each.sizes).decode())
        elif line.startswith("plain/"):
            each = Benchmark(line)
            found = list(each.differences())
            print(f"{each.name}:", f"differs in {found}" if found else "same", flush=True)


if __name__ == "__main__":
    main()
