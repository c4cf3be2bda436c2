"""Runs the libFuzzer targets in turn, on one core. The tools must be on the PATH."""

import argparse
import re
import resource
import subprocess
import sys
from pathlib import Path

import seeds


def replay(reader: str, work: Path) -> bool:
    paths = seeds.write(reader, work / "corpus")
    command = ["vyre-fuzz-readers", f"--reader={reader}", *map(str, paths)]
    result = subprocess.run(command, cwd=work, capture_output=True, errors="replace")
    print(f"{reader}: {len(paths)} seeds", flush=True)
    if result.returncode != 0:
        print(result.stderr[result.stderr.rfind("Running: ") :])
    return result.returncode == 0


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def fuzz(reader: str, work: Path, seconds: int) -> bool:
    seeds.write(reader, work / "corpus")
    (work / "dictionary").write_bytes(seeds.dictionary(reader))
    command = ["vyre-fuzz-readers", f"--reader={reader}", "corpus", "-dict=dictionary"]
    command += [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=30", "-print_funcs=0"]
    command += ["-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1", "-print_final_stats=1"]
    start = processor_seconds()
    with open(work / "log", "wb") as output:
        result = subprocess.run(command, cwd=work, stdin=subprocess.DEVNULL, stderr=output)
    log = (work / "log").read_text(errors="replace")

    def last(pattern: str) -> str:
        return str(["0", *re.findall(pattern + r" *(\d+)", log)][-1])

    print(
        f"{reader}: {last('executed_units:')} inputs, {last('cov:')} edges,",
        f"{processor_seconds() - start:.0f} s of processor time;",
        "no fault" if result.returncode == 0 else f"a FAULT, see {work / 'log'}",
        flush=True,
    )
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/dev fuzz-readers", description=__doc__)
    parser.add_argument("readers", nargs="*", help=f"of {', '.join(seeds.READERS)} (default: all)")
    parser.add_argument("--work", type=Path, required=True, help="for corpora, logs and findings")
    parser.add_argument("--seconds", type=int, default=600, help="for each reader (default 600)")
    parser.add_argument("--replay", action="store_true", help="only run each seed once")
    options = parser.parse_args()
    for unknown in set(options.readers) - set(seeds.READERS):
        parser.error(f"there is no reader '{unknown}'")
    passed = True
    for reader in options.readers or seeds.READERS:
        work = options.work.resolve() / reader
        passed &= replay(reader, work) if options.replay else fuzz(reader, work, options.seconds)
    return 0 if passed else 2


if __name__ == "__main__":
    sys.exit(main())
