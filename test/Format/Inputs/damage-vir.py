"""Damages a small VIR0 file in named ways and at random, and shows it to vyre-opt.

usage: damage-vir.py FILE COUNT
"""

import random
import struct
import subprocess
import sys
from pathlib import Path

HEADER_BYTES = 40
IV = struct.unpack(
    ">8I", bytes.fromhex("6a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19")
)
PERMUTATION = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
QUARTERS = [(i, 4 + (i + k) % 4, 8 + (i + 2 * k) % 4, 12 + (i + 3 * k) % 4)
            for k in (0, 1) for i in range(4)]  # fmt: skip


def compress(chain, block, flags):
    state = [*chain, *IV[:4], 0, 0, len(block), flags]
    words = struct.unpack("<16I", block.ljust(64, b"\0"))
    for _ in range(7):
        for index, (a, b, c, d) in enumerate(QUARTERS):
            first, second = words[2 * index : 2 * index + 2]
            steps = (a, b, d, first, 16), (c, d, b, 0, 12), (a, b, d, second, 8), (c, d, b, 0, 7)
            for total, term, mixed, word, turn in steps:
                state[total] = (state[total] + state[term] + word) % 2**32
                bits = state[mixed] ^ state[total]
                state[mixed] = (bits >> turn | bits << 32 - turn) % 2**32
        words = [words[index] for index in PERMUTATION]
    return [state[index] ^ state[index + 8] for index in range(8)]


def sealed(data):
    """With the BLAKE3 digest of its body, so that the reader gets past the header."""
    body, chain = data[HEADER_BYTES:], IV
    assert len(body) <= 1024, "this hashes one chunk only"
    for start in range(0, len(body), 64):
        flags = (1 if start == 0 else 0) | (10 if start + 64 >= len(body) else 0)
        chain = compress(chain, body[start : start + 64], flags)
    return data[:8] + struct.pack("<8I", *chain) + body


def opt(data, *options):
    done = subprocess.run(["vyre-opt", *options], input=data, capture_output=True)
    assert done.returncode in (0, 1), f"exit {done.returncode} on {data.hex()}"
    return done


def main():
    sound = Path(sys.argv[1]).read_bytes()
    assert sealed(sound) == sound

    def patched(offset, new):
        return sound[:offset] + new + sound[offset + len(new) :]

    for name, data in {
        "version": patched(4, b"\7"),
        "flags": patched(6, b"\5"),
        "digest": patched(8, bytes(32)),
        "short": sealed(sound[:100]),
        "long": sealed(sound + b"\0"),
        "records": sealed(patched(HEADER_BYTES, b"\xff\xff\xff\xff\x7f")),
        "string": sealed(patched(sound.index(b"\1\0\0\0x"), b"\xff" * 4)),
    }.items():
        print(f"{name}: {opt(data).stderr.decode()}", end="")

    chance = random.Random(0)
    for _ in range(int(sys.argv[2])):
        byte = chance.choice([chance.randrange(37), chance.randrange(8), 128, 255])
        data = sealed(patched(chance.randrange(HEADER_BYTES, len(sound)), bytes([byte])))
        read = opt(data)
        if read.returncode == 0:
            written = opt(read.stdout, "--emit=vir")
            assert opt(written.stdout).stdout == read.stdout, data.hex()
    print(f"{sys.argv[2]} random changes: none crashed")


if __name__ == "__main__":
    main()
