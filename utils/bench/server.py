"""Times served calls against lone ones, and follows the memory while clients are killed."""

import os
import random
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from dispatch import TINY, vyre_run
from harness import BenchmarkError, Setup, print_table

#: `--runs` times this many calls are made for the memory: 100,000 by default.
CALLS_PER_RUN = 2000
SAMPLES = 10
CLIENTS = 4
KILLED_SHARE = 0.1


def call(command: list[str], socket: Path | None, kill_after: float | None = None) -> float:
    """The seconds of one process, which must succeed unless it is killed."""
    environment = {**os.environ, "VYRE_SERVER": str(socket or "")}
    start = time.perf_counter()
    process = os.posix_spawn(command[0], command, environment)
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(process, signal.SIGKILL)
    status = os.waitpid(process, 0)[1]
    if status != 0 and (kill_after is None or status != signal.SIGKILL):
        raise BenchmarkError(f"{' '.join(command)} ended with status {status}")
    return time.perf_counter() - start


@contextmanager
def serving(setup: Setup, socket: Path) -> Iterator[int]:
    """Gives the server's process id. Fails if the server has refused a client."""
    command = [str(setup.bin / "vyre-run"), f"--device={setup.device}", f"--serve={socket}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            if "serving at" not in (greeting := server.stderr.readline()):
                raise BenchmarkError(f"the server does not start: {greeting}")
            yield server.pid
        finally:
            server.terminate()
        if "left to run alone: 0" not in (log := server.stderr.read()):
            raise BenchmarkError(f"not every call was served:\n{log}")


def resident_mib(process: object) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def sample(server: int) -> list[str]:
    workers = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    files = max(len(os.listdir(f"/proc/{each}/fd")) for each in [server, *workers])
    largest = max(map(resident_mib, workers))
    return [f"{resident_mib(server):.1f}", str(len(workers)), f"{largest:.1f}", str(files)]


def run(setup: Setup) -> None:
    command = vyre_run(setup, *TINY, "--expect", "x=1,1,1,1")
    socket = setup.scratch / "server"
    with serving(setup, socket) as server:
        # The first call of each fills its caches. The two take turns.
        pairs = [(call(command, None), call(command, socket)) for _ in range(1 + setup.runs)]
        lone, served = (statistics.median(times) for times in zip(*pairs[1:]))
        row = [f"{lone * 1e3:.2f}", f"{served * 1e3:.2f}", f"{lone / served:.1f}"]
        print_table("A call of a tiny kernel", ["Alone, ms", "Served, ms", "Ratio"], [row])

        draw = random.Random(0)
        count = setup.runs * CALLS_PER_RUN // SAMPLES
        rows = []
        with ThreadPoolExecutor(CLIENTS) as clients:
            for done in range(1, SAMPLES + 1):
                kills = [
                    draw.uniform(0, 2 * served) if draw.random() < KILLED_SHARE else None
                    for _ in range(count)
                ]
                list(clients.map(lambda after: call(command, socket, after), kills))
                # The workers clean up, or are replaced.
                time.sleep(0.5)
                rows.append(setup.show([str(done * count), *sample(server)]))
    header = ["Calls", "Supervisor, MiB", "Workers", "Largest worker, MiB", "Most open files"]
    print_table(f"The server, with {KILLED_SHARE:.0%} of the clients killed", header, rows)
