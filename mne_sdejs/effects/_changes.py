"""Each person's change, from which a study of an interaction predicts their group."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..design import TIME_UNITS, Factorial, within_columns
from ..features import fill_undefined, typical_values
from ..table import FeatureTable
from ._cells import summarise
from ._observations import weighted_sums


class Changes(NamedTuple):
    """A table with a row for each unit, the term it is for, and what a row holds."""

    table: FeatureTable
    term: str
    meaning: str


def changes_of(table: FeatureTable) -> Changes | None:
    """Return the changes, if the target crosses columns between and within units."""
    design = table.design
    if not design.crossed_with or design.independent_unit in TIME_UNITS:
        return None
    within = within_columns(design)
    between = [name for name in design.variables if name not in within]
    if not (within and between):
        return None
    factorial = Factorial(design)
    change = factorial.widest_change()
    if len(change.regressor) < 2:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        means = summarise(table, change.cells, np.arange(table.X.shape[1])).means
    X = weighted_sums(change.weights, means)
    undefined = np.isnan(X)
    fill_undefined(X, typical_values(X))
    weights = change.weights
    firsts = design.take(change.cells.firsts[weights.indices[weights.indptr[:-1]]])
    kind = (
        "classes" if design.variables[between[0]].dtype == "category" else "continuous"
    )
    asked = replace(
        firsts,
        metadata=firsts.metadata.drop(columns=within),
        target=between[0],
        crossed_with=(),
        kind=kind,
        versus=None,
        categorical=[n for n in firsts.categorical if n in design.covariates],
        numeric=[n for n in firsts.numeric if n in design.covariates],
    )
    term = ":".join(str(n) for n in design.variables if n in (between[0], *within))
    changes = FeatureTable(
        X, asked, table.extractor, undefined if undefined.any() else None
    )
    return Changes(changes, term, change.name)
