from ._account import Account as Account
from ._as_table import as_table as as_table
from ._as_table import extract_table as extract_table
from ._cohort import extract_cohort as extract_cohort
