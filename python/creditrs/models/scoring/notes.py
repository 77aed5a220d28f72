"""What a reader must know to take scores rightly: whose scale they are on, and their limits."""

import numpy as np

from creditrs.credit.default_rates import INDICATIVE
from creditrs.credit.shocks import CARRIED, item_label
from creditrs.models.scoring.assessment import STRESSED, Assessment
from creditrs.reading.headers import key

_LISTED = 3
# A scale of agency grades is in doubt if B's rate is this many times below the indicative one.
_FAR_BELOW = 10

# Fewer firms than this are no sample, so their drift from training says nothing.
FIRMS_FOR_DRIFT = 30


def scoring_notes(assessment: Assessment) -> list[str]:
    """Return all the notes, each as whole sentences."""
    notes = [*stand_in_notes(assessment), *scale_notes(assessment), *basis_notes(assessment)]
    if (scale := assessment.master_scale) is not None:
        own = " Pass your own with `master_scale`." if scale is INDICATIVE else ""
        notes.append(f"pd is the chance of default within a year, by {scale.name}.{own}")
    elif assessment.model.gives_notches:
        notes.append(
            "An internal scale has no default rates. For a pd and its floor, pass `master_scale`."
        )
    if "p_D" in assessment.results:
        notes.append("p_D is the chance of being rated D today. It is no default probability.")
    if assessment.overrides is not None:
        count = np.isin(assessment.latest, list(assessment.overrides)).sum()
        notes.append(f"Overridden: {count:,} of {len(assessment.latest):,} firms.")
    return notes + limit_notes(assessment) + shock_notes(assessment)


def basis_notes(assessment: Assessment) -> list[str]:
    """Say what the model and the master scale cannot claim."""
    notes, scale = list(assessment.model.limits), assessment.master_scale
    if scale is not None and assessment.graded.rating_classes_.scale is None:
        own, usual = scale.rates["B"], INDICATIVE.rates["B"]
        if own < usual / _FAR_BELOW:
            notes.append(
                f"In {scale.name}, {own:.2%} of B firms default in a year, where agencies report "
                f"about {usual:.0%}. If its history had few defaults, the PDs are far too low."
            )
    return notes


def limit_notes(assessment: Assessment) -> list[str]:
    """Count the firms whose latest grade a limit bound, or say why none can be."""
    answers, latest = assessment.answers, assessment.latest
    if answers is None:
        return []
    if not assessment.limits:
        return ["Limits are off: these are the model's own grades, however weak or small the firm."]
    if answers.model.limits_ is None:
        return ["An earlier release saved this model, so it has no limits. Fit it again for them."]
    rated = answers.rated[latest]
    counts = {
        "Not rated": (~rated).sum(),
        "Held to the floor for signs of failure": (answers.floored[latest] & rated).sum(),
    }
    notes = [
        f"{rule}: {count:,} of {len(latest):,} firms. The column limit says why."
        for rule, count in counts.items()
        if count
    ]
    is_small = answers.limit[latest] == answers.model.limits_.words.get("too_small")
    if is_small.all() and assessment.source.unit == 1:
        notes.append("If the amounts are in thousands or millions, say so with `unit`.")
    return notes


def stand_in_notes(assessment: Assessment) -> list[str]:
    """Name the columns that were taken for inputs of another name."""
    found = assessment.model.schema_.columns_in(assessment.table.frame)
    pairs = [f"{ours!r} for {name!r}" for name, ours in found.items() if key(ours) != key(name)]
    more = f", and {len(pairs) - _LISTED} more" if pairs[_LISTED:] else ""
    return [f"Read as the same ratio: {', '.join(pairs[:_LISTED])}{more}."] if pairs else []


def scale_notes(assessment: Assessment) -> list[str]:
    """Say whose scale the grades are on, where the model knows."""
    scales = assessment.source.scales
    if scales is None:
        return []
    whose = scales[0] if (scales == scales[0]).all() else "each row's agency"
    return [f"Grades are estimates on the scale of {whose}, and not that agency's ratings."]


def shock_notes(assessment: Assessment) -> list[str]:
    """Say where a shock does less than a reader would expect."""
    notes = [
        f"The stress leaves out {name} where it is missing: {lacking.sum():,} of "
        f"{len(lacking):,} firms."
        for name, lacking in assessment.unshocked.items()
        if lacking.any()
    ]
    if alone := [item_label(item) for item in assessment.item_shocks if item not in CARRIED]:
        notes.append(
            f"A shock to {' or '.join(alone)} moves its own ratios, and no other item. Those to "
            f"{', '.join(map(item_label, CARRIED))} carry through the statements."
        )
    return notes


def stress_summary(assessment: Assessment) -> str:
    """Say in a line what the shocks do to the portfolio."""
    grade = assessment.grade_column
    latest = assessment.results.iloc[assessment.latest].dropna(subset=grade)
    if latest.empty:
        return "No firm is rated, so none is stressed."
    moved = (latest[grade] != latest[STRESSED + grade]).sum()
    opening = "Before overrides, the" if assessment.overrides else "The"
    summary = f"{opening} shocks move {moved:,} of {len(latest):,} firms"
    if "expected_notch" in latest:
        notches = (latest["stressed_expected_notch"] - latest["expected_notch"]).mean()
        way = "down" if notches >= 0 else "up"
        summary += f", and the average firm {abs(notches):.1f} notches {way}"
    if "pd" in latest:
        before, after = latest[["pd", "stressed_pd"]].mean()
        summary += f". The mean pd goes from {before:.2%} to {after:.2%}"
    return f"{summary}."
