"""The steps from a recording to its windows, and the `Recipe` that lists them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
