"""Times what surrounds a kernel: launches, whole processes, batched jobs and large files."""

import json
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import KERNELS, BenchmarkError, Setup, print_table

LAUNCHES = 10_000
JOBS = 10_000
BATCHES = 10
REPEATS = 7
TINY = [str(KERNELS / "chain.vyre"), "--entry=increment", "--in", "x=0,0,0,0"]

# A child starts with the peak memory of its parent, so a small process stands in between.
MEASURER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""
NUMPY_ADD = "import numpy as n, sys; a, b, c = sys.argv[1:]; n.save(c, n.load(a) + n.load(b))"

Row = list[str]


def output_of(command: Sequence[object]) -> str:
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchmarkError(f"{shlex.join(words)} failed:\n{result.stderr}")
    return result.stdout


def measure(command: Sequence[object]) -> tuple[float, float]:
    """The seconds and the peak MiB of a process."""
    seconds, peak = output_of([sys.executable, "-S", "-c", MEASURER, *command]).split()[-2:]
    return float(seconds), float(peak)


def vyre_run(setup: Setup, *arguments: object) -> list[str]:
    common = [f"--device={setup.device}", f"--cache-dir={setup.scratch / 'cache'}"]
    return [str(setup.bin / "vyre-run"), *common, *map(str, arguments)]


def compare(name: str, ours: float, peer: str, theirs: float | None) -> Row:
    if theirs is None:
        return [name, f"{ours:.2f}", "", "", ""]
    return [name, f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.2f}"]


def build_cuda_peer(setup: Setup) -> Path | None:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc or not shutil.which("nvidia-smi"):
        return None
    peer = setup.scratch / "cuda-peer"
    output_of([nvcc, "-O2", "-arch=native", Path(__file__).parent / "dispatch_peer.cu", "-o", peer])
    return peer


