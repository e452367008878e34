"""Check a numeric option. Unlike scikit-learn's check, this refuses NaN."""

from math import inf
from numbers import Real
from typing import Any


def check_number(
    value: Any, name: str, below: float = inf, allow_zero: bool = False
) -> None:
    """Raise `ValueError` unless ``value`` lies between zero and ``below``."""
    number = float(value) if isinstance(value, Real) else -1
    if not (0 < number < below or (allow_zero and number == 0)):
        least = "zero or positive" if allow_zero else "positive"
        most = f" and below {below:g}" if below < inf else ""
        raise ValueError(
            f"{name} must be a number that is {least}{most}, got {value!r}."
        )


def as_list(names: Any) -> list[Any]:
    """Return one name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)
