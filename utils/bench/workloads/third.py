"""Twenty-four workloads of the memory-bound families, in other spellings and at odd sizes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import CaseSet, Inputs, Outputs
from .data import integers, normal, normal_x, octets, offsets_of, uniform, uniform_image, uniform_x

case = CaseSet("third")


# reduce_axis


@case(
    "reduce_axis",
    "the range of each feature of a table",
    normal_x,
    small=(301, 71),
    large=(20011, 5303),
)
def column_range(x: Tensor) -> Outputs:
    return {"low": x.amin(0), "high": x.amax(0)}


@case(
    "reduce_axis",
    "a mean that skips missing readings",
    lambda *shape: {"x": uniform(*shape, low=-0.25)},
    small=(37, 301),
    large=(35023, 3001),
    rtol=3e-5,
)
def valid_mean(x: Tensor) -> Outputs:
    count = (x >= 0).sum(1, dtype=torch.int32)
    return {"mean": x.relu().sum(1) / count, "count": count}


# row_norm


@case(
    "row_norm",
    "KernelBench 1: L2Norm",
    normal_x,
    small=(37, 301),
    large=(52009, 1001),
    rtol=2e-5,
    atol=1e-7,
)
def l2_normalise(x: Tensor) -> Outputs:
    return {"y": F.normalize(x, dim=1)}


def padded_softmax_inputs(batch: int, rows: int, n: int) -> Inputs:
    lengths = integers(batch, low=3 * n // 4, high=n + 1)
    lengths[1] = 0
    return {"scores": normal(batch, rows, n), "lengths": lengths}


@case(
    "row_norm",
    "softmax over sequences of several lengths",
    padded_softmax_inputs,
    small=(3, 13, 77),
    large=(61, 1171, 773),
    rtol=5e-5,
    atol=1e-8,
)
def padded_softmax(scores: Tensor, lengths: Tensor) -> Outputs:
    padding = torch.arange(scores.shape[2], device=scores.device) >= lengths[:, None, None]
    return {"y": scores.masked_fill(padding, -torch.inf).softmax(2).masked_fill(padding, 0)}


# scan


@case(
    "scan",
    "KernelBench 1: reverse cumsum",
    uniform_x,
    small=(37, 301),
    large=(17011, 3001),
    rtol=3e-5,
    atol=1e-6,
)
def reverse_cumsum(x: Tensor) -> Outputs:
    return {"y": x.flip(1).cumsum(1).flip(1)}


@case(
    "scan",
    "KernelBench 1: exclusive cumsum, over a middle dimension",
    uniform_x,
    small=(3, 41, 71),
    large=(37, 301, 4507),
    rtol=3e-5,
    atol=1e-6,
)
def exclusive_cumsum(x: Tensor) -> Outputs:
    return {"y": F.pad(x[:, :-1], (0, 0, 1, 0)).cumsum(1)}


# window


@case(
    "window",
    "KernelBench 1: max pooling 1-D, dilated",
    lambda *shape: {"x": normal(*shape), "k": 5, "dilation": 3},
    small=(7, 301),
    large=(2503, 20011),
)
def max_pool_dilated(x: Tensor, k: int, dilation: int) -> Outputs:
    reach = k // 2 * dilation
    padded = F.pad(x, (reach, reach), value=-torch.inf)
    return {"y": F.max_pool1d(padded, k, stride=1, dilation=dilation)}


@case(
    "window",
    "KernelBench 1: average pooling 3-D",
    normal_x,
    small=(3, 7, 9, 13),
    large=(211, 61, 83, 91),
    atol=3e-6,
)
def avg_pool3d(x: Tensor) -> Outputs:
    return {"y": F.avg_pool3d(x, 3, stride=2)}


# stencil


def wave2d_inputs(h: int, w: int) -> Inputs:
    return {"before": normal(h, w), "now": normal(h, w), "speed": uniform(h, w, high=0.3)}


@case(
    "stencil",
    "the wave equation, to the fourth order",
    wave2d_inputs,
    small=(37, 53),
    large=(5003, 5501),
    rtol=1e-5,
    atol=1e-5,
)
def wave2d(before: Tensor, now: Tensor, speed: Tensor) -> Outputs:
    p = F.pad(now, (2, 2, 2, 2))
    near = p[1:-3, 2:-2] + p[3:-1, 2:-2] + p[2:-2, 1:-3] + p[2:-2, 3:-1]
    far = p[:-4, 2:-2] + p[4:, 2:-2] + p[2:-2, :-4] + p[2:-2, 4:]
    return {"next": 2 * now - before + speed * (near * (4 / 3) - far / 12 - 5 * now)}


@case(
    "stencil",
    "Rodinia: pathfinder",
    lambda rows, n: {"wall": integers(rows, n, high=10), "cost": integers(n, high=10)},
    small=(3, 1001),
    large=(3, 15_000_017),
)
def pathfinder(wall: Tensor, cost: Tensor) -> Outputs:
    for t in range(len(wall)):
        padded = F.pad(cost, (1, 1), value=2**30)
        cost = wall[t] + padded[:-2].minimum(padded[2:]).minimum(cost)
    return {"cost": cost}


# matvec


def matvec_i8_inputs(m: int, n: int) -> Inputs:
    weight, x = (integers(*shape, low=-127, high=128, dtype=torch.int8) for shape in [(m, n), (n,)])
    return {"weight": weight, "x": x, "scale": uniform(m, high=1e-4)}


@case(
    "matvec", "a quantised layer", matvec_i8_inputs, small=(71, 263), large=(50021, 8191), rtol=1e-6
)
def matvec_i8(weight: Tensor, x: Tensor, scale: Tensor) -> Outputs:
    return {"y": (weight.int() * x.int()).sum(1, dtype=torch.int32) * scale}


@case(
    "matvec",
    "the values of attention, for one query",
    lambda b, m, n: {"p": normal(b, m, fan_in=m), "values": normal(b, m, n)},
    small=(5, 61, 27),
    large=(1031, 811, 127),
    rtol=2e-5,
    atol=3e-5,
)
def batched_vecmat(p: Tensor, values: Tensor) -> Outputs:
    return {"y": torch.bmm(p[:, None], values)[:, 0]}


# sparse


def spmv_ell_inputs(n: int, width: int) -> Inputs:
    """Rows are at least two thirds full, and -1 pads them. Columns lie near the diagonal."""
    near = torch.arange(n, dtype=torch.int32)[:, None] + integers(n, width, low=-300, high=301)
    padding = torch.arange(width) >= integers(n, 1, low=2 * width // 3, high=width + 1)
    columns = near.clamp_(0, n - 1).masked_fill_(padding, -1)
    return {"columns": columns, "values": normal(n, width, fan_in=width), "x": normal(n)}


@case(
    "sparse",
    "sparse matrix-vector product in the ELLPACK format",
    spmv_ell_inputs,
    small=(701, 11),
    large=(1_900_009, 27),
    rtol=2e-5,
    atol=2e-5,
)
def spmv_ell(columns: Tensor, values: Tensor, x: Tensor) -> Outputs:
    return {"y": torch.where(columns >= 0, values * x[columns.clamp(min=0)], 0).sum(1)}


def segment_max_inputs(segments: int, longest: int) -> Inputs:
    offsets = offsets_of(integers(segments, low=1, high=longest + 1))
    return {"offsets": offsets, "x": normal(int(offsets[-1]))}


@case(
    "sparse",
    "Futhark: segmented reduce",
    segment_max_inputs,
    small=(53, 301),
    large=(100_003, 2001),
    prepare=dict,
)
def segment_max(offsets: Tensor, x: Tensor) -> Outputs:
    return {"top": torch.segment_reduce(x, "max", offsets=offsets, unsafe=True)}


# layout


@case(
    "layout",
    "the patches of a vision transformer",
    lambda *shape: {"x": normal(*shape), "p": 7},
    small=(2, 3, 21, 35),
    large=(331, 3, 217, 245),
)
def patchify(x: Tensor, p: int) -> Outputs:
    n, c, h, w = x.shape
    return {
        "y": x.view(n, c, h // p, p, w // p, p).permute(0, 2, 4, 1, 3, 5).contiguous().flatten()
    }


@case(
    "layout",
    "a batch of matrices, each turned by a quarter",
    normal_x,
    small=(3, 37, 53),
    large=(53, 997, 1003),
)
def quarter_turn(x: Tensor) -> Outputs:
    return {"y": x.rot90(1, (1, 2)).contiguous()}


# elementwise


@case(
    "elementwise",
    "KernelBench 2: bias, LeakyReLU and a residual",
    lambda rows, n: {
        "x": normal(rows, n),
        "bias": normal(n),
        "skip": normal(rows, n),
        "slope": 0.1,
    },
    small=(37, 301),
    large=(12007, 3001),
    atol=2e-6,
)
def bias_leaky_residual(x: Tensor, bias: Tensor, skip: Tensor, slope: float) -> Outputs:
    return {"y": F.leaky_relu(x + bias, slope) + skip}


def dequantise_inputs(rows: int, n: int) -> Inputs:
    return {"q": octets(rows, n), "scale": uniform(rows), "zero": uniform(rows, high=255)}


@case(
    "elementwise",
    "8-bit weights, with a scale for each row",
    dequantise_inputs,
    small=(37, 301),
    large=(21001, 4099),
    rtol=1e-6,
    atol=5e-5,
)
def dequantise(q: Tensor, scale: Tensor, zero: Tensor) -> Outputs:
    return {"y": (q - zero[:, None]) * scale[:, None]}


# image


@case(
    "image",
    "an RGBA layer over an RGB image",
    lambda h, w: {"layer": octets(h, w, 4), "back": octets(h, w, 3)},
    small=(37, 53),
    large=(6007, 7001),
)
def alpha_blend(layer: Tensor, back: Tensor) -> Outputs:
    alpha = layer[..., 3:].int()
    return {
        "blended": ((layer[..., :3] * alpha + back * (255 - alpha) + 127) // 255).to(torch.uint8)
    }


@case(
    "image",
    "Halide: local_laplacian, one level down",
    uniform_image,
    small=(37, 53),
    large=(9001, 9403),
    atol=3e-6,
)
def pyramid_down(image: Tensor) -> Outputs:
    p = F.pad(image[None], (2, 2, 2, 2), mode="replicate")[0]
    p = p[:-4:2] + 4 * p[1:-3:2] + 6 * p[2:-2:2] + 4 * p[3:-1:2] + p[4::2]
    p = p[:, :-4:2] + 4 * p[:, 1:-3:2] + 6 * p[:, 2:-2:2] + 4 * p[:, 3:-1:2] + p[:, 4::2]
    return {"half": p / 256}


# reduce_all


@case(
    "reduce_all",
    "KernelBench 1: HuberLoss",
    lambda n: {"prediction": normal(n), "target": normal(n)},
    small=(70_001,),
    large=(53_000_011,),
    rtol=1e-4,
)
def huber_loss(prediction: Tensor, target: Tensor) -> Outputs:
    return {"loss": F.smooth_l1_loss(prediction, target)[None]}


@case(
    "reduce_all",
    "the moments of the bright pixels of an image",
    lambda h, w: {"image": uniform(h, w), "limit": 0.75},
    small=(37, 301),
    large=(10007, 10501),
)
def bright_moments(image: Tensor, limit: float) -> Outputs:
    bright = image > limit
    counts = bright.sum(1)
    along_x = (bright * torch.arange(image.shape[1], device=image.device)).sum(1)
    along_y = counts * torch.arange(len(image), device=image.device)
    return {"moments": torch.stack([counts.sum(), along_x.sum(), along_y.sum()])}


# bytes


@case(
    "bytes",
    "RFC 1950: Adler-32, of each packet",
    lambda *shape: {"packets": octets(*shape)},
    small=(37, 301),
    large=(200_003, 1499),
)
def adler32(packets: Tensor) -> Outputs:
    n = packets.shape[1]
    weights = torch.arange(n, 0, -1, dtype=torch.int32, device=packets.device)
    low = packets.sum(1, dtype=torch.int32) + 1
    high = (packets * weights).sum(1, dtype=torch.int32) + n
    return {"checksum": (high % 65521).long() << 16 | (low % 65521)}


def field_length_inputs(n: int, width: int) -> Inputs:
    """Each text fills at least half of its field. Some fill all of it."""
    padding = torch.arange(width) >= integers(n, 1, low=width // 2, high=width + 1)
    return {"fields": octets(n, width, low=32, high=127).masked_fill_(padding, 0)}


@case(
    "bytes",
    "strnlen, on a column of a table",
    field_length_inputs,
    small=(301, 61),
    large=(4_000_037, 61),
)
def field_length(fields: Tensor) -> Outputs:
    width = fields.shape[1]
    places = torch.arange(width, dtype=torch.int32, device=fields.device)
    return {"length": torch.where(fields == 0, places, width).amin(1)}
