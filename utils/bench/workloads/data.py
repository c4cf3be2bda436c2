"""Random inputs that several workloads share."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Inputs


def normal(*shape: int, fan_in: int = 1) -> Tensor:
    """Normal values, scaled so that a sum of `fan_in` of them has variance 1."""
    return torch.randn(shape).mul_(fan_in**-0.5)


def uniform(*shape: int, low: float = 0.0, high: float = 1.0) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def integers(*shape: int, low: int = 0, high: int, dtype: torch.dtype = torch.int32) -> Tensor:
    return torch.randint(low, high, shape, dtype=dtype)


def octets(*shape: int, low: int = 0, high: int = 256) -> Tensor:
    return integers(*shape, low=low, high=high, dtype=torch.uint8)


def normal_x(*shape: int) -> Inputs:
    return {"x": normal(*shape)}


def uniform_x(*shape: int) -> Inputs:
    return {"x": uniform(*shape)}


def uniform_image(*shape: int) -> Inputs:
    return {"image": uniform(*shape)}


def offsets_of(lengths: Tensor) -> Tensor:
    return F.pad(lengths.cumsum(0), (1, 0)).int()


def csr_inputs(lengths: Tensor, band: int) -> Inputs:
    """A square matrix. The columns of a row ascend, and lie in a band about the diagonal."""
    n = len(lengths)
    offsets = offsets_of(lengths)
    row = torch.repeat_interleave(lengths.int())
    length = lengths.int()[row]
    place = torch.arange(len(row), dtype=torch.int32) - offsets[row]
    stride = band // length
    first = (row - band // 2).clamp_(0, n - band)
    columns = first + place * stride + integers(len(row), high=2**30) % stride
    values = normal(len(row)) * length.rsqrt()
    return {"offsets": offsets, "columns": columns, "values": values, "x": normal(n)}


def as_sparse(inputs: Inputs) -> Inputs:
    n = len(inputs["x"])
    matrix = torch.sparse_csr_tensor(inputs["offsets"], inputs["columns"], inputs["values"], (n, n))
    return {"matrix": matrix, "x": inputs["x"]}
