"""What would change each firm's grade: a move in its EBITDA or its debt."""

from collections import defaultdict

import numpy as np

from creditrs.models.scoring.assessment import Assessment
from creditrs.report.memos import figures

# Each item's name in a sentence, and the way in which it does harm.
_ITEMS = {"ebitda": ("EBITDA", -1), "debt": ("Debt", 1)}
# Each size tried derives the ratios anew, so they are few and round.
_SHARES = (0.1, 0.2, 0.35, 0.5)


def firm_advice(assessment: Assessment) -> dict[tuple[int, bool], list[tuple[str, str]]]:
    """Shock EBITDA and debt by growing shares, until the grade of a firm's latest row changes.

    The new results and their moves are keyed by the row, and by whether they are for the worse.
    """
    model, latest, advice = assessment.model, assessment.latest, defaultdict(list)
    now = assessment.results[assessment.grade_column].array[latest]
    for item, (name, harmful) in _ITEMS.items():
        given = assessment.table.frame.get(item)
        if given is None or not assessment.source.has_item(item):
            continue
        for worse in (False, True):
            way, toward = (harmful, 1) if worse else (-harmful, -1)
            # A share of a loss, or of nothing, is no move that a reader can picture.
            unmoved = (given.iloc[latest] > 0).to_numpy(bool, na_value=False, copy=True)
            for share in _SHARES:
                if not unmoved.any():
                    break
                results = assessment.results_under({item: way * share})
                found = results[assessment.grade_column].array[latest]
                changed = unmoved & (
                    np.sign(found.codes - now.codes) == toward * np.sign(model.wording.harm)
                )
                move = f"{name} {'up' if way > 0 else 'down'} by {share:.0%}"
                for row, result in zip(latest[changed], found[changed], strict=True):
                    advice[row, worse].append((figures.outcome(result), move))
                unmoved &= ~changed
    return advice
