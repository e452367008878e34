"""The methods text of the standard measures."""

from collections.abc import Iterator

from ..effects import NETWORK, STANDARD, measures
from ..results import Results

REFERENCES = {
    "Donoghue et al.": "Donoghue et al. (2020). Parameterizing neural power spectra "
    "into periodic and aperiodic components. Nat. Neurosci. 23:1655-1665.",
    "Vinck et al.": "Vinck, Oostenveld, van Wingerden, Battaglia and Pennartz (2011). "
    "An improved index of phase-synchronization for electrophysiological data in the "
    "presence of volume-conduction, noise and sample-size bias. NeuroImage "
    "55:1548-1565.",
    "Nolte et al.": "Nolte et al. (2004). Identifying true brain interaction from EEG "
    "data using the imaginary part of coherency. Clin. Neurophysiol. 115:2292-2307.",
    "Hipp et al.": "Hipp, Hawellek, Corbetta, Siegel and Engel (2012). Large-scale "
    "cortical correlation structure of spontaneous oscillatory activity. Nat. "
    "Neurosci. 15:884-890.",
}
_TEXTS = {
    "aperiodic": "The aperiodic component (Donoghue et al., 2020) was fitted {knee} a "
    "knee from {fmin:g} to {fmax:g} Hz, by least squares that weighed down peaks, to "
    "the square of the mean amplitude spectrum (Tukey taper). Periodic power was a "
    "band's power over that of the fit, and the alpha peak was the highest peak above "
    "the fit at 7 to 13 Hz, if there was one.",
    "asymmetry": "Asymmetry was the log power at a right electrode minus that at its "
    "left counterpart.",
    "wpli": "Connectivity by wPLI was the debiased squared weighted phase lag index "
    "(Vinck et al., 2011; Hann taper).",
    "imaginary_coherence": "Imaginary coherence (Nolte et al., 2004; Hann taper) was "
    "averaged over each band, and its sign was dropped.",
    "envelope_correlation": "Amplitude envelopes were correlated after pairwise "
    "orthogonalisation (Hipp et al., 2012).",
}


def standard_methods(study: Results) -> Iterator[str]:
    """Say how the standard measures among the effects were taken."""
    effects = study.effects
    rows = effects[[kind in (STANDARD, NETWORK) for kind in measures(effects)]]
    if rows.empty:
        return
    yield (
        "Standard measures were taken from all of a unit's epochs of a condition, in "
        "segments of under 4 s. So that the number of epochs could not bias them, they "
        "were averaged over blocks of equally many epochs."
    )
    knee = "with" if study.table.extractor.knee else "without"
    features = rows["feature"].str.removesuffix("_pairs")
    for feature, first in rows.groupby(features, sort=False).first().iterrows():
        yield _TEXTS[feature].format(knee=knee, fmin=first["fmin"], fmax=first["fmax"])
    if features[rows["partner"] == ""].ne("aperiodic").any():
        yield "An electrode's connectivity was its mean with all other electrodes."
