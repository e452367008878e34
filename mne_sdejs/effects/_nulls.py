"""Null distributions (Winkler et al., 2014). A feature must pass all that apply."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import polygamma

from .._utils import Array, blocks
from ..design import Rearrangements
from ._estimates import Estimates
from ._maxima import Tiers, batch_size, family_wise_p

# If the effective sample is a smaller share than this, a group has under 40% of all.
_BALANCED = 6 / 7
# From this effective sample size, unequal spreads do not change the tails of t.
_LARGE_SAMPLE = 200
_WIDER = 1.1
# A predicted variance counts at most this many times as much as the measured one.
_MOST_WEIGHT = 3


@dataclass(frozen=True)
class Nulls:
    """A contrast's estimates, a basis of its nuisance, and the allowed permutations."""

    found: Estimates
    known: Array
    moves: Rearrangements
    tiers: Tiers
    n_draws: int
    rng: np.random.Generator

    @cached_property
    def x(self) -> Array:
        """The regressor's residuals on the nuisance, which Smith's method permutes."""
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
        p_values, suffices = {}, False
        n_effective = np.sum(x**2) ** 2 / np.sum(x**4)
        balanced = n_effective >= min(_BALANCED * len(x), _LARGE_SAMPLE)
        if has_classes and not paired.any() and n_effective < _LARGE_SAMPLE:
            scales = self._scales()
            if scales is not None:
                name = "permutations that keep each class's spread"
                p_values[name] = self._keeping(scales)
                # If the smaller class is narrower, plain permutations are stricter.
                suffices = balanced or scales.max() > 1
        # Plain permutations also allow for covariates, and can be exact.
        if not suffices or self.exact or self.known.shape[1] > 1:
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
        """Shrink each feature's variance towards the value that its epochs predict.

        This is a moderated t (Smyth, 2004). Without it, features with a small variance
        by chance would set the threshold. A tier with better predictions is shrunk
        more. Sign flips do not change the shrinkage, so the test stays exact.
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
        """Divide the values by their class's spread, permute them, and scale them back.

        This keeps the skew of the wider class's mean. Plain permutations and sign flips
        both lose that skew, and would find effects where there are none.
        """
        evened = self.found.residuals / scales.astype(np.float32)
        evened -= evened.mean(axis=1, keepdims=True)
        weights = self.x * scales
        # These weights do not sum to zero, and centred values vary less than new ones.
        gain = np.sqrt(np.mean(weights**2) / weights.var())
        draws, nothing = self._draws(weights, self.moves), self.known[:, :0]
        return family_wise_p(evened, self.found.t, self.tiers, draws, nothing, gain)
