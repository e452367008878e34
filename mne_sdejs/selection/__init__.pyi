from ._base import RankingSelector
from ._channels import ChannelSelector
from ._columns import one_hot, outlier_limits
from ._cv import SDEJSSelectorCV
from ._kin import find_kin, promise
from ._layer import solve_l21
from ._narrowing import best_first, ranks_of
from ._scoring import (
    DEFAULT_COUNTS,
    balanced_accuracy,
    check_counts,
    default_classifier,
    last_step,
    score_heads,
    score_rankings,
)
from ._sdejs import SDEJSSelector
from ._target import check_target
from .baselines._ejs import EJSSelector
from .baselines._mrmr import MRMRSelector
from .baselines._relief import ReliefFSelector
from .baselines._svm_rfe import SVMRFESelector

__all__ = [
    "DEFAULT_COUNTS",
    "ChannelSelector",
    "EJSSelector",
    "MRMRSelector",
    "RankingSelector",
    "ReliefFSelector",
    "SDEJSSelector",
    "SDEJSSelectorCV",
    "SVMRFESelector",
    "balanced_accuracy",
    "best_first",
    "check_counts",
    "check_target",
    "default_classifier",
    "find_kin",
    "last_step",
    "one_hot",
    "outlier_limits",
    "promise",
    "ranks_of",
    "score_heads",
    "score_rankings",
    "solve_l21",
]
