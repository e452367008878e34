"""Signals as delimited text, from any headset or program."""

import codecs
import io
import re
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from .._channel_types import names_eeg
from .._channels import names_electrode
from .._recording import Hints
from .._text import (
    MISSING_NUMBER,
    WORKBOOKS,
    as_numbers,
    decode,
    heading_key,
    read_sheets,
)
from ._columns import NO_SAMPLES, Samples, find_roles, open_samples
from ._label_columns import is_held
from ._layout import (
    LIKE_A_NUMBER,
    Layout,
    count_numbers,
    find_layout,
    find_separator,
    split,
)
from ._opened import Opened, UnreadableError

SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".asc", ".eea", "", *WORKBOOKS)
_HEAD_BYTES = 2**16
_FEWEST_SAMPLES, _FEWEST_VALUES = 128, 13
# As the only letter beyond ASCII, it is too little to show the encoding.
_MICROVOLTS = re.compile(rb"\xc2?\xb5V")
_OF_EVENTS = re.compile(r"onset|start|duration|latency|file")


def read(path: Path, hints: Hints) -> Opened:
    """Open a table of samples, or a folder with a text file for each electrode."""
    if not path.is_dir():
        return open_samples(_read_samples(path), hints)
    parts = {file.stem: _read_samples(file) for file in _files_in(path)}
    shapes = {part.table.shape for part in parts.values()}
    if len(shapes) != 1 or shapes.pop()[1] > 1:
        raise UnreadableError(
            "Its files have the names of electrodes, but are not one signal each, of "
            "one length. Rename them if they are whole recordings"
        )
    table = pd.DataFrame({name: part.table.iloc[:, 0] for name, part in parts.items()})
    note = "The files of a folder were read as the channels of one recording"
    return open_samples(Samples(table, notes=[note]), hints)


def holds_samples(path: Path) -> bool:
    """Tell signals from labels and other text, by the start of a file."""
    if path.is_dir():
        names = [file.stem for file in _files_in(path)]
        # Files called C1 and P2 may be a control and a patient, but Cz and Fp1 not.
        is_certain = any(not re.fullmatch(r".\d+", name) for name in names)
        are_text = all(file.suffix.lower() in SUFFIXES for file in _files_in(path))
        return is_certain and are_text and all(map(names_electrode, names))
    try:
        samples = _read_samples(path, only_head=True)
    except (OSError, ValueError):
        return False
    table, roles = samples.table, find_roles(samples)
    headings = [name for name in table if isinstance(name, str)]
    is_short = len(table) < _FEWEST_SAMPLES and path.stat().st_size < _HEAD_BYTES
    if is_short or any(_OF_EVENTS.match(heading_key(name)) for name in headings):
        return False
    for name, column in table.items():
        # A table of people or of electrodes gives each row a name.
        if roles[name] == "text" and column.nunique() > len(table) / 2:
            return False
        if roles[name] == "clock" and _are_onsets(column):
            return any(map(names_eeg, headings))
    signals = table[[name for name, role in roles.items() if role == "eeg"]]
    return any(map(names_eeg, headings)) or (signals.nunique() >= _FEWEST_VALUES).any()


