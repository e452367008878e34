"""The comparisons that a design asks for, and the units on which each is tested."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils import Array
from ._design import Design
from ._links import crossed
from ._permutations import holders_of, members
from ._units import TIME_UNITS, plural

_MOST_CLASSES_IN_PAIRS = 5
OTHER_CLASSES = "the other classes"
# Below this share of its variance within units, a quantity describes the unit.
_VARIES_WITHIN = 0.1


class Contrast(NamedTuple):
    """One comparison. It is positive if values are higher in ``higher``.

    ``target`` has a value an epoch: 1 and 0 for the two sides, or the quantity. Each
    of ``units`` lists its epochs. One that is ``paired`` is compared with itself, and
    the others with the units of their block. ``lower`` is None for a quantity, and
    ``times`` is None unless the units follow each other in a recording.
    """

    higher: str
    lower: str | None
    target: Array
    unit: str
    units: list[Array]
    paired: Array
    blocks: Array
    times: Array | None = None

    @property
    def name(self) -> str:
        """The two sides, or the quantity."""
        return self.higher if self.lower is None else f"{self.higher} vs {self.lower}"

    def counted(self) -> str:
        """Return the number of units with their name, such as "36 subjects"."""
        count = len(self.units)
        return f"{count:,} {self.unit if count == 1 else plural(self.unit)}"


def plan_contrasts(design: Design) -> list[Contrast]:
    """List each class against ``versus``, or its pairs, or if many against the rest."""
    if design.continuous:
        return [_of_quantity(design)]
    y, classes = design.y, design.classes
    if design.versus is None and len(classes) > _MOST_CLASSES_IN_PAIRS:
        sides = [(str(name), OTHER_CLASSES, y == name, y != name) for name in classes]
    else:
        pairs = list(combinations(classes, 2))
        if design.versus is not None:
            (base,) = classes[classes.astype(str) == str(design.versus)]
            pairs = [(base, name) for name in classes if name != base]
        sides = [(str(high), str(low), y == high, y == low) for low, high in pairs]
    compare = _of_events if design.independent_unit in TIME_UNITS else _of_units
    return [
        compare(design, higher, lower, np.select([is_high, is_low], [1, 0], np.nan))
        for higher, lower, is_high, is_low in sides
    ]


def _of_units(design: Design, higher: str, lower: str, target: Array) -> Contrast:
    units = _units(design, design.independent, target)
    paired = _vary(units, target)
    sides = [target[rows[0]] for rows in units]
    n_single = np.bincount(np.compress(~paired, sides).astype(int), minlength=2)
    if paired.any() and n_single.min() < 2:
        # So few units with one class cannot be compared with each other.
        units, paired = [units[index] for index in paired.nonzero()[0]], paired[paired]
    unit = design.independent_unit
    return Contrast(higher, lower, target, unit, units, paired, np.zeros(len(units)))


def _of_events(design: Design, higher: str, lower: str, target: Array) -> Contrast:
    holders, starts = holders_of(design), design.origins["start"].to_numpy()
    events, unit = design.independent, design.independent_unit
    if in_sequence := _events_are_runs(design):
        rows = np.lexsort((starts, holders))
        rows = rows[np.isfinite(target[rows])]
        is_new = np.diff(crossed(holders[rows], target[rows]), prepend=-1) != 0
        has_copies = design.origins["copy"].duplicated().any()
        events = np.zeros_like(events)
        if has_copies or _is_clustered(target[rows], holders[rows], is_new.sum()):
            # Runs alternate, so a slow drift cannot favour one side.
            events[rows], unit = is_new.cumsum(), "event"
        else:
            events[rows], unit = np.arange(len(rows)), "trial"
    units = _units(design, events, target)
    blocks = np.array([holders[rows[0]] for rows in units])
    times = np.array([starts[rows].mean() for rows in units]) if in_sequence else None
    paired = np.zeros(len(units), bool)
    return Contrast(higher, lower, target, unit, units, paired, blocks, times)


def _of_quantity(design: Design) -> Contrast:
    target, groups, unit = design.y, design.independent, design.independent_unit
    rest = pd.Series(target) - pd.Series(target).groupby(groups).transform("mean")
    within = rest.var() > _VARIES_WITHIN * np.nanvar(target)
    starts = design.origins["start"]
    if unit in TIME_UNITS and design.is_timed:
        # Any two slow drifts are correlated. Their local changes are not.
        within = True
        if _vary(_units(design, groups, target), target).mean() < 0.5:
            first = starts.groupby(groups).transform("min")
            order = first.rank(method="dense").to_numpy(int) - 1
            groups, unit = crossed(holders_of(design), order // 2), "stretch"
    units = _units(design, groups, target)
    if within:
        units = [rows for rows in units if np.ptp(target[rows]) > 0]
    paired, blocks = np.full(len(units), within), np.zeros(len(units))
    return Contrast(str(design.target), None, target, unit, units, paired, blocks)


def _units(design: Design, groups: Array, target: Array) -> list[Array]:
    """List each group's epochs that take part."""
    rows = np.flatnonzero(np.isfinite(target) & design.complete)
    return [rows[part] for part in members(groups[rows])]


def _vary(units: list[Array], target: Array) -> Array:
    return np.array([np.ptp(target[rows]) > 0 for rows in units], bool)


def _events_are_runs(design: Design) -> bool:
    """Tell a true sequence from trials that were sorted, or whose times are unknown."""
    starts, holders = design.origins["start"].to_numpy(), holders_of(design)
    if design.groups is None or not design.is_timed:
        return False
    rows = np.lexsort((starts, holders))
    goes_on = np.diff(crossed(holders, design.y)[rows]) == 0
    return not np.diff(design.independent[rows])[goes_on].any()


def _is_clustered(sides: Array, holders: Array, n_runs: int) -> bool:
    """Tell whether there are fewer runs than a random order would give."""
    sizes = np.bincount(crossed(holders))
    ones = np.bincount(crossed(holders), sides)
    switches = 2 * ones * (sizes - ones) / sizes
    variance = switches * (switches - 1) / np.maximum(sizes - 1, 1)
    return bool(n_runs < (1 + switches).sum() - 2 * np.sqrt(max(variance.sum(), 0)))
