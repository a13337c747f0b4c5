"""Predict diagnoses and scores from brain scans and graphs. A research tool, not a medical device."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so that the command line starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
