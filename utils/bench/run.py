"""Runs the benchmarks. `utils/dev bench` builds the tools first."""

import argparse
import sys
import tempfile
from pathlib import Path

import compiler
import dispatch
import growth
import interpreter
import kernels
import plain
import python_call
import server
import std
import streaming
import untuned
from harness import BenchmarkError, Setup

SUITES = {
    "kernels": kernels.run,
    "products": kernels.run_products,
    "primitives": kernels.run_primitives,
    "std": std.run,
    "plain": plain.run,
    "untuned": untuned.run,
    "dispatch": dispatch.run,
    "server": server.run,
    "python": python_call.run,
    "streaming": streaming.run,
    "compiler": compiler.run,
    "growth": growth.run,
    "interpreter": interpreter.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    default_bin = Path(__file__).resolve().parents[2] / "build" / "bin"
    parser.add_argument("--bin", type=Path, default=default_bin, help="the folder of the tools")
    parser.add_argument("--device", default="auto", help="as for vyre-run")
    parser.add_argument("--runs", type=int, default=50, help="timed runs of each measurement")
    parser.add_argument("--only", default=".*", metavar="PATTERN", help="the cases to time")
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"unknown suite '{unknown[0]}'; choose from {', '.join(SUITES)}")

    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(options.bin, options.device, options.runs, Path(scratch), options.only)
        try:
            for name in options.suites or SUITES:
                SUITES[name](setup)
        except BenchmarkError as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
