"""What the benchmarks share: running the tools, and printing tables."""

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

KERNELS = Path(__file__).resolve().parent / "kernels"


class BenchmarkError(Exception):
    """A tool failed or a result was wrong, so no time can be reported."""


@dataclass(frozen=True)
class Setup:
    bin: Path
    device: str
    runs: int
    scratch: Path
    #: A regular expression for the names of the kernels to time.
    only: str = ".*"

    def wants(self, kernel: str) -> bool:
        return re.fullmatch(self.only, kernel) is not None

    @staticmethod
    def show(row: list[str]) -> list[str]:
        """Reports a row as progress."""
        print("  ".join(row), file=sys.stderr, flush=True)
        return row

    def run(self, tool: str, *arguments: object) -> str:
        command = [str(self.bin / tool), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise BenchmarkError(f"{' '.join(command)} failed:\n{result.stderr}")
        return result.stdout


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown that also reads well as plain text."""
    widths = [max(len(row[column]) for row in [header, *rows]) for column in range(len(header))]
    print(f"\n{title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
