"""Tell which effects on the standard measures cannot come from muscle.

Muscle lifts the fast end of the spectrum. That tilts the aperiodic fit, and so moves
every measure that rests on it. A true change shows at slow frequencies too, in a
witness that does not use the fit.
"""

import numpy as np
import pandas as pd

from .._utils import Array
from ._measures import NETWORK, STANDARD

_WITNESSES = {
    "aperiodic_exponent": "delta_theta_log_ratio",
    "aperiodic_offset": "delta_log_power",
    "delta_periodic_power": "delta_log_power",
    "theta_periodic_power": "theta_log_power",
    "alpha_periodic_power": "alpha_log_power",
    "alpha_peak_height": "alpha_log_power",
}
# Over the electrodes, a witness has at least this t, and this share of the effect's t.
_LEAST_T, _LEAST_SHARE = 3.0, 0.25


def hold_without_muscle(
    rows: pd.DataFrame, tested: pd.DataFrame, faint: float
) -> Array:
    """Check some of a contrast's ``tested`` rows. Muscle is weak below ``faint`` Hz."""
    is_standard = rows["family"].isin([STANDARD, NETWORK]).to_numpy()
    is_fitted = rows["statistic"].str.contains("periodic").to_numpy(bool)
    holds = is_standard & ~is_fitted & (rows["fmax"] < faint).to_numpy()
    for statistic, witness in _WITNESSES.items():
        own = is_standard & (rows["statistic"] == statistic).to_numpy()
        t = rows[own].set_index("channel")["t"]
        seen = tested[tested["statistic"] == witness].set_index("channel")["t"]
        agreement = (seen.reindex(t.index) * np.sign(t)).mean()
        holds[own] = agreement >= max(_LEAST_T, _LEAST_SHARE * t.abs().mean())
    return holds
