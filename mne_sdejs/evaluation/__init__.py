"""Held-out comparisons, and what a ranking says about channels and bands."""

from ._channels import ChannelSelector
from ._compare import compare_selectors, selection_frequency
from ._decoding import selection_map
from ._ranking import (
    band_importance,
    channel_importance,
    family_importance,
    ranking_table,
)
from ._summary import stability_index, summarize_comparison

__all__ = [
    "ChannelSelector",
    "band_importance",
    "channel_importance",
    "compare_selectors",
    "family_importance",
    "ranking_table",
    "selection_frequency",
    "selection_map",
    "stability_index",
    "summarize_comparison",
]
