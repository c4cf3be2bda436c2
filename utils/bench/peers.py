"""What kernels are timed against on a CUDA card: CUB, cuBLAS and PyTorch.

Each method of `Peers` is named after a kernel, and takes its inputs.
"""

import ctypes
import importlib
import statistics
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BenchmarkError, Setup

WARM_UP_RUNS = 5
Tensor = Any
Results = Mapping[str, Tensor]


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[[], Results]
    #: Gives the right results, where what is timed does not.
    reference: Callable[[], Results] | None = None


class Peers:
    def __init__(self, setup: Setup) -> None:
        try:
            self.torch = importlib.import_module("torch")
        except ImportError as error:
            raise BenchmarkError(f"{error}; the peers need PyTorch with CUDA") from error
        self.torch.backends.cuda.matmul.allow_tf32 = False
        self.setup = setup
        self.library: ctypes.CDLL | None = None

    def time(self, peer: Peer) -> float:
        """The median milliseconds of a run."""
        cuda = self.torch.cuda
        events = [cuda.Event(enable_timing=True) for _ in range(WARM_UP_RUNS + self.setup.runs)]
        peer.run()
        # The host stays ahead of the card, so the gaps between events hold no launch latency.
        cuda._sleep(20_000_000)
        for event in events:
            peer.run()
            event.record()
        cuda.synchronize()
        timed = events[WARM_UP_RUNS - 1 :]
        return float(statistics.median(a.elapsed_time(b) for a, b in zip(timed, timed[1:])))

    def load_cub(self) -> ctypes.CDLL:
        """Builds peers.cu, unless a `peers.so` lies beside the tools."""
        built = self.setup.bin / "peers.so"
        if not built.exists():
            built = self.setup.scratch / "peers.so"
            source = Path(__file__).with_suffix(".cu")
            command = ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler", "-fPIC"]
            if subprocess.run([*command, str(source), "-o", str(built)], check=False).returncode:
                raise BenchmarkError(f"nvcc cannot build {source}")
        return ctypes.CDLL(str(built.resolve()))

    def cub(self, function: str, x: Tensor, *extra: int | Tensor, **lengths: int) -> Peer:
        self.library = self.library or self.load_cub()
        primitive = getattr(self.library, function)
        results = {
            name: x.new_empty(size, dtype=self.torch.int32) for name, size in lengths.items()
        }

        def run() -> Results:
            arguments = [
                each if isinstance(each, int) else ctypes.c_void_p(each.data_ptr())
                for each in [x, x.numel(), *results.values(), *extra]
            ]
            if code := primitive(*arguments):
                raise BenchmarkError(f"CUB's {function} fails with CUDA error {code}")
            return results

        return Peer("CUB", run)

    def compiled(self, function: Callable[..., Results], *inputs: Tensor) -> Peer:
        self.torch.compiler.reset()
        fast: Callable[..., Results] = self.torch.compile(function, dynamic=False)
        return Peer("torch.compile", lambda: fast(*inputs))

    def copying(self, source: Tensor, reference: Callable[[], Results]) -> Peer:
        target = self.torch.empty_like(source)
        return Peer("device copy", lambda: {"copy": target.copy_(source)}, reference)

    def add(self, a: Tensor, b: Tensor) -> Peer:
        c = self.torch.empty_like(a)
        return Peer("PyTorch", lambda: {"c": self.torch.add(a, b, out=c)})

    add_guarded = add

    def larger(self, a: Tensor, b: Tensor) -> Peer:
        c = self.torch.empty_like(a)
        return Peer("PyTorch", lambda: {"c": self.torch.maximum(a, b, out=c)})

    def sum(self, x: Tensor) -> Peer:
        return self.cub("sum", x, total=1)

    def outliers(self, x: Tensor, limit: float) -> Peer:
        def find(x: Tensor) -> Results:
            size = (x - 0.5).abs()
            count = (size > limit).sum(dtype=self.torch.int32)
            return {"count": count, "worst": size.where(size > limit, 0).max()}

        return self.compiled(find, x)

    def histogram(self, x: Tensor) -> Peer:
        return self.cub("histogram", x, bins=256)

    def levels(self, x: Tensor, m: int) -> Peer:
        return self.cub("levels", x, m, bins=m)

    def compact(self, x: Tensor, limit: int, kept: Tensor) -> Peer:
        return self.cub("compact", x, kept=kept.numel(), count=1)

    def filter(self, x: Tensor, limit: int) -> Peer:
        select = self.cub("compact", x, kept=x.numel(), count=1)

        def kept() -> Results:
            results = select.run()
            return {"kept": results["kept"][: int(results["count"][0])]}

        return Peer(select.name, select.run, kept)

    def positions(self, x: Tensor, limit: float, found: Tensor) -> Peer:
        return self.cub("positions", x, found=found.numel(), count=1)

    def transpose(self, a: Tensor) -> Peer:
        return self.compiled(lambda a: {"t": a.t().contiguous()}, a)

    def swap_axes(self, a: Tensor, gain: float) -> Peer:
        return self.compiled(lambda a: {"t": (a * gain).transpose(1, 2).contiguous()}, a)

    def jacobi(self, field: Tensor) -> Peer:
        def relax() -> Results:
            x = self.torch.nn.functional.pad(field, (1, 1, 1, 1))
            return {"next": 0.25 * (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:])}

        return self.copying(field, relax)

    def blur(self, image: Tensor) -> Peer:
        def average() -> Results:
            functional = self.torch.nn.functional
            padded = functional.pad(image[None], (1, 1, 1, 1), mode="replicate")
            return {"result": functional.avg_pool2d(padded, 3, stride=1)}

        return self.copying(image, average)

    def softmax(self, x: Tensor) -> Peer:
        return self.compiled(lambda x: {"y": x.softmax(1)}, x)

    def layer_norm(self, x: Tensor, gain: Tensor, bias: Tensor) -> Peer:
        normalize = self.torch.nn.functional.layer_norm
        return self.compiled(lambda x, g, b: {"y": normalize(x, g.shape, g, b)}, x, gain, bias)

    def activate(self, x: Tensor, bias: float, gain: float) -> Peer:
        gelu = self.torch.nn.functional.gelu
        return self.compiled(lambda x: {"y": gelu(x + bias, approximate="tanh") * gain}, x)

    def distance(self, a: Tensor, b: Tensor) -> Peer:
        return self.compiled(lambda a, b: {"total": (a - b).square().sum()}, a, b)

    def matmul(self, a: Tensor, b: Tensor) -> Peer:
        c = a.new_empty(a.shape[0], b.shape[1])
        return Peer("cuBLAS", lambda: {"c": self.torch.mm(a, b, out=c)})

    def matmul_transposed(self, a: Tensor, b: Tensor) -> Peer:
        return self.matmul(a, b.t())

    def matmul_relu(self, a: Tensor, b: Tensor, bias: Tensor) -> Peer:
        return Peer("cuBLASLt", lambda: {"c": self.torch._addmm_activation(bias, a, b)})

    matmul_f16 = matmul
    matmul_transposed_f16 = matmul_transposed
    matmul_relu_f16 = matmul_relu

    def scan(self, x: Tensor, sums: Tensor) -> Peer:
        return self.cub("scan", x, sums=sums.numel())

    def sort(self, keys: Tensor) -> Peer:
        return self.cub("sort", keys, keys=keys.numel())

    sort_keys = sort

    def sort_pairs(self, keys: Tensor, values: Tensor) -> Peer:
        n = keys.numel()
        return self.cub("sort_pairs", keys, values, keys=n, values=n)

    def scan_inclusive(self, x: Tensor) -> Peer:
        return self.cub("scan", x, sums=x.numel())

    def fft_forward(self, x: Tensor) -> Peer:
        z = self.torch.view_as_complex(x)
        return Peer("torch.fft", lambda: {"x": self.torch.view_as_real(self.torch.fft.fft(z))})
