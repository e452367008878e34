from ._model import Model, read_model

__all__ = ["Model", "read_model"]
