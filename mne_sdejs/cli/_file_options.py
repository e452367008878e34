"""The options that supply what a file does not state."""

from argparse import ArgumentTypeError, Namespace
from typing import Any


def add_file_options(add: Any) -> None:
    """Describe the options for text, arrays and XDF files."""
    add(
        "--sfreq",
        nargs="+",
        type=_rate,
        metavar="[FILE=]HZ",
        help="the sampling rate of files that state none, for all or by their names",
    )
    add("--unit", help="V, mV, uV or nV, for signals that state no unit")
    add("--stream", metavar="NAME", help="the stream of EEG, if XDF files have several")


def file_options(options: Namespace) -> dict[str, Any]:
    """Return those options as arguments of `extract_cohort`."""
    rates = _read_rates(options.sfreq)
    return {"sfreq": rates, "unit": options.unit, "stream": options.stream}


def _read_rates(rates: list[tuple[str, float]] | None) -> Any:
    """Return ``--sfreq`` as one number, or as a number for each name."""
    if not rates:
        return None
    if [name for name, _ in rates].count("*") > 1:
        raise ValueError("Give --sfreq one rate, or pairs such as night1.txt=200.")
    # A rate with no name is for the files that no name matches.
    named = dict(sorted(rates, key=lambda pair: pair[0] == "*"))
    return named["*"] if list(named) == ["*"] else named


def _rate(text: str) -> tuple[str, float]:
    name, _, hertz = text.rpartition("=")
    try:
        return name or "*", float(hertz)
    except ValueError:
        raise ArgumentTypeError(
            f"{text!r} is not a rate in Hz. Name the files before this option"
        ) from None
