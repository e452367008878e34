"""The figure of each recording's quality."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._style import COLOURS, finish, get_axes, label_columns, plain

QUALITY_LABELS = {
    "blinks": "Blinks a minute",
    "eyes": "Eye activity (dB)",
    "muscle": "Muscle (dB)",
    "hum": "Hum (dB)",
    "pops": "Share of epochs with a pop",
}
_MOST_CLASSES, _MOST_NAMED = 7, 3


def plot_quality(
    quality: pd.DataFrame, *, axes: Sequence[Axes] | None = None, show: bool = True
) -> Figure:
    """Draw each recording's artefacts by class, and name the worst outliers.

    Parameters
    ----------
    quality : pandas.DataFrame
        That of a `~mne_sdejs.Study`.
    axes : list of matplotlib.axes.Axes | None
        Where to draw, one for each measure. None makes a figure.
    show : bool
        Whether to show the figure.

    Returns
    -------
    figure : matplotlib.figure.Figure
        The figure.
    """
    if not (names := [name for name in QUALITY_LABELS if name in quality]):
        raise ValueError("Nothing was measured. That needs scalp EEG with positions.")
    if axes is None:
        figure = plt.figure(figsize=(2.2 * len(names), 3), layout="constrained")
        axes = list(figure.subplots(1, len(names), squeeze=False)[0])
    labels = quality["label"].astype(str).mask(quality["label"].isna(), "mixed")
    if labels.nunique() > _MOST_CLASSES or set(labels) == {"mixed"}:
        labels[:] = "all"
    codes, classes = pd.factorize(labels, sort=True)
    places = codes + np.random.default_rng(0).uniform(-0.2, 0.2, len(codes))
    is_shared = quality["recording"].duplicated(keep=False)
    titles = np.array(plain(quality["recording"].mask(is_shared, quality["subject"])))
    for ax, name in zip(axes, names, strict=True):
        values = quality[name].to_numpy()
        is_outlier = quality["outlier"].str.contains(name).to_numpy(bool)
        edges = np.where(is_outlier, "black", "none").tolist()
        get_axes(ax).scatter(
            places, values, 16, np.take(COLOURS, codes), edgecolors=edges
        )
        for row in sorted(np.flatnonzero(is_outlier), key=values.item)[-_MOST_NAMED:]:
            ax.annotate(f" {titles[row][-20:]}", (places[row], values[row]), size=6)
        label_columns(ax, classes)
        ax.set(ylabel=QUALITY_LABELS[name], xlim=(-0.6, len(classes) - 0.4))
    return finish(axes[0], show)
