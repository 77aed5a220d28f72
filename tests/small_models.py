"""Small fitted models of simulated statements, which the tests of scoring share."""

from functools import cache

from creditrs import DistressModel, RatingModel, datasets
from creditrs.data.dataset import for_inputs
from creditrs.data.spec.steps import load_table

ROLES = {"firm": "firm", "date": "period_end"}


@cache
def statements():
    """Return the statements of rated firms, and those of other firms without their outcomes."""
    every = datasets.make_statements(150, 3)
    is_new = every["firm"] > "F0110"
    return every[~is_new], every[is_new].drop(columns=["rating", "defaulted"])


@cache
def statement_model(kind="signed"):
    """Fit as a study does, so that the model derives its own ratios."""
    table, spec, *_ = load_table(statements()[0], **ROLES)
    frame, inputs = table.frame, ["sector", *spec.statements.ratios]
    features = frame[[*ROLES.values(), *inputs]]
    if kind == "distress":
        model = DistressModel(**ROLES, random_state=0, quick=True)
        model.fit(features, frame["rating"].astype(str).str.match("B[+-]?$|BB-|C"))
    else:
        signs = "auto" if kind == "signed" else None
        model = RatingModel(**ROLES, monotonic=signs, random_state=0, n_estimators=12)
        model.fit(features, frame["rating"])
    model.spec_ = for_inputs(spec, inputs)
    return model
