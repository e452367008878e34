"""Fit a recipe to the rate, band, channels and epochs of one recording."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..io import BRAIN, Recording, Signal
from ._filter import Filter

if TYPE_CHECKING:
    from ._recipe import Recipe

# Pass bands that differ by less than this share are the same.
BAND_TOLERANCE = 0.01


def filter_for(recipe: "Recipe", signals: Sequence[Signal]) -> Filter:
    """Return the filter for a recording's signals of one rate.

    It also does what had been done to the training data before they came.
    """
    native, edges = signals[0].sfreq, list(recipe.band_pass)
    bands = np.array([s.band for s in signals if s.kind in BRAIN]).reshape(-1, 2)
    low, high = recipe.passband
    is_wider = (
        (bands[:, 0] < low * (1 - BAND_TOLERANCE)).any(),
        (bands[:, 1] > high * (1 + BAND_TOLERANCE)).any()
        and high < 0.45 * min(recipe.sfreq, native),
    )
    for side in 0, 1:
        is_done = recipe.common_band[side] or edges[side] == recipe.passband[side]
        if is_wider[side] and not is_done:
            edges[side] = recipe.passband[side]
    return Filter(native, recipe.sfreq, (edges[0], edges[1]), recipe.common_band)


def offset_in(recipe: "Recipe", recording: Recording) -> int:
    """Return the sample, at the recipe's rate, where the window starts in epochs."""
    facts, native = recording.epochs, recording.signals[0].sfreq
    first = round((recipe.tmin - facts.tmin) * recipe.sfreq) if recipe.locked else 0
    spare = facts.n_times * recipe.sfreq / native - recipe.n_times
    # Times that were rounded at another rate may be off by a sample.
    slack = 0.5 if abs(native / recipe.sfreq - 1) < 1e-6 else 1.5
    if not -slack < first < spare + slack:
        raise ValueError(
            f"Its epochs last {recording.duration:.4g} s from {facts.tmin:.4g} s, "
            f"where {recipe.duration:.4g} s from {recipe.tmin:.4g} s are needed"
        )
    return int(np.clip(first, 0, max(0, round(spare))))


def check_fit(recipe: "Recipe", recording: Recording) -> None:
    """Refuse a recording that lacks channels, and warn of one that lacks a band."""
    absent = [name for name in recipe.ch_names if not recording.find(name)]
    lacking = [name for name in recipe.reference if not recording.find(name)]
    # The mean of many electrodes hardly changes for want of a few.
    absent += lacking if 5 * len(lacking) > len(recipe.reference) else []
    if absent:
        raise ValueError(
            f"It is missing channels: {', '.join(dict.fromkeys(absent))}. It has "
            f"{', '.join(signal.label for signal in recording.signals)}."
        )
    found = (recording.find(name) for name in recipe.ch_names)
    slowest = min((s.sfreq for s in found if s and s.kind in BRAIN), default=np.inf)
    if slowest / 2 < recipe.passband[1] * (1 - BAND_TOLERANCE):
        warnings.warn(
            f"At {slowest:g} Hz the recording holds nothing from {slowest / 2:g} "
            f"to {recipe.passband[1]:g} Hz, which the training data did.",
            RuntimeWarning,
            stacklevel=3,
        )
