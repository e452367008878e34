"""The ways to draw data with no effect (Winkler et al., 2014), and their statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._utils import Array, jit
from ..design import Contrast, Rearrangements, members
from ._estimates import error_weights

# If the effective sample is a smaller share than this, a group has under 40% of all.
_BALANCED = 6 / 7
# From this effective sample size, unequal spreads do not change the tails of t.
_LARGE_SAMPLE = 200
_WIDER = 1.1
# The statistics of this many features stay in the cache.
_BLOCK = 128
_BATCH_VALUES = 2**19
_SAMPLED_FEATURES = 256


class Gains(NamedTuple):
    """By feature, the measured over the moderated variance, and the prior's weight."""

    ratios: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Null:
    """Draws of the regressor ``x``, against fixed ``values`` (n_features, n_units).

    This is Smith's method: ``x`` and the values are residuals on the nuisance, of
    which ``known`` is a basis. The values are orthogonal to ``absent``. All t values
    are multiplied by ``gain``.
    """

    name: str
    values: Array
    x: Array
    known: Array
    absent: Array
    moves: Rearrangements
    tail: int
    gain: float = 1.0

    @property
    def is_one_sample(self) -> bool:
        """Whether t depends on the values only through their signed sum."""
        return not self.known.size and np.ptp(self.x) < 1e-9 * abs(self.x[0])

    def regressors(self, n_draws: int, seed: int) -> Iterator[Array]:
        """Yield batches of shape (n_draws, n_units). The true regressor comes first."""
        if n_draws == 1:
            yield self.x[None]
            return
        batch = int(np.clip(_BATCH_VALUES // len(self.x), 64, 512))
        rng = np.random.default_rng(seed)
        for orders, signs in self.moves.draw(n_draws, batch, rng):
            yield self.x[orders] * signs

    def maxima(
        self, columns: Array, sizes: Array, gains: Gains, n_draws: int, seed: int
    ) -> Array:
        """Return the largest robust t of each run of ``columns``, in each draw.

        ``sizes`` are the lengths of the runs. The result has shape (n_runs, n_draws).
        """
        values, runs = self.values[columns], np.arange(len(sizes)).repeat(sizes)
        weights, ratios = gains.weights[columns], self.gain**2 * gains.ratios[columns]
        is_simple, floor = self.is_one_sample, np.float32(1e-5 / len(self.x))
        ratios = (ratios / (1 + is_simple * weights)).astype(np.float32)
        squares, batches = None if is_simple else values**2, []
        for regressors in self.regressors(n_draws, seed):
            x, *variance = self._terms(regressors)
            largest = np.full((len(sizes), len(regressors)), -np.inf, np.float32)
            for start in range(0, len(columns), _BLOCK):
                part = slice(start, start + _BLOCK)
                rest = runs[part], ratios[part], floor, self.tail, largest
                if squares is None:
                    _raise_maxima(values[part] @ x, x[:0], x[:0], x[0], *rest)
                else:
                    own, linear = (
                        squares[part] @ variance[0],
                        values[part] @ variance[1],
                    )
                    _raise_maxima(values[part] @ x, own, linear, variance[2], *rest)
            batches.append(largest)
        signed = np.hstack(batches)
        if is_simple:
            # These are squared cosines, which rank the draws as t does.
            n_free = (len(self.x) - 1) * (1 + weights[np.cumsum(sizes) - 1, None])
            signed *= n_free / np.maximum(1 - np.abs(signed), 1e-5)
        return np.copysign(np.sqrt(np.abs(signed)), signed)

    def _terms(self, regressors: Array) -> list[Array]:
        x = regressors / np.linalg.norm(self.x)
        x = x - x @ self.known @ self.known.T
        x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-6)
        terms = [(self.tail or 1) * x.T]
        if not self.is_one_sample:
            # The weighted sum of (value - slope * x) ** 2, multiplied out.
            weights = error_weights(x, self.known)
            products, constant = -2 * weights * terms[0].T, (weights * x**2).sum(axis=1)
            # With two groups, the products add nothing that the slopes do not hold.
            own, rest = (
                each - each @ self.absent @ self.absent.T
                for each in (terms[0].T, products)
            )
            along = np.vecdot(own, rest) / np.maximum(np.vecdot(own, own), 1e-12)
            if np.abs(rest - along[:, None] * own).max() < 1e-9:
                products, constant = products[:0], constant + along
            terms += [weights.T, products.T, constant]
        return [np.ascontiguousarray(term, np.float32) for term in terms]


@jit
def _raise_maxima(
    slopes: Array,
    squares: Array,
    products: Array,
    constant: Array,
    runs: Array,
    ratios: Array,
    floor: np.float32,
    tail: int,
    largest: Array,
) -> None:
    """Raise ``largest`` to the squared t values, which keep their sign if one-sided.

    Without ``squares``, every variance is 1.
    """
    for i in range(slopes.shape[0]):
        ratio, row = ratios[i], largest[runs[i]]
        for j in range(slopes.shape[1]):
            slope = slopes[i, j]
            value = ratio * slope * (abs(slope) if tail else slope)
            if len(squares):
                linear = products[i, j] if products.size else np.float32(0)
                variance = squares[i, j] + slope * (linear + slope * constant[j])
                value /= variance if variance > floor else floor
            row[j] = value if value > row[j] else row[j]


def plain_null(contrast: Contrast, residuals: Array, known: Array, tail: int) -> Null:
    """Return the null that the design gives: sign flips, permutations, or both."""
    regressor, paired = contrast.regressor, contrast.paired
    x = regressor - known @ (known.T @ regressor)
    # Equal values need not be exchanged, which rounding would hide.
    values = np.round(regressor / np.abs(regressor).max(), 9)
    moves = Rearrangements(values, paired, contrast.blocks, not tail)
    name = "sign flips" if paired.all() else "permutations"
    return Null(name, residuals, x, known, known, moves, tail)


def nulls_by_tier(
    plain: Null, contrast: Contrast, tiers: list[Array]
) -> list[list[Null]]:
    """List the nulls to try for each tier, since units may differ in spread."""
    x, shared = plain.x, [plain]
    n_effective = np.sum(x**2) ** 2 / np.sum(x**4)
    if contrast.paired.all() or n_effective >= _LARGE_SAMPLE:
        return [shared] * len(tiers)
    if n_effective < _BALANCED * len(x):
        # Flips are exact for symmetric values, whatever each unit's spread.
        flips = plain.moves._replace(flipped=np.ones(len(x), bool))
        shared.append(replace(plain, name="sign flips", moves=flips))
    groups = members(contrast.kinds)
    if len(groups) == 1 or contrast.paired.any():
        return [shared] * len(tiers)
    evened, found = _evened(plain.values, groups), []
    for columns in tiers:
        some = evenly(columns, _SAMPLED_FEATURES)
        scales = _typical_spreads(plain.values[some], evened[some], groups, x)
        differ = scales.max() > _WIDER * scales.min()
        found.append([*shared, _keeping(plain, evened, scales)] if differ else shared)
    return found


def evenly(columns: Array, most: int) -> Array:
    """Return at most so many of the columns, evenly spaced."""
    return columns[:: -(-len(columns) // most)]


def _keeping(plain: Null, evened: Array, scales: Array) -> Null:
    """Permute values that have one spread, and give each group its own spread back.

    This keeps the skew of the wider group's mean. Plain permutations and sign flips
    both lose that skew, and would find effects where there are none.
    """
    x = plain.x * scales
    return replace(
        plain,
        name="permutations that keep each group's spread",
        values=evened,
        x=x,
        known=plain.known[:, :0],
        absent=np.full((len(x), 1), len(x) ** -0.5),
        # These weights do not sum to zero, and centred values vary less than new ones.
        gain=np.sqrt(np.mean(x**2) / x.var()),
    )


def _evened(values: Array, groups: list[Array]) -> Array:
    """Give each group a mean of 0 and the same spread."""
    evened = np.empty_like(values)
    for rows in groups:
        own = values[:, rows] - values[:, rows].mean(axis=1, keepdims=True)
        variances = np.einsum("ij,ij->i", own, own) / len(rows)
        evened[:, rows] = own / np.sqrt(len(values.T) * variances + 1e-12)[:, None]
    return evened


def _typical_spreads(
    values: Array, evened: Array, groups: list[Array], x: Array
) -> Array:
    """Return a spread for each unit: that of its group, in the median feature.

    A group may be wider in only some features, and those would give the false
    findings. So the group that weighs most in the test is widened by as much as the
    features differ in this, beyond chance.
    """

    def log_ratios(values: Array) -> Array:
        logs = np.log([values[:, rows].std(axis=1, ddof=1) + 1e-9 for rows in groups])
        return logs - logs.mean(axis=0)

    logs = log_ratios(values)
    typical = np.median(logs, axis=1)
    heaviest = np.argmax(
        np.exp(2 * typical) * [np.sum(x[rows] ** 2) for rows in groups]
    )
    shuffled = np.random.default_rng(0).permuted(evened, axis=1)
    excess = logs[heaviest].var() - log_ratios(shuffled)[heaviest].var()
    typical[heaviest] += np.sqrt(max(excess, 0)) * len(groups) / (len(groups) - 1)
    scales = np.empty(len(x))
    for rows, log in zip(groups, typical, strict=True):
        scales[rows] = np.exp(log)
    return scales
