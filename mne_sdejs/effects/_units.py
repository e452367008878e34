"""Features in the units that papers print."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..table import FeatureTable
from ._pools import VS_OVERALL, plain_statistic

_DECIBELS = 10 / np.log(10)
# The first pattern that matches a whole statistic gives its factor, offset and unit.
# Powers are stored as natural logarithms of SI units.
_UNITS = {
    r".*relative_log_density|.+_log_ratio": (_DECIBELS, 0, "dB"),
    r".+_periodic_power|alpha_peak_height": (_DECIBELS, 0, "dB re the aperiodic fit"),
    r"aperiodic_offset": (1, 12, "log10 of {}²/Hz"),
    r".+_log_relative_power": (_DECIBELS, 0, "dB re the total power"),
    r".+_log_power": (_DECIBELS, 120, "dB re 1 {}²"),
    r"log_power_density|broadband_log_density": (_DECIBELS, 120, "dB re 1 {}²/Hz"),
    r"mean_amplitude|(positive|negative)_peak|haar_coefficient": (1e6, 0, "{}"),
    r".+_latency|decorrelation_time": (1e3, 0, "ms"),
    r".*(peak|mean|knee)_frequency|spectral_edge_\d+": (1, 0, "Hz"),
}
_BY_CHANNEL_TYPE = {"mag": "µT", "grad": "(µT/m)", "csd": "(µV/m²)"}


def in_units(table: FeatureTable, feature: pd.Series, values: Any) -> tuple[Any, str]:
    """Convert the values of a row of ``feature_info_``. Also return the unit, or ""."""
    if feature.get("family", "custom") == "custom":
        return values, ""
    statistic, extractor = feature["statistic"], table.extractor
    for pattern, (factor, offset, unit) in _UNITS.items():
        if not re.fullmatch(pattern, plain_statistic(statistic)):
            continue
        if statistic.endswith(VS_OVERALL):
            offset, unit = 0, f"{unit.split()[0]} re the inner electrodes"
        channel, names = feature["channel"], extractor.ch_names_
        channel = extractor.bank_.regions.get(channel, [channel])[0]
        kinds = extractor.info_.get_channel_types(
            [channel if channel in names else names[0]]
        )
        return factor * values + offset, unit.format(
            _BY_CHANNEL_TYPE.get(kinds[0], "µV")
        )
    return values, ""
