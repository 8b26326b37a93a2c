"""Fast feature selection, with reasons, for wide, incomplete, mixed-type tables."""

import lazy_loader

__version__ = "0.3.0"

# The public names are listed in __init__.pyi. Each loads on first use, so that `featsieve --help`
# imports no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("plot")  # `from featsieve import *` must work without matplotlib
