"""Symmetric matrices, held as their upper triangles."""

from functools import lru_cache

import numpy as np

from ..._utils import Array


def pack(matrices: Array) -> Array:
    """Return each matrix's triangle, scaled so that distances are kept."""
    size = matrices.shape[-1]
    first, second = np.triu_indices(size)
    return matrices[:, first, second] * triangle_scales(size).astype(matrices.dtype)


def unpack(entries: Array) -> Array:
    """Undo `pack`."""
    size = int(np.sqrt(2 * entries.shape[1]))
    return (entries / triangle_scales(size)).take(triangle_places(size), axis=1)


def triangle_scales(size: int) -> Array:
    """Return each entry's factor. One off the diagonal stands for two."""
    first, second = np.triu_indices(size)
    return np.where(first == second, 1, np.sqrt(2))


@lru_cache(maxsize=4)
def triangle_places(size: int) -> Array:
    """Return where each entry of a symmetric matrix lies in its upper triangle."""
    first, second = np.triu_indices(size)
    places = np.empty((size, size), int)
    places[first, second] = places[second, first] = np.arange(len(first))
    return places
