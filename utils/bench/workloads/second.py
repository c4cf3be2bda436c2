"""Twenty-four more workloads, two from each of the twelve memory-bound families."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import CaseSet, Inputs, Outputs
from .data import as_sparse, csr_inputs, integers, normal, normal_x, octets, uniform, uniform_image

case = CaseSet("second")


# reduce_axis


@case(
    "reduce_axis",
    "KernelBench 1: argmax over a dimension",
    normal_x,
    small=(3, 41, 70),
    large=(128, 256, 3200),
)
def argmax_middle(x: Tensor) -> Outputs:
    return {"index": x.argmax(1)}


def batch_norm_stats_inputs(n: int, c: int, h: int, w: int) -> Inputs:
    return {"x": normal(n, c, h, w).add_(uniform(c, 1, 1, low=-0.5, high=0.5))}


@case(
    "reduce_axis",
    "KernelBench 1: BatchNorm, the statistics",
    batch_norm_stats_inputs,
    small=(5, 12, 7, 9),
    large=(128, 4096, 14, 14),
    rtol=1e-4,
    atol=2e-5,
)
def batch_norm_stats(x: Tensor) -> Outputs:
    variance, mean = torch.var_mean(x, (0, 2, 3), correction=0)
    return {"mean": mean, "variance": variance}


# row_norm


@case(
    "row_norm",
    "KernelBench 1: RMSNorm",
    lambda *shape: {"x": normal(*shape), "eps": 1e-5},
    small=(2, 12, 9, 14),
    large=(16, 64, 224, 224),
    rtol=1e-5,
    atol=1e-6,
)
def rms_norm_channels(x: Tensor, eps: float) -> Outputs:
    return {"y": x * torch.rsqrt(x.square().mean(1, keepdim=True) + eps)}


@case(
    "row_norm",
    "KernelBench 1: CrossEntropyLoss, for each sample",
    lambda n, classes: {"logits": normal(n, classes), "labels": integers(n, high=classes)},
    small=(37, 300),
    large=(25600, 4096),
    atol=5e-5,
)
def cross_entropy(logits: Tensor, labels: Tensor) -> Outputs:
    return {"loss": F.cross_entropy(logits, labels.long(), reduction="none")}


# scan


@case(
    "scan",
    "KernelBench 1: masked cumsum",
    lambda *shape: {"x": uniform(*shape), "mask": octets(*shape, high=2)},
    small=(37, 300),
    large=(24000, 2048),
    rtol=3e-5,
    atol=1e-6,
)
def masked_cumsum(x: Tensor, mask: Tensor) -> Outputs:
    return {"y": (x * mask).cumsum(1)}


@case(
    "scan",
    "Futhark: a linear recurrence",
    lambda *shape: {"decay": uniform(*shape), "x": normal(*shape)},
    small=(16, 301),
    large=(16, 2_400_000),
    rtol=1e-5,
    atol=1e-5,
)
def linear_recurrence(decay: Tensor, x: Tensor) -> Outputs:
    """PyTorch has no such scan. The steps are few, so that torch.compile can unroll them."""
    states = [x[0]]
    for t in range(1, len(x)):
        states.append(decay[t] * states[-1] + x[t])
    return {"h": torch.stack(states)}


# window


@case(
    "window",
    "KernelBench 1: max pooling 2-D, padded",
    normal_x,
    small=(5, 20, 34),
    large=(8192, 112, 112),
)
def max_pool_padded(x: Tensor) -> Outputs:
    return {"y": F.max_pool2d(x, 3, stride=2, padding=1)}


@case(
    "window",
    "KernelBench 1: depthwise convolution",
    lambda n, c, h, w: {"x": normal(n, c, h, w), "weight": normal(c, 3, 3, fan_in=9)},
    small=(2, 5, 13, 18),
    large=(32, 128, 112, 112),
    rtol=1e-5,
    atol=1e-5,
)
def depthwise3x3(x: Tensor, weight: Tensor) -> Outputs:
    return {"y": F.conv2d(x, weight[:, None], groups=len(weight))}


# stencil


def hotspot_inputs(h: int, w: int) -> Inputs:
    chip = {"heat": uniform(h, w, low=320, high=345), "power": uniform(h, w)}
    return {**chip, "rate": 0.3, "gx": 0.1, "gy": 0.12, "gz": 0.01, "ambient": 300.0}


@case("stencil", "Rodinia: hotspot", hotspot_inputs, small=(37, 52), large=(6000, 6400), rtol=1e-6)
def hotspot(
    heat: Tensor, power: Tensor, rate: float, gx: float, gy: float, gz: float, ambient: float
) -> Outputs:
    padded = F.pad(heat[None], (1, 1, 1, 1), mode="replicate")[0]
    along_x = padded[1:-1, :-2] + padded[1:-1, 2:] - 2 * heat
    along_y = padded[:-2, 1:-1] + padded[2:, 1:-1] - 2 * heat
    return {"next": heat + rate * (power + gx * along_x + gy * along_y + gz * (ambient - heat))}


@case(
    "stencil",
    "Futhark: the game of life",
    lambda h, w: {"board": octets(h, w, high=2)},
    small=(37, 52),
    large=(8000, 10240),
)
def life(board: Tensor) -> Outputs:
    column = board + board.roll(1, 0) + board.roll(-1, 0)
    around = column + column.roll(1, 1) + column.roll(-1, 1) - board
    return {"next": ((around == 3) | ((around == 2) & (board == 1))).to(torch.uint8)}


# matvec


@case(
    "matvec",
    "PolyBench: bicg",
    lambda n, m: {"a": normal(n, m), "p": normal(m, fan_in=m), "r": normal(n, fan_in=n)},
    small=(190, 210),
    large=(10240, 9600),
    rtol=2e-5,
    atol=5e-5,
)
def bicg(a: Tensor, p: Tensor, r: Tensor) -> Outputs:
    return {"q": a @ p, "s": r @ a}


@case(
    "matvec",
    "KernelBench 1: matrix-vector product, f16",
    lambda m, n: {"weight": normal(m, n).half(), "x": normal(n, fan_in=n).half()},
    small=(70, 264),
    large=(28672, 8192),
    rtol=2e-3,
    atol=4e-3,
)
def matvec_f16(weight: Tensor, x: Tensor) -> Outputs:
    return {"y": weight @ x}


# sparse


def embedding_bag_inputs(words: int, dim: int, bags: int, length: int) -> Inputs:
    return {"table": normal(words, dim), "ids": integers(bags, length, high=words)}


@case(
    "sparse",
    "the lookup of a recommendation model",
    embedding_bag_inputs,
    small=(200, 24, 45, 7),
    large=(500_000, 128, 50_000, 20),
    rtol=1e-5,
    atol=2e-5,
)
def embedding_bag(table: Tensor, ids: Tensor) -> Outputs:
    return {"sums": F.embedding_bag(ids, table, mode="sum")}


@case(
    "sparse",
    "Futhark: sparse matrix-vector product, on a banded matrix",
    lambda n, band: csr_inputs(integers(n, low=24, high=33, dtype=torch.int64), band),
    small=(700, 128),
    large=(1_600_000, 4096),
    rtol=2e-5,
    atol=2e-5,
    prepare=as_sparse,
)
def spmv_uniform(matrix: Tensor, x: Tensor) -> Outputs:
    return {"y": torch.mv(matrix, x)}


# layout


@case("layout", "the heads of attention", normal_x, small=(2, 19, 3, 16), large=(16, 2048, 25, 64))
def split_heads(x: Tensor) -> Outputs:
    return {"y": x.transpose(1, 2).contiguous()}


@case(
    "layout",
    "images as a network reads them",
    lambda *shape: {"images": octets(*shape, 3)},
    small=(2, 13, 18),
    large=(128, 480, 512),
    atol=5e-7,
)
def hwc_to_chw(images: Tensor) -> Outputs:
    return {"planes": images.permute(0, 3, 1, 2).contiguous() / 255}


# elementwise


def adam_inputs(n: int) -> Inputs:
    state = {"weight": normal(n), "m": normal(n), "v": uniform(n, low=0.01), "gradient": normal(n)}
    return {**state, "rate": 0.01, "beta1": 0.9, "beta2": 0.99, "eps": 1e-8}


@case(
    "elementwise",
    "a step of the Adam optimizer",
    adam_inputs,
    small=(3001,),
    large=(16_000_000,),
    rtol=1e-5,
    atol=2e-6,
)
def adam(
    weight: Tensor,
    m: Tensor,
    v: Tensor,
    gradient: Tensor,
    rate: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> Outputs:
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient * gradient
    return {"weight": weight - rate * m / (v.sqrt() + eps), "m": m, "v": v}


@case(
    "elementwise",
    "the gate of a transformer's feed-forward layer, f16",
    lambda rows, hidden: {"x": normal(rows, 2 * hidden).half()},
    small=(19, 88),
    large=(7000, 11008),
    rtol=3e-3,
    atol=1e-4,
)
def swiglu_f16(x: Tensor) -> Outputs:
    gate, up = x.chunk(2, 1)
    return {"y": F.silu(gate) * up}


# image


@case(
    "image",
    "Halide: RGB to grey",
    lambda h, w: {"image": octets(h, w, 3)},
    small=(37, 54),
    large=(10000, 10240),
)
def rgb_to_grey(image: Tensor) -> Outputs:
    red, green, blue = image.int().unbind(2)
    return {"grey": ((77 * red + 150 * green + 29 * blue + 128) >> 8).to(torch.uint8)}


@case(
    "image",
    "Halide: the gradients of harris; Sobel's operator",
    uniform_image,
    small=(37, 54),
    large=(7000, 8000),
    rtol=1e-5,
    atol=5e-6,
)
def sobel(image: Tensor) -> Outputs:
    p = F.pad(image[None], (1, 1, 1, 1), mode="replicate")[0]
    gx = p[:-2, 2:] - p[:-2, :-2] + 2 * (p[1:-1, 2:] - p[1:-1, :-2]) + p[2:, 2:] - p[2:, :-2]
    gy = p[2:, :-2] - p[:-2, :-2] + 2 * (p[2:, 1:-1] - p[:-2, 1:-1]) + p[2:, 2:] - p[:-2, 2:]
    return {"edges": (gx * gx + gy * gy).sqrt()}


# reduce_all


@case(
    "reduce_all",
    "Futhark: reduce",
    lambda n: {"x": integers(n, low=-100, high=101)},
    small=(20_011,),
    large=(105_000_000,),
)
def integer_sum(x: Tensor) -> Outputs:
    return {"total": x.sum(dtype=torch.int32)[None]}


@case(
    "reduce_all",
    "the test of convergence of an iterative solver",
    lambda n: {"before": normal(n), "after": normal(n)},
    small=(20_011,),
    large=(54_000_000,),
)
def largest_change(before: Tensor, after: Tensor) -> Outputs:
    return {"change": (after - before).abs().max()[None]}


# bytes


def base64_inputs(groups: int) -> Inputs:
    letters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    return {"data": octets(3 * groups), "alphabet": torch.tensor(list(letters), dtype=torch.uint8)}


@case("bytes", "RFC 4648: base 64", base64_inputs, small=(1001,), large=(32_000_000,))
def base64(data: Tensor, alphabet: Tensor) -> Outputs:
    a, b, c = data.view(-1, 3).int().unbind(1)
    shifts = 18 - 6 * torch.arange(4, dtype=torch.int32, device=data.device)
    bits = (a << 16) | (b << 8) | c
    return {"text": alphabet[(bits[:, None] >> shifts) & 63].flatten()}


@case(
    "bytes",
    "ASCII text in capitals",
    lambda n: {"text": octets(n, low=32, high=127)},
    small=(5003,),
    large=(220_000_000,),
)
def to_upper(text: Tensor) -> Outputs:
    return {"upper": torch.where((text >= 97) & (text <= 122), text - 32, text)}
