"""The types that a model file can hold. Their names and fields are part of the format.

Files that are already saved must keep opening, so a change to a saved class is recorded here:

- A class moves or is renamed: change its `home`, and keep its key.
- It gains a field: list the field, and give the value for earlier files in `defaults`.
- A field is renamed or dropped: map the old name to the new one, or to None, in `renamed`.
- Several fields become one: name the function that joins them in `merged`.
- It is merged into another class, or changes its meaning: move its entry to `ALIASES`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Stored:
    """How one class is saved.

    Attributes
    ----------
    home : str
        Where the class is, as ``module:name``.
    arguments, attributes : str
        The fields that go to its constructor, and those that are set afterwards, between spaces.
    defaults : dict
        For each field that earlier files lack, the value with which they predict as they did.
    renamed : dict
        For each field that only earlier files have, its present name, or None to ignore it.
    merged : dict
        For each field that earlier files hold in pieces, the function that joins those.
    """

    home: str
    arguments: str
    attributes: str = ""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    merged: Mapping[str, "Stored"] = field(default_factory=dict)

    @property
    def readable(self) -> set[str]:
        """The names of all that any release saved."""
        pieces = (former.fields for former in self.merged.values())
        return self.fields.union(self.renamed, *pieces)

    @property
    def fields(self) -> set[str]:
        """The names of all that is saved."""
        return {*self.arguments.split(), *self.attributes.split()}


def _models(home: str, arguments: str, attributes: str = "", **changes: Any) -> Stored:
    """Describe a class under `creditrs.models`. The defaults that models share are added."""
    shared = {name: value for name, value in _SHARED_DEFAULTS.items() if name in attributes.split()}
    if "spec_" in shared:
        changes["renamed"] = {"preparation_": "spec_"} | changes.get("renamed", {})
    changes["defaults"] = shared | changes.get("defaults", {})
    return Stored(f"creditrs.models.{home}", arguments, attributes, **changes)


def _upgraded(function: str, arguments: str, dropped: str = "", **changes: Any) -> Stored:
    """Describe an earlier type by its function in `upgrades`, which ignores `dropped` fields."""
    changes.setdefault("renamed", dict.fromkeys(dropped.split()))
    return _models(f"file.upgrades:{function}", arguments, **changes)


# scikit-learn sets this only after a fit on named columns.
OPTIONAL = {"feature_names_in_"}
# Settings of one machine or run, and results for each training row, which prediction does not need.
NEVER_SAVED = {"n_jobs", "check_units", "oob_decision_function_", "embedding_"}

# Format 1 has none of these attributes, which several kinds of model have gained.
_SHARED_DEFAULTS: dict[str, object] = {
    "spec_": None,
    "development_": None,
    "fingerprints_": None,
    "rough_fingerprints_": None,
    "notches_": None,
    "limits_": None,
    "gap_doubt_": None,
    "unlisted_": None,
    "grade_medians_": {},
    "sector_medians_": {},
}

_NO_INPUTS = np.empty(0, np.intp)
_COLUMNS = "n_features_in_ feature_names_in_"
_FITTED = "schema_ profile_ day_first_ spec_ development_ fingerprints_ rough_fingerprints_"
_RATING = "firm date classes scale random_state"
_RATED = f"{_FITTED} rating_classes_ notches_ limits_ gap_doubt_ grade_medians_ sector_medians_"
_CHANGE = "firm date rating random_state horizon agency scale n_estimators"
_MIGRATED = f"{_FITTED} agency_ scale_ rates_"
_SIGNALLED = f"{_FITTED} agency_ scale_ scorer_"
_DISTRESS = "firm date base_rate random_state cost_ratio quick"
_SCORECARD = f"{_RATING} monotonic base_rate cost_ratio exclude"
_BLENDED = f"{_FITTED} classes_ scorer_ shift_ cutoff_"
# What a model had before it could have signs.
_UNSIGNED: dict[str, Any] = {"monotonic": None, "signs_": {}}
# What format 2 had in the place of a model's `scorer_`.
_FROM_BLEND = {"blend_": "scorer_"}
_FROM_SIGNALS = {"scorer_": _upgraded("change_scorer", "signals_ parts_ shares_")}
_FROM_LINE = {"scorer_": _upgraded("logit_scorer", "encoder_ centre_ linear_")}

TYPES = {
    # Rating models
    "rating": _models(
        "rating.model:RatingModel",
        f"{_RATING} monotonic n_estimators",
        f"{_RATED} link_ centralities_ scorer_ blend_ selected_ unlisted_",
    ),
    "majority": _models("rating.baselines:MajorityModel", _RATING, f"{_RATED} shares_"),
    "ordered-logit": _models(
        "rating.baselines:OrderedLogitModel", _RATING, f"{_RATED} link_ scorer_", merged=_FROM_LINE
    ),
    "forest-rating": _models(
        "rating.baselines:ForestRatingModel",
        f"{_RATING} columns n_estimators bootstrap as_published",
        f"{_RATED} shares_ trees_",
        merged={"trees_": _upgraded("forest_on_inputs", "forest_ schema_ shares_")},
    ),
    "rating-classes": Stored("creditrs.credit.classes:RatingClasses", "labels starts scale"),
    "notches": _models("notches:Notches", "classes seen span least_chance link slope centralities"),
    "gap-doubt": _models("ranges:GapDoubt", "columns moments"),
    "ordered-link": _models("components.ordered_logit:OrderedLink", "cuts"),
    # Scorecards
    "rating-scorecard": _models(
        "scorecard.model:RatingScorecard", _SCORECARD, f"{_RATED} link_ centralities_ scorer_"
    ),
    "distress-scorecard": _models("scorecard.model:DistressScorecard", _SCORECARD, _BLENDED),
    "card": _models("scorecard.card:Card", "lines levels usual"),
    "card-line": _models("scorecard.card:Line", "column knots points gap negative_is_worst"),
    "card-levels": _models("scorecard.card:Levels", "column names points"),
    # Change models
    "change": _models(
        "change.model:ChangeModel",
        f"{_CHANGE} monotonic",
        f"{_SIGNALLED} signs_ unlisted_",
        defaults=_UNSIGNED,
        merged=_FROM_SIGNALS,
    ),
    "forest-change": _models(
        "change.baselines:ForestChangeModel", _CHANGE, _SIGNALLED, merged=_FROM_SIGNALS
    ),
    "svm-change": _models(
        "change.baselines:SVMChangeModel", _CHANGE, _SIGNALLED, merged=_FROM_SIGNALS
    ),
    "migration": _models("change.baselines:MigrationModel", _CHANGE, _MIGRATED),
    "no-change": _models("change.baselines:NoChangeModel", _CHANGE, _MIGRATED),
    "signals": _models(
        "change.signals:Signals",
        "features rating agency slopes usual means sizes rating_signals every_trend",
        defaults={"rating_signals": 8, "every_trend": False},
    ),
    "change-odds": _models("change.odds:Odds", "down up"),
    # Distress models
    "distress": _models(
        "distress.model:DistressModel",
        f"{_DISTRESS} monotonic",
        f"{_BLENDED} shares_ signs_ unlisted_",
        defaults=_UNSIGNED,
        renamed=_FROM_BLEND,
    ),
    "kernel-distress": _models(
        "distress.kernel:KernelDistressModel",
        f"{_DISTRESS} reduction machine n_neighbors as_published",
        f"{_BLENDED} tuned_ converged_",
        renamed=_FROM_BLEND,
    ),
    "logistic-distress": _models(
        "distress.baselines:LogisticDistressModel", _DISTRESS, _BLENDED, renamed=_FROM_BLEND
    ),
    "forest-distress": _models(
        "distress.baselines:ForestDistressModel", _DISTRESS, _BLENDED, renamed=_FROM_BLEND
    ),
    # Scores, with their features and parts
    "weighted-parts": _models("scorer:Scorer", "features parts weights bias"),
    "features": _models(
        "features.encoder:Features",
        "numbers pairs ranking texts gaps counted varying history signs filler gap_score "
        "level_shares",
        defaults={"signs": None, "level_shares": None, "counted": _NO_INPUTS, "gap_score": 0.0},
        renamed={"ranker": "ranking"},
    ),
    "ranking": _models("features.ranking:Ranking", "knots ranks tail"),
    "gap-filler": _models("features.ranking:GapFiller", "columns precision"),
    "derived-ratios": _models("features.pairs:Pairs", "kinds left right units"),
    "curves": _models("components.curves:Curves", "terms weights bias centre"),
    "terms": _models("components.curves:Terms", "features lows highs gates"),
    "kernel": _models("components.kernels:Kernel", "space expansion"),
    "kernel-space": _models("components.kernels:Space", "stretch centre reducer slopes"),
    "forest-score": _models("components.trees:Forest", "trees columns values"),
    "forest-odds": _models("components.trees:ForestOdds", "forest"),
    "inner-scorer": _models("file.upgrades:InnerScorer", "scorer"),
    # Shared parts
    "signs": _models(
        "features.signs:Signs",
        "directions neutral negative_worst ambiguous on_equity gearing ignored covers weakness",
        defaults={"covers": _NO_INPUTS, "weakness": None},
    ),
    "development": _models(
        "development:Development",
        "split metrics predicted horizon outcome firms code_styles last_day",
        defaults={"firms": None, "code_styles": None, "last_day": None},
    ),
    "weakness": _models(
        "features.weakness:Weakness",
        "columns harm levels correlations leans paces market_value of_market_value",
        defaults={"market_value": None, "of_market_value": _NO_INPUTS},
    ),
    "limits": _models("limits.rules:Limits", "formulas words usual"),
    "unlisted": _models("unlisted:Unlisted", "signals model"),
    "schema": _models("features.schema:Schema", "names levels"),
    "profile": _models(
        "profile:Profile",
        "numeric quantiles shares levels level_shares most_extreme most_missing n_rows "
        "n_firms years",
        defaults={"n_firms": None, "years": None},
    ),
    "linear": _models("components.curves:Linear", "weights bias"),
    "kernel-expansion": _models("components.kernels:KernelExpansion", "vectors weights bias gamma"),
    "isomap": Stored(
        "creditrs.estimators.isomap:Isomap",
        "n_neighbors n_components n_landmarks",
        f"{_COLUMNS} points_ exponent_ landmarks_ n_neighbors_ weights_ mean_squares_ "
        "n_components_ eigenvalues_ residual_variance_ n_connected_components_",
    ),
}

# Types that are read but no longer written. The `home` of each is the class that took its place,
# or a function that takes the old fields as arguments and returns an object of today.
ALIASES: dict[str, Stored] = {
    "preparation": Stored(
        "creditrs.models.file.upgrades:spec_of_preparation",
        "firm date rating rename agency lag scale series market_value sector derive derivation",
        renamed=dict.fromkeys(["rating_input", "items", "define", "unit"]),
    ),
    "derivation": Stored(
        "creditrs.models.file.upgrades:statements_of_derivation",
        "items define unit ratios sizes_in currencies",
        renamed=dict.fromkeys(["left_out", "sources", "firm", "date"]),
    ),
    "ranker": _upgraded("ranking", "knots_ ranks_", f"n_quantiles fill {_COLUMNS}"),
    "range-scaler": _models("distress.embedding:by_range", "low high median"),
    "rank-encoder": _upgraded("rank_features", "schema ranker"),
    "gap-encoder": _upgraded("gap_features", "ranks gappy"),
    "tree-inputs": _upgraded("tree_features", "schema pairs gapless", defaults={"gapless": False}),
    "signed-inputs": _upgraded("signed_features", "signs flagged counted"),
    "scorer": _upgraded(
        "rating_scorer",
        "features curves stretch kernel forest centre gated",
        defaults={"gated": None},
    ),
    "forest": _upgraded(
        "forest_classifier",
        "trees_ classes_ levels_",
        "n_estimators split alpha max_features max_depth min_samples_leaf bootstrap class_weight "
        "ordinal monotonic_cst importance random_state max_rows_per_group as_published "
        f"{_COLUMNS} importances_ oob_score_",
    ),
    "change-trees": _upgraded("change_forest", "trees classes"),
    "blend": _upgraded("distress_scorer", "parts weights bias inputs", defaults={"inputs": None}),
    "embedding": _upgraded("embedding", "encode reducer reference slopes", "spread"),
    "gap-part": _upgraded("gap_part", "linear"),
    "linear-part": _upgraded("linear_part", "embedding linear"),
    "curve-part": _upgraded("curve_part", "encode linear", "centre"),
    "kernel-part": _upgraded(
        "kernel_part", "embedding expansion inputs", defaults={"inputs": None}
    ),
    "boosted-part": _upgraded("boosted_part", "inputs boosters"),
    "distress-forest": _upgraded("forest_part", "inputs forest"),
    "forest-part": _upgraded("forest_part", "inputs forest", renamed={"trees": "forest"}),
}
