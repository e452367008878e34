"""Rank the columns of a table by how well they separate classes."""

from ._cv import SDEJSSelectorCV
from ._ejs import EJSSelector
from ._layer import solve_l21
from ._mrmr import MRMRSelector
from ._relief import ReliefFSelector
from ._sdejs import SDEJSSelector
from ._svm_rfe import SVMRFESelector

__all__ = [
    "EJSSelector",
    "MRMRSelector",
    "ReliefFSelector",
    "SDEJSSelector",
    "SDEJSSelectorCV",
    "SVMRFESelector",
    "solve_l21",
]
