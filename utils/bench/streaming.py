"""Streams a histogram over a file in the page cache, beside the rate at which it can be read."""

import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from dispatch import measure, vyre_run
from harness import BenchmarkError, Setup, print_table

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "stream_histogram.vyre"
MIB = 1 << 20
BLOCK_BYTES = 64 * MIB
READ_BYTES = 4 * MIB
REPEATS = 3


def write_file(path: Path, blocks: int) -> list[int]:
    """Repeats one random block, and returns the histogram of the whole."""
    block = np.random.default_rng(0).integers(0, 1 << 32, BLOCK_BYTES // 4, dtype=np.uint32)
    with path.open("wb") as file:
        for _ in range(blocks):
            file.write(block.data)
    return [int(count) * blocks for count in np.bincount(block >> 24, minlength=256)]


def read_seconds(path: Path, threads: int) -> float:
    """Each thread reads pieces into one buffer of its own, and does nothing with them."""
    size = path.stat().st_size
    buffers = [bytearray(READ_BYTES) for _ in range(threads)]
    with path.open("rb") as file, ThreadPoolExecutor(threads) as pool:

        def read_share(thread: int) -> int:
            offsets = range(thread * READ_BYTES, size, threads * READ_BYTES)
            return sum(os.preadv(file.fileno(), [buffers[thread]], offset) for offset in offsets)

        start = time.perf_counter()
        if sum(pool.map(read_share, range(threads))) != size:
            raise BenchmarkError(f"{path} was read short")
        return time.perf_counter() - start


def stream(setup: Setup, path: Path, wanted: list[int]) -> tuple[float, float, float]:
    """The seconds of the pipeline and of its whole process, and the peak MiB."""
    bins, trace = setup.scratch / "bins.npy", setup.scratch / "trace.json"
    arguments = ["--in", f"file={path}", "--out", f"bins={bins}", f"--trace={trace}"]
    seconds, peak = measure(vyre_run(setup, EXAMPLE, *arguments))
    if np.load(bins).tolist() != wanted:
        raise BenchmarkError("the streamed histogram is wrong")
    events = json.loads(trace.read_text())["traceEvents"]
    return next(event["dur"] for event in events if event["name"] == "run") / 1e6, seconds, peak


def run(setup: Setup) -> None:
    device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    size = (5120 if device["kind"] == "discrete" else 512) * MIB
    path = setup.scratch / "words.bin"
    wanted = write_file(path, size // BLOCK_BYTES)
    cores = len(os.sched_getaffinity(0))
    reads = {
        threads: statistics.median(read_seconds(path, threads) for _ in range(REPEATS))
        for threads in sorted({min(count, cores) for count in (1, 4, 8, 16)})
    }
    pipeline, process, peaks = zip(*(stream(setup, path, wanted) for _ in range(REPEATS)))
    path.unlink()

    def row(name: str, seconds: float, peak: str = "") -> list[str]:
        share = min(reads.values()) / seconds
        return [name, f"{seconds:.3f}", f"{size / seconds / 1e9:.1f}", f"{share:.2f}", peak]

    print_table(
        f"A file of {size // MIB} MiB on {device['name']}. Medians of {REPEATS} runs.",
        ["Work", "Seconds", "GB/s", "Of the best read", "Peak MiB"],
        [
            *(row(f"Read only, threads: {count}", seconds) for count, seconds in reads.items()),
            row("Histogram, the pipeline", statistics.median(pipeline)),
            row("Histogram, the whole process", statistics.median(process), f"{max(peaks):.0f}"),
        ],
    )
