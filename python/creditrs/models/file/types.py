"""The types that a model file can hold. Their names and fields are part of the format.

Files that are already saved must keep opening, so a change to a saved class is recorded here:

- A class moves or is renamed: change its `home`, and keep its key.
- It gains a field: list the field, and give the value for earlier files in `defaults`.
- A field is renamed or dropped: map the old name to the new one, or to None, in `renamed`.
- It is merged into another class, or changes its meaning: move its entry to `ALIASES`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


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
    """

    home: str
    arguments: str
    attributes: str = ""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    renamed: Mapping[str, str | None] = field(default_factory=dict)

    @property
    def fields(self) -> set[str]:
        """The names of all that is saved."""
        return {*self.arguments.split(), *self.attributes.split()}


def _models(
    home: str,
    arguments: str,
    attributes: str = "",
    defaults: Mapping[str, Any] | None = None,
    renamed: Mapping[str, str | None] | None = None,
) -> Stored:
    """Describe a class under `creditrs.models`. The defaults that models share are added."""
    shared = {name: value for name, value in _SHARED_DEFAULTS.items() if name in attributes.split()}
    defaults = {**shared, **(defaults or {})}
    renamed = {**({"preparation_": "spec_"} if "spec_" in shared else {}), **(renamed or {})}
    return Stored(f"creditrs.models.{home}", arguments, attributes, defaults, renamed)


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
    "gap_doubt_": None,
    "grade_medians_": {},
}

_COLUMNS = "n_features_in_ feature_names_in_"
_FITTED = "schema_ profile_ day_first_ spec_ development_ fingerprints_ rough_fingerprints_"
_RATING = "firm date classes scale random_state"
_RATED = f"{_FITTED} rating_classes_ notches_ gap_doubt_ grade_medians_"
_CHANGE = "firm date rating random_state horizon agency scale n_estimators"
_MIGRATED = f"{_FITTED} agency_ scale_ rates_"
_SIGNALLED = f"{_FITTED} agency_ scale_ signals_ parts_ shares_"
_DISTRESS = "firm date base_rate random_state cost_ratio quick"
_BLENDED = f"{_FITTED} classes_ blend_ shift_ cutoff_"
# What a model had before it could have signs.
_UNSIGNED: dict[str, Any] = {"monotonic": None, "signs_": {}}