class Coprocess:
    def __init__(self, setup: Setup) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(vyre_run(setup, "--batch=-"), stdin=pipe, stdout=pipe)

    def send(self, text: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def time(self, job: Sequence[str], count: int, wanted: int) -> float:
        """The seconds from sending that many jobs to the last answer."""
        assert self.process.stdout
        sender = threading.Thread(target=self.send, args=[f"{shlex.join(job)}\n".encode() * count])
        start = time.perf_counter()
        sender.start()
        answers = [self.process.stdout.readline() for _ in range(count)]
        seconds = time.perf_counter() - start
        sender.join()
        for answer in answers:
            if json.loads(answer or "{}").get("outputs") != {"x": [wanted] * 4}:
                raise BenchmarkError(f"{shlex.join(job)} is answered with {answer!r}")
        return seconds

    def resident_mib(self) -> float:
        found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return int(found[1]) / 1024 if found else float("nan")

    def close(self) -> None:
        self.process.communicate()


def time_processes(setup: Setup, cuda: Path | None) -> tuple[float, Row]:
    """The first run of each fills its caches. The two take turns."""
    commands = [vyre_run(setup, *TINY, "--expect", "x=1,1,1,1"), *([[str(cuda)]] if cuda else [])]
    runs = [[measure(command)[0] * 1e3 for command in commands] for _ in range(1 + REPEATS)]
    ours, *theirs = [statistics.median(times) for times in zip(*runs[1:])]
    return ours, compare("A process, ms", ours, "CUDA", theirs[0] if theirs else None)


def time_batches(setup: Setup, process_ms: float, cuda: Path | None) -> list[Row]:
    server = Coprocess(setup)
    server.time(TINY, 100, 1)
    alone = statistics.median(server.time(TINY, 1, 1) for _ in range(200)) * 1e6
    batches = [(server.time(TINY, JOBS, 1), server.resident_mib()) for _ in range(BATCHES)]
    job = statistics.median(seconds for seconds, _ in batches) / JOBS * 1e6
    chain = [str(KERNELS / "chain.vyre"), "--in", "x=0,0,0,0", "--in", f"launches={LAUNCHES}"]
    ours = [server.time(chain, 1, LAUNCHES) for _ in range(1 + REPEATS)]
    server.close()

    def per_launch(seconds: Sequence[float]) -> float:
        return statistics.median(seconds[1:]) / LAUNCHES * 1e6

    theirs = list(map(float, output_of([cuda, LAUNCHES, 1 + REPEATS]).split())) if cuda else []
    peer_launch = per_launch(theirs) if theirs else None
    return [
        compare(f"A launch in a chain of {LAUNCHES}, µs", per_launch(ours), "CUDA", peer_launch),
        compare(f"A job in a batch of {JOBS}, µs", job, "A process", process_ms * 1e3),
        compare("A lone job of a coprocess, µs", alone, "", None),
        compare(f"MiB after {JOBS * BATCHES} jobs", batches[-1][1], f"After {JOBS}", batches[0][1]),
    ]


def time_files(setup: Setup, length: int) -> tuple[list[str], list[Row]]:
    a, b, c = (setup.scratch / f"{name}.npy" for name in "abc")
    for seed, path in enumerate([a, b]):
        np.save(path, np.random.default_rng(seed).random(length, dtype=np.float32))
    ours = vyre_run(setup, KERNELS / "add.vyre", f"--in=a={a}", f"--in=b={b}", f"--out=c={c}")
    theirs = [sys.executable, "-c", NUMPY_ADD, *map(str, [a, b, c])]
    runs: list[list[tuple[float, float]]] = [[], []]
    for _ in range(3):
        for command, times in zip([theirs, ours], runs):
            c.unlink(missing_ok=True)
            times.append(measure(command))
    if not np.array_equal(np.load(c, "r"), np.load(a, "r") + np.load(b, "r")):
        raise BenchmarkError("vyre gives a wrong sum of two files")
    c.unlink()
    (numpy_seconds, numpy_peak), (seconds, peak) = (statistics.median_low(times) for times in runs)
    return ours, [
        compare(f"Adding two files of {length >> 18} MiB, s", seconds, "NumPy", numpy_seconds),
        compare("Its peak memory, MiB", peak, "NumPy", numpy_peak),
    ]


def phases_of(setup: Setup, command: Sequence[str]) -> dict[str, float]:
    """The milliseconds in each phase of one run. Phases nest, and threads overlap."""
    trace = setup.scratch / "trace.json"
    seconds, _ = measure([*command, f"--trace={trace}"])
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if "dur" in event]
    phases: dict[str, float] = defaultdict(float)
    for event in sorted(events, key=lambda event: float(event["ts"])):
        phases["on the device" if event["cat"] == "device" else event["name"]] += event["dur"] / 1e3
    end = max(event["ts"] + event["dur"] for event in events) / 1e3
    return {**phases, "loading, writing the trace, exit": seconds * 1e3 - end, "all": seconds * 1e3}


def print_phases(setup: Setup, adding: Sequence[str]) -> None:
    jobs = setup.scratch / "jobs.txt"
    jobs.write_text(f"{shlex.join(TINY)}\n" * 1000)
    columns = {
        "Tiny process": phases_of(setup, vyre_run(setup, *TINY)),
        "1000 jobs": phases_of(setup, vyre_run(setup, "--batch", jobs)),
        "Adding files": phases_of(setup, adding),
    }
    names = dict.fromkeys(name for phases in columns.values() for name in phases)
    print_table(
        "Where the time goes, in ms, from one traced run. Phases nest, and threads overlap.",
        ["Phase", *columns],
        [[name, *(f"{each.get(name, 0):.2f}" for each in columns.values())] for name in names],
    )


def run(setup: Setup) -> None:
    device = json.loads(output_of(vyre_run(setup, "--describe-device")))
    on_gpu = device["kind"] == "discrete"
    cuda = build_cuda_peer(setup) if on_gpu else None
    process_ms, process_row = time_processes(setup, cuda)
    batch_rows = time_batches(setup, process_ms, cuda)
    adding, file_rows = time_files(setup, 1 << (28 if on_gpu else 24))
    print_table(
        f"Dispatch on {device['name']}. Medians, by the host's clock, with warm caches.",
        ["Measure", "vyre", "Peer", "Its figure", "Peer / vyre"],
        [process_row, *batch_rows, *file_rows],
    )
    print_phases(setup, adding)
