"""Choose a decoder's columns, and fit its predictor, on one training table."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils import Array
from ..selection import SDEJSSelector
from ..table import FeatureTable, RowView, fit_with_groups
from ._base_learners import HEADS, fit_kernel, fit_linear, try_experts
from ._calibration import correction, sharpness
from ._predictor import Predictor
from ._scaling import Scaling
from ._screen import Screen
from ._selection import Selection, insert_patterns
from ._stacking import Blend
from ._task import balanced_rows, encode, make_task
from .patterns._columns import SpatialColumns
from .patterns._learner import Candidates, SpatialLearner, describe_candidates

# Columns are chosen, and patterns learnt, on at most this many rows.
MOST_ROWS = 2000
_MOST_LANDMARKS = 800


class Training:
    """One fit. Each pattern is an expert, as are a few models of the plain columns.

    All are tried on the same inner folds, and weighed by what they add there. So a
    pattern is kept only if it earns its columns, and thousands of useless columns
    cannot drown it. Call `select` or `select_with` first.
    """

    def __init__(
        self,
        table: FeatureTable,
        y: Array,
        classes: Array | None,
        groups: Array,
        learn_spatial: bool,
    ) -> None:
        self._table, self._y, self._classes, self._groups = table, y, classes, groups
        self._rows = rows = balanced_rows(y, classes, MOST_ROWS)
        self._task = make_task(y[rows], classes, groups[rows])
        self._singles: list[Candidates] = []
        self._patterns: list[Candidates] = []
        if learn_spatial and table.spatial is not None:
            bank = table.extractor.bank_
            learner = SpatialLearner(table.spatial.take(rows), bank, self._task)
            self._singles = list(learner.singles())
            self._patterns = list(learner.patterns())
        self._learnt = self._singles + self._patterns
        learnt = [describe_candidates(self._learnt)] if self._learnt else []
        self._info = pd.concat([table.columns, *learnt], ignore_index=True)

    def select(self, count: int) -> tuple[Selection, SDEJSSelector]:
        """Rank with the stack, and give patterns the places that they earn."""
        screen = self._try_experts(count)
        pool, rest = screen.pools[-1], screen.rest
        kind = "continuous" if self._classes is None else "classes"
        stack = SDEJSSelector(min(count, len(pool)), target=kind)
        stack.fit(screen.values(-1), self._y[self._rows])
        scores = np.zeros(len(pool) + len(rest))
        scores[pool] = stack.scores_
        layers = getattr(stack, "layer_rankings_", [stack.ranking_])
        orders = [np.append(pool[ranks.argsort()], rest) for ranks in layers]

        blend, width = self._blend, self._task.targets.shape[1]
        n_learnt = width * int(np.count_nonzero(blend.shares[blend.is_pattern]))
        self._plain = orders[-1][: count - n_learnt]
        orders, scores = insert_patterns(
            orders, scores, self._plain, blend, width, self._task.error
        )
        count = len(self._plain) + n_learnt
        spatial = self._spatial_columns(orders[-1][:count])
        return Selection(self._info, orders[-1], scores, count, orders, spatial), stack

    def select_with(self, selector: Any) -> Selection:
        """Fit the user's selector on the whole table, and take its word."""
        fit_with_groups(selector, self._table.X, self._y, self._groups, self._info)
        support = selector.get_support()
        count = int(support.sum())
        scores = np.nan_to_num(getattr(selector, "scores_", 1.0 * support))
        order = np.lexsort((getattr(selector, "ranking_", -scores), ~support))
        stack = getattr(selector, "selector_", selector)
        orders = [ranks.argsort() for ranks in getattr(stack, "layer_rankings_", [])]
        self._try_experts(count)
        self._plain = order[:count]
        none = SpatialColumns.join([])
        return Selection(self._info, order, scores, count, orders, none)

    def values(self, selection: Selection) -> Array:
        """Return the selected columns of all rows. No row's pattern saw its label."""
        chosen, n_columns = selection.chosen, self._table.X.shape[1]
        values = np.empty((len(self._y), len(chosen)))
        first = np.sum(chosen < n_columns)
        values[:, :first] = RowView.of(self._table.X).columns(chosen[:first])
        if selection.spatial.weights and self._table.spatial is not None:
            learnt = np.hstack([part.values for part in self._learnt])
            values[self._rows, first:] = learnt[:, chosen[first:] - n_columns]
            rest = np.delete(np.arange(len(self._y)), self._rows)
            values[rest, first:] = selection.spatial(self._table.spatial[rest])
        return values

    def predictor(self, selection: Selection) -> Predictor:
        """Refit the experts that are trusted on all rows, and add them up."""
        values = self.values(selection)
        plain = np.searchsorted(selection.chosen, self._plain)
        # The patterns come last. Each is a prediction already, and stays as it is.
        scaling = Scaling.learn(values[:, : len(plain)]).widened(values.shape[1])
        data = scaling(values)[:, plain], *encode(self._y, self._classes)
        width = self._task.targets.shape[1]
        linear, (curved,), patterns = np.split(
            self._blend.factors, [len(HEADS), len(HEADS) + 1]
        )
        coef = np.zeros((values.shape[1], width))
        slopes, intercepts = fit_linear(*data)
        coef[plain], intercept = np.tensordot(linear, slopes, 1), linear @ intercepts
        landmarks, heights = np.zeros((0, len(plain))), np.zeros((0, width))
        if curved:
            landmarks, heights = fit_kernel(*data, _MOST_LANDMARKS)
        coef[len(plain) :] = np.kron(patterns[patterns > 0, None], np.eye(width))
        output, offset = self._output()
        return Predictor(
            scaling,
            coef @ output,
            intercept @ output + offset,
            plain,
            landmarks,
            curved * heights @ output,
        )

    def _try_experts(self, count: int) -> Screen:
        screen = Screen(
            self._table, self._rows, self._singles, self._info, self._task, count
        )
        plain = try_experts(self._task, screen.values, count)
        self._blend = Blend(plain, self._patterns, self._task, count)
        return screen

    def _spatial_columns(self, selected: Array) -> SpatialColumns:
        parts, start = [], self._table.X.shape[1]
        for part in self._learnt:
            numbers = start + np.arange(len(part.rows))
            parts.append((part.columns, np.flatnonzero(np.isin(numbers, selected))))
            start += len(part.rows)
        return SpatialColumns.join(parts)

    def _output(self) -> tuple[Array, Array]:
        """Return the map from predicted targets to the quantity, or to logits."""
        if self._classes is None:
            return np.array([[self._y.std()]]), self._y.mean()
        n_classes = len(self._classes)
        output = np.array([[-1.0, 1.0]]) if n_classes == 2 else np.eye(n_classes)
        codes = np.searchsorted(self._classes, self._y[self._rows])
        held_out, weights = self._blend.held_out, self._task.weights
        output *= sharpness(held_out @ output, codes, weights)
        change = correction(held_out @ output, codes, weights)
        # The final kernel model is much finer than those tried, and errs differently.
        change *= 1 - self._blend.shares[len(HEADS)] / self._blend.shares.sum()
        return output + output @ change[:-1], change[-1]
