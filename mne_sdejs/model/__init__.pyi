from ._model import Model as Model
from ._model import read_model as read_model
