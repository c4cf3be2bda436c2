"""Sums of floats with the expression `reduce`, whose tree is defined, beside PyTorch's sum."""

from torch import Tensor

from .case import CaseSet, Outputs
from .data import uniform_x

case = CaseSet("reduce")


@case("reduce", "the sum of each row", uniform_x, small=(37, 301), large=(16384, 6400), rtol=1e-5)
def reduce_rows(x: Tensor) -> Outputs:
    return {"y": x.sum(1)}


@case(
    "reduce", "the sum of each column", uniform_x, small=(301, 70), large=(25600, 4096), rtol=1e-5
)
def reduce_columns(x: Tensor) -> Outputs:
    return {"y": x.sum(0)}


@case("reduce", "the sum of a buffer", uniform_x, small=(70_001,), large=(105_000_000,), rtol=1e-5)
def reduce_buffer(x: Tensor) -> Outputs:
    return {"total": x.sum()[None]}
