"""Thirty-two workloads as a newcomer would write them, two from each of sixteen families."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import CaseSet, Inputs, Outputs
from .data import (
    as_sparse,
    csr_inputs,
    integers,
    normal,
    normal_x,
    octets,
    uniform,
    uniform_image,
    uniform_x,
)

case = CaseSet("first")


# reduce_axis


@case(
    "reduce_axis",
    "KernelBench 1: sum over a dimension",
    uniform_x,
    small=(37, 301),
    large=(16384, 6000),
    rtol=3e-5,
)
def row_sum(x: Tensor) -> Outputs:
    return {"y": x.sum(1)}


@case(
    "reduce_axis",
    "PolyBench: covariance, the means",
    lambda n, m: {"data": uniform(n, m)},
    small=(301, 70),
    large=(24000, 4096),
    rtol=3e-5,
)
def column_mean(data: Tensor) -> Outputs:
    return {"mean": data.mean(0)}


# row_norm


@case(
    "row_norm",
    "KernelBench 1: LogSoftmax",
    normal_x,
    small=(37, 300),
    large=(12000, 4096),
    atol=3e-5,
)
def log_softmax(x: Tensor) -> Outputs:
    return {"y": F.log_softmax(x, 1)}


def group_norm_inputs(n: int, c: int, h: int, w: int, groups: int) -> Inputs:
    x = normal(n, c, h, w).add_(normal(n, c, 1, 1))
    return {"x": x, "gamma": normal(c), "beta": normal(c), "groups": groups, "eps": 1e-5}


@case(
    "row_norm",
    "KernelBench 1: GroupNorm",
    group_norm_inputs,
    small=(3, 12, 9, 14, 4),
    large=(32, 128, 112, 112, 32),
    rtol=1e-4,
    atol=2e-4,
)
def group_norm(x: Tensor, gamma: Tensor, beta: Tensor, groups: int, eps: float) -> Outputs:
    return {"y": F.group_norm(x, groups, gamma, beta, eps)}


# scan


@case(
    "scan",
    "KernelBench 1: cumsum",
    uniform_x,
    small=(37, 300),
    large=(12288, 4000),
    rtol=3e-5,
    atol=1e-6,
)
def row_cumsum(x: Tensor) -> Outputs:
    return {"y": x.cumsum(1)}


@case(
    "scan",
    "Futhark: scan",
    lambda n: {"x": integers(n, low=-100, high=101)},
    small=(20_011,),
    large=(50_000_000,),
)
def prefix_sum(x: Tensor) -> Outputs:
    return {"y": x.cumsum(0, dtype=torch.int32)}


# conv


def conv3x3_inputs(n: int, cin: int, cout: int, h: int, w: int) -> Inputs:
    weight = normal(cout, cin, 3, 3, fan_in=9 * cin)
    return {"x": normal(n, cin, h, w), "weight": weight, "bias": normal(cout)}


@case(
    "conv",
    "KernelBench 1: standard 2-D convolution; Halide: conv_layer",
    conv3x3_inputs,
    small=(2, 8, 12, 13, 18),
    large=(32, 64, 128, 56, 56),
    rtol=1e-4,
    atol=2e-4,
)
def conv3x3(x: Tensor, weight: Tensor, bias: Tensor) -> Outputs:
    return {"y": F.conv2d(x, weight, bias, padding=1)}


@case(
    "conv",
    "KernelBench 1: 1-D convolution, with one channel",
    lambda n, k: {"signal": normal(n), "taps": normal(k, fan_in=k)},
    small=(3001, 63),
    large=(10_000_000, 63),
    rtol=1e-5,
    atol=5e-5,
)
def fir_filter(signal: Tensor, taps: Tensor) -> Outputs:
    return {"y": F.conv1d(signal[None, None], taps[None, None])[0, 0]}


# window


@case(
    "window",
    "KernelBench 1: average pooling 2-D",
    lambda p, h, w: {"x": normal(p, h, w), "k": 3},
    small=(5, 20, 33),
    large=(2048, 222, 222),
    atol=2e-6,
)
def avg_pool(x: Tensor, k: int) -> Outputs:
    return {"y": F.avg_pool2d(x, k)}


@case(
    "window",
    "Halide: blur, widened to 5x5",
    uniform_image,
    small=(45, 72),
    large=(6000, 8000),
    atol=2e-6,
)
def box_blur(image: Tensor) -> Outputs:
    return {"blurred": F.avg_pool2d(image[None], 5, stride=1)[0]}


# stencil


@case(
    "stencil",
    "PolyBench: heat-3d",
    lambda *shape: {"u": uniform(*shape), "steps": 3},
    small=(11, 14, 20),
    large=(300, 300, 300),
    atol=3e-6,
)
def heat3d(u: Tensor, steps: int) -> Outputs:
    for _ in range(steps):
        around = (
            u[2:, 1:-1, 1:-1]
            + u[:-2, 1:-1, 1:-1]
            + u[1:-1, 2:, 1:-1]
            + u[1:-1, :-2, 1:-1]
            + u[1:-1, 1:-1, 2:]
            + u[1:-1, 1:-1, :-2]
        )
        u = u + F.pad(0.125 * (around - 6.0 * u[1:-1, 1:-1, 1:-1]), (1,) * 6)
    return {"u": u}


def fdtd2d_inputs(nx: int, ny: int) -> Inputs:
    return {"ex": normal(nx, ny), "ey": normal(nx, ny), "hz": normal(nx, ny), "source": normal(4)}


@case(
    "stencil",
    "PolyBench: fdtd-2d",
    fdtd2d_inputs,
    small=(37, 52),
    large=(3000, 4000),
    rtol=1e-5,
    atol=3e-5,
)
def fdtd2d(ex: Tensor, ey: Tensor, hz: Tensor, source: Tensor) -> Outputs:
    for t in range(source.shape[0]):
        ey = torch.cat([source[t].expand(1, ey.shape[1]), ey[1:] - 0.5 * (hz[1:] - hz[:-1])])
        ex = ex - F.pad(0.5 * (hz[:, 1:] - hz[:, :-1]), (1, 0))
        curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
        hz = hz - F.pad(0.7 * curl, (0, 1, 0, 1))
    return {"ex": ex, "ey": ey, "hz": hz}


# all_pairs


def nbody_inputs(n: int) -> Inputs:
    return {"bodies": torch.cat([normal(n, 3), uniform(n, 1, high=2 / n)], 1), "softening": 0.01}


@case(
    "all_pairs", "Futhark: nbody", nbody_inputs, small=(301,), large=(16000,), rtol=3e-5, atol=3e-6
)
def nbody(bodies: Tensor, softening: float) -> Outputs:
    x, y, z, mass = bodies.unbind(1)
    dx, dy, dz = x - x[:, None], y - y[:, None], z - z[:, None]
    inverse = torch.rsqrt(dx * dx + dy * dy + dz * dz + softening)
    s = mass * inverse * inverse * inverse
    return {"acceleration": torch.stack([(dx * s).sum(1), (dy * s).sum(1), (dz * s).sum(1)], 1)}


def nearest_centroid_inputs(n: int, k: int, features: int) -> Inputs:
    """Points in tight clusters, so that rounding cannot change which centroid is nearest."""
    centroids = normal(k, features)
    points = centroids[integers(n, high=k)] + 0.3 * normal(n, features)
    return {"points": points, "centroids": centroids}


@case(
    "all_pairs",
    "Rodinia: kmeans",
    nearest_centroid_inputs,
    small=(301, 20, 34),
    large=(494_020, 128, 34),
    rtol=1e-5,
    atol=2e-4,
)
def nearest_centroid(points: Tensor, centroids: Tensor) -> Outputs:
    partial, label = torch.addmm(centroids.square().sum(1), points, centroids.T, alpha=-2).min(1)
    return {"label": label, "distance": partial + points.square().sum(1)}


# attention


def qkv(*shape: int) -> Inputs:
    return {name: normal(*shape) for name in "qkv"}


@case(
    "attention",
    "KernelBench 1: scaled dot-product attention",
    qkv,
    small=(3, 50, 32),
    large=(32, 1024, 64),
    rtol=1e-4,
    atol=2e-5,
)
def attention(q: Tensor, k: Tensor, v: Tensor) -> Outputs:
    return {"o": F.scaled_dot_product_attention(q[None], k[None], v[None])[0]}


@case(
    "attention",
    "KernelBench 1: scaled dot-product attention, f16",
    lambda *shape: {name: normal(*shape).half() for name in "qkv"},
    small=(2, 2, 70, 64),
    large=(4, 16, 2048, 64),
    rtol=2e-3,
    atol=5e-4,
)
def attention_f16(q: Tensor, k: Tensor, v: Tensor) -> Outputs:
    return {"o": F.scaled_dot_product_attention(q, k, v)}


# matvec


@case(
    "matvec",
    "PolyBench: atax",
    lambda m, n: {"a": normal(m, n, fan_in=n), "x": normal(n)},
    small=(190, 210),
    large=(9500, 10500),
    rtol=2e-5,
    atol=5e-5,
)
def atax(a: Tensor, x: Tensor) -> Outputs:
    return {"y": a.T @ (a @ x)}


@case(
    "matvec",
    "PolyBench: gesummv",
    lambda n: {
        "alpha": 1.5,
        "beta": 1.2,
        "a": normal(n, n),
        "b": normal(n, n),
        "x": normal(n, fan_in=n),
    },
    small=(250,),
    large=(7000,),
    rtol=2e-5,
    atol=5e-5,
)
def gesummv(alpha: float, beta: float, a: Tensor, b: Tensor, x: Tensor) -> Outputs:
    return {"y": torch.addmv(b @ x, a, x, beta=beta, alpha=alpha)}


# product


@case(
    "product",
    "KernelBench 1: matrix product with A transposed",
    lambda k, m, n: {"a": normal(k, m), "b": normal(k, n, fan_in=k)},
    small=(90, 70, 52),
    large=(4096, 2048, 1536),
    rtol=2e-5,
    atol=5e-5,
)
def matmul_at_b(a: Tensor, b: Tensor) -> Outputs:
    return {"c": a.T @ b}


@case(
    "product",
    "PolyBench: syrk, both triangles, f16",
    lambda n, k: {
        "alpha": 1.5,
        "beta": 1.25,
        "a": normal(n, k).mul_(k**-0.25).half(),
        "c": normal(n, n).half(),
    },
    small=(72, 88),
    large=(4000, 2560),
    rtol=2e-3,
    atol=4e-3,
)
def syrk_f16(alpha: float, beta: float, a: Tensor, c: Tensor) -> Outputs:
    return {"c": torch.addmm(c, a, a.T, beta=beta, alpha=alpha)}


# sparse


def skewed_inputs(n: int, longest: int) -> Inputs:
    """Pareto row lengths: a quarter of the rows are empty, the mean is about 25."""
    lengths = (6 * uniform(n, low=1e-9) ** -0.83 - 6.6).clamp_(0, longest).long()
    return csr_inputs(lengths, n)


@case(
    "sparse",
    "Futhark: sparse matrix-vector product, on a graph like pagerank's",
    skewed_inputs,
    small=(1500, 1200),
    large=(1_200_000, 50_000),
    rtol=2e-5,
    atol=5e-5,
    prepare=as_sparse,
)
def spmv_skewed(matrix: Tensor, x: Tensor) -> Outputs:
    return {"y": torch.mv(matrix, x)}


@case(
    "sparse",
    "Futhark: reduce_by_index; Rodinia: kmeans, the update",
    lambda n, dim, s: {"rows": normal(n, dim), "index": integers(n, high=s), "segments": s},
    small=(700, 24, 45),
    large=(1_200_000, 64, 50_000),
    rtol=1e-5,
    atol=5e-5,
)
def scatter_add(rows: Tensor, index: Tensor, segments: int) -> Outputs:
    return {"sums": rows.new_zeros(segments, rows.shape[1]).index_add_(0, index, rows)}


# layout


@case("layout", "channels last", normal_x, small=(2, 12, 9, 14), large=(64, 96, 90, 90))
def nchw_to_nhwc(x: Tensor) -> Outputs:
    return {"y": x.permute(0, 2, 3, 1).contiguous()}


@case("layout", "depth to space", normal_x, small=(2, 48, 7, 10), large=(8, 48, 270, 480))
def pixel_shuffle(x: Tensor) -> Outputs:
    return {"y": F.pixel_shuffle(x, 4)}


# elementwise


def black_scholes_inputs(n: int) -> Inputs:
    prices = {"spot": uniform(n, low=5, high=30), "strike": uniform(n, low=1, high=100)}
    return {**prices, "years": uniform(n, low=0.25, high=10), "rate": 0.02, "volatility": 0.3}


@case(
    "elementwise",
    "Futhark: Black-Scholes",
    black_scholes_inputs,
    small=(3001,),
    large=(20_000_000,),
    rtol=1e-5,
    atol=1e-4,
)
def black_scholes(
    spot: Tensor, strike: Tensor, years: Tensor, rate: float, volatility: float
) -> Outputs:
    spread = volatility * years.sqrt()
    d1 = (torch.log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread
    discounted = strike * torch.exp(-rate * years)
    n1, n2 = torch.special.ndtr(d1), torch.special.ndtr(d1 - spread)
    return {"call": spot * n1 - discounted * n2, "put": discounted * (1 - n2) - spot * (1 - n1)}


def rope_inputs(batch: int, seq: int, heads: int, half: int) -> Inputs:
    angles = torch.outer(torch.arange(seq), 10000.0 ** (-torch.arange(half) / half))
    return {"x": normal(batch, seq, heads, 2 * half), "cos": angles.cos(), "sin": angles.sin()}


@case(
    "elementwise",
    "rotary position embedding",
    rope_inputs,
    small=(2, 19, 3, 16),
    large=(8, 1500, 32, 64),
    atol=3e-6,
)
def rope(x: Tensor, cos: Tensor, sin: Tensor) -> Outputs:
    first, second = x.chunk(2, -1)
    cos, sin = cos[:, None], sin[:, None]
    return {"y": torch.cat([first * cos - second * sin, second * cos + first * sin], -1)}


# image


# One unit in the last place of a coordinate near 1920 moves a result by 1e-4.
@case(
    "image",
    "Halide: resize",
    lambda p, h, w, new_h, new_w: {"image": uniform(p, h, w), "new_h": new_h, "new_w": new_w},
    small=(3, 27, 48, 37, 61),
    large=(18, 1080, 1920, 1440, 2560),
    atol=5e-4,
)
def bilinear_resize(image: Tensor, new_h: int, new_w: int) -> Outputs:
    return {"resized": F.interpolate(image[None], (new_h, new_w), mode="bilinear")[0]}


def middle(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return a.minimum(b).maximum(a.maximum(b).minimum(c))


@case(
    "image",
    "a median filter",
    lambda h, w: {"image": octets(h, w)},
    small=(37, 54),
    large=(8000, 10000),
)
def median3x3(image: Tensor) -> Outputs:
    """Sorts each column of three, then takes the median of three candidates."""
    a, b, c = image[:-2], image[1:-1], image[2:]
    low, mid, high = a.minimum(b).minimum(c), middle(a, b, c), a.maximum(b).maximum(c)
    low = low[:, :-2].maximum(low[:, 1:-1]).maximum(low[:, 2:])
    high = high[:, :-2].minimum(high[:, 1:-1]).minimum(high[:, 2:])
    return {"median": middle(low, middle(mid[:, :-2], mid[:, 1:-1], mid[:, 2:]), high)}


# reduce_all


def dot_inputs(n: int) -> Inputs:
    """Barely correlated: the sum is far from zero, yet small enough to add one by one in f32."""
    x = normal(n)
    return {"x": x, "y": normal(n).add_(x, alpha=10 * n**-0.5)}


@case(
    "reduce_all", "Futhark: dot product", dot_inputs, small=(3001,), large=(48_000_000,), rtol=4e-4
)
def dot(x: Tensor, y: Tensor) -> Outputs:
    return {"result": torch.dot(x, y)[None]}


@case(
    "reduce_all",
    "KernelBench 1: MSELoss",
    lambda n: {"prediction": normal(n), "target": normal(n)},
    small=(70_001,),
    large=(50_000_000,),
    rtol=5e-5,
)
def mse_loss(prediction: Tensor, target: Tensor) -> Outputs:
    return {"loss": F.mse_loss(prediction, target)[None]}


# bytes


@case(
    "bytes",
    "Rodinia: mummergpu, as a plain search in four letters",
    lambda n, m: {"text": octets(n, low=65, high=69), "pattern": octets(m, low=65, high=69)},
    small=(50_021, 4),
    large=(200_000_000, 8),
)
def substring_count(text: Tensor, pattern: Tensor) -> Outputs:
    starts = len(text) - len(pattern) + 1
    match = text[:starts] == pattern[0]
    for j in range(1, len(pattern)):
        match &= text[j : j + starts] == pattern[j]
    return {"count": match.sum(dtype=torch.int32)[None]}


def hamming_inputs(n: int, words: int) -> Inputs:
    codes = integers(n + 1, words, low=-(2**31), high=2**31)
    return {"codes": codes[:n], "query": codes[n].clone()}


@case("bytes", "search among binary codes", hamming_inputs, small=(1001, 8), large=(10_000_000, 8))
def hamming(codes: Tensor, query: Tensor) -> Outputs:
    """PyTorch has no popcount, so the bits are added in parallel within each word."""
    v = codes ^ query
    v = v - (v >> 1 & 0x55555555)
    v = (v & 0x33333333) + (v >> 2 & 0x33333333)
    v = (v + (v >> 4)) & 0x0F0F0F0F
    return {"distance": (v * 0x01010101 >> 24).sum(1, dtype=torch.int32)}
