"""The report's names for splits, models and metrics, and its ways of writing numbers."""

import json
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pandas as pd

TITLES = {"rating": "Rating study", "change": "Rating-change study", "distress": "Distress study"}
MEASURES = {"rating": "mean error", "change": "downgrade AUC", "distress": "AUC"}
EVENTS = {"change": "a downgrade", "distress": "distress"}

SPLITS = {
    "new_firms": "unseen firms",
    "later_dates": "later dates",
    "new_firms_later_dates": "unseen firms at later dates",
    "random_rows": "a random split",
}
SPLIT_METHODS = {
    "new_firms": "Each firm is predicted by models trained on other firms.",
    "later_dates": "Trained on the past and tested on what followed.",
    "new_firms_later_dates": "Trained on the past of other firms.",
    "random_rows": "Rows held out at random, whatever their firm and date.",
}

RECOMMENDED = {
    "rating": "a blend of curves of the ratios, a kernel model and an ordinal forest",
    "change": "a model of the ratios, their history, and the gap between rating and model grade",
    "distress": "the best of several models, or a blend, chosen inside the training rows",
}
MODELS = {
    "recommended": "the recommended model",
    "forest": "the forest on all inputs",
    "forest+permutation": "the forest on inputs that pass the permutation test",
    "forest+null": "the forest on inputs that pass the null test",
    "forest+union": "the forest on inputs that pass either test",
    "forest+intersection": "the forest on inputs that pass both tests",
    "majority": "a guess of the commonest class",
    "ordered-logit": "an ordered logit",
    "last-rating": "the firm's last rating",
    "svm": "a support vector machine",
    "no-change": "a constant forecast of no change",
    "migration": "the migration matrix alone",
    "isomap-rvm": "Isomap-RVM",
    "isomap-svm": "Isomap-SVM",
    "pca-rvm": "PCA-RVM",
    "rvm": "an RVM without reduction",
    "logistic": "logistic regression",
}
BASELINES = ("majority", "ordered-logit", "last-rating", "no-change", "migration", "logistic")
SCENARIOS = ("permutation", "null", "union", "intersection")
RISKS = {
    "business": "business risk",
    "financial": "financial risk",
    "modifier": "modifiers",
    "other": "other inputs",
}
UNDEFINED = "n/a"


def percent(value: float) -> str:
    """Write a share in whole percent, never rounding to 0% or 100% what is not."""
    if 0 < value < 0.0005 or 0.9995 < value < 1:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return _written(value, ".1%" if 0 < value < 0.095 or 0.99 < value < 1 else ".0%")


def fine_percent(value: float) -> str:
    """Write a share to a tenth of a percent."""
    return _written(value, ".1%")


def fixed(value: float, digits: int = 2) -> str:
    """Write a number with a fixed count of decimals."""
    return _written(value, f"z.{digits}f")


def fine(value: float) -> str:
    """Write a number with three decimals."""
    return fixed(value, 3)


def signed(value: float) -> str:
    """Write a difference."""
    return _written(value, "+z.3f")


def whole(value: float) -> str:
    """Write a count."""
    return _written(value, ",.0f")


def short(value: float) -> str:
    """Write a value of any size in three digits or so."""
    for size, suffix in ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if 0.9995 * size <= abs(value) < 999.5 * size:
            return _written(value / size, ".3g") + suffix
    return _written(value, "z.3g")


def choice(value: float) -> str:
    """Write what a model chose, or nothing where it has no such choice."""
    return "" if math.isnan(value) else whole(value) if value >= 100 else short(value)


def p_value(value: float) -> str:
    """Write a p-value."""
    return "<0.001" if value < 0.001 else fine(value)


def day(value: Any) -> str:
    """Write a date so that day and month cannot be confused."""
    return "" if pd.isna(value) else f"{value.day} {value:%b %Y}"


def kept(flag: bool) -> str:
    """Write whether a scenario keeps an input."""
    return "kept" if flag else ""


