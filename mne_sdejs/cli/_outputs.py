"""Guard a command's outputs."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._utils import only_writer
from ._reading import input_files


@contextmanager
def claimed(stem: Path, outputs: Sequence[Path], options: Namespace) -> Iterator[None]:
    """Keep a second run from the outputs, and refuse to replace an input."""
    with only_writer(stem):
        existing = [output for output in outputs if output.exists()]
        if existing and not options.overwrite:
            raise FileExistsError(
                f"{existing[0]} exists. Pass --overwrite, or another --output."
            )
        for path in input_files(options) if existing else ():
            if path.exists() and any(map(path.samefile, existing)):
                what = "the label table" if path == options.table else "an input"
                raise FileExistsError(f"{path} is {what}. Pass another --output.")
        yield
