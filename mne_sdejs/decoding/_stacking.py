"""How far to trust each expert, by its held-out predictions."""

import numpy as np
from scipy.optimize import nnls

from .._utils import Array
from .patterns._fit import Task
from .patterns._learner import RHYTHM_BAND, Candidates

# The prior on the experts' shares counts as much as this many epochs.
_PRIOR_EPOCHS = 30
# The share that the pattern of mu and beta rhythms would get without any data.
_RHYTHM_SHARE = 0.3
# Standard errors. The best of a dozen useless experts reaches about two.
_LUCK = 2.0
_DOUBT_OF_PLAIN = 1.0
_DOUBT_OF_PATTERNS = {"multiband_pattern": 0.75, "waveform_pattern": 0.75}
# A pattern with less than this part of the largest share is not worth its columns.
_LEAST_SHARE = 0.1


class Blend:
    """Non-negative least squares of the targets on the experts' held-out predictions.

    The experts are models of the plain columns, simplest first, and then the patterns.
    To get a share, one must correlate with what the others leave over by more than the
    doubt against it. The patterns that are kept fit into ``count`` columns.

    Attributes
    ----------
    skill, shares : ndarray, shape (n_experts,)
        Each one's correlation with the targets, and its weight when standardised.
    factors : ndarray, shape (n_experts,)
        What each one's own predictions are multiplied by.
    held_out : ndarray, shape (n_epochs, n_targets)
        The blended predictions.
    """

    def __init__(
        self, plain: Array, patterns: list[Candidates], task: Task, count: int
    ) -> None:
        held_out = np.vstack([plain, *(part.values[None] for part in patterns)])
        self.is_pattern = np.arange(len(held_out)) >= len(plain)
        self.skill = np.array([task.skill(each) for each in held_out])
        root = np.sqrt(task.weights)[:, None]
        given = (held_out * root).reshape(len(held_out), -1)
        sizes = np.linalg.norm(given, axis=1) + 1e-30
        pull = _PRIOR_EPOCHS * task.error**2
        system = given @ given.T / np.outer(sizes, sizes) + pull * np.eye(len(given))

        # An expectation only stands in for evidence, and fades once there is some.
        faith = np.exp(min(0, _LUCK - self.skill.max() / task.error))
        priors = [(0.0, _DOUBT_OF_PLAIN)] * len(plain)
        expected, doubt = np.transpose(priors + [_prior(p, faith) for p in patterns])
        gain = self.skill + pull * expected - doubt * task.error
        self.shares = self._prune(system, gain, count, task.targets.shape[1])
        if not self.shares.any():
            # Nothing held up, but the best guess is still of more use than a constant.
            self.shares[self.skill[: len(plain)].argmax()] = 0.01

        # The priors distort the shares' common size, which is now left to the data.
        size = self.shares @ self.skill / (self.shares @ system @ self.shares)
        units = np.linalg.norm(task.targets * root) / sizes
        self.factors = max(size, 0.01) * self.shares * units
        self.held_out = np.tensordot(self.factors, held_out, 1)

    def _prune(self, system: Array, gain: Array, count: int, width: int) -> Array:
        """Solve, and drop the least trusted pattern until all earn their columns."""
        allowed = np.ones(len(gain), dtype=bool)
        while True:
            shares = np.zeros(len(gain))
            root = np.linalg.cholesky(system[np.ix_(allowed, allowed)])
            shares[allowed] = nnls(root.T, np.linalg.solve(root, gain[allowed]))[0]
            used = np.flatnonzero(self.is_pattern & (shares > 0))
            if not len(used):
                return shares
            n_plain = max(1, count * shares[~self.is_pattern].sum() / shares.sum())
            fits = len(used) * width + n_plain <= count
            if fits and shares[used].min() >= _LEAST_SHARE * shares.max():
                return shares
            allowed[used[shares[used].argmin()]] = False


def _prior(pattern: Candidates, faith: float) -> tuple[float, float]:
    """Return the share that is expected of a pattern, and the doubt against it."""
    row = pattern.rows[0]
    if row.statistic in _DOUBT_OF_PATTERNS:
        return 0.0, _DOUBT_OF_PATTERNS[row.statistic]
    if (row.fmin, row.fmax) == RHYTHM_BAND:
        return _RHYTHM_SHARE * faith, 1 - faith
    return 0.0, _LUCK
