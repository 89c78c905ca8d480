"""Writes tensor files, and compares them in numpy, as an oracle for assay's tensor check."""
import json
import math
import struct

import numpy as np

from support import strict_json

PLAIN = {"f64": "f8", "f32": "f4", "f16": "f2", "i64": "i8", "i32": "i4", "i16": "i2", "i8": "i1",
         "u64": "u8", "u32": "u4", "u16": "u2", "u8": "u1", "bool": "?"}
SAFETENSORS_NAMES = {"e4m3fn": "F8_E4M3", "e5m2": "F8_E5M2", "e4m3fnuz": "F8_E4M3FNUZ", "e5m2fnuz": "F8_E5M2FNUZ"}


def fp8_values(fraction_bits, bias, special):
    def value(bits):
        exponent, fraction = divmod(bits & 0x7F, 2 ** fraction_bits)
        significand = fraction / 2 ** fraction_bits + (exponent > 0)
        return math.ldexp(significand, max(exponent, 1) - bias) * (-1 if bits & 0x80 else 1)
    return np.array([special.get(bits, value(bits)) for bits in range(256)])


# The value of every bit pattern of the types that numpy lacks.
with np.errstate(invalid="ignore"):
    TABLES = {
        "bf16": (np.arange(65536, dtype="u4") << 16).view("f4").astype("f8"),
        "e5m2": (np.arange(256, dtype="u2") << 8).view("f2").astype("f8"),
        "e4m3fn": fp8_values(3, 7, {0x7F: np.nan, 0xFF: np.nan}),
        "e4m3fnuz": fp8_values(3, 8, {0x80: np.nan}),
        "e5m2fnuz": fp8_values(2, 16, {0x80: np.nan}),
    }
TYPES = [*PLAIN, *TABLES]


def storage(dtype):
    return np.dtype(PLAIN.get(dtype, "u2" if dtype == "bf16" else "u1"))


def decode(stored, dtype):
    with np.errstate(invalid="ignore"):
        return np.asarray(TABLES[dtype][stored] if dtype in TABLES else stored.astype("f8"))


def encode(values, dtype):
    """Stored elements of the type, near to the values."""
    if dtype not in TABLES:
        return np.asarray(np.abs(values) if dtype[0] == "u" else values).astype(storage(dtype))
    table = TABLES[dtype]
    ordered = np.argsort(table)[:np.count_nonzero(~np.isnan(table))]
    return np.asarray(ordered[np.searchsorted(table[ordered], values)]).astype(storage(dtype))


def npy(header, data=b"", version=1):
    text = header.encode() + b"\n"
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(text)) + text + data


def safetensors_bytes(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors(**tensors):
    """Each is given as (type, stored elements)."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, stored) in tensors.items():
        header[name] = {"dtype": SAFETENSORS_NAMES.get(dtype, dtype.upper()), "shape": stored.shape,
                        "data_offsets": [len(data), len(data) + stored.nbytes]}
        data += stored.tobytes()
    return safetensors_bytes(header, data)


def fields(actual, expected):
    length = actual.shape[-1] if actual.ndim else 1
    a, e = actual.reshape(-1, length), np.broadcast_to(expected, actual.shape).reshape(-1, length)
    norms = np.sqrt((a * a).sum(axis=1) * (e * e).sum(axis=1))
    both_zero = ~a.any(axis=1) & ~e.any(axis=1)
    cosines = np.divide((a * e).sum(axis=1), norms, out=both_zero.astype("f8"), where=norms > 0)
    return {"cosine": cosines.min(), "max_error": np.abs(a - e).max(), "row_spread": np.abs(a - a[0]).max()}


def verify(assay, actual, expected, *flags, status=(0, 1)):
    """Takes arrays or file names. Every set of kernels must print the very same."""
    names = []
    for name, side in (("actual.npy", actual), ("expected.npy", expected)):
        if not isinstance(side, str):
            np.save(assay.folder / name, side)
        names.append(side if isinstance(side, str) else name)
    fast, *others = (assay("verify", *names, "--format", "json", *flags, status=status, env={"ASSAY_KERNELS": kernels})
                     for kernels in ("avx512", "avx2", "portable"))
    assert fast.stdout, fast.stderr
    assert [other.stdout for other in others] == [fast.stdout] * 2
    result = strict_json(fast.stdout)
    assert result["passed"] == (fast.returncode == 0) == (result["reason"] is None)
    return result
