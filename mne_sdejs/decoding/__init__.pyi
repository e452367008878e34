from ._compact import CompactDecoder as CompactDecoder
from ._estimators import SDEJSClassifier as SDEJSClassifier
from ._estimators import SDEJSRegressor as SDEJSRegressor
from ._predictor import prediction_columns as prediction_columns
from ._task import balanced_rows as balanced_rows
