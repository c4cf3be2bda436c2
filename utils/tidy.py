#!/usr/bin/env python3
"""Runs clang-tidy, in parallel, on the translation units that have not yet passed as they are now.

Most of its time goes into the headers of LLVM and of the standard library, so it is several times
as fast on a unity build, such as that of utils/dev.

A pass is remembered under a hash of all that could change it: the project's files in the unit, its
flags, the configuration and clang-tidy's version. No absolute path of the project goes into the
hash, so a fresh clone starts with what other clones have learnt.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vyre-tidy"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
INCLUDE_DIRECTORY = re.compile(r'\s"?-I"?((?<=")[^"]+|\S+)')


@dataclass(frozen=True)
class Unit:
    """An entry of compile_commands.json."""

    source: Path
    command: str


def load_units(build: Path) -> list[Unit]:
    database = build / "compile_commands.json"
    if not database.is_file():
        sys.exit(f"{database}: no such file; configure that folder with cmake first")
    return [
        Unit(Path(entry["file"]).resolve(), entry["command"])
        for entry in json.loads(database.read_text())
    ]


@functools.cache
def contents(path: Path) -> bytes:
    return path.read_bytes()


@functools.cache
def inputs(unit: Unit) -> set[Path]:
    """The source and every file that it reaches, other than through a system directory."""
    directories = [Path(name) for name in INCLUDE_DIRECTORY.findall(unit.command)]
    found = {unit.source}
    pending = [unit.source]
    while pending:
        includer = pending.pop()
        for name in INCLUDE.findall(contents(includer)):
            candidates = (base / os.fsdecode(name) for base in [includer.parent, *directories])
            header = next((path.resolve() for path in candidates if path.is_file()), None)
            if header and header not in found:
                found.add(header)
                pending.append(header)
    return found


def stamp_of(unit: Unit, build: Path, version: str) -> Path:
    """The file whose existence records that the unit passed."""

    def portable(text: str) -> str:
        return text.replace(str(build), "<build>").replace(str(ROOT), "<root>")

    def digest(path: Path) -> str:
        # A unity source includes the real ones by their absolute paths.
        return hashlib.sha256(os.fsencode(portable(os.fsdecode(contents(path))))).hexdigest()

    hashes = {portable(str(path)): digest(path) for path in inputs(unit) | {CONFIG}}
    key = json.dumps([version, portable(unit.command), hashes], sort_keys=True)
    return CACHE / hashlib.sha256(key.encode()).hexdigest()


def check(tool: str, build: Path, source: Path, stamp: Path) -> bool:
    command = [tool, "--quiet", f"--config-file={CONFIG}", "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def select(units: list[Unit], files: list[Path]) -> list[Unit]:
    """The units that are, or that include, one of the files."""
    wanted = {path.resolve() for path in files}
    for path in sorted(wanted.difference(*map(inputs, units))):
        sys.exit(f"{path}: the build does not compile this file; add it to a target")
    return [unit for unit in units if wanted & inputs(unit)]


def version_of(tool: str) -> str:
    try:
        output = subprocess.check_output([tool, "--version"], text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{tool}: {error}; install it, or name another with --clang-tidy")
    # Other lines describe the host's processor.
    return "".join(line for line in output.splitlines() if "version" in line)


def main() -> int:
    llvm = (ROOT / "llvm-version.txt").read_text().split(".")[0].strip()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="sources or headers (default: all)")
    parser.add_argument("-p", dest="build", type=Path, default=ROOT / "build", metavar="BUILD_DIR")
    parser.add_argument("--clang-tidy", dest="tool", default=f"clang-tidy-{llvm}")
    options = parser.parse_args()

    build = options.build.resolve()
    units = select(load_units(build), options.files) if options.files else load_units(build)
    # The longest go first, so that no core is left to finish one alone.
    units.sort(key=lambda unit: -sum(len(contents(path)) for path in inputs(unit)))
    version = version_of(options.tool)
    stamps = {unit.source: stamp_of(unit, build, version) for unit in units}
    stale = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: {len(stale)} of {len(stamps)} units are new or changed", flush=True)

    CACHE.mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        passed = list(pool.map(lambda path: check(options.tool, build, path, stamps[path]), stale))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
