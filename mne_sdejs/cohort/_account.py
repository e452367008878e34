"""An account of what was read, and of what was left out."""

from dataclasses import dataclass, field

import pandas as pd

from .._utils import name_some

KEPT, USED = "kept", "used"
_MOST_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Account:
    """What became of the files, windows and channels that were passed.

    Attributes
    ----------
    files : pandas.DataFrame
        A row a recording in use: its name, subject, label files, rate, band and epochs.
    windows : pandas.DataFrame
        A row a class: the epochs ``kept``, and those dropped for each reason.
    channels : dict
        The channels that were left out, and why.
    gaps : dict
        The share of the epochs that lack a channel which is in use.
    skipped : dict
        The files that could not be used, and why.
    notes : list of str
        What was mended or assumed.
    n_channels, n_subjects : int
        How many are in use; no subject if none is named.
    unused : dict
        The other files that were passed and are not used, and why.
    labels : pandas.DataFrame
        A row a label or marker of the recordings in use: how many were ``used`` as
        they stand, and how many were not for each reason.
    """

    files: pd.DataFrame = field(repr=False)
    windows: pd.DataFrame = field(repr=False)
    channels: dict[str, str]
    gaps: dict[str, float]
    skipped: dict[str, str]
    notes: list[str]
    n_channels: int
    n_subjects: int
    unused: dict[str, str]
    labels: pd.DataFrame = field(repr=False)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        """Put the account in a few lines. Files that were left out are only counted.

        Returns
        -------
        lines : list of str
            A sentence or two each.
        """
        people = f" of {_count(self.n_subjects, 'subject')}" if self.n_subjects else ""
        lost = f", and left out {len(self.skipped)}" if self.skipped else ""
        lines = [
            f"Read {_count(len(self.files), 'recording')}{people}{lost}. Kept "
            f"{self._by_class(KEPT)} of {_count(self.n_channels, 'channel')}."
        ]
        for reason in self.windows.columns.drop(["class", KEPT]):
            lines.append(f"Dropped {self._by_class(reason)}: {reason}.")
        if counts := self._unused_labels():
            lines.append(f"Labels not used as they stand: {'; '.join(counts)}.")
        if self.unused:
            lines.append(f"Files not used: {_by_reason(self.unused, 4)}.")
        if self.channels:
            lines.append(f"Channels left out: {_by_reason(self.channels, 24)}.")
        if self.gaps:
            gaps = [f"{name} ({_percent(share)})" for name, share in self.gaps.items()]
            lines.append(
                f"Bad, flat or absent in some epochs, and filled in there: "
                f"{name_some(gaps, 12)}."
            )
        return lines + self.notes

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the details.

        Returns
        -------
        tables : dict of pandas.DataFrame
            By title. Empty ones are left out.
        """
        tables = {
            "Epochs kept and dropped": self.windows,
            "Channels left out": pd.DataFrame(
                self.channels.items(), columns=["channel", "reason"]
            ),
            "Files left out": pd.DataFrame(
                self.skipped.items(), columns=["file", "reason"]
            ),
            "Files not used": pd.DataFrame(
                self.unused.items(), columns=["file", "reason"]
            ),
            "Labels and markers": self.labels,
            "Recordings": self.files,
        }
        return {title: table for title, table in tables.items() if len(table)}

    def _unused_labels(self) -> list[str]:
        texts = []
        for reason, counts in self.labels.set_index("label").drop(columns=USED).items():
            listed = [f"{label}: {n:,}" for label, n in counts[counts > 0].items()]
            texts.append(f"{counts.sum():,} ({name_some(listed)}), {reason}")
        return texts

    def _by_class(self, column: str) -> str:
        counts = self.windows.set_index("class")[column]
        total = _count(counts.sum(), "epoch")
        if not 1 < len(counts) <= _MOST_CLASSES:
            return total
        listed = (f"{name}: {n:,}" for name, n in counts[counts > 0].items())
        return f"{total} ({', '.join(listed)})"


def count_windows(labels: pd.Series, reasons: pd.Series) -> pd.DataFrame:
    """Return `Account.windows`, from each planned window's label and fate."""
    names = labels.astype(object).astype(str).mask(labels.isna(), "no label")
    if names.nunique() > 5 * _MOST_CLASSES:  # a quantity
        names = pd.Series("all", names.index)
    table = pd.crosstab(names.rename("class"), reasons.replace("", KEPT))
    table = table[[KEPT, *table.columns.drop(KEPT)]]
    return table.rename_axis(columns=None).reset_index()


def _by_reason(reasons: dict[str, str], most: int) -> str:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return "; ".join(f"{name_some(v, most)} ({why})" for why, v in names.items())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
