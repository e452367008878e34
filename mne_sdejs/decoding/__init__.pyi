from ._compact import CompactDecoder
from ._estimators import SDEJSClassifier, SDEJSRegressor
from ._predictor import prediction_columns
from ._task import balanced_rows

__all__ = [
    "CompactDecoder",
    "SDEJSClassifier",
    "SDEJSRegressor",
    "balanced_rows",
    "prediction_columns",
]