def miss(steps: int) -> str:
    """Write how far a predicted grade lies below the actual one."""
    return f"{abs(steps)} too {'harsh' if steps > 0 else 'kind'}"


def setting(value: Any) -> str:
    """Write one of a study's settings."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def plural(noun: str) -> str:
    """Give the plural of a regular noun."""
    return noun + ("es" if noun.endswith(("s", "ch")) else "s")


def counted(count: int, noun: str) -> str:
    """Write "1 row" or "2,029 rows"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def listed(items: Iterable[object], link: str = "and") -> str:
    """Write "a, b and c"."""
    words = [str(item) for item in items]
    return f" {link} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentence_case(text: str) -> str:
    """Capitalise the first letter and leave the rest."""
    return text[:1].upper() + text[1:]


def _written(value: float, form: str) -> str:
    return UNDEFINED if math.isnan(value) else format(value, form).replace("-", "\N{MINUS SIGN}")


class Metric(NamedTuple):
    """How a metric is shown. `sign` is +1 where more is better, and -1 where less is."""

    name: str
    write: Callable[[float], str]
    sign: int
    meaning: str


METRICS = {
    "accuracy": Metric("Accuracy", fine_percent, 1, "the share of rows given the right class"),
    "within_one": Metric("Within one", fine_percent, 1, "the share at most one step off"),
    "mean_class_error": Metric("Mean error", fine, -1, "the mean number of steps off"),
    "kappa": Metric("Kappa", fine, 1, "agreement beyond chance, with quadratic weights"),
    "auc": Metric(
        "AUC", fine, 1, "the chance that a distressed firm is ranked above a healthy one"
    ),
    "type_1_error": Metric("Type I error", fine_percent, -1, "distressed firms called healthy"),
    "type_2_error": Metric("Type II error", fine_percent, -1, "healthy firms called distressed"),
    "total_error": Metric("Total error", fine_percent, -1, "all wrong calls"),
    "brier": Metric("Brier score", fine, -1, "the mean squared error of the probability"),
    "downgrade_auc": Metric(
        "Downgrade AUC", fine, 1, "the chance that a downgraded row is ranked above another"
    ),
    "upgrade_auc": Metric("Upgrade AUC", fine, 1, "the same for upgrades"),
    "top_tenth_capture": Metric(
        "Caught in top tenth", fine_percent, 1, "the share of downgrades in the riskiest tenth"
    ),
}

# The metrics that each study's tables show. Models are compared on the first.
SHOWN = {
    "rating": ("mean_class_error", "accuracy", "within_one", "kappa"),
    "change": ("downgrade_auc", "top_tenth_capture", "upgrade_auc", "brier", "accuracy"),
    "distress": ("auc", "type_1_error", "type_2_error", "total_error", "brier"),
}


def headlines(kind: str, split: str, step: str) -> list[tuple[str, str, Callable[..., str], str]]:
    """List the figures that head a report: metric, split, how to write it, and its caption."""
    here = f"on {SPLITS[split]}"
    figures = {
        "rating": [
            ("accuracy", percent, f"right {step}"),
            ("within_one", percent, f"within one {step}"),
            ("mean_class_error", fixed, f"mean error in {plural(str(step))}"),
        ],
        "change": [
            ("downgrade_auc", fine, "downgrade AUC"),
            ("top_tenth_capture", percent, "of downgrades in the top tenth"),
        ],
        "distress": [
            ("auc", fine, "AUC"),
            ("type_1_error", percent, "of distress missed"),
            ("type_2_error", percent, "of the healthy flagged"),
        ],
    }[kind]
    lines = [(metric, split, write, f"{text} {here}") for metric, write, text in figures]
    other = "later_dates" if split == "new_firms" else "new_firms_later_dates"
    return lines + [
        (metric, other, write, f"{text} on {SPLITS[other]}")
        for metric, write, text in figures[: 4 - len(figures)]
    ]
