"""The options of planned tests and of regions."""

from argparse import ArgumentTypeError
from typing import Any


def add_plan_options(add: Any) -> None:
    """Describe the options that name tests in advance."""
    add(
        "--only",
        nargs="+",
        metavar="FEATURE",
        help="planned tests, such as 'P3 alpha_log_power', corrected among themselves",
    )
    add(
        "--tail",
        type=int,
        choices=(-1, 0, 1),
        default=0,
        help="plan for a negative or a positive effect alone (default: 0, for either)",
    )


def region(text: str) -> tuple[str, list[str]]:
    """Read one entry of ``--regions``."""
    name, _, channels = text.partition("=")
    if not (name and channels):
        raise ArgumentTypeError(f"{text!r} is not a region such as frontal=F3,Fz,F4")
    return name, [channel.strip() for channel in channels.split(",")]
