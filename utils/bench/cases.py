"""The kernels that are timed, each with its inputs at any scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import KERNELS

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Random:
    """Floats from [0, 1), or integers of the whole range. `kind` is NumPy's name for the type."""

    shape: Shape
    kind: str = "float32"


Inputs = Mapping[str, Random | int | float]


@dataclass(frozen=True)
class Kernel:
    name: str
    #: The inputs for some sizes.
    inputs: Callable[..., Inputs]
    #: The sizes for about 2^N elements, and a nearby set that no power of two divides.
    sizes: Callable[[int], list[Shape]]
    outputs: tuple[str, ...]
    #: The error allowed, relative to the largest result.
    tolerance: float = 0
    #: A result whose first `count[0]` elements may come in any order.
    unordered: str | None = None
    file: Path | None = None
    options: tuple[str, ...] = field(default=())

    @property
    def path(self) -> Path:
        return self.file or KERNELS / f"{self.name}.vyre"


def line(log: int) -> list[Shape]:
    return [(1 << log,), ((1 << log) - 3,)]


def plane(log: int, log_width: int | None = None) -> list[Shape]:
    across = log // 2 if log_width is None else min(log_width, log - 2)
    height, width = 1 << log - across, 1 << across
    return [(height, width), (height - 1, width - 3)]


def planes(log: int) -> list[Shape]:
    return [(16, *shape) for shape in plane(log - 4)]


def cube(log: int) -> list[Shape]:
    side = 1 << log // 2 - 2
    others: list[Shape] = [(1000, 1000, 1000), (4000, 4008, 4004), (16, 4096, 4096)]
    return [(side, side, side), *(others if side == 4096 else [(side - 1, side + 1, side - 3)])]


def floats(*names: str, **scalars: float) -> Callable[..., Inputs]:
    return lambda *shape: {**{name: Random(shape) for name in names}, **scalars}


def words(*shape: int) -> Inputs:
    return {"x": Random(shape, "uint32")}


def product(kind: str, transposed: bool = False, bias: bool = False) -> Callable[..., Inputs]:
    return lambda m, k, n: {
        "a": Random((m, k), kind),
        "b": Random((n, k) if transposed else (k, n), kind),
        **({"bias": Random((n,), kind)} if bias else {}),
    }


def products(kind: str, suffix: str, tolerance: float) -> list[Kernel]:
    def variation(name: str, inputs: Callable[..., Inputs]) -> Kernel:
        return Kernel(
            name + suffix,
            inputs,
            lambda log: cube(log)[:1],
            ("c",),
            tolerance,
            file=KERNELS / f"{name}.vyre",
            options=("-D", "T=f16") if suffix else (),
        )

    return [
        Kernel(f"matmul{suffix}", product(kind), cube, ("c",), tolerance),
        variation("matmul_transposed", product(kind, transposed=True)),
        variation("matmul_relu", product(kind, bias=True)),
    ]


MEMORY_BOUND = [
    Kernel("add", floats("a", "b"), line, ("c",)),
    Kernel("add_guarded", floats("a", "b"), lambda log: line(log)[1:], ("c",)),
    Kernel("larger", floats("a", "b"), lambda log: plane(log)[1:], ("c",)),
    Kernel("sum", words, line, ("total",)),
    Kernel("outliers", floats("x", limit=0.25), line, ("count", "worst")),
    Kernel("histogram", words, line, ("bins",)),
    Kernel("levels", floats("x", m=1024), line, ("bins",)),
    Kernel(
        "compact",
        lambda n: {**words(n), "limit": 1 << 31, "kept": Random((n,), "uint32")},
        line,
        ("count", "kept"),
        unordered="kept",
    ),
    Kernel("filter", lambda n: {**words(n), "limit": 1 << 31}, line, ("kept",)),
    Kernel(
        "positions",
        lambda n: {"x": Random((n,)), "limit": 0.75, "found": Random((n,), "uint32")},
        line,
        ("count", "found"),
        unordered="found",
    ),
    Kernel("transpose", floats("a"), plane, ("t",)),
    Kernel("swap_axes", lambda *shape: {"a": Random(shape, "float16"), "gain": 2}, planes, ("t",)),
    Kernel("jacobi", floats("field"), plane, ("next",), 1e-6),
    Kernel("blur", floats("image"), plane, ("result",), 1e-6),
    Kernel("softmax", floats("x"), lambda log: plane(log, 12), ("y",), 1e-5),
    Kernel(
        "layer_norm",
        lambda rows, cols: {
            "x": Random((rows, cols)),
            "gain": Random((cols,)),
            "bias": Random((cols,)),
        },
        lambda log: plane(log, 10),
        ("y",),
        1e-5,
    ),
    Kernel("activate", floats("x", bias=-0.5, gain=2), line, ("y",), 1e-6),
    Kernel("distance", floats("a", "b"), line, ("total",), 1e-4),
]

PRODUCTS = [*products("float32", "", 1e-5), *products("float16", "_f16", 2e-3)]

PRIMITIVES = [
    Kernel(
        "scan",
        lambda n: {**words(n), "sums": Random((n,), "uint32")},
        line,
        ("sums",),
        file=EXAMPLES / "scan.vyre",
    ),
    Kernel(
        "sort",
        lambda n: {"keys": Random((n,), "uint32")},
        line,
        ("keys",),
        file=EXAMPLES / "sort.vyre",
    ),
]
