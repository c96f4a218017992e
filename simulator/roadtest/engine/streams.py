"""Random numbers that depend on a name and a counter, and never on what else is in the batch."""

import hashlib

import numpy as np


def stream_key(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


def uniform(keys: np.ndarray, counter: int) -> np.ndarray:
    """Draw number `counter` of each key's SplitMix64 stream, in (0, 1)."""
    bits = keys + np.uint64((counter + 1) * 0x9E3779B97F4A7C15 % 2**64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2.0**52
