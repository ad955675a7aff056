"""Elements of less than a byte as ONNX and the runtimes store them: the first in the lowest bits.

>>> pack(bytes([1, 2, 3]), "int4").hex()
'2103'
>>> list(unpack(bytes.fromhex("2103"), "int4", 3))
[1, 2, 3]
"""

import numpy as np

from refops_conformance.graph.tensors import NUMPY_DTYPE, PACKED_BITS


def stored_size(dtype: str, count: int) -> int:
    """Return the bytes that so many elements take."""
    return -(-count * PACKED_BITS.get(dtype, 8 * NUMPY_DTYPE[dtype].itemsize) // 8)


def pack(data: bytes, dtype: str) -> bytes:
    """Take the bytes of a tensor. Those of a dtype that is not packed stay as they are."""
    if dtype not in PACKED_BITS:
        return data
    column = np.frombuffer(data, np.uint8)[:, None]
    bits = np.unpackbits(column, axis=1, count=PACKED_BITS[dtype], bitorder="little")
    return np.packbits(bits, bitorder="little").tobytes()


def unpack(stored: bytes, dtype: str, count: int) -> bytes:
    """The spare bits of the last byte are no part of the tensor."""
    if dtype not in PACKED_BITS:
        return stored
    width = PACKED_BITS[dtype]
    bits = np.unpackbits(np.frombuffer(stored, np.uint8), count=count * width, bitorder="little")
    return np.packbits(bits.reshape(count, width), axis=1, bitorder="little").tobytes()
