"""Random numbers as a pure function of a seed and a position (SplitMix64), so that a retry repeats itself."""

import hashlib

import numpy as np

from mtm.kernels.compile import inline

_BITS = 24  # all that a float32 holds


def derive_seed(*parts: object) -> np.uint64:
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@inline
def uniform_pair(seed: np.uint64, position: int) -> tuple[np.float32, np.float32]:
    """Two independent draws from [0, 1)."""
    bits = seed + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    first = np.int32(bits >> np.uint64(64 - _BITS))
    second = np.int32(bits & np.uint64(2**_BITS - 1))
    return np.float32(first) * np.float32(2.0**-_BITS), np.float32(second) * np.float32(2.0**-_BITS)
