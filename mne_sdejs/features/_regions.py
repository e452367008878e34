"""Regions: sets of channels whose mean features are further columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._utils import Array, as_list, name_some

Regions = Mapping[str, Sequence[str]]


def check_regions(regions: Regions | None, ch_names: Sequence[str]) -> Regions:
    """Return each region's channels as they are spelt in ``ch_names``."""
    if not isinstance(regions, Mapping | None):
        raise ValueError(
            f"regions must be a dict of names and their channels, got {regions!r}."
        )
    spellings = {name.lower(): name for name in ch_names} | {n: n for n in ch_names}
    found = {}
    for region, members in (regions or {}).items():
        if region in ch_names or not str(region).strip():
            raise ValueError(f"The region {region!r} needs a name that no channel has.")
        names = [
            spellings.get(n, spellings.get(str(n).lower())) for n in as_list(members)
        ]
        if None in names or not names:
            absent = as_list(members)[names.index(None)] if names else "no channel"
            raise ValueError(
                f"The region {region!r} names {absent!r}. The channels in use are "
                f"{name_some(list(ch_names), 64)}."
            )
        found[str(region)] = list(dict.fromkeys(map(str, names)))
    return found


def with_regions(values: Array, regions: Regions, ch_names: Sequence[str]) -> Array:
    """Append each region's mean to values of shape (n_rows, n_channels, n_columns).

    Features are averaged, and not signals, in which rhythms would cancel. If a channel
    is undefined, so is its region: the mean of the others would be another measure.
    """
    if not regions:
        return values
    places = ([ch_names.index(name) for name in own] for own in regions.values())
    means = [values[:, own].mean(axis=1, keepdims=True) for own in places]
    return np.concatenate([values, *means], axis=1)
