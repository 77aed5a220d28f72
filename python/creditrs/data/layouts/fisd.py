"""Mergent FISD: rating actions on bonds, and a second file that describes the bonds."""

from creditrs.data.layouts.layout import Layout

LAYOUT = Layout(firm_codes=(("issuer_id",),))
