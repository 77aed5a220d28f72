"""A study's findings, charts and HTML report."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, so writing a table imports no charts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
