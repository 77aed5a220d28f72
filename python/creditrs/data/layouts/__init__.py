"""Vendors' layouts. To add one, write a file with a `Layout` and list it in `LAYOUTS`."""

from creditrs.data.layouts import capital_iq, compustat, csmar, fisd, plain, rule_17g7, wrds

# Where a table has the columns of several layouts, the names of an earlier one count first.
LAYOUTS = (
    compustat.LAYOUT,
    wrds.LAYOUT,
    csmar.LAYOUT,
    fisd.LAYOUT,
    capital_iq.LAYOUT,
    rule_17g7.LAYOUT,
    plain.LAYOUT,
)
