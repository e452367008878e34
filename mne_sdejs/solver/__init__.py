"""One jointly sparse robust regression: arrays in, certified solution out."""

from ._blas import matmul
from ._coordinate_descent import solve_smooth
from ._problem import L21Solution, Problem
from ._working_set import solve_exact

__all__ = ["L21Solution", "Problem", "matmul", "solve_exact", "solve_smooth"]
