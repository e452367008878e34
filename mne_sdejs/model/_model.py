"""A fitted decoder with the preparation of its recordings, to keep and to apply."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import mne
import numpy as np
import pandas as pd

from .._utils import Array, one_blas_thread, require_absent
from ..decoding import CompactDecoder, prediction_columns
from ..events import EventSettings, as_annotations, find_events, make_timeline
from ..prepare import Recipe, Windows
from ._file import damaged, read_fields, write_fields

if TYPE_CHECKING:  # applying a model need not wait for scikit-learn to load
    from ..table import FeatureTable

Function = Callable[..., Any]

# Beyond all training epochs by this factor is no other person, but another scale.
_FAR_OUTSIDE = 10.0


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """How recordings are prepared, with a fitted decoder. `Study` has one as ``model``.

    Its methods take a path, a Raw or Epochs, of any rate, channel order and spelling.
    They need only the channels in ``ch_names``, and those of a reference.

    Attributes
    ----------
    recipe : Recipe
        The preparation that is replayed.
    decoder : object
        The selected features and the predictor, as plain data.
    sizes : ndarray, shape (2, n_channels)
        The range of each channel's standard deviation in the training epochs.
    background : object | None
        The class that is no event, if there is one.
    events : EventSettings
        How probabilities become events against that background.

    Examples
    --------
    >>> from mne_sdejs import run_study
    >>> from mne_sdejs.datasets import simulate_epochs
    >>> model = run_study(simulate_epochs(60, effect=4)).model
    >>> model.predict(simulate_epochs(2, effect=4, random_state=1)).tolist()
    ['class_1', 'class_2']
    """

    recipe: Recipe
    decoder: CompactDecoder
    sizes: Array
    background: Any = None
    events: EventSettings = EventSettings()  # noqa: RUF009

    @classmethod
    def of(cls, decoder: Any, table: "FeatureTable", **detection: Any) -> Self:
        """Keep of a fitted decoder and its table what is needed to predict.

        Parameters
        ----------
        decoder : SDEJSClassifier | SDEJSRegressor
            Fitted on the table.
        table : FeatureTable
            From `extract_cohort`.
        **detection
            ``background`` and ``events``.

        Returns
        -------
        model : Model
            The model.
        """
        if table.recipe is None or table.sizes is None:
            raise ValueError(
                "A model needs to know how its data were prepared. Pass Epochs, or a "
                "table from extract_cohort."
            )
        compact = decoder.compact()
        places = [table.recipe.ch_names.index(name) for name in compact.ch_names]
        recipe = table.recipe.narrow(compact.ch_names)
        return cls(recipe, compact, table.sizes[:, places], **detection)

    def __repr__(self) -> str:
        target = "a quantity" if self.classes is None else self.classes.tolist()
        return f"<Model | {target} from {', '.join(self.ch_names)}>"

    @property
    def ch_names(self) -> list[str]:
        """The channels that the features come from."""
        return self.recipe.ch_names

    @property
    def classes(self) -> Array | None:
        """The classes in order, or None for a continuous target."""
        return self.decoder.classes

    def predict(self, source: Any) -> Array:
        """Predict each window of a recording, or each epoch.

        Parameters
        ----------
        source : path-like | mne.io.Raw | mne.Epochs
            The data, as they were before any preparation that the study did.

        Returns
        -------
        predicted : ndarray
            Classes or values. A recording's bad and dead windows are left out. Such
            items of Epochs are NaN, so that the result lines up with them.
        """
        predicted = self.predict_windows(source)["predicted"]
        if isinstance(source, mne.BaseEpochs):
            predicted = predicted.reindex(range(len(source.events)))
        return predicted.to_numpy()

    def predict_windows(
        self, source: Any, *, overlap: float | None = None
    ) -> pd.DataFrame:
        """Predict each usable window, and say when it lies and how sure that is.

        Parameters
        ----------
        source : path-like | mne.io.Raw | mne.Epochs
            As for `predict`.
        overlap : float | None
            The seconds that successive windows share. None takes the study's.

        Returns
        -------
        windows : pandas.DataFrame
            ``onset`` and ``duration`` in seconds, ``predicted``, and for classes a
            ``probability_<class>`` each. The index is the window's or epoch's number.
        """
        return self._run(source, overlap)[0]

    def list_events(self, source: Any, *, overlap: float | None = None) -> pd.DataFrame:
        """List what is found in a recording, as ``mne-sdejs apply`` writes it.

        Parameters
        ----------
        source, overlap
            As for `predict_windows`.

        Returns
        -------
        events : pandas.DataFrame
            ``onset``, ``duration``, ``trial_type`` and its ``probability``: the events
            against a background class, or else each run of one class, or each marked
            trial. For a continuous target, each window's ``value``.
        """
        windows, outputs, breaks = self._run(source, overlap)
        starts, stops = windows["onset"], windows["onset"] + windows["duration"]
        events = windows[["onset", "duration"]].reset_index(drop=True)
        if self.classes is None:
            return events.assign(value=outputs)
        codes, certainty = outputs.argmax(axis=1), outputs.max(axis=1)
        if self.recipe.locked or starts.isna().any():
            return events.assign(trial_type=self.classes[codes], probability=certainty)
        if self.background is not None:
            chances = pd.DataFrame(outputs, columns=self.classes)
            found = find_events(
                starts, stops, chances, self.background, self.events, breaks=breaks
            )
            return found.rename(columns={"label": "trial_type"})
        timeline = make_timeline(starts, stops, breaks)
        first, last = timeline.runs(codes)
        return pd.DataFrame(
            {
                "onset": timeline.onsets[first],
                "duration": timeline.ends[last] - timeline.onsets[first],
                "trial_type": self.classes[codes[first]],
                "probability": np.add.reduceat(certainty, first) / (last - first + 1),
            }
        )

    def annotate(self, source: Any, *, overlap: float | None = None) -> mne.Annotations:
        """Mark a recording with what `list_events` finds.

        Parameters
        ----------
        source, overlap
            As for `predict_windows`, but not Epochs.

        Returns
        -------
        annotations : mne.Annotations
            For ``raw.set_annotations``.
        """
        events = self.list_events(source, overlap=overlap)
        if events["onset"].isna().any():
            raise ValueError("Epochs have no time to mark. Use predict.")
        texts = events["trial_type"] if "trial_type" in events else events["value"]
        texts = [
            f"{text:.4g}" if isinstance(text, float) else str(text) for text in texts
        ]
        if isinstance(source, mne.io.BaseRaw):
            return as_annotations(source, events["onset"], events["duration"], texts)
        return mne.Annotations(events["onset"], events["duration"], texts)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write one small file, which holds no pickle and no personal details.

        Parameters
        ----------
        path : path-like
            By custom it ends in ``.model``.
        overwrite : bool
            Whether to replace a file that exists.
        """
        path = Path(path).expanduser()
        if not overwrite:
            require_absent([path])
        fields = {
            "recipe": self.recipe.to_dict(),
            "decoder": self.decoder.to_dict(),
            "sizes": self.sizes,
            "background": self.background,
            "events": asdict(self.events),
        }
        write_fields(fields, path)

    def _run(
        self, source: Any, overlap: float | None
    ) -> tuple[pd.DataFrame, Array, Array]:
        """Return the table of windows, the decoder's outputs and the breaks."""

        def decode(windows: Windows) -> tuple[Array, ...]:
            outputs, sizes = (
                self.decoder.predict(windows.data),
                windows.data.std(axis=2),
            )
            return windows.rows, windows.starts, outputs, sizes

        parts: list[Future[tuple[Array, ...]]] = []
        breaks = np.empty(0)
        # One block is decoded while the next is read, and no more are held.
        with one_blas_thread(), ThreadPoolExecutor(1) as worker:
            for windows in self.recipe.replay(source, overlap):
                wait(parts[-1:])
                parts.append(worker.submit(decode, windows))
                breaks = windows.breaks
        if not parts:
            raise ValueError(
                f"It has no usable window of {self.recipe.duration:g} s: it is too "
                "short, or flat, bad or rejected throughout."
            )
        rows, starts, outputs, sizes = map(
            np.concatenate, zip(*(part.result() for part in parts), strict=True)
        )
        self._check_sizes(sizes)
        if isinstance(source, mne.BaseEpochs) and not source.preload:
            # The rows count only the epochs that MNE's own rejection has left.
            left = source.copy().drop_bad(verbose="error").selection
            rows = np.flatnonzero(np.isin(source.selection, left))[rows]
        table = pd.DataFrame({"onset": starts, "duration": self.recipe.duration}, rows)
        return (
            table.assign(**prediction_columns(outputs, self.classes)),
            outputs,
            breaks,
        )

    def _check_sizes(self, sizes: Array) -> None:
        usual = pd.DataFrame(sizes).where(sizes > 0).median().to_numpy()
        if 2 * np.isnan(usual).sum() > len(usual):
            dead = np.array(self.ch_names)[np.isnan(usual)]
            raise ValueError(
                f"The channels {', '.join(dead)} are flat or marked as bad."
            )
        low, high = self.sizes
        far = (usual < low / _FAR_OUTSIDE) | (usual > high * _FAR_OUTSIDE)
        if far.any():
            factor = np.median(usual[far] / np.sqrt(low * high)[far])
            names = ", ".join(np.array(self.ch_names)[far])
            raise ValueError(
                f"Its signals are about {factor:.2g} times as large as those of the "
                f"training data ({names}), far outside their range. Check the unit and "
                "the gain."
            )


def read_model(
    path: str | Path, functions: Sequence[Function] | Mapping[str, Function] = ()
) -> Model:
    """Open a model. That runs none of the file's content.

    Parameters
    ----------
    path : path-like
        A file from `Model.save`, `Study.save` or ``mne-sdejs rank``.
    functions : list of callable | dict
        The feature functions of your own that the model uses, by their names.

    Returns
    -------
    model : Model
        It predicts exactly as it did when it was saved.
    """
    path = Path(path).expanduser()
    fields = read_fields(path)
    try:
        return Model(
            Recipe.from_dict(fields["recipe"]),
            CompactDecoder.from_dict(fields["decoder"], functions),
            fields["sizes"],
            fields["background"],
            EventSettings(**fields["events"]),
        )
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise damaged(path) from error
