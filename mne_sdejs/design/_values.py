"""Read the cells of a user's column: what is missing, a number, or the same name."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._utils import Array
from ..io import MISSING, MISSING_NUMBER, heading_key

_MOST_CODES = 12


def is_continuous(y: Any) -> bool:
    """Tell a quantity, such as an age, from the codes of classes.

    Fractions are quantities. Whole numbers are codes if they are few, count up from
    0 or 1, or all occur about equally often.
    """
    values = np.asarray(y)
    if values.dtype.kind not in "iuf" or isinstance(
        getattr(y, "dtype", None), pd.CategoricalDtype
    ):
        return False
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if (levels % 1).any():
        return True
    if len(levels) <= _MOST_CODES:
        return False
    counts_up = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    evenly_filled = counts.min() >= 3 and counts.max() < 2 * counts.min()
    return not (counts_up or evenly_filled)


def is_missing(column: pd.Series, marks: tuple[str, ...] = MISSING) -> Array:
    """Tell which cells are empty, or say so as BIDS and spreadsheets do."""
    codes, levels = pd.factorize(column)
    marked = [str(level).strip().casefold() in marks for level in levels]
    return np.array([*marked, True])[codes]


def as_numbers(column: pd.Series) -> Array | None:
    """Return a column's numbers, NaN where missing, or None if it holds words."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "bmM":
        return None
    known = ~is_missing(column, MISSING_NUMBER)
    numbers = np.full(len(column), np.nan)
    numbers[known] = pd.to_numeric(column[known], errors="coerce").astype(float)
    return numbers if known.any() and np.isfinite(numbers[known]).all() else None


def identities(column: pd.Series) -> Array:
    """Give each name a number, and -1 where it is missing.

    ``01``, ``1``, ``1.0`` and ``sub-01`` are one name, as are ``S01`` and ``s1``.
    """
    codes, levels = pd.factorize(column)
    keys = np.array([*map(_spelling_key, levels), ""])[codes]
    return np.where(is_missing(column), -1, pd.factorize(keys)[0])


def _spelling_key(name: Any) -> str:
    text = "".join(str(name).casefold().split()).removeprefix("sub-")
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$", "", text)


def find_columns(metadata: pd.DataFrame, name: Any) -> list[Any]:
    """Return the headings that are ``name`` in any letter case, the exact one first."""
    found = [each for each in metadata if heading_key(each) == heading_key(name)]
    return sorted(found, key=lambda each: each != name)


def find_column(metadata: pd.DataFrame, name: Any) -> Any:
    """Return the first of those that is not empty, or else the first, or None."""
    found = find_columns(metadata, name)
    filled = (each for each in found if metadata[each].notna().any())
    return next(filled, found[0] if found else None)


def crossed_names(target: Any, headings: Iterable[Any]) -> list[Any]:
    """Split a target such as "a*b", unless a column really has that name."""
    starred = [heading_key(each) for each in headings if "*" in str(each)]
    if "*" not in str(target) or heading_key(target) in starred:
        return [target]
    return [name.strip() for name in target.split("*")]


def require_column(metadata: pd.DataFrame, name: Any) -> Any:
    """Return `find_column`, or raise an error that lists the columns."""
    if (heading := find_column(metadata, name)) is None:
        columns = ", ".join(map(str, metadata))
        raise ValueError(f"There is no column {name!r}. The columns are {columns}.")
    return heading
