from ._held_out import fit_with_groups, hold_out
from ._row_view import RowView
from ._sheets import as_text, write_frame
from ._table import FeatureTable, make_table

__all__ = [
    "FeatureTable",
    "RowView",
    "as_text",
    "fit_with_groups",
    "hold_out",
    "make_table",
    "write_frame",
]
