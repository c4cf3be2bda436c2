"""Times vyre-translate as a whole process: against glslangValidator, and on growing programs."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable

from harness import KERNELS, BenchmarkError, Setup, print_table

# Each gives one statement of a long kernel. They stress different parts of the compiler.
STATEMENTS: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda k: f"let v{k + 1} = v{k} * {k + 3} + (v{k // 2} >> 3);",
    "checked loads": lambda k: f"let v{k + 1} = v{k} + x[i + {k}];",
    "branches": lambda k: f"if total % 7 == {k % 7} {{ total += x[i] ^ {k}; }}",
    "stores": lambda k: f"y[i * {k + 2}] = total / (x[i] + {k});",
    "calls": lambda k: f"total = mix(total, {k});",
    "loops": lambda k: f"for j in 0..n {{ total += x[j] ^ {k}; }}",
}


def long_kernel(statement: Callable[[int], str], count: int) -> str:
    body = [statement(k) for k in range(count)]
    last = f"v{count}" if body[0].startswith("let") else "total"
    return "\n".join(
        [
            "fn mix(a: u32, b: u32) -> u32 { if a < b { return a + b; } return a ^ b; }",
            "kernel long(in x: u32[n], out y: u32[n]) {",
            "let i = global_id.x; let v0 = x[i]; var total = v0;",
            *body,
            f"y[i] = {last}; }}",
        ]
    )


def milliseconds(command: list[str], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            raise BenchmarkError(f"{' '.join(command)} failed")
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def peak_mebibytes(command: list[str]) -> float:
    """GNU time forks from a small process; a child of Python would inherit Python's peak."""
    result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return int(result.stderr.split()[-1]) / 1024


def translate(setup: Setup, source: object) -> list[str]:
    return [str(setup.bin / "vyre-translate"), str(source), "-o", str(setup.scratch / "out.spv")]


def compare_with_glslang(setup: Setup) -> None:
    glslang = ["glslangValidator", "-V", "--target-env", "vulkan1.2", str(KERNELS / "add.comp")]
    ours = milliseconds(translate(setup, KERNELS / "add.vyre"), setup.runs)
    theirs = milliseconds([*glslang, "-o", str(setup.scratch / "out.spv")], setup.runs)
    print_table(
        f"Compiling add, as a whole process. Medians of {setup.runs} runs.",
        ["vyre-translate ms", "glslangValidator ms", "Ratio"],
        [[f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]],
    )


def measure_tuning(setup: Setup) -> None:
    names = ["sum", "histogram", "compact", "transpose", "jacobi", "softmax", "activate"]
    targets = ["portable", KERNELS.parents[2] / "test" / "Inputs" / "h200.json"]
    rows = []
    for name in names:
        command = translate(setup, KERNELS / f"{name}.vyre")
        times = [milliseconds([*command, f"--target={each}"], setup.runs) for each in targets]
        rows.append([name, *(f"{each:.1f}" for each in times)])
    print_table(
        f"Compiling with all tuning, as a whole process. Medians of {setup.runs} runs.",
        ["Kernel", "portable ms", "H200 ms"],
        rows,
    )


def measure_growth(setup: Setup) -> None:
    runs = 5
    rows = []
    for name, statement in STATEMENTS.items():
        commands = []
        for count in (1_000, 10_000):
            source = setup.scratch / f"long{count}.vyre"
            source.write_text(long_kernel(statement, count))
            commands.append(translate(setup, source))
        row = [name]
        for small, large in (
            [milliseconds(command, runs) for command in commands],
            [peak_mebibytes(command) for command in commands],
        ):
            row += [f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}"]
        rows.append(row)
    print_table(
        f"Compiling 1,000 and 10,000 statements. Medians of {runs} runs.",
        ["Statements", "ms", "ms", "Ratio", "MiB", "MiB", "Ratio"],
        rows,
    )


def run(setup: Setup) -> None:
    measure_tuning(setup)
    for tool, measure in (("glslangValidator", compare_with_glslang), ("time", measure_growth)):
        if shutil.which(tool):
            measure(setup)
        else:
            print(f"\nNot measured: a benchmark of the compiler needs the program '{tool}'.")
