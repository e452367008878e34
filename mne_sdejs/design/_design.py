"""The design of a study: its target, its covariates and its independent units."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import filterfalse
from numbers import Integral
from pathlib import PurePath
from typing import Any, Self

import numpy as np
import pandas as pd

from .._utils import Array, as_list, name_some
from ._epochs import EVENT_NAME
from ._links import can_split, count, crossed, is_nested, spread
from ._splits import (
    Split,
    as_groups,
    check_splits,
    make_splits,
    obstacle_to_splitting,
    splits_of,
)
from ._subjects import number_people, number_subjects, subject_names
from ._target import (
    KINDS,
    as_classes,
    as_quantity,
    covariate_columns,
    is_category,
    is_quantity,
    share_explained,
)
from ._time import in_time_order, touches
from ._units import TIME_UNITS, Evidence, Units, join_copies, plural
from ._values import as_numbers, find_columns, identities, require_column

# With fewer recordings than this, no test over recordings has any power.
_FEW_RECORDINGS = 8


@dataclass(frozen=True, eq=False)
class Design:
    """What is known of each epoch, and which epochs are independent of each other.

    It alone decides what a split keeps whole: see :doc:`/scores`.

    Parameters
    ----------
    metadata : pandas.DataFrame
        One row an epoch, with all the user's columns.
    origins : pandas.DataFrame | None
        One row an epoch: its recording as the number ``source``, its ``start`` and
        ``stop`` in seconds, a number ``copy`` that equal signals share, and whether
        this package ``cut`` it from continuous data.
    target, covariates, groups, kind, versus, categorical, numeric
        The roles of the columns, as for `run_study`.
    spectra : ndarray | None
        Each epoch's log power in a few bands. They show which epochs are alike.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"label": list("abab"), "Subject": ["01", "1", 2, 2]})
    >>> design = Design(rows)
    >>> design.unit, design.units.tolist()
    ('subject', [0, 0, 1, 1])
    """

    metadata: pd.DataFrame = field(repr=False)
    origins: pd.DataFrame = field(default=None, repr=False)
    target: Any = None
    covariates: Sequence[str] = ()
    groups: Any = field(default="auto", repr=False)
    kind: str = "auto"
    versus: Any = None
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    spectra: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"kind must be one of {KINDS}, got {self.kind!r}.")
        found: dict[str, Any] = {
            role: tuple(dict.fromkeys(map(self._heading, as_list(getattr(self, role)))))
            for role in ("covariates", "categorical", "numeric")
        }
        default = EVENT_NAME if EVENT_NAME in self.metadata else "label"
        target = (
            default if self.target in (None, default) else self._heading(self.target)
        )
        coded = [
            name for name in found["categorical"] + found["numeric"] if name != target
        ]
        found["covariates"] = tuple(dict.fromkeys([*found["covariates"], *coded]))
        if isinstance(self.groups, str) and self.groups != "auto":
            found["groups"] = self._heading(self.groups)
        found |= {"origins": _complete(self.origins, self.metadata), "target": target}
        for name, value in found.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.metadata)

    @cached_property
    def continuous(self) -> bool:
        """Whether the target is a quantity, and not classes."""
        if self.kind != "auto":
            return self.kind == "continuous"
        return self.is_quantity(self._heading(self.target))

    @cached_property
    def y(self) -> Array:
        """Each epoch's class or value; None or NaN where it is missing."""
        column = self.metadata[self._heading(self.target)]
        return as_quantity(column) if self.continuous else as_classes(column)

    @cached_property
    def classes(self) -> Array:
        """The classes in order; none if the target is continuous."""
        return np.unique([] if self.continuous else self.y[pd.notna(self.y)])

    @cached_property
    def covariate_values(self) -> pd.DataFrame:
        """The covariates as numbers, with an indicator such as ``site=B`` a level."""
        nothing = pd.DataFrame(index=range(len(self)))
        return pd.concat([nothing, *self._coded_covariates.values()], axis=1)

    @property
    def complete(self) -> Array:
        """Which epochs have their target and all covariates."""
        return pd.notna(self.y) & self.covariate_values.notna().all(axis=1).to_numpy()

    @cached_property
    def confounding(self) -> dict[str, float]:
        """The share of the target's variance that each covariate explains."""
        y = self.y[:, None]
        targets = (y if self.continuous else y == self.classes).astype(float)
        return {
            name: share_explained(targets, columns.to_numpy())
            for name, columns in self._coded_covariates.items()
        }

    @property
    def unit(self) -> str:
        """What a split keeps whole, such as "subject", "recording" or "event"."""
        return self._units.name

    @property
    def units(self) -> Array:
        """Each epoch's unit, numbered from 0."""
        return self._units.codes

    @property
    def reason(self) -> str:
        """Why that unit is kept whole."""
        return self._units.reason

    @property
    def subjects(self) -> Array | None:
        """Each epoch's subject, numbered from 0, if the metadata names any."""
        return number_subjects(self.metadata, self.origins["source"].to_numpy())

    @property
    def events(self) -> Array:
        """Each epoch's event: a run of epochs with one label, in one recording."""
        return crossed(self._evidence.events, self.units)

    @property
    def independent_unit(self) -> str:
        """What intervals and tests count: the unit, or one person's many events."""
        return "event" if self._counts_events else self.unit

    @property
    def independent(self) -> Array:
        """Each epoch's independent unit, numbered from 0."""
        return self.events if self._counts_events else self.units

    @property
    def is_timed(self) -> bool:
        """Whether it is known where each epoch lies in its recording."""
        return bool(self.origins["start"].notna().all())

    @property
    def recordings(self) -> pd.Series:
        """The name of each epoch's recording, without its folder."""
        numbered = "recording " + self.origins["source"].astype(str)
        paths = self.metadata.get("recording", numbered)
        return pd.Series([PurePath(str(path)).name for path in paths])

    @property
    def copies(self) -> list[tuple[str, ...]]:
        """The recordings, or else the epochs, that hold the same signals."""
        numbers, sources = self.origins["copy"], self.origins["source"]
        names = "epoch " + pd.Series(range(len(self))).astype(str)
        if sources.nunique() > 1:
            names = self.recordings
        repeated = numbers.duplicated(keep=False)
        found = names[repeated].groupby(numbers[repeated]).unique()
        return list(dict.fromkeys(map(tuple, found)))

    @property
    def obstacle(self) -> str | None:
        """Why the epochs cannot be split into training and test, if so."""
        found = obstacle_to_splitting(self.y, self.units, self.unit, self.continuous)
        return found and f"{found} {self.advice}".strip()

    @property
    def advice(self) -> str:
        """How to name the people, if each class is one block of unnamed epochs."""
        if (
            self.unit != "event"
            or self._evidence.cut_by_us
            or not is_nested(self.y, self.units)
        ):
            return ""
        return (
            "If the epochs come from several people, name them in a metadata column "
            "'subject', or pass a list with one Epochs object a person. If they are "
            "independent trials, pass groups=None."
        )

    @property
    def rare(self) -> Array:
        """Which epochs have a class that lies in one unit, beside two that do not."""
        common = can_split(self.y, self.units)
        return ~common & (not self.continuous and count(self.y[common]) > 1)

    def is_quantity(self, name: Any) -> bool:
        """Tell whether a column would be a continuous target.

        Parameters
        ----------
        name : str
            Its heading.

        Returns
        -------
        is_quantity : bool
            False for classes.
        """
        column = self.metadata[name]
        if name in (*self.categorical, *self.numeric):
            return name in self.numeric
        labels = self.metadata.get(EVENT_NAME, self.metadata.get("label", column))
        is_label = name in ("label", EVENT_NAME)
        are_events = (
            column.dtype.kind == "O"
            if is_label
            else labels is not column
            and count(column) == count(labels)
            and is_nested(column, labels)
        )
        are_people = subject_names(column.to_frame()) is not None
        return not are_people and is_quantity(column, self._people, are_events)

    def describe(self) -> list[str]:
        """Say how the design was read, and how to state what was guessed.

        Returns
        -------
        lines : list of str
            One for the target, one for the units, and one for each covariate.
        """
        if self.continuous:
            what = f"a quantity from {self.y.min():.4g} to {self.y.max():.4g}"
        else:
            what = f"{len(self.classes)} classes"
            what += f" ({name_some(self.classes.astype(str), 8)})"
        if self.versus is not None:
            what += f", compared with {self.versus}"
        numbers = as_numbers(self.metadata[self.target])
        if numbers is not None and count(numbers) > 2 and not (numbers % 1).any():
            what += f". Set kind to {KINDS[2 - self.continuous]!r} to change that"
        lines = [
            f"Target: {self.target!r}, as {what}.",
            f"Independent units: {count(self.units):,} {plural(self.unit)}, because "
            f"{self.reason}."
            + ("" if self.unit == "subject" else " Set groups to change that."),
        ]
        for name, is_coded in self._are_categories.items():
            how = f"{count(self.metadata[name])} categories" if is_coded else "a number"
            if as_numbers(self.metadata[name]) is not None and name not in (
                *self.categorical,
                *self.numeric,
            ):
                other = "numeric" if is_coded else "categorical"
                how += f". List it as {other} to change that"
            lines.append(f"Covariate: {name!r}, as {how}.")
        return lines

    def asking(self, **roles: Any) -> Self:
        """Return the design of another question. Roles that are not given stay.

        Parameters
        ----------
        **roles
            Such as ``target`` and ``covariates``.

        Returns
        -------
        design : Design
            Of the same epochs.
        """
        blank = {each.name: each.default for each in fields(self)}
        given = {
            role: value
            for role, value in roles.items()
            if not (isinstance(value, str | None) and value == blank[role])
            and not (isinstance(value, list | tuple) and not value)
        }
        if given.get("target", self.target) != self.target:
            given = {"kind": "auto", "versus": None} | given
        if "covariates" in given:
            given = {"categorical": (), "numeric": ()} | given
        return replace(self, **given) if given else self

    def splits(
        self, cv: Any = 5, n_repeats: int = 1, random_state: Any = 0
    ) -> list[Split]:
        """Split the epochs, with no unit, copy or adjoining sample on both sides.

        Parameters
        ----------
        cv : int | splitter | list of (train, test)
            A number gives shuffled, balanced folds, and fewer if a class is small.
        n_repeats : int
            How many different sets of those folds to draw, if there are so many.
        random_state : int
            The seed.

        Returns
        -------
        splits : list of (train, test)
            Row numbers.
        """
        groups = None if count(self.units) == len(self) else self.units
        if isinstance(cv, Integral):
            if groups is not None and self.obstacle:
                raise ValueError(f"{self.obstacle} Add data, or leave the class out.")
            # Scattered events would each be predicted from their neighbours, which
            # are of another class: in a drifting recording, far worse than chance.
            timed = self.unit in ("event", "stretch") and self.is_timed
            in_time = in_time_order(self.origins) if timed else None
            splits = make_splits(
                cv, self.y, groups, n_repeats, random_state, self.continuous, in_time
            )
        else:
            splits = splits_of(cv, self.y, groups, self.continuous)
            if self.unit in TIME_UNITS:
                splits = [self._without_cut_units(*split) for split in splits]
            check_splits(splits, None if self.continuous else self.y, self.units)
        if self.groups is None:
            return splits
        return [(self._apart_from(train, test), test) for train, test in splits]

    def take(self, rows: Array, settled: bool = True) -> Self:
        """Return the design of some rows; if ``settled``, with the same units."""
        groups, roles = self.groups, {}
        if groups is not None and (settled or not isinstance(groups, str)):
            # The units' name goes with them, since it decides how they are split.
            groups = self._units._replace(codes=self.units[rows])
        if settled:
            coded = self._are_categories
            roles["categorical"] = [*self.categorical, *filter(coded.get, coded)]
            roles["numeric"] = [*self.numeric, *filterfalse(coded.get, coded)]
        return replace(
            self,
            metadata=self.metadata.iloc[rows].reset_index(drop=True),
            origins=self.origins.iloc[rows],
            groups=groups,
            kind="continuous" if self.continuous else "classes",
            spectra=None if self.spectra is None else self.spectra[rows],
            **roles,
        )

    def _heading(self, name: Any) -> Any:
        return require_column(self.metadata, name)

    @cached_property
    def _people(self) -> Array:
        return number_people(self.metadata, self.origins["source"].to_numpy())

    @cached_property
    def _are_categories(self) -> dict[str, bool]:
        people = self._people if self._people.any() else np.arange(len(self))
        return {
            name: name not in self.numeric
            and (
                name in self.categorical
                or is_category(self.metadata[name], people, self.spectra)
            )
            for name in self.covariates
        }

    @cached_property
    def _coded_covariates(self) -> dict[str, pd.DataFrame]:
        return {
            name: covariate_columns(self.metadata[name], is_coded)
            for name, is_coded in self._are_categories.items()
        }

    @cached_property
    def _evidence(self) -> Evidence:
        columns = self.metadata.drop(columns=find_columns(self.metadata, self.target))
        # Our own column is no evidence, unless the user has changed it.
        if "group" in self.origins and np.array_equal(
            columns.get("group", ()), self.origins["group"]
        ):
            columns = columns.drop(columns="group")
        return Evidence(
            columns,
            self.origins,
            self.y,
            self.continuous,
            self.covariates,
            self.spectra,
        )

    @cached_property
    def _units(self) -> Units:
        if self.groups is None:
            return Units("epoch", np.arange(len(self)), "groups=None was passed")
        if isinstance(self.groups, str) and self.groups == "auto":
            units = self._evidence.widest_units()
        elif isinstance(self.groups, str):
            column = self.metadata[self.groups]
            ids = identities(column)
            name = (
                self.groups if subject_names(column.to_frame()) is None else "subject"
            )
            reason = f"groups names the column {self.groups!r}"
            units = Units(name, np.where(ids < 0, -1 - self._people, ids), reason)
        elif isinstance(self.groups, Units):
            units = self.groups
        else:
            codes = as_groups(self.groups, len(self))
            are_people = np.array_equal(codes, crossed(self._people))
            named = are_people and self._evidence.subjects is not None
            units = Units("subject" if named else "group", codes, "they were passed")
        codes = join_copies(crossed(units.codes), self.origins["copy"].to_numpy())
        if count(codes) < count(units.codes):
            return Units(units.name, codes, f"{units.reason}; copies count as one")
        return units._replace(codes=codes)

    @cached_property
    def _counts_events(self) -> bool:
        if self.continuous or self.unit not in ("session", "recording", "stretch"):
            return False
        n_units, codes = count(self.units), crossed(self.y)
        if self.unit == "stretch":
            return True
        alternate = spread(codes, self.units).min() == n_units
        many = spread(codes, self.events).min() >= 2 * n_units
        copied = self.origins["copy"].duplicated().mean() > 0.1
        few = n_units < _FEW_RECORDINGS
        return bool(few and alternate and many and self.is_timed and not copied)

    def _without_cut_units(self, train: Array, test: Array) -> Split:
        """Mend a splitter that knows nothing of events, if that costs few epochs."""
        cut = np.isin(self.units[train], self.units[test])
        return (train[~cut] if cut.mean() < 0.5 else train), test

    def _apart_from(self, train: Array, test: Array) -> Array:
        copies = self.origins["copy"].to_numpy()
        near = touches(self.origins, train, test) | np.isin(copies[train], copies[test])
        # A class of a few epochs may adjoin the test set wherever that lies.
        kinds = np.zeros(len(train)) if self.continuous else crossed(self.y[train])
        return train[~near | ~np.isin(kinds, kinds[~near])]


def _complete(origins: pd.DataFrame | None, metadata: pd.DataFrame) -> pd.DataFrame:
    """Fill in what is not known: one recording, no times and no copies."""
    unknown = {"source": 0, "start": np.nan, "stop": np.nan, "cut": False}
    table = pd.DataFrame(unknown | {"copy": np.arange(len(metadata))})
    if origins is not None:
        table = table.assign(**{name: origins[name].to_numpy() for name in origins})
    return table.assign(
        source=crossed(table["source"].to_numpy()),
        copy=crossed(table["copy"].to_numpy()),
    )
