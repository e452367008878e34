"""The ways to draw data with no effect. A feature must stand out in all that apply."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import polygamma

from .._utils import Array, blocks
from ..design import Rearrangements
from ._estimates import Estimates
from ._maxima import Tiers, batch_size, family_wise_p

# Below this share of carrying units, one group is under 40% of all.
_BALANCED = 6 / 7
# With this many, t has the same tails however the units are spread.
_MANY_CARRIERS = 200
_WIDER = 1.1
# A predicted variance counts at most this many times as much as the measured one.
_MOST_WEIGHT = 3


@dataclass(frozen=True)
class Nulls:
    """A contrast's estimates, a basis of its nuisance, and how its units may move."""

    found: Estimates
    known: Array
    moves: Rearrangements
    tiers: Tiers
    n_draws: int
    rng: np.random.Generator

    @cached_property
    def x(self) -> Array:
        """What the nuisance leaves of the regressor."""
        return self.moves.values - self.known @ (self.known.T @ self.moves.values)

    @property
    def exact(self) -> bool:
        """Whether every relabelling is used."""
        return self.moves.total() <= self.n_draws

    def least_p(self) -> float:
        """Return the share of relabellings that are the true one, or its mirror."""
        if not self.exact:
            return 1 / self.n_draws
        products = np.concatenate([x @ self.x for x in self._draws(self.x, self.moves)])
        return float(np.isclose(np.abs(products), self.x @ self.x).mean())

    def p_values(self, noise: Array, has_classes: bool) -> dict[str, Array]:
        """Return the family-wise p-values under each null, by its name."""
        x, paired = self.x, self.moves.flipped
        if not self.known.size:
            return {"sign flips of a moderated t": self._moderated(noise)}
        if paired.all():
            return {"sign flips": self._robust(self.moves)}
        p_values, stands_in = {}, False
        carriers = np.sum(x**2) ** 2 / np.sum(x**4)
        balanced = carriers >= min(_BALANCED * len(x), _MANY_CARRIERS)
        if has_classes and not paired.any() and carriers < _MANY_CARRIERS:
            scales = self._scales()
            if scales is not None:
                name = "permutations that keep each class's spread"
                p_values[name] = self._keeping(scales)
                # With the smaller class narrower, plain permutations are the stricter.
                stands_in = balanced or scales.max() > 1
        # They also allow for covariates, and can be exact.
        if not stands_in or self.exact or self.known.shape[1] > 1:
            p_values["permutations"] = self._robust(self.moves)
        if not balanced:
            # Flips are exact for symmetric values, whatever each unit's spread.
            flips = self.moves._replace(flipped=np.ones(len(x), bool))
            p_values["sign flips"] = self._robust(flips)
        return p_values

    def _draws(self, x: Array, moves: Rearrangements) -> Iterator[Array]:
        for orders, signs in moves.draw(self.n_draws, batch_size(len(x)), self.rng):
            yield x[orders] * signs

    def _robust(self, moves: Rearrangements) -> Array:
        found, draws = self.found, self._draws(self.x, moves)
        return family_wise_p(found.residuals, found.t, self.tiers, draws, self.known)

    def _moderated(self, noise: Array) -> Array:
        """Pull each feature's variance over units towards what its epochs predict.

        Among thousands of features, many have a small variance by chance, and their t
        values would set the threshold. The better the predictions of a tier are, the
        more they count. No flip changes any of this, so the test stays exact.
        """
        found, tiers = self.found, self.tiers.numbers
        squares, shares = found.sizes**2, np.ones(len(tiers))
        usable = (noise > 0) & (squares > 0)
        by_chance = polygamma(1, len(self.x) / 2)
        for tier in np.unique(tiers[usable]):
            columns = usable & (tiers == tier)
            ratios = squares[columns] / noise[columns]
            misfit = max(np.log(ratios).var() - by_chance, by_chance / _MOST_WEIGHT)
            weight = by_chance / misfit
            shares[tiers == tier] = 1 / (1 + weight)
            shares[columns] = 1 / (1 + weight * np.median(ratios) / ratios)
        residuals = found.residuals * np.sqrt(shares, dtype=np.float32)[:, None]
        sums = np.where(np.isnan(found.t), np.nan, residuals.sum(axis=1))
        draws = self._draws(self.x, self.moves)
        return family_wise_p(residuals, sums, self.tiers, draws, None)

    def _scales(self) -> Array | None:
        """Return each unit's spread, if the classes differ in it in some tier."""
        residuals, tiers = self.found.residuals, self.tiers.numbers
        small = self.moves.values == (self.moves.values.mean() < 0.5)
        ratios = np.ones(len(tiers))
        for part in blocks(*residuals.shape):
            values = residuals[part]
            few, many = (
                values[:, side].std(axis=1, ddof=1) for side in (small, ~small)
            )
            np.divide(few, many, out=ratios[part], where=few * many > 0)
        typical = [np.median(ratios[tiers == tier]) for tier in np.unique(tiers)]
        # A wider spread does most harm in the smaller class.
        if max(typical) > _WIDER:
            return np.where(small, max(typical), 1)
        return np.where(small, min(typical), 1) if min(typical) < 1 / _WIDER else None

    def _keeping(self, scales: Array) -> Array:
        """Permute the values in units of their class's spread.

        The mean of the wider class then has the features' skew. Plain permutations and
        flips both hide that, and would find effects where there are none.
        """
        evened = self.found.residuals / scales.astype(np.float32)
        evened -= evened.mean(axis=1, keepdims=True)
        weights = self.x * scales
        # These weights do not sum to zero, and centred values vary less than new ones.
        gain = np.sqrt(np.mean(weights**2) / weights.var())
        draws, nothing = self._draws(weights, self.moves), self.known[:, :0]
        return family_wise_p(evened, self.found.t, self.tiers, draws, nothing, gain)
