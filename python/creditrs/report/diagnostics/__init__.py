"""Tables for looking into a finished study: where it errs, what moves it, and what has drifted.

`split` and `model` default to the strictest test of unseen firms and to the model that was saved.
"""

# ruff: noqa: F401
from creditrs.report.diagnostics.inputs import (
    category_weights,
    drift,
    drivers,
    labels,
    main_ratios,
    response,
)
from creditrs.report.diagnostics.predictions import (
    chance_of,
    confusion,
    cut,
    errors_by,
    expectations,
    firms_of,
    held_out,
    largest_misses,
    margin,
    segments,
    splits,
)
from creditrs.report.diagnostics.sense import credit_sense, strength_alone
