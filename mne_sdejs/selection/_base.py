"""What all selectors share: checked input in, a complete ranking out."""

import math
import warnings
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import mne
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils import Array, require_memory
from ._columns import standard_columns
from ._narrowing import ranks_of
from ._target import Target, check_target, make_target, means_continuous

DEFAULT_COUNT = 55
_WORKING_COPIES = 2


class LabelledSelector(SelectorMixin, BaseEstimator):
    """A selector that learns from a target and leaves its choice in ``support_``."""

    support_: Array
    target = "classes"

    def _check_data(self, X: Any, y: Any) -> tuple[Array, Array]:
        if isinstance(X, mne.BaseEpochs):
            raise TypeError("A selector takes a table. Put FeatureExtractor before it.")
        size = math.prod(getattr(X, "shape", ()))
        require_memory(
            _WORKING_COPIES * 8 * size,
            f"Ranking a table of {size:,} values",
            "Use fewer channels, features or epochs.",
        )
        # A categorical dtype marks classes, and validation drops it.
        self.continuous_ = means_continuous(self.target, y)
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_target(y, self.continuous_)
        return X, y

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(repr=False, eq=False)
class RankingSelector(LabelledSelector):
    """A selector that ranks all columns and keeps the best. Subclasses give `_rank`."""

    n_features_to_select: int = DEFAULT_COUNT
    # With metadata routing, the groups meant for a splitter reach `fit` unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    @abstractmethod
    def _rank(self, columns: Array, target: Target) -> tuple[Array, Array]:
        """Return the columns' indices, best first, and each column's score.

        ``columns`` has shape (n_features, n_samples), is standardised, holds no
        constant, and may be overwritten.
        """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank the columns.

        Parameters
        ----------
        X : array-like, shape (n_samples, n_features)
            The training table. Its units do not matter.
        y : array-like, shape (n_samples,)
            The classes, or a quantity.
        groups : array-like, shape (n_samples,) | None
            A selector that tunes itself keeps each group in one fold.

        Returns
        -------
        self : object
            The fitted selector.
        """
        count = self.n_features_to_select
        check_scalar(count, "n_features_to_select", Integral, min_val=1)
        X, y = self._check_data(X, y)
        if count > X.shape[1] and count != DEFAULT_COUNT:
            warnings.warn(
                f"n_features_to_select={count} is more than the {X.shape[1]} features "
                "that exist. All are kept.",
                UserWarning,
                stacklevel=2,
            )
        target = make_target(y, self.continuous_, groups)
        columns, self._varying = standard_columns(X)
        order, scores = np.zeros(0, int), np.zeros(0)
        if len(columns):
            order, scores = self._rank(columns, target)
        self.ranking_ = self._ranks_of_all(order)
        self.support_ = self.ranking_ <= count
        self.scores_ = np.full(X.shape[1], scores.min(initial=0))
        # A column scores no less than any column that it outlasted.
        rising = order[::-1]
        self.scores_[np.flatnonzero(self._varying)[rising]] = np.maximum.accumulate(
            scores[rising]
        )
        return self

    def _ranks_of_all(self, order: Array) -> Array:
        """Turn an order of the varying columns into ranks, with constants last."""
        varying = np.flatnonzero(self._varying)
        constant = np.flatnonzero(~self._varying)
        return ranks_of(np.append(varying[order], constant))
