"""Holds the tools to the recorded answers of the programs in Inputs/.

    conformance.py run [vyre-run options]    results, on the device that the options choose
    conformance.py formats                   bytes, statistics and digests, also via text and JSON
    conformance.py invalid                   refusals

The tools come from PATH. Prints each failure and a summary, and exits 1 if any program failed.
"""

import argparse
import json
import math
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INPUTS = Path(__file__).parent / "Inputs"

# These are written as version 6, so their bytes change once.
OLD_VERSIONS = {"prog_wire_version_4", "prog_wire_version_5"}


class Failed(Exception):
    pass


def tool(*command, stdin=None):
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True)
    if done.returncode != 0:
        raise Failed(f"{command[0]} exits {done.returncode}: {done.stderr.decode()[:2000]}")
    return done.stdout


def require(holds, message):
    if not holds:
        raise Failed(message)


def rank(word):
    """The position of an f32 on the number line, with both zeros at 0."""
    (bits,) = struct.unpack("<I", word)
    return -(bits & 0x7FFFFFFF) if bits >> 31 else bits


def floats_agree(actual, wanted, record):
    a, b = struct.unpack("<2f", actual + wanted)
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    return abs(rank(actual) - rank(wanted)) <= record["ulp"] or abs(a - b) <= record["atol"]


def compare(name, actual, output, record):
    wanted = bytes.fromhex(output["hex"])
    require(len(actual) == len(wanted), f"'{name}' has {len(actual)} bytes, not {len(wanted)}")
    wrong = []
    for start in range(0, len(wanted), 4):
        a, b = actual[start : start + 4], wanted[start : start + 4]
        if a != b and not (output["type"] == "f32" and floats_agree(a, b, record)):
            wrong.append(f"word {start // 4} is {a[::-1].hex()}, not {b[::-1].hex()}")
    require(not wrong, f"'{name}' differs in {len(wrong)} words: {'; '.join(wrong[:4])}")


def check_results(program, record, options):
    with tempfile.TemporaryDirectory() as scratch:
        command = ["vyre-run", program, *options]
        if record["invocations"]:
            command.append("--grid=" + ",".join(map(str, record["invocations"])))
        for index, (name, digits) in enumerate(record["inputs"].items()):
            path = Path(scratch, f"in{index}")
            path.write_bytes(bytes.fromhex(digits))
            command += ["--in", f"{name}=raw:{path}"]
        results = {name: Path(scratch, f"out{i}") for i, name in enumerate(record["outputs"])}
        for name, path in results.items():
            command += ["--out", f"{name}=raw:{path}"]
        require(not tool(*command), "a buffer is returned that should not be")
        for name, path in results.items():
            compare(name, path.read_bytes(), record["outputs"][name], record)


def check_formats(program, record, _options):
    reports = ["--print-stats", "--print-digest"]
    *lines, text = tool("vyre-opt", program, *reports, "-o", "-").split(b"\n", 2)
    said = {**json.loads(lines[0]), **json.loads(lines[1])}
    wanted = {**record["stats"], **{key: record[key] for key in ("fingerprint", "cache_digest")}}
    for key, value in wanted.items():
        require(said.get(key) == value, f"{key} is {said.get(key)}, not {value}")

    as_json = tool("vyre-opt", "--emit=json", stdin=text)
    envelope = tool("vyre-opt", "--emit=vir-hex", stdin=as_json)
    written = tool("vyre-opt", "--emit=vir", stdin=envelope)
    if program.stem in OLD_VERSIONS:
        require(written[4] == 6, "it is not written as version 6")
        require(tool("vyre-opt", stdin=written) == text, "version 6 holds another program")
    else:
        require(written == program.read_bytes(), "the bytes have changed")


def check_refusal(program, record, _options):
    done = subprocess.run(["vyre-opt", program], capture_output=True, text=True)
    require(done.returncode == 1 and not done.stdout, f"vyre-opt exits {done.returncode}")
    # The verifier has three of the rules for every format, and words them in its own way.
    cause = {"V010": "barrier is not reached", "V070": "mention it", "V108": "both have binding"}
    require(cause.get(record["invalid"], record["invalid"]) in done.stderr, done.stderr)


CHECKS = {"run": check_results, "formats": check_formats, "invalid": check_refusal}


def main():
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("--only", default="*", help="a pattern for the names of programs")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--skip-lacking", action="store_true", help="what needs a missing feature")
    arguments, options = parser.parse_known_args()

    records = {
        path.with_suffix(".vir"): json.loads(path.read_text(encoding="utf-8"))
        for path in sorted(INPUTS.glob(arguments.only + ".json"))
    }
    chosen = [p for p, r in records.items() if ("invalid" in r) == (arguments.check == "invalid")]
    skipped = {}
    if arguments.check == "run":
        device = json.loads(tool("vyre-run", "--describe-device", *options))
        for program in chosen:
            if records[program]["subgroup_size"] not in (None, device["subgroup_size"]):
                skipped[program] = f"subgroups of {records[program]['subgroup_size']}"
            elif arguments.skip_lacking:
                abi = json.loads(tool("vyre-translate", program, "-O0", "--emit=abi"))
                if lacking := set(abi["requires"]["features"]) - set(device["features"]):
                    skipped[program] = ", ".join(sorted(lacking))
    for program, need in skipped.items():
        print(f"{program.stem}: skipped, since it needs {need}")
        chosen.remove(program)

    def passes(program):
        try:
            CHECKS[arguments.check](program, records[program], options)
        except Failed as failure:
            print(f"{program.stem}: {failure}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = sum(pool.map(passes, chosen))
    print(f"{passed} passed, {len(chosen) - passed} failed, {len(skipped)} skipped")
    return 0 if chosen and passed == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
