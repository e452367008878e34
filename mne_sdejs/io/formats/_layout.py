"""Find how a text file lays out its numbers: separators, headings and a preamble."""

import csv
import re
from dataclasses import dataclass
from statistics import median_high

from .._recording import volts_in
from .._text import MISSING_NUMBER
from ._opened import UnreadableError

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf", re.IGNORECASE)
# Also such as (12), 1 200 and #VALUE!, which are refused when the table is parsed.
LIKE_A_NUMBER = re.compile(r"[-+−(~<>]?[.,]?\d[^:/-]*-?|#[A-Z/0]+[!?]?")
_RATE = r"\b(sampl(e|ing)([ _]?(rate|freq\w*))|sampling|srate|sfreq|fs)\b"
_RATE += r"\W*(hz\W*)?(eeg_)?(?P<number>\d+([.,]\d+)?) ?(?P<kilo>khz)?"
_WITH_UNIT = re.compile(
    r"(?P<name>.+?)(\s*[(\[](?P<unit>[a-zµμ]*(v|volts?)|[muµμ]?s(ec\w*)?)[)\]]"
    r"|[ _](?P<bare>[muµμn]v))",
    re.IGNORECASE,
)
_N_LINES = 40


@dataclass(frozen=True)
class Layout:
    """How to parse a table, and what the lines above its numbers state."""

    separator: str  # a space stands for any run of white space
    decimal: str
    n_skipped: int
    names: list[str | int]  # the column's number, if it has no heading
    units: dict[str | int, str]
    sfreq: float | None
    n_channels: int | None


def split(line: str, separator: str) -> list[str]:
    """Return a line's cells."""
    if separator == " ":
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
    (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]


def count_numbers(line: str, separator: str) -> int:
    """Return how many of a line's cells are numbers."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in split(line, separator))


def find_separator(lines: list[str]) -> str:
    """Return what stands between the numbers of most lines."""

    def count(separator: str) -> int:
        return median_high(count_numbers(line, separator) for line in lines)

    for separator in "\t;|,":
        is_usual = 2 * sum(separator in line for line in lines) > len(lines)
        if is_usual and count(separator) >= (count(" ") if separator == "," else 1):
            return separator
    return " "


def find_layout(lines: list[str]) -> Layout | None:
    """Return the layout of a file's first lines, if they end in a table of numbers."""
    body = [line for line in lines if line.strip(" \t,;|")][-_N_LINES:]
    if not body:
        return None
    separator = find_separator(body)
    # In one column, 1,05 has a decimal comma, since no whole number starts with 0.
    if all(re.fullmatch(r"\s*-?\d+(,\d+([eE].+)?)?\s*", line) for line in body[1:]):
        text = "\n".join(lines)
        separator = (
            " " if re.search(r",0\d|-0,|^[^,\d]*[^\W\d][^,]*\n", text) else separator
        )
    rows = [split(line, separator) for line in body]
    width = median_high(map(len, rows))
    numeric = [
        place
        for place in range(width)
        if 2 * sum(_is_like_number(c) for r in rows for c in r[place:][:1]) > len(rows)
    ]
    first = next(
        (n for n, line in enumerate(lines) if _is_row(split(line, separator), numeric)),
        None,
    )
    if first is None:
        return None
    # Between the headings and the first clean row, a row with numbers has a bad cell.
    above = [split(line, separator) for line in lines[max(first - 2, 0) : first]]
    if [len(row) for row in above] == [width] * 2 and width > 2:
        first -= [any(map(_NUMBER.fullmatch, row)) for row in above] == [False, True]
    columns = [[row[place] for row in rows if place < len(row)] for place in numeric]
    for column in columns:
        _refuse_thousands(column)
    cells = [cell for column in columns for cell in column]
    has_commas = separator != "," and any("," in cell for cell in cells)
    headings, units = _read_headings(lines[:first], separator, width)
    names: list[str | int] = []
    for place, name in enumerate(headings):
        names.append(f"{name} ({place + 1})" if name in names else name or place)
    preamble = "\n".join(lines[:first])
    rate = re.search(_RATE, preamble, re.IGNORECASE)
    count = re.search(r"number of channels\W+(\d+)", preamble, re.IGNORECASE)
    common = "uV" if re.search(r"(?i)microvolts|\b[uµμ]V\b|OpenBCI", preamble) else ""
    return Layout(
        separator,
        "," if has_commas else ".",
        first,
        names,
        {name: unit or common for name, unit in zip(names, units, strict=True)},
        rate
        and float(rate["number"].replace(",", ".")) * (1000 if rate["kilo"] else 1),
        count and int(count[1]),
    )


def _is_row(cells: list[str], numeric: list[int]) -> bool:
    """Tell a row of samples from a heading, even from one such as 0, 1, 2."""
    if not numeric or len(cells) <= numeric[-1]:
        return False
    filled = [cells[i] for i in numeric if cells[i].lower() not in MISSING_NUMBER]
    counts = [[str(first + i) for i in range(len(filled))] for first in (0, 1)]
    is_heading = len(filled) > 1 and filled in counts
    has_number = any(map(_NUMBER.fullmatch, filled))
    return has_number and all(map(_is_like_number, filled)) and not is_heading


def _is_like_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or LIKE_A_NUMBER.fullmatch(cell))


def _refuse_thousands(cells: list[str]) -> None:
    """Refuse a column such as 987, 1.012 and 995, whose points are no decimal ones."""
    marked = [cell for cell in cells if re.search("[.,]", cell)]
    is_grouped = all(re.fullmatch(r"-?[1-9]\d{0,2}([.,]\d{3})+", c) for c in marked)
    if is_grouped and 2 < len(set(marked)) < len(set(cells)) - 2:
        raise UnreadableError(
            f"Its number {marked[0]} seems to have a separator of thousands. Save the "
            "numbers without one"
        )


def _read_headings(
    lines: list[str], separator: str, width: int
) -> tuple[list[str], list[str]]:
    """Return the names and units in the last lines above the numbers."""
    above = [line.lstrip("#% ") for line in lines if line.strip(" \t,;|#%-=")]
    rows = [[line.strip()] if width == 1 else split(line, separator) for line in above]
    names, units = rows.pop() if rows else [], []
    if rows and any(volts_in(cell.strip("()[]")) for cell in names):
        names, units = rows.pop(), [cell.strip("()[]") for cell in names]
    if len(names) == width - 1 > 1:  # R gives no heading to its row names
        names = ["", *names]
    # Emotiv's older programs list the names among other facts.
    if listed := re.search(r"labels:([^,]+)", " ".join(above)):
        names = listed[1].split()
    is_fact = sum(bool(re.search(r"[:=] ?\S", name)) for name in names) > len(names) / 2
    if is_fact or len(names) < width or (separator == " " and len(names) > width):
        names = [""] * width
    units = (units + [""] * len(names))[: len(names)]
    for place, name in enumerate(names):
        name = re.sub(r"^\[(.*)\]$", r"\1", name)  # such as [C3-A1]
        if found := _WITH_UNIT.fullmatch(name):
            name, units[place] = found["name"], found["unit"] or found["bare"]
        names[place] = "" if name.isdecimal() or name.startswith("Unnamed") else name
    return names, units
