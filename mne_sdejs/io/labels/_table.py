"""Read a table that gives each recording, or each subject, its label and more."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import pandas as pd

from .._find import find_recordings, locate
from .._text import WORKBOOKS, heading_key, read_cells, spelt_alike, typed_columns
from ..formats._readers import holds_signals
from ._formats import holds_labels
from ._onsets import has_onsets

SUBJECT_COLUMNS = (
    *("subject", "subject_id", "participant_id", "participant", "patient_id"),
    *("subj", "subj_id", "sub", "sub_id", "person", "patient"),
)
_SUBJECT_KEYS = [heading_key(name) for name in SUBJECT_COLUMNS]
_FILE_KEYS = ("file", "filename", "filepath", "path", "files", "recording")
_LABEL_FILE_KEYS = ("annotations", "hypnogram", "eventsfile")
# Where a table notes its path and the files that were passed with it, for the account.
ORIGIN = "mne_sdejs_origin"


def read_label_table(
    path: str | Path, files: Sequence[str | Path] | None = None
) -> pd.DataFrame:
    """Read a table of recordings or subjects, with their labels and other columns.

    Parameters
    ----------
    path : path-like
        A workbook, or text separated by commas, semicolons, tabs or bars, in Unicode
        or Western Windows encoding. Its header names a column ``file``, and any
        others, such as ``label``, ``subject`` or ``age``, in any letter case. Lines
        above the header, row numbers, empty rows and spaces around cells are ignored.

        A column ``annotations`` may name each recording's hypnogram or events file.
        With ``onset`` and ``duration`` or ``end``, a row labels a part of its file.
        Without ``file``, as in ``participants.tsv``, a row describes the recordings
        whose path holds its ``subject`` or ``participant_id``.
    files : list of path-like | None
        The recordings or folders to keep. By default, all that the table names, or for
        a table of subjects, those in its folder. Label files among them are used if
        the table gives no labels.

    Returns
    -------
    table : pandas.DataFrame
        ``file`` holds absolute paths; relative ones start at the table's folder.
        ``label`` and subjects hold strings as they were typed, so ``NA`` and ``01``
        stay so. Other columns of numbers hold numbers.
    """
    path = Path(path).expanduser()
    chosen = None if files is None else find_recordings(files)
    if chosen is not None:  # label files may be passed with their recordings
        chosen = [file for file in chosen if not holds_labels(file)]
    try:
        table = read_file_table(path)
        _check_filled(table)
        if "label" in table:
            table["label"] = spelt_alike(table["label"])
        if "file" in table:
            table = _locate_files(table, path.parent, chosen)
        else:
            table = _join_subjects(table, path.parent, chosen)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    texts = ["file", "label", "annotations", "session", subject_column(table)]
    others = table.columns.drop(texts, errors="ignore")
    first = [name for name in ("file", "label", "subject") if name in table]
    table = table.drop(columns=others).join(typed_columns(table[others]))[
        first + table.columns.drop(first).tolist()
    ]
    passed = [str(locate(name)) for name in files or ()]
    table.attrs[ORIGIN] = str(locate(path)), list(dict.fromkeys(passed))
    return table.reset_index(drop=True)


def labels_whole_files(table: pd.DataFrame) -> bool:
    """Tell whether a label table gives each of its files one label."""
    return "label" in table and "annotations" not in table and not has_onsets(table)


def read_file_table(path: Path) -> pd.DataFrame:
    """Return the cells of a label table as text, under our names for its columns."""
    return _name_columns(read_cells(path, _is_header, "the column 'file'"))


def lists_files(path: Path) -> bool:
    """Tell whether a file that was passed among recordings is a table of them."""
    is_table = path.suffix.lower() in (".csv", ".tsv", ".txt", *WORKBOOKS)
    if not is_table or not path.is_file() or holds_signals(path):
        return False
    try:
        cells = read_file_table(path)
    except (OSError, ValueError):
        return False
    # A table of onsets may also say which file it was made for.
    is_own = has_onsets(cells) and "file" in cells and cells["file"].nunique() == 1
    return "file" in cells and not (
        is_own and Path(cells["file"].iloc[0]).stem in path.stem
    )


def subject_column(table: pd.DataFrame) -> str | None:
    """Return the heading of the column that names the subjects, if there is one."""
    return _find_heading(table, _SUBJECT_KEYS)


def _find_heading(table: pd.DataFrame, keys: Sequence[str]) -> str | None:
    headings = {heading_key(heading): heading for heading in table}
    return next((headings[key] for key in keys if key in headings), None)


def _is_header(keys: list[str]) -> bool:
    is_known = any(key in keys for key in (*_FILE_KEYS, *_SUBJECT_KEYS))
    return is_known and sum(map(bool, keys)) > 1


def _name_columns(table: pd.DataFrame) -> pd.DataFrame:
    known = {"file": _FILE_KEYS, "annotations": _LABEL_FILE_KEYS}
    known |= {name: (name,) for name in ("label", "subject", "session")}
    return table.rename(columns={_find_heading(table, known[n]): n for n in known})


def _check_filled(table: pd.DataFrame) -> None:
    for name in table.columns:
        for line, cell in table[name].items():
            # A file without events has a row with no onset and no label.
            is_needed = name == "file" or (name == "label" and not has_onsets(table))
            if is_needed and not cell:
                way_out = ": write n/a if it has none" if name == "label" else ""
                raise ValueError(f"line {line} has no {name}{way_out}")
            if "\n" in cell and name in ("file", "label", "subject"):
                raise ValueError(
                    f"the {name} that ends on line {line} holds a line break: "
                    "remove it, or close the quote"
                )


def _locate_files(
    table: pd.DataFrame, folder: Path, chosen: list[Path] | None
) -> pd.DataFrame:
    for name in table.columns.intersection(["file", "annotations"]):
        table[name] = [_locate(cell, folder) if cell else None for cell in table[name]]
    if chosen is not None:
        targets = table["file"].map(Path.resolve)
        for file in chosen:
            if file.resolve() not in set(targets):
                raise ValueError(f"{file} is not in the table")
        table = table[targets.isin([file.resolve() for file in chosen])]
    first_line: dict[Path, int] = {}
    for line, file in table["file"].items():
        if not file.exists():
            raise ValueError(f"line {line} names {file}, which does not exist")
        if first_line.setdefault(file, line) != line and not has_onsets(table):
            raise ValueError(f"lines {first_line[file]} and {line} both name {file}")
    return table


def _locate(name: str, folder: Path) -> Path:
    # A table written on Windows may have backslashes.
    return locate(folder / Path(PureWindowsPath(name).as_posix()).expanduser())


def _join_subjects(
    table: pd.DataFrame, folder: Path, chosen: list[Path] | None
) -> pd.DataFrame:
    """Give each recording the row of the subject that its path names."""
    subjects = table[subject_column(table)]
    patterns = {line: _pattern(name) for line, name in subjects.items() if name}
    rows = {}
    for file in find_recordings([folder]) if chosen is None else chosen:
        for part in file.name, *(parent.name for parent in file.parents[:3]):
            found = {n: m.start() for n, p in patterns.items() if (m := p.search(part))}
            if found:
                lines = [n for n in found if found[n] == min(found.values())]
                if len(lines) > 1:
                    raise ValueError(f"lines {lines[0]} and {lines[1]} both fit {file}")
                rows[file] = lines[0]
                break
        else:
            raise ValueError(
                f"no row names the subject of {file}: add one, or a column 'file'"
            )
    return table.loc[list(rows.values())].assign(file=list(rows)).reset_index(drop=True)


def _pattern(subject: str) -> re.Pattern[str]:
    name = subject.removeprefix("sub-")
    # A bare number may follow letters, as in S01, and may have lost its zeros.
    if name.isdecimal():
        return re.compile(rf"^\D*0*{int(name)}(?!\d)")
    return re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
