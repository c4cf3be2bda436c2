"""The safetensors format, from its description."""

import json
import struct
from pathlib import Path

import numpy as np

KINDS = {"u": "U", "i": "I", "f": "F", "c": "C"}


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def start(header):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text


def pack(arrays, metadata=None):
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, array in arrays.items():
        kind = "BOOL" if array.dtype == bool else f"{KINDS[array.dtype.kind]}{8 * array.itemsize}"
        header[name] = entry(kind, array.shape, len(data), len(data) + array.nbytes)
        data += array.tobytes()
    return start(dict(sorted(header.items()))) + data


def load(path):
    """Also checks that each tensor is aligned, and that together they fill the file."""
    contents = Path(path).read_bytes()
    first = 8 + struct.unpack_from("<Q", contents)[0]
    arrays, covered = {}, first
    for name, tensor in json.loads(contents[8:first]).items():
        kind = tensor["dtype"]
        dtype = np.dtype("?" if kind == "BOOL" else f"<{kind[0].lower()}{int(kind[1:]) // 8}")
        begin, end = (first + offset for offset in tensor["data_offsets"])
        assert begin == covered and begin % dtype.itemsize == 0, name
        arrays[name] = np.frombuffer(contents[begin:end], dtype).reshape(tensor["shape"])
        covered = end
    assert covered == len(contents)
    return arrays
