"""Read the rows of a table that a person or a spreadsheet saved."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import chardet
import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DELIMITERS = ",;\t|"
MISSING = ("", "n/a", "#n/a", "nan")
# Among words, "NA" and "None" may be a class or someone's initials.
MISSING_NUMBER = (
    *(*MISSING, "na", "none", "null", "-", ".", "?"),
    *("#div/0!", "#value!", "#num!", "#ref!"),
)

Rows = Iterator[tuple[int, list[str]]]


class NoHeaderError(ValueError):
    """A file is not the kind of table that was looked for."""


class NoRowsError(ValueError):
    """A table has its header, and nothing else."""


def decode(data: bytes) -> str:
    """Return bytes as text, in the encoding that chardet finds."""
    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)
    return data.decode(found["encoding"] or "utf-8", "replace")


def heading_key(heading: object) -> str:
    """Return a heading without the case and separators in which spellings differ."""
    return re.sub(r"[\W_]+", "", str(heading)).casefold()


def read_cells(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> pd.DataFrame:
    """Return the text under the first row whose `heading_key` values are a header.

    The index holds line numbers. ``wanted`` describes the header, for the error.
    """
    candidates = []
    for rows in _readings(path):
        for _, header in rows:
            if is_header([heading_key(cell) for cell in header]):
                candidates.append((header, {n: row for n, row in rows if any(row)}))
    if not candidates:
        raise NoHeaderError(
            f"no header names {wanted}, in a workbook or in text separated by "
            "commas, semicolons, tabs or bars"
        )
    return _tabulate(*max(candidates, key=lambda found: len(found[0])))


def as_numbers(cells: pd.Series) -> pd.Series:
    """Return text as numbers, with a decimal point or comma; NaN where it is none."""
    cells = cells.str.normalize("NFKC")
    # A mark sets thousands apart if it is a space, or if the other one is the decimal.
    for mark, decimal in (" ", ""), (",", "."), (".", ","):
        groups = rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d+)?"
        marked = cells[cells.str.contains(mark, regex=False)]
        if marked.str.fullmatch(groups).all() and _has_decimals(cells, decimal):
            cells = cells.str.replace(mark, "")
    # 1,234 is a thousand or one, unless another cell shows what the comma is for.
    if not cells[cells.str.contains(",")].str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        cells = cells.str.replace(",", ".")
    return pd.to_numeric(cells, errors="coerce")


def spelt_alike(labels: pd.Series) -> pd.Series:
    """Return labels, but refuse near-identical ones, which would split a class."""
    labels = labels.str.normalize("NFC")
    spellings: dict[str, str] = {}
    for line, label in labels.items():
        key = unicodedata.normalize("NFKC", "".join(label.split())).casefold()
        if (first := spellings.setdefault(key.rstrip("."), label)) != label:
            raise ValueError(
                f"line {line} has the label {label!r}, but an earlier line has "
                f"{first!r}: spell them alike, or clearly apart"
            )
    return labels


def typed_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """Return columns of numbers as numbers, and the others as text with gaps."""
    table = cells.where(cells != "")
    for name, column in cells.items():
        filled = column[~column.str.lower().isin(MISSING_NUMBER)]
        numbers = as_numbers(filled)
        are_names = filled.str.match(r"0\d").any()  # such as 007
        if len(filled) and numbers.notna().all() and not are_names:
            table[name] = numbers
    return table


def _has_decimals(cells: pd.Series, mark: str) -> bool:
    """Tell whether a mark is surely decimal, as it is in 1,5 but not in 1,500."""
    return not mark or bool(cells.str.contains(rf"\{mark}(?:\d\d?|\d{{4,}})$").any())


def _readings(path: Path) -> Iterator[Rows]:
    """Yield the numbered rows of each sheet, or by each delimiter."""
    if path.suffix.lower() in WORKBOOKS:
        for sheet in read_sheets(path):
            rows = sheet.to_numpy().tolist()
            yield ((n, [c.strip() for c in row]) for n, row in enumerate(rows, 1))
        return
    text = decode(path.read_bytes())
    for delimiter in _DELIMITERS:
        yield _split(text, delimiter)


def read_sheets(path: Path) -> list[pd.DataFrame]:
    """Return the cells of each sheet of a workbook, as text."""
    from python_calamine import CalamineError

    try:
        # pandas uses a deprecated call of the engine.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = pd.read_excel(
                path, None, header=None, dtype=str, na_filter=False, engine="calamine"
            )
    except CalamineError as error:
        raise NoHeaderError(f"the workbook cannot be read ({error})") from error
    return list(sheets.values())


def _split(text: str, delimiter: str) -> Rows:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error


def _tabulate(header: list[str], rows: dict[int, list[str]]) -> pd.DataFrame:
    keys = [heading_key(name) or name for name in header]
    for name, key in zip(header, keys, strict=True):
        if name and keys.count(key) > 1:
            raise ValueError(f"the header names {name!r} more than once")
    # Rules, and the fence of text that was copied from a page, are no rows.
    rows = {
        line: row
        for line, row in rows.items()
        if row != header and "".join(row).strip("-`")
    }
    if not rows:
        raise NoRowsError("there are no rows below the header")
    # R writes row names without a heading, not even an empty one.
    is_numbered = all(row[0].isdecimal() for row in rows.values())
    if is_numbered and all(any(row[len(header) :]) for row in rows.values()):
        header = ["", *header]
    named = [position for position, name in enumerate(header) if name]
    for line, row in rows.items():
        if any(cell for i, cell in enumerate(row) if i > 0 and i not in named):
            raise ValueError(
                f"line {line} has a cell with no heading: name its column, or put "
                "quotes around a cell that holds the separator"
            )
    cells = [[row[i] if i < len(row) else "" for i in named] for row in rows.values()]
    return pd.DataFrame(cells, list(rows), [header[i] for i in named], dtype=object)
