"""Memory, parallel work, compiling, files and checks."""

from ._checks import check_number
from ._files import atomic_path, require_absent, require_writable
from ._jit import jit
from ._logging import logger, one_line
from ._memory import aligned_zeros, blocks, require_memory
from ._parallel import meanwhile, one_blas_thread, run_tasks
from ._standardise import standardise
from ._typing import Array

__all__ = [
    "Array",
    "aligned_zeros",
    "atomic_path",
    "blocks",
    "check_number",
    "jit",
    "logger",
    "meanwhile",
    "one_blas_thread",
    "one_line",
    "require_absent",
    "require_memory",
    "require_writable",
    "run_tasks",
    "standardise",
]
