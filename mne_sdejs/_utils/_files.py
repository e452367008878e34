"""Write files so that an interruption leaves nothing partial."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes ``target`` if the block succeeds."""
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        scratch = Path(folder) / target.name
        yield scratch
        scratch.replace(target)


def require_absent(paths: Iterable[Path]) -> None:
    """Refuse to replace a file, for a function that has the option ``overwrite``."""
    for path in paths:
        if path.exists():
            raise FileExistsError(f"{path} exists. Pass overwrite=True to replace it.")


def require_writable(folder: Path) -> None:
    """Raise now, and not after the work, if nothing can be written to a folder."""
    if not folder.is_dir():
        raise FileNotFoundError(f"The output folder {folder} does not exist.")
    try:
        TemporaryDirectory(prefix=".partial-", dir=folder).cleanup()
    except OSError as error:
        raise PermissionError(
            f"Cannot write to the folder {folder.absolute()} ({error.strerror}). "
            "Choose another."
        ) from error


@contextmanager
def only_writer(output: Path) -> Iterator[None]:
    """Refuse at once if another run writes to the same output."""
    require_writable(output.parent)
    lock = output.with_name(f".{output.name}.lock")
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise FileExistsError(
            f"Another run is writing {output}. Wait for it, or pass another --output."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, the library removes it
                lock.unlink()
