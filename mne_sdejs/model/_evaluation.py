"""An evaluation: its results, with their report."""

from contextlib import ExitStack
from pathlib import Path

import mne

from .._utils import atomic_path, require_absent
from ..results import SCORE_TABLES, ExternalResults, score_tables
from ..table import write_frame

_TABLES = (*SCORE_TABLES, "effects", "recordings")
EVALUATION_FILES = ("report.html", *(f"{name}.csv" for name in _TABLES))


class Evaluation(ExternalResults):
    """What `Model.evaluate` found.

    Attributes
    ----------
    score, scores, subject_score
        As for a `Study`.
    effects : pandas.DataFrame
        Each selected feature's ``training_effect``, and its ``effect`` here with an
        interval. ``same_direction`` compares their signs, and ``is_clear`` tells
        whether the interval excludes zero.
    recordings : pandas.DataFrame
        Each recording's ``n_scored`` epochs and those out of range, whether it was
        ``in_training``, and the cause if it was ``refused``.
    detections : Detections | None
        For a model with a background class, its events beside the true ones.
    """

    def report(self, title: str = "Evaluation of an EEG model") -> mne.Report:
        """Write the evaluation up.

        Parameters
        ----------
        title : str
            The page's title.

        Returns
        -------
        report : mne.Report
            Its ``save`` writes one HTML file that needs no network.
        """
        from ..report import render_evaluation  # scores need not wait for Matplotlib

        return render_evaluation(self, title)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write ``report.html`` and the tables as CSV, all of them or none.

        Parameters
        ----------
        folder : path-like
            It is made if it does not exist.
        overwrite : bool
            Whether to replace an earlier evaluation. Other files are left alone.
        """
        folder = Path(folder).expanduser()
        if not overwrite:
            require_absent(folder / name for name in EVALUATION_FILES)
        tables = score_tables(self) | {
            "predictions": self.predictions,
            "effects": self.effects,
            "recordings": self.recordings,
        }
        report = self.report()
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as written:
            page = written.enter_context(atomic_path(folder / "report.html"))
            report.save(page, open_browser=False, verbose=False)
            for name, table in tables.items():
                if table is not None:
                    path = written.enter_context(atomic_path(folder / f"{name}.csv"))
                    write_frame(table, path)
        for name in [name for name, table in tables.items() if table is None]:
            (folder / f"{name}.csv").unlink(missing_ok=True)
