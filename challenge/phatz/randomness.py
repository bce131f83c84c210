"""Random numbers that depend on a key or an id, never on order."""

import hashlib

import numpy as np

from phatz.arrays import Floats, Ids, Ints


def stream(*key: object) -> np.random.Generator:
    """A generator keyed by a hash, so that one stream's output says nothing of the key or of another stream."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()))


def hash_ids(ids: Ids) -> Ints:
    """64 well-mixed bits per id."""
    if ids.dtype == object:
        return _mix(np.array([_word(value) for value in ids], np.uint64))
    return _mix(ids.astype(np.uint64))


def uniform_by_id(ids: Ids, draws: int, seed: int = 0) -> Floats:
    """(objects, draws) numbers within (0, 1); an object gets the same ones wherever it stands."""
    keys = stream("by id", seed).integers(2**64, size=draws, dtype=np.uint64)
    return ((_mix(hash_ids(ids)[:, None] ^ keys) >> np.uint64(12)) + 0.5) / 2.0**52


def _word(value: int | str) -> int:
    return value % 2**64 if isinstance(value, int) else int.from_bytes(hashlib.sha256(value.encode()).digest()[:8])


def _mix(bits: Ints) -> Ints:
    """The output function of SplitMix64 (Steele, Lea & Flood 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
