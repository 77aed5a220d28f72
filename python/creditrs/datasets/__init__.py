"""Simulated credit data with known drivers. No real firm or rating is in it."""

from creditrs.datasets.prices import make_prices
from creditrs.datasets.ratios import make_distress_sample, make_rating_panel, make_vendor_tables
from creditrs.datasets.statements import make_statements

__all__ = [
    "make_distress_sample",
    "make_prices",
    "make_rating_panel",
    "make_statements",
    "make_vendor_tables",
]