def _files_in(folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    return sorted(file for file in files if not file.stem.lower().startswith("readme"))


def _are_onsets(times: pd.Series) -> bool:
    """Tell the uneven times of events from a clock, which may round to milliseconds."""
    if not pd.api.types.is_numeric_dtype(times) or times.max() > 1e8:
        return False
    low, high = times.diff().quantile([0.25, 0.75])
    return low > 0.1 and high > 1.2 * low and high - low != 1


def _read_samples(path: Path, only_head: bool = False) -> Samples:
    data = _read_lines(path)
    head = bytes(data[:_HEAD_BYTES])
    head = head.rpartition(b"\n")[0] if len(data) > len(head) else head
    text = decode(_MICROVOLTS.sub(b"uV", head)) if b"\0" not in head else ""
    if (layout := find_layout(text.replace("\r", "").split("\n"))) is None:
        raise UnreadableError(NO_SAMPLES)
    first = len(head) - len(head.split(b"\n", layout.n_skipped)[-1])
    body = data[first : len(head) if only_head else None]
    if np.frombuffer(body, np.uint8).max() > 127:
        body = pa.py_buffer(decode(bytes(body)).encode())
    table = _parse(body, layout)
    for name, column in table.items():
        if pd.api.types.is_string_dtype(column.dtype):
            table[name] = _as_numbers_or_words(column, layout)
    samples = Samples(table, layout.units, layout.sfreq, layout.n_channels)
    if _is_wrapped(table):
        signal = pd.DataFrame(table.to_numpy(float).ravel())
        samples.table = signal.loc[: signal.last_valid_index()]
        samples.notes.append("Each line was read as successive samples of one channel")
    return samples


def _read_lines(path: Path) -> pa.Buffer:
    """Return a file's bytes with a line for each sample, and if possible no copy."""
    if path.suffix.lower() in WORKBOOKS:
        sheet = max(read_sheets(path), key=len)
        return pa.py_buffer(sheet.to_csv(header=False, index=False).encode())
    with pa.memory_map(str(path)) as file:
        data = file.read_buffer()
    head = bytes(data[:_HEAD_BYTES])
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_wide = _has_channels_in_rows(head, len(data))
    is_old_mac = b"\r" in head and b"\n" not in head and b"\0" not in head
    if not (is_utf16 or is_wide or is_old_mac):
        return data
    lines = decode(bytes(data)).splitlines()
    if is_wide:
        separator = find_separator([max(lines, key=len)[:_HEAD_BYTES]])
        rows = [split(line, separator) for line in lines]
        facts = [s for s, row in zip(lines, rows, strict=True) if len(row) < 128]
        rows = [row for row in rows if len(row) >= 128]
        lines = facts + list(map("\t".join, zip_longest(*rows, fillvalue="")))
    return pa.py_buffer("\n".join(lines).encode())


def _has_channels_in_rows(head: bytes, n_bytes: int) -> bool:
    """Tell whether the first long line has more numbers than the file has lines."""
    lines = head.decode("latin-1").splitlines()
    line = next((line for line in lines if len(line) > 2 * _FEWEST_SAMPLES), "")
    if not line or b"\0" in head:
        return False
    n_numbers = count_numbers(line, find_separator([line]))
    is_cut = line is lines[-1] and n_numbers > 1000
    return is_cut or n_numbers > max(_FEWEST_SAMPLES, n_bytes / len(line))


def _parse(body: pa.Buffer, layout: Layout) -> pd.DataFrame:
    """Parse with Arrow, which is the fastest, or with pandas if the rows are uneven."""
    names = list(map(str, range(len(layout.names))))
    separator = "\t" if len(names) == 1 else layout.separator
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(decimal_point=layout.decimal, strings_can_be_null=True),
        ).to_pandas(split_blocks=True)
    except pa.ArrowInvalid:
        table = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if separator == " " else separator,
            names=[*names, "beyond"],
            index_col=False,
            decimal=layout.decimal,
            low_memory=False,
        )
        if table["beyond"].notna().any():
            table = table.rename(columns={"beyond": len(names)})
            return table.set_axis([*layout.names, len(names)], axis=1)
        table = table[names]
    return table.set_axis(layout.names, axis=1)


def _as_numbers_or_words(column: pd.Series, layout: Layout) -> pd.Series:
    """Return a column of text as numbers if most of it is, and mark what is missing."""
    cells = column.astype("string").str.strip()
    is_filled = cells.notna() & ~cells.str.lower().isin(MISSING_NUMBER)
    words = cells.astype(object).where(cells.notna() & (cells != ""))
    filled = cells[is_filled].astype(object).str.replace("−", "-")
    if len(filled) and filled[:1000].map(LIKE_A_NUMBER.fullmatch).notna().mean() < 0.9:
        return words
    numbers = as_numbers(filled) if len(filled) else filled.astype(float)
    # A heading may be repeated, and the last lines may be cut or hold a remark.
    wrong = filled[numbers.isna() & (filled.index < len(column) - 3)]
    wrong = wrong[~wrong.str.startswith(str(column.name))]
    if len(wrong) and filled.nunique() >= _FEWEST_VALUES and not is_held(filled):
        raise UnreadableError(
            f"Row {wrong.index[0] + layout.n_skipped + 1} has {wrong.iloc[0]!r} where "
            "a number belongs. Correct it, or leave the cell empty"
        )
    return words if len(wrong) else numbers.reindex(column.index).astype(float)


def _is_wrapped(table: pd.DataFrame) -> bool:
    """Tell whether one signal runs on from the end of each line to the next line."""
    is_plain = all(isinstance(name, int) for name in table) and table.shape[1] > 1
    if (
        not is_plain
        or len(table) < 16
        or table.select_dtypes("number").size < table.size
    ):
        return False
    values = table[:2000].iloc[:-1].to_numpy(float)
    onwards = np.abs(values[1:, 0] - values[:-1, -1]).mean()
    return onwards < 0.8 * np.abs(np.diff(values, axis=0)).mean(axis=0).min()
