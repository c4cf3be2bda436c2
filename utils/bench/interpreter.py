"""Times the interpreter on one core, with and without --check."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness import KERNELS, Setup, print_table

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RUNS = 5
COUNT = 1 << 20
SIDE = 128


@dataclass(frozen=True)
class Case:
    program: Path
    arguments: str
    # Operators, loads, stores and atomics. Variables, literals and control flow are not counted.
    operations: int


def xorshift(state: int, rounds: int) -> int:
    for _ in range(rounds):
        state ^= state << 13 & 0xFFFFFFFF
        state ^= state >> 17
        state ^= state << 5 & 0xFFFFFFFF
    return state


CASES = [
    Case(
        KERNELS / "xorshift.vyre",
        f"--in rounds=16 --in x=fill:{COUNT}:1 --expect x=fill:{COUNT}:{xorshift(1, 16)}",
        COUNT * (2 + 16 * 6),
    ),
    Case(
        EXAMPLES / "saxpy.vyre",
        f"--in a=2 --in x=fill:{COUNT}:3 --in y=fill:{COUNT}:1 --expect y=fill:{COUNT}:7",
        COUNT * 4,
    ),
    Case(
        EXAMPLES / "matmul.vyre",
        f"--in a=fill:{SIDE}x{SIDE}:1 --in b=fill:{SIDE}x{SIDE}:2"
        f" --expect c=fill:{SIDE}x{SIDE}:{2 * SIDE}",
        SIDE * SIDE * (3 * SIDE + 1),
    ),
    # An invocation makes 2 accesses, 16 comparisons and 7 divisions. A workgroup of 128 also makes
    # 127 additions of 5 operations each, and 2 accesses at the end.
    Case(
        EXAMPLES / "block_sum.vyre",
        f"--in x=fill:{COUNT}:1 --expect sums=fill:{COUNT // 128}:128",
        COUNT * 25 + COUNT // 128 * (127 * 5 + 2),
    ),
    Case(
        EXAMPLES / "histogram.vyre",
        f"--in x=iota:{COUNT} --expect bins=fill:256:{COUNT // 256}",
        COUNT * 3,
    ),
]


def milliseconds(setup: Setup, case: Case, *options: str) -> float:
    arguments = [*case.arguments.split(), "--device=interp", f"--benchmark={RUNS}", *options]
    return float(json.loads(setup.run("vyre-run", case.program, *arguments))["median_ms"])


def run(setup: Setup) -> None:
    rows = []
    for case in CASES:
        plain = milliseconds(setup, case)
        checked = milliseconds(setup, case, "--check=strict")
        rate = case.operations / plain / 1e3
        figures = [f"{plain:.1f}", f"{rate:.0f}", f"{checked:.1f}", f"{checked / plain:.1f}"]
        rows.append([case.program.stem, *figures])
    print_table(
        f"The interpreter on one core. Medians of {RUNS} runs.",
        ["Kernel", "ms", "Million operations/s", "--check ms", "Ratio"],
        rows,
    )
