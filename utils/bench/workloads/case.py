"""A workload: a plain kernel in plain/NAME.vyre, its inputs, and its PyTorch peer.

The keys of the inputs are the parameters of the kernel, and the keys of a peer's result are its
results. No peer changes its inputs. Data is drawn on the CPU, so it is the same on every device,
and is scaled so that one tolerance serves both sizes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

KERNELS = Path(__file__).resolve().parents[1] / "plain"

Inputs = dict[str, Any]
Outputs = dict[str, Tensor]
Peer = Callable[..., Outputs]


@dataclass(frozen=True)
class Case:
    """A float passes where |got - expected| <= atol + rtol * |expected|; integers must be equal."""

    peer: Peer
    set_name: str
    family: str
    #: Where the kind of work comes from.
    origin: str
    #: Builds the inputs from the sizes in `small` or `large`.
    make: Callable[..., Inputs]
    small: tuple[int, ...]
    large: tuple[int, ...]
    rtol: float = 0.0
    atol: float = 0.0
    #: Turns the inputs into the peer's arguments, untimed. Such a peer is not compiled.
    prepare: Callable[[Inputs], Inputs] | None = None

    @property
    def name(self) -> str:
        return self.peer.__name__

    @property
    def kernel(self) -> Path:
        return KERNELS / f"{self.name}.vyre"

    def inputs(self, large: bool) -> Inputs:
        torch.default_generator.manual_seed(2026)
        return self.make(*(self.large if large else self.small))


class CaseSet:
    """A decorator that collects peers. It takes the fields of a `Case` from `family` on."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.cases: list[Case] = []

    def __call__(self, *fields: Any, **named: Any) -> Callable[[Peer], Peer]:
        def register(peer: Peer) -> Peer:
            self.cases.append(Case(peer, self.name, *fields, **named))
            return peer

        return register
