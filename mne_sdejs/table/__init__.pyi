from ._held_out import fit_with_groups as fit_with_groups
from ._held_out import hold_out as hold_out
from ._row_view import RowView as RowView
from ._sheets import as_text as as_text
from ._sheets import with_short_names as with_short_names
from ._sheets import write_frame as write_frame
from ._table import FeatureTable as FeatureTable
from ._table import make_table as make_table
