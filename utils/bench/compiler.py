"""Times the compiler as a whole process, on tuned kernels and against glslangValidator."""

import shutil
import statistics
import subprocess
import time

from harness import KERNELS, BenchmarkError, Setup, print_table

TESTS = KERNELS.parents[2] / "test"
H200 = TESTS / "Inputs" / "h200.json"


def milliseconds(commands: list[list[str]], runs: int) -> list[float]:
    """The commands take turns, so that a busy spell of the machine slows them alike."""

    def once(command: list[str]) -> float:
        start = time.perf_counter()
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            raise BenchmarkError(f"{' '.join(command)} failed")
        return (time.perf_counter() - start) * 1e3

    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds)]


def translate(setup: Setup, source: object) -> list[str]:
    return [str(setup.bin / "vyre-translate"), str(source), "-o", str(setup.scratch / "out.spv")]


def compare_with_glslang(setup: Setup) -> None:
    glslang = ["glslangValidator", "-V", "--target-env", "vulkan1.2", str(KERNELS / "add.comp")]
    glslang += ["-o", str(setup.scratch / "out.spv")]
    ours, theirs = milliseconds([translate(setup, KERNELS / "add.vyre"), glslang], setup.runs)
    print_table(
        f"Compiling add, as a whole process. Medians of {setup.runs} runs.",
        ["vyre-translate ms", "glslangValidator ms", "Ratio"],
        [[f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]],
    )


def measure_tuning(setup: Setup) -> None:
    names = ["sum", "histogram", "compact", "transpose", "jacobi", "softmax", "activate"]
    rows = []
    for name in names:
        command = translate(setup, KERNELS / f"{name}.vyre")
        commands = [[*command, f"--target={each}"] for each in ("portable", H200)]
        times = milliseconds(commands, setup.runs)
        rows.append([name, *(f"{each:.1f}" for each in times)])
    print_table(
        f"Compiling with all tuning, as a whole process. Medians of {setup.runs} runs.",
        ["Kernel", "portable ms", "H200 ms"],
        rows,
    )


def measure_for_sizes(setup: Setup) -> None:
    rows = []
    for line in (TESTS / "Schedule" / "Inputs" / "benchmarks.txt").read_text().splitlines():
        name, *inputs = line.split()
        source = KERNELS.parent / name
        if source.parent.name == "plain" and setup.wants(source.stem):
            command = [str(setup.bin / "vyre-run"), str(source), f"--target={H200}"]
            command += ["--plan", "--no-cache", *(f"--in={each}" for each in inputs)]
            own, add = milliseconds([command, translate(setup, KERNELS / "add.vyre")], setup.runs)
            rows.append([source.stem, f"{own:.1f}", f"{own / add:.1f}"])
    print_table(
        f"Compiling for an H200 and the sizes of a run, as a whole process. "
        f"Medians of {setup.runs} runs.",
        ["Kernel", "vyre-run --plan ms", "Over vyre-translate of add"],
        rows,
    )


def run(setup: Setup) -> None:
    measure_tuning(setup)
    measure_for_sizes(setup)
    if shutil.which("glslangValidator"):
        compare_with_glslang(setup)
    else:
        print("\nNot measured: the comparison needs the program 'glslangValidator'.")
