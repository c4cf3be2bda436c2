"""Measures how the compiler's time and memory grow when a program is ten times as large."""

import itertools
import os
import re
import resource
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import BenchmarkError, Setup, print_table

SIZES = (1_000, 10_000)
RUNS = 3


def lines(pattern: str, count: int) -> str:
    """In the pattern, `{k}` counts from 1, and `{j}` is the number before."""
    return "\n".join(pattern.format(k=k, j=k - 1, half=k // 2) for k in range(1, count + 1))


def kernel(body: str, clauses: str = "") -> str:
    return f"""
        fn mix(a: u32, b: u32) -> u32 {{ if a < b {{ return a + b; }} return a ^ b; }}
        kernel long(in x: u32[n], out y: u32[n]) {clauses} {{
          let i = global_id.x; let v0 = x[i]; var total = v0;
          {body}
          y[i] = total;
        }}"""


def statements(pattern: str, clauses: str = "") -> Callable[[int], str]:
    return lambda count: kernel(lines(pattern, count), clauses)


def values(pattern: str) -> Callable[[int], str]:
    return lambda count: kernel(f"{lines(pattern, count)} total = v{count};")


def definitions(pattern: str, use: str) -> Callable[[int], str]:
    return lambda count: lines(pattern, count) + kernel(lines(use, count))


def pipeline(kernels: str, body: str) -> str:
    return f"{kernels} pipeline job(inout t0: u32[n]) {{ {body} }}"


STEP = "kernel add{k}(in x: u32[n], out y: u32[n]) {{ y[global_id.x] = x[global_id.x] + {k}; }}"

# Each stresses other parts of the compiler. A kernel, a stage or a cut counts as ten statements.
PROGRAMS: dict[str, Callable[[int], str]] = {
    "arithmetic": values("let v{k} = v{j} * {k} + (v{half} >> 3) + (i >> 1);"),
    "checked loads": values("let v{k} = v{j} + x[i + {k}];"),
    "branches": statements("if total % 7 == {k} % 7 {{ total += x[i] ^ {k}; }}"),
    "stores": statements("y[i * {k}] = total / (x[i] + {k});"),
    "calls": statements("total = mix(total, {k});"),
    "loops": statements("for j in 0..n {{ total += x[j] ^ {k}; }}"),
    "returns": statements("if x[{k}] == total {{ return; }}"),
    "atomics": statements("atomic_add(y[{k}], total);"),
    "barriers": statements("y[i] += total; barrier();", "workgroup(64)"),
    "assertions": statements('assert(x[{k}] != total, "number {k}");'),
    "functions": definitions(
        "fn f{k}(a: u32) -> u32 {{ return a * a + {k}; }}", "total = f{k}(total);"
    ),
    "constants": definitions("const C{k} = {k};", "total = total * total + C{k};"),
    "cuts": lambda count: kernel(lines("y[i] += {k}; barrier(grid);", count // 10)),
    "kernels": lambda count: pipeline(
        lines(STEP, count // 10),
        "temp t: u32[n];" + lines("add{k}(t0, t); copy(t0, t);", count // 10),
    ),
    "fused stages": lambda count: pipeline(
        lines(STEP, 1),
        lines("temp t{k}: u32[n]; add1(t{j}, t{k});", count // 10) + f"copy(t0, t{count // 10});",
    ),
    "launches": lambda count: pipeline(
        "kernel add(a: u32, inout y: u32[n]) { y[global_id.x] += a; }",
        lines("add({k}, t0);", count),
    ),
}

# The tool, the form that it stores, and the form in which it prints what it has read.
READERS = {
    "text": ("vyre-opt", "text", "text"),
    "JSON": ("vyre-opt", "json", "text"),
    "VIR0": ("vyre-opt", "vir", "text"),
    "ABI": ("vyre-translate", "spirv", "abi"),
}
READ = [
    *itertools.product(["text", "JSON", "VIR0"], ["arithmetic", "branches", "functions"]),
    *itertools.product(["text", "JSON", "ABI"], ["kernels", "launches"]),
]


@dataclass(frozen=True)
class Cost:
    milliseconds: float
    mebibytes: float
    #: The milliseconds of each pass, under --time-passes.
    passes: dict[str, float]


def cost_of_one_run(command: list[str]) -> Cost:
    # GNU time forks from a small process; a child of Python would inherit Python's peak.
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(
        ["time", "-f", "%M", *command, "-o", os.devnull],
        capture_output=True,
        text=True,
        check=False,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed:\n{result.stderr}")
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    passes = {name: float(ms) for ms, name in re.findall(r"([\d.]+) ms +([a-z-]+)", result.stderr)}
    return Cost(seconds * 1e3, int(result.stderr.split()[-1]) / 1024, passes)


def costs(setup: Setup, tool: str, files: list[Path], *options: str) -> list[Cost]:
    """For each file, the cheapest of some runs."""
    commands = [[str(setup.bin / tool), str(file), *options] for file in files]
    return [
        min((cost_of_one_run(command) for _ in range(RUNS)), key=lambda cost: cost.milliseconds)
        for command in commands
    ]


def growth(small: float, large: float) -> list[str]:
    return [f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}"]


def compare(name: str, small: Cost, large: Cost) -> list[str]:
    time = growth(small.milliseconds, large.milliseconds)
    return Setup.show([name, *time, *growth(small.mebibytes, large.mebibytes)])


def write_program(setup: Setup, name: str) -> list[Path]:
    files = [setup.scratch / f"{size}.vyre" for size in SIZES]
    for size, file in zip(SIZES, files):
        file.write_text(PROGRAMS[name](size))
    return files


def measure_reader(setup: Setup, reader: str, name: str) -> list[str]:
    tool, stored, shown = READERS[reader]
    sources = write_program(setup, name)
    files = [source.with_suffix(f".{stored}") for source in sources]
    for source, file in zip(sources, files):
        setup.run(tool, source, f"--emit={stored}", "-o", file)
    return compare(f"{reader}, {name}", *costs(setup, tool, files, f"--emit={shown}"))


def measure_passes(setup: Setup, names: list[str]) -> list[list[str]]:
    """For each pass, the program on which it takes longest."""
    slowest: dict[str, tuple[float, float, str]] = {}
    for name in names:
        small, large = costs(setup, "vyre-opt", write_program(setup, name), "-O", "--time-passes")
        for each, time in large.passes.items():
            measured = (time, small.passes[each], name)
            slowest[each] = max(measured, slowest.get(each, measured))
    return [[each, name, *growth(small, large)] for each, (large, small, name) in slowest.items()]


def run(setup: Setup) -> None:
    if not shutil.which("time"):
        print("\nNot measured: the growth of the compiler needs the program 'time'.")
        return
    names = list(filter(setup.wants, PROGRAMS))
    method = f"{SIZES[0]:,} and {SIZES[1]:,} statements. The least processor time of {RUNS} runs."
    times, memory = ["ms", "ms", "Ratio"], ["MiB", "MiB", "Ratio"]
    print_table(
        f"Compiling {method}",
        ["Program", *times, *memory],
        [
            compare(name, *costs(setup, "vyre-translate", write_program(setup, name)))
            for name in names
        ],
    )
    print_table(
        f"Reading, verifying and printing {method}",
        ["Reader, program", *times, *memory],
        [measure_reader(setup, reader, name) for reader, name in READ if name in names],
    )
    print_table(f"Each pass on {method}", ["Pass", "Program", *times], measure_passes(setup, names))
