"""From statements, ratios and share prices to a validated credit rating or default probability."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, so `creditrs --help` imports no numerics.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
