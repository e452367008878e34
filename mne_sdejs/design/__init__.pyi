from ._contrasts import Contrast, plan_contrasts
from ._correlated import group_correlated_epochs
from ._design import Design
from ._epochs import EVENT_NAME, describe_epochs, find_copies
from ._links import crossed, is_nested
from ._permutations import Rearrangements, members, permuted_target
from ._splits import (
    Split,
    as_groups,
    as_splits,
    make_splits,
    obstacle_to_splitting,
    tuning_splits,
)
from ._units import TIME_UNITS, plural
from ._values import find_column, identities, is_continuous

__all__ = [
    "EVENT_NAME",
    "TIME_UNITS",
    "Contrast",
    "Design",
    "Rearrangements",
    "Split",
    "as_groups",
    "as_splits",
    "crossed",
    "describe_epochs",
    "find_column",
    "find_copies",
    "group_correlated_epochs",
    "identities",
    "is_continuous",
    "is_nested",
    "make_splits",
    "members",
    "obstacle_to_splitting",
    "permuted_target",
    "plan_contrasts",
    "plural",
    "tuning_splits",
]
