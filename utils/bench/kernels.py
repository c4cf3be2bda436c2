"""Times kernels beside their peers, and checks the results of both."""

import json
from dataclasses import dataclass

import numpy as np
from harness import KERNELS, BenchmarkError, Setup, print_table
from peers import Array, Peer, best_peer


@dataclass(frozen=True)
class Case:
    """A kernel of `a` and `b` into `c`, and the function of NumPy and PyTorch that it equals."""

    kernel: str
    function: str
    shape: tuple[int, ...]


def cases(log_size: int) -> list[Case]:
    size = 1 << log_size
    side = 1 << log_size // 2
    return [
        Case("add", "add", (size,)),
        Case("add", "add", (size - 3,)),
        Case("add_guarded", "add", (size - 3,)),
        Case("larger", "maximum", (side - 1, side - 3)),
    ]


def check(who: str, case: Case, found: Array, wanted: Array) -> None:
    if not np.array_equal(found, wanted):
        raise BenchmarkError(f"{who} gives a wrong result for {case}")


def time_ours(setup: Setup, case: Case, wanted: Array, *options: str) -> tuple[float, float]:
    """The median milliseconds, and the gigabytes a second."""
    a, b, c = (setup.scratch / f"{name}.npy" for name in "abc")
    report = json.loads(
        setup.run(
            "vyre-run",
            KERNELS / f"{case.kernel}.vyre",
            *(f"--device={setup.device}", f"--benchmark={setup.runs}", *options),
            *("--in", f"a={a}", "--in", f"b={b}", "--out", f"c={c}"),
        )
    )
    check("vyre", case, np.load(c, mmap_mode="r"), wanted)
    c.unlink()
    return report["median_ms"], report["gb_per_s"]


def measure(setup: Setup, case: Case, peer: Peer) -> list[str]:
    random = np.random.default_rng(0)
    inputs = [random.random(case.shape, dtype=np.float32) for _ in "ab"]
    for name, array in zip("ab", inputs):
        np.save(setup.scratch / f"{name}.npy", array)
    wanted = getattr(np, case.function)(*inputs)

    tuned_ms, rate = time_ours(setup, case, wanted)
    peer_ms, peer_result = peer.time(case.function, inputs, setup.runs)
    check(peer.name, case, peer_result, wanted)
    plain_ms, _ = time_ours(setup, case, wanted, "-O0")
    times = [f"{milliseconds:.3f}" for milliseconds in (plain_ms, tuned_ms, peer_ms)]
    size = " x ".join(map(str, case.shape))
    return [case.kernel, size, *times, f"{rate:.0f}", f"{peer_ms / tuned_ms:.3f}"]


def run(setup: Setup) -> None:
    device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    on_gpu = device["kind"] == "discrete"
    peer = best_peer(on_gpu)
    print_table(
        f"Kernels on {device['name']}, against {peer.name}. Medians of {setup.runs} runs.",
        ["Kernel", "Elements", "-O0 ms", "vyre ms", "Peer ms", "GB/s", "Peer / vyre"],
        [measure(setup, case, peer) for case in cases(28 if on_gpu else 24)],
    )
