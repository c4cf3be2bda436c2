"""Times kernels beside their peers on a CUDA card, and checks their results against the peers'."""

import json
from typing import Any

import numpy as np
from cases import MEMORY_BOUND, PRIMITIVES, PRODUCTS, Kernel
from harness import BenchmarkError, Setup, print_table
from job import Job
from peers import Peers

LOG_SIZE = 28
#: Untuned kernels take up to a tenth of a second.
UNTUNED_RUNS = 5


def on_card(peers: Peers, value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    # PyTorch has few operations on unsigned words.
    return peers.torch.from_numpy(
        value.view(np.int32) if value.dtype == np.uint32 else value
    ).cuda()


def measure(job: Job, peers: Peers) -> list[str]:
    report, results = job.time(job.setup.runs)
    peer = getattr(peers, job.kernel.name)(
        **{name: on_card(peers, value) for name, value in job.inputs.items()}
    )
    peer_ms = peers.time(peer)
    found = {name: on_card(peers, value) for name, value in results.items()}
    job.check(found, (peer.reference or peer.run)(), lambda x: x.sort()[0], job.kernel.tolerance)
    untuned, _ = job.time(UNTUNED_RUNS, "-O0", keep=False)
    times = [f"{ms:.3f}" for ms in (untuned["median_ms"], report["median_ms"], peer_ms)]
    return [*job.label, peer.name, *times, f"{peer_ms / report['median_ms']:.2f}"]


def compare(setup: Setup, kernels: list[Kernel]) -> None:
    device = json.loads(setup.run("vyre-run", "--describe-device", f"--device={setup.device}"))
    if device["kind"] != "discrete":
        raise BenchmarkError(f"{device['name']} has no peers; run the suite 'untuned' on it")
    peers = Peers(setup)
    print_table(
        f"{device['name']}, {device['driver']}, PyTorch {peers.torch.__version__}. "
        f"Medians of {setup.runs} runs.",
        ["Kernel", "Sizes", "Peer", "-O0 ms", "vyre ms", "Peer ms", "Peer / vyre"],
        [
            setup.show(measure(Job(setup, kernel, sizes), peers))
            for kernel in kernels
            if setup.wants(kernel.name)
            for sizes in kernel.sizes(LOG_SIZE)
        ],
    )


def run(setup: Setup) -> None:
    compare(setup, MEMORY_BOUND)


def run_products(setup: Setup) -> None:
    compare(setup, PRODUCTS)


def run_primitives(setup: Setup) -> None:
    compare(setup, PRIMITIVES)
