"""Find the few features, bands and electrodes that separate EEG conditions."""

from importlib.metadata import version

import lazy_loader

__version__ = version("mne-sdejs")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
