"""Holds std.random, std.complex and std.image against NumPy and SciPy."""

import numpy as np
from harness import CHECKED, FLOATS, NUMBERS, Batch, close, dtype, narrow, rng
from scipy import ndimage, stats

batch = Batch("functions.vyre")


def words(*lines):
    return np.array([[int(word, 16) for word in line.split()] for line in lines], "u4")


def philox(seed, indices):
    """Philox4x32-10 as the paper defines it, with the counter and the key of `random.bits`."""
    c = [indices & 0xFFFFFFFF, indices >> 32, 0 * indices, 0 * indices]
    key = [seed & 0xFFFFFFFF, seed >> 32 & 0xFFFFFFFF]
    for _ in range(10):
        p, q = c[0] * np.uint64(0xD2511F53), c[2] * np.uint64(0xCD9E8D57)
        c = [q >> 32 ^ c[1] ^ key[0], q & 0xFFFFFFFF, p >> 32 ^ c[3] ^ key[1], p & 0xFFFFFFFF]
        key = [key[0] + 0x9E3779B9 & 0xFFFFFFFF, key[1] + 0xBB67AE85 & 0xFFFFFFFF]
    return np.stack(c, 1)


def box_muller(u, v):
    return np.sqrt(-2 * np.log(1 - u)) * np.exp(2j * np.pi * v)


def lanes(z):
    return np.stack([z.real, z.imag], -1)


def random():
    # The known answers that Random123 publishes: zeros, ones, and the digits of pi.
    counter = words("0 0 0 0", "ffffffff " * 4, "243f6a88 85a308d3 13198a2e 03707344")
    key = words("0 0", "ffffffff " * 2, "a4093822 299f31d0")
    known = words(
        "6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "408f276d 41c83b0e a20bc7c6 6d5451fd",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    )
    batch.add("--entry=philox", dict(counter=counter, key=key), y=known)

    seed, first, n = 0x0123456789ABCDEF, 2**32 - 500, 10_007
    drawn = philox(seed, np.arange(first, first + n, dtype="u8"))
    for name, precision in zip(FLOATS, (11, 8, 24, 53)):
        wide = drawn[:, ::2] << 32 | drawn[:, 1::2]
        pair = (wide >> 11) / 2**53 if name == "f64" else (drawn[:, :2] >> 8) / 2**24
        uniform, normal = (wide[:, 0] >> 64 - precision) / 2**precision, box_muller(*pair.T).real
        assert stats.kstest(normal, "norm").pvalue > 0.01
        batch.add(
            f"--entry=draw -D T={name}",
            dict(seed=seed, first=first, n=n),
            uniform=narrow(uniform, name),
            normal=close(normal, 2.0**-precision, 1e-14 if name == "f64" else 4e-6),
        )

    limit, drawn = 3_000_000_019, philox(-7, np.arange(n, dtype="u8"))
    u = (drawn >> 8) / 2**24
    batch.add(
        "--entry=draw_more",
        dict(seed=-7, limit=limit, n=n),
        uniform=u.astype("f4"),
        normal=close(lanes(box_muller(u[:, ::2], u[:, 1::2])).reshape(n, 4), 0, 4e-6),
        below=np.array([(x << 32 | y) * limit >> 64 for x, y, _, _ in drawn.tolist()], "u4"),
    )


def near(wanted, tolerance):
    """Compares complex numbers as wholes, wherever the type can hold the true one."""

    def check(found):
        size = abs(wanted)
        holds = (size == 0) | (np.finfo(found.dtype).tiny < size) & (
            size < np.finfo(found.dtype).max
        )
        np.testing.assert_allclose(found[holds] @ [1, 1j], wanted[holds], tolerance, 0)

    return check


def complex_numbers():
    edges = [([0, 0], [2, 0]), ([-4, 0], [0, 3]), ([-4, -0.0], [-2, -0.0]), ([1, 0], [-2, 0])]
    for name, tolerance in (("f16", 1e-2), ("f32", 2e-6), ("f64", 4e-15)):
        pairs = rng.normal(size=(2, 1009, 2)) * [[[1]], [[8]]]
        pairs[:, : len(edges)] = np.swapaxes(edges, 0, 1)
        # The squares of these overflow.
        pairs[:, -1] = np.array([[-3, 4], [2, -1]]) * float(np.finfo(dtype(name)).max) ** 0.6
        pairs = pairs.astype(dtype(name))
        a, b = pairs.astype("f8").view("c16")[..., 0]
        with np.errstate(all="ignore"):
            results = [a.conj(), a * b, a / b, abs(a) * np.exp(1j * np.angle(b)), np.exp(a)]
            results += [np.log(b), np.sqrt(a), abs(a) ** 2]
        results[4][-1] = np.nan
        given = dict(a=pairs[0], b=pairs[1])
        batch.add(f"--entry=arithmetic -D T={name}", given, y=near(np.array(results), tolerance))

    k = rng.integers(0, 2**32, 1009, "u4")
    for name, tolerance in (("f32", 2e-7), ("f64", 2e-15)):
        for n in (1, 7, 4096, 2**32 - 5):
            wanted = close(lanes(np.exp(2j * np.pi * (k % n / n))), 0, tolerance)
            batch.add(f"--entry=roots -D T={name}", dict(k=k, n=n), y=wanted)
    quarters = close([[1, 0], [0, 1], [-1, 0], [0, -1]])
    batch.add("--entry=roots -D T=f32", dict(k="0,25,50,75", n=100), y=quarters)


def images():
    def interpolated(plane):
        return ndimage.map_coordinates(plane.astype("f8"), at.T, order=1, mode="nearest")

    at = rng.uniform(-3, 10, (211, 2)).astype("f4")
    at[:20] = at[:20].round()
    cases = [(name, (5, 7), CHECKED) for name in NUMBERS] + [("u8", (1, 1), ""), ("u8", (2, 3), "")]
    for name, shape, options in cases:
        pixels = narrow(rng.integers(0, 100, shape), name)
        padded = np.array([np.pad(pixels, 9, mode) for mode in ("edge", "symmetric", "wrap")])
        batch.add(f"--entry=pad -D T={name} {options}", dict(pixels=pixels), y=padded)
        options += f" --entry=sample -D T={name} -D V={'f64' if name == 'f64' else 'f32'}"
        batch.add(options, dict(pixels=pixels, at=at), y=close(interpolated(pixels), 1e-6))

    pixels = rng.integers(0, 256, (5, 7, 3), "u1")
    wanted = close(np.stack([interpolated(pixels[..., c]) for c in range(3)], 1), 1e-6)
    for options in ("--entry=sample -D T=vec3<u8> -D V=vec3<f32>", "--entry=sample_channels"):
        batch.add(options, dict(pixels=pixels, at=at), y=wanted)


random()
complex_numbers()
images()
batch.run()
