"""A prior on each column's relevance, from the columns that are related to it.

Related columns share their statistic, their band and time, or their channel.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from .._utils import Array, blocks
from ..solver import matmul
from ._target import Target

_NEEDED = "channel", "statistic", "fmin", "fmax", "tmin", "tmax"
_BAND_EDGES = 2, 4, 6, 8, 10, 13, 16, 20, 25, 30, 37, 45, 70
_BROAD_HZ = 20
_TIME_STEP = 0.1
# A set's mean is shrunk as if the set had this many more columns, all average.
_PRIOR_COLUMNS = 20
_FEWEST_GROUPS = 4
_PRIOR_GROUPS = 10


def related_sets(feature_info: pd.DataFrame | None) -> Array | None:
    """Return each column's set in each of the three relations, if that is known."""
    if feature_info is None or not set(_NEEDED) <= set(feature_info):
        return None
    codes, statistics = pd.factorize(feature_info["statistic"])
    # Coefficients that differ only in their number are one statistic.
    stems = pd.factorize(statistics.str.rstrip("_0123456789"))[0][codes]
    fmin, fmax, tmin, tmax = feature_info[list(_NEEDED[2:])].to_numpy(float).T
    bands = np.digitize((fmin + fmax) / 2, _BAND_EDGES) + 1
    bands[fmax - fmin > _BROAD_HZ] = 0
    times = pd.factorize((tmin + tmax) / 2 // _TIME_STEP)[0] + 1
    places = times * (bands.max() + 1) + bands
    return np.array([stems, places, pd.factorize(feature_info["channel"])[0]])


def prior_relevance(evidence: Array, sets: Array) -> Array:
    """Return the evidence that is expected of a column from its sets. 1 is average."""
    expected = np.ones(len(evidence))
    if not evidence.any():
        return expected
    for codes in sets:
        left = evidence / expected
        totals = np.bincount(codes, left / left.mean()) + _PRIOR_COLUMNS
        expected *= (totals / (np.bincount(codes) + _PRIOR_COLUMNS))[codes]
    return expected


def prior_over_groups(
    columns: Array, target: Target, weights: Array, sets: Array
) -> Array:
    """Return the `prior_relevance` of standardised columns (n_features, n_samples).

    The evidence is the squared effect over its variance from group to group, so many
    windows of one subject count once. A column in which that variance is unusually
    large mostly tells subjects apart, and gets a lower prior.
    """
    centred = target.values - np.average(target.values, axis=0, weights=weights)
    contrasts = centred.T * weights
    effects = (matmul(contrasts, columns.T) ** 2).sum(axis=0)
    if target.groups is None:
        return prior_relevance(effects, sets)
    groups, names = pd.factorize(target.groups)
    if not _FEWEST_GROUPS <= len(names) < len(groups):
        return prior_relevance(effects, sets)
    members = groups, np.arange(len(groups))
    by_group = vstack([csr_array((each, members)) for each in contrasts])
    squares = np.empty(len(columns))
    for block in blocks(*columns.shape):
        squares[block] = ((by_group @ columns[block].T) ** 2).sum(axis=0)
    spread = np.maximum(squares - effects / len(names), 1e-12)
    # The spread of a few groups is itself noisy, and is shrunk to the typical one.
    trust = len(names) / (len(names) + _PRIOR_GROUPS)
    spread = trust * spread / np.median(spread) + 1 - trust
    return prior_relevance(effects / spread, sets) / np.maximum(spread, 1)
