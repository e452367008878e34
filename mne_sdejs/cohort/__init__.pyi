from ._account import Account
from ._as_table import as_table, extract_table
from ._cohort import extract_cohort

__all__ = ["Account", "as_table", "extract_cohort", "extract_table"]
