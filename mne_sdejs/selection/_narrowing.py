"""Rank by elimination: score what is left, drop the worst, and repeat."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .._utils import Array


def narrow(
    order: Array, widths: Iterable[int], rank: Callable[[Array], Array]
) -> Iterator[Array]:
    """Sort the first ``width`` items again for each width, and yield the whole order.

    ``rank`` takes the items that are still in, and returns their positions, best
    first. An item that has left keeps its place.
    """
    for width in widths:
        alive, gone = order[:width], order[width:]
        order = np.concatenate([alive[rank(alive)], gone])
        yield order


def narrow_to_the_end(
    order: Array, widths: Iterable[int], rank: Callable[[Array], Array]
) -> Array:
    """Return the last order of `narrow`, without holding on to the others."""
    return deque(narrow(order, widths, rank), maxlen=1).pop()


def falling_widths(first: int, last: int, share: Callable[[int], float]) -> list[int]:
    """Count down to ``last`` or less: keep ``share(width)``, but drop at least one."""
    widths = [first]
    while (width := widths[-1]) > last:
        widths.append(max(1, min(width - 1, int(width * share(width)))))
    return widths


def ranks_of(order: Array) -> Array:
    """Return each item's place in an order, from 1."""
    return np.argsort(order) + 1


def best_first(scores: Array) -> Array:
    """Return indices by falling score; equal scores keep their order."""
    return np.argsort(-scores, kind="stable")
