"""Turn the user's columns into a target and covariates."""

import numpy as np
import pandas as pd

from .._utils import Array
from ._likeness import likeness, residuals
from ._links import crossed, is_nested, spread
from ._values import as_numbers, is_continuous, is_missing

KINDS = ("auto", "classes", "continuous")
_MOST_CODED_LEVELS, _MOST_CLASSES = 8, 12
_NUMBERS_PER_STRAY_WORD = 5


def is_quantity(column: pd.Series, people: Array, are_event_names: bool) -> bool:
    """Tell whether a target is continuous. ``people`` are subjects or recordings."""
    numbers = as_numbers(column)
    if numbers is None:
        if not are_event_names:
            _refuse_stray_words(column)
        return False
    known = np.isfinite(numbers)
    numbers, people = numbers[known], people[known]
    levels = np.unique(numbers)
    one_each = is_nested(people, numbers)
    if len(levels) < 3 or (are_event_names and not one_each):
        return False
    # Many classes of a few people each could not be tested, but a quantity can.
    holders = spread(crossed(numbers), people)
    thin = one_each and people.any() and len(levels) > 4 and holders.mean() < 2.5
    many = len(levels) > _MOST_CLASSES and column.name != "label"
    return bool(is_continuous(numbers) or thin or many)


def as_quantity(column: pd.Series) -> Array:
    """Return a column's numbers, NaN where missing."""
    numbers = as_numbers(column.astype(object))
    if numbers is None:
        raise ValueError(f"{column.name!r} cannot be continuous: it holds words.")
    return numbers


def as_classes(column: pd.Series) -> Array:
    """Return a column's classes in a form that scikit-learn takes; None if missing."""
    missing = is_missing(column)
    values = column[~missing].astype(object).infer_objects().to_numpy()
    if values.dtype.kind == "f" and not (values % 1).any():
        values = values.astype(int)
    elif values.dtype.kind not in "biu":
        values = np.array([str(value) for value in values], object)
    if not missing.any():
        return values
    classes = np.full(len(column), None, object)
    classes[~missing] = values
    return classes


def is_category(column: pd.Series, people: Array, spectra: Array | None) -> bool:
    """Tell whether a covariate holds names or codes, such as those of sites.

    Indicators fit a quantity too, so they are taken unless they would cost many people
    and the signals do not ask for them.
    """
    numbers = as_numbers(column)
    if numbers is None:
        _refuse_stray_words(column)
        return True
    known = np.isfinite(numbers)
    numbers, people = numbers[known], people[known]
    levels, shared_by = np.unique(numbers), spread(crossed(numbers), people).mean()
    if len(levels) < 3 or (levels % 1).any():
        return False
    counts_up = levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    if shared_by >= (2 if counts_up or len(levels) <= _MOST_CODED_LEVELS else 5):
        return True
    return (
        spectra is not None
        and is_nested(people, numbers)
        and likeness(
            residuals(spectra["power"][known], numbers[:, None]), people, numbers
        )
        > 0
    )


def covariate_columns(column: pd.Series, is_category: bool) -> pd.DataFrame:
    """Return a covariate as numbers: itself, or one indicator a level but the first."""
    if not is_category:
        return pd.DataFrame({str(column.name): as_quantity(column)})
    numbers = as_numbers(column)
    values = as_classes(column if numbers is None else pd.Series(numbers))
    missing = pd.isna(values)
    levels = np.unique(values[~missing])
    return pd.DataFrame(
        {
            f"{column.name}={level}": np.where(missing, np.nan, values == level)
            for level in (levels[1:] if len(levels) > 1 else levels)
        }
    )


def _refuse_stray_words(column: pd.Series) -> None:
    """Refuse a column of ages with a typo, which would make each age a class."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind != "O":
        return
    levels = column[~is_missing(column)].drop_duplicates()
    words = levels[pd.to_numeric(levels, errors="coerce").isna()]
    if 0 < _NUMBERS_PER_STRAY_WORD * len(words) <= len(levels) - len(words):
        raise ValueError(
            f"{column.name!r} holds numbers, but also {words.iloc[0]!r}. Write that as "
            "a number or as n/a. If they are all names, make the column categorical."
        )


def share_explained(targets: Array, covariate: Array) -> float:
    """Return the share of the targets' variance that a covariate's columns explain."""
    targets, covariate = (each - each.mean(axis=0) for each in (targets, covariate))
    fitted = covariate @ np.linalg.lstsq(covariate, targets)[0]
    return float(np.square(fitted).sum() / np.square(targets).sum())
