from ._account import Account as Account
from ._cohort import extract_cohort as extract_cohort
from ._question import as_table as as_table
from ._question import extract_table as extract_table
from ._question import without_rare_classes as without_rare_classes