TYPES = {
    # Rating models
    "rating": _models(
        "rating.model:RatingModel",
        f"{_RATING} monotonic n_estimators",
        f"{_RATED} link_ centralities_ scorer_ blend_ selected_",
    ),
    "majority": _models("rating.baselines:MajorityModel", _RATING, f"{_RATED} shares_"),
    "ordered-logit": _models(
        "rating.baselines:OrderedLogitModel", _RATING, f"{_RATED} encoder_ centre_ link_ linear_"
    ),
    "forest-rating": _models(
        "rating.baselines:ForestRatingModel",
        f"{_RATING} columns n_estimators bootstrap as_published",
        f"{_RATED} shares_ forest_",
    ),
    "rating-classes": Stored("creditrs.credit.classes:RatingClasses", "labels starts scale"),
    "notches": _models("notches:Notches", "classes seen span least_chance link slope centralities"),
    "gap-doubt": _models("ranges:GapDoubt", "columns moments"),
    "ordered-link": _models("components.ordered_logit:OrderedLink", "cuts"),
    "scorer": _models(
        "rating.scorer:Scorer",
        "features curves stretch kernel forest centre gated",
        defaults={"gated": None},
    ),
    "features": _models(
        "features.ranked:Features",
        "numbers pairs ranker gaps texts varying history filler signs level_shares",
        defaults={"signs": None, "level_shares": None},
    ),
    "gap-filler": _models("features.gaps:GapFiller", "columns precision"),
    "derived-ratios": _models("features.pairs:Pairs", "kinds left right units"),
    "forest-score": _models("components.forest:Forest", "trees columns values"),
    # Change models
    "change": _models(
        "change.model:ChangeModel", f"{_CHANGE} monotonic", f"{_SIGNALLED} signs_", _UNSIGNED
    ),
    "forest-change": _models("change.baselines:ForestChangeModel", _CHANGE, _SIGNALLED),
    "svm-change": _models("change.baselines:SVMChangeModel", _CHANGE, _SIGNALLED),
    "migration": _models("change.baselines:MigrationModel", _CHANGE, _MIGRATED),
    "no-change": _models("change.baselines:NoChangeModel", _CHANGE, _MIGRATED),
    "signals": _models(
        "change.signals:Signals",
        "features rating agency slopes usual means sizes rating_signals",
        defaults={"rating_signals": 8},
    ),
    "change-odds": _models("change.odds:Odds", "down up"),
    # Distress models
    "distress": _models(
        "distress.model:DistressModel",
        f"{_DISTRESS} monotonic",
        f"{_BLENDED} shares_ signs_",
        _UNSIGNED,
    ),
    "kernel-distress": _models(
        "distress.kernel:KernelDistressModel",
        f"{_DISTRESS} reduction machine n_neighbors as_published",
        f"{_BLENDED} tuned_ converged_",
    ),
    "logistic-distress": _models("distress.baselines:LogisticDistressModel", _DISTRESS, _BLENDED),
    "forest-distress": _models("distress.baselines:ForestDistressModel", _DISTRESS, _BLENDED),
    "blend": _models(
        "distress.blend:Blend", "parts weights bias inputs", defaults={"inputs": None}
    ),
    "gap-part": _models("distress.signed:GapPart", "linear"),
    "signed-inputs": _models("distress.signed:SignedInputs", "signs flagged counted"),
    "linear-part": _models("distress.linear:LinearPart", "embedding linear"),
    "curve-part": _models("distress.curves:CurvePart", "encode linear centre"),
    "kernel-part": _models(
        "distress.machines:KernelPart", "embedding expansion inputs", defaults={"inputs": None}
    ),
    "boosted-part": _models("distress.trees:BoostedPart", "inputs boosters"),
    "distress-forest": _models("distress.trees:ForestPart", "inputs forest"),
    "tree-inputs": _models(
        "distress.trees:TreeInputs", "schema pairs gapless", defaults={"gapless": False}
    ),
    "embedding": _models("distress.embedding:Embedding", "encode reducer reference slopes spread"),
    "gap-encoder": _models("distress.embedding:InputScaler", "ranks gappy"),
    "range-scaler": _models("distress.embedding:RangeScaler", "low high median"),
    # Shared parts
    "signs": _models(
        "features.signs:Signs",
        "directions neutral negative_worst ambiguous on_equity gearing ignored",
    ),
    "development": _models("development:Development", "split metrics predicted horizon outcome"),
    "schema": _models("features.schema:Schema", "names levels"),
    "rank-encoder": _models("features.schema:RankEncoder", "schema ranker"),
    "profile": _models(
        "profile:Profile",
        "numeric quantiles shares levels level_shares most_extreme most_missing n_rows "
        "n_firms years",
        defaults={"n_firms": None, "years": None},
    ),
    "linear": _models("components.expansions:Linear", "weights bias"),
    "kernel-expansion": _models(
        "components.expansions:KernelExpansion", "vectors weights bias gamma"
    ),
    "ranker": Stored(
        "creditrs.estimators.ranks:PercentileRanker",
        "n_quantiles fill",
        f"{_COLUMNS} knots_ ranks_",
    ),
    "forest": Stored(
        "creditrs.estimators.forest:CurvatureForestClassifier",
        "n_estimators split alpha max_features max_depth min_samples_leaf bootstrap class_weight "
        "ordinal monotonic_cst importance random_state max_rows_per_group as_published",
        f"{_COLUMNS} trees_ classes_ levels_ importances_ oob_score_",
    ),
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
        "creditrs.data.spec.upgrades:spec_of_preparation",
        "firm date rating rename agency lag scale series market_value sector derive derivation",
        renamed=dict.fromkeys(["rating_input", "items", "define", "unit"]),
    ),
    "derivation": Stored(
        "creditrs.data.spec.upgrades:statements_of_derivation",
        "items define unit ratios sizes_in currencies",
        renamed=dict.fromkeys(["left_out", "sources", "firm", "date"]),
    ),
    "change-trees": _models("file.upgrades:change_forest", "trees classes"),
    "forest-part": _models("file.upgrades:distress_forest", "inputs trees"),
}
