"""The one way in which loops are compiled: on first use, and cached on disk.

A first run waits over 0.1 s for each loop, and longer if it allocates or calls NumPy.
So the default features and selector have few loops, whose arrays are passed in.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile a loop. Sums may be reordered, but NaN and inf keep their meaning."""
    options: dict[str, Any] = {
        "nogil": True,
        "no_cfunc_wrapper": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"},
    }
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the home can be written to
        return cast(Function, njit(**options)(function))
