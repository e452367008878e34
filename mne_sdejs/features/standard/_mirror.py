"""Find the electrodes that face each other across the midline."""

from collections.abc import Sequence

import mne
import numpy as np

from ..._utils import Array
from ...io import follow_the_standard, standard_position

# In metres: more than a cap's own asymmetry, and less than the spacing of most.
_TOLERANCE = 0.012


def mirror_pairs(info: mne.Info, names: Sequence[str]) -> Array:
    """Return the numbers (n_pairs, 2) of each right electrode and its left one.

    Electrodes of the 10-05 system are placed by their names, and others by ``info``.
    """
    places = np.full((len(names), 3), np.nan)
    by_name = follow_the_standard(names)
    for index, kind in enumerate(info.get_channel_types(names)):
        if kind in ("eeg", "csd"):
            place = standard_position(names[index]) if by_name else None
            own = info["chs"][info["ch_names"].index(names[index])]["loc"][:3]
            places[index] = own if place is None else place
    right = np.flatnonzero(places[:, 0] > _TOLERANCE / 2)
    left = np.flatnonzero(places[:, 0] < -_TOLERANCE / 2)
    if not len(right) or not len(left):
        return np.empty((0, 2), int)
    gaps = np.linalg.norm(places[right, None] * [-1, 1, 1] - places[left], axis=2)
    nearest = gaps.argmin(axis=1)
    is_mutual = gaps.argmin(axis=0)[nearest] == np.arange(len(right))
    pairs = np.column_stack([right, left[nearest]])
    return pairs[is_mutual & (gaps.min(axis=1) < _TOLERANCE)]
