from ._as_table import as_table, extract_table
from ._cohort import extract_cohort
from ._held_out import fit_with_groups, hold_out
from ._row_view import RowView
from ._sheets import as_text, write_frame
from ._table import FeatureTable

__all__ = [
    "FeatureTable",
    "RowView",
    "as_table",
    "as_text",
    "extract_cohort",
    "extract_table",
    "fit_with_groups",
    "hold_out",
    "write_frame",
]
