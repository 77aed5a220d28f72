"""Vendors' layouts. To add one, write a file with a `Layout` and list it in `LAYOUTS`."""

from creditrs.data.layouts import (
    alpha_vantage,
    bloomberg,
    capital_iq,
    chinese,
    compustat,
    csmar,
    fisd,
    fmp,
    orbis,
    plain,
    refinitiv,
    rule_17g7,
    screener,
    sec,
    simfin,
    wrds,
    yahoo,
)

# Where a table has the columns of several layouts, the names of an earlier one count first.
LAYOUTS = (
    compustat.LAYOUT,
    wrds.LAYOUT,
    csmar.LAYOUT,
    fisd.LAYOUT,
    capital_iq.LAYOUT,
    rule_17g7.LAYOUT,
    plain.LAYOUT,
    bloomberg.LAYOUT,
    yahoo.LAYOUT,
    fmp.LAYOUT,
    simfin.LAYOUT,
    refinitiv.LAYOUT,
    orbis.LAYOUT,
    sec.LAYOUT,
    alpha_vantage.LAYOUT,
    screener.LAYOUT,
    chinese.LAYOUT,
)
