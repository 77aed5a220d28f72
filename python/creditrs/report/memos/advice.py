"""What would change each firm's grade: a move in its statements, or in its main ratios."""

from functools import partial

import numpy as np

from creditrs.models.ordered import median
from creditrs.models.scoring.assessment import Assessment
from creditrs.models.scoring.moves import find_moves, ratio_phrases
from creditrs.models.scoring.search import Ladder
from creditrs.report import wording
from creditrs.report.memos import figures

# New results with the moves that give them, keyed by a row and by whether they are for the worse.
Advice = dict[tuple[int, bool], list[tuple[str, str]]]

# These counts are what fits on one page.
_MOVES, _MOVED_RATIOS = 3, 3
# Each item's name in a sentence, and the way in which it does harm.
_ITEMS = {"ebitda": ("EBITDA", -1), "debt": ("Debt", 1)}
# Each size tried derives the ratios anew, so they are few and round.
_SHARES = (0.1, 0.2, 0.35, 0.5)


def firm_advice(assessment: Assessment) -> Advice:
    """Tell the nearest moves that change the grade of each firm's latest row, both ways.

    A row that has the best or the worst result already gets no entry for that way.
    """
    ladder = Ladder.of_classes(assessment.model)
    if assessment.model.gives_notches:
        graded = assessment.graded
        ladder = Ladder(np.array(graded.notch_labels, dtype=object), graded.split_classes, median)
    now = ladder.choose(ladder.from_classes(assessment.probabilities[assessment.latest]))
    best, worst = (0, len(ladder.labels) - 1)[:: 1 if assessment.model.wording.harm > 0 else -1]
    advice: Advice = {(row, False): [] for row in assessment.latest[now != best]}
    advice |= {(row, True): [] for row in assessment.latest[now != worst]}
    _add_item_moves(advice, assessment, ladder, now)
    _add_ratio_moves(advice, assessment, ladder)
    return advice


def _add_item_moves(
    advice: Advice, assessment: Assessment, ladder: Ladder, now: np.ndarray
) -> None:
    """Shock EBITDA and debt by growing shares, which moves all the ratios that they enter."""
    model, latest, source = assessment.model, assessment.latest, assessment.source
    for item, (name, harmful) in _ITEMS.items():
        given = assessment.table.frame.get(item)
        if given is None or not source.has_item(item):
            continue
        for worse in (False, True):
            way, toward = (harmful, 1) if worse else (-harmful, -1)
            # A share of a loss, or of nothing, is no move that a reader can picture.
            unmoved = (given.iloc[latest] > 0).to_numpy(bool, na_value=False, copy=True)
            for share in _SHARES:
                if not unmoved.any():
                    break
                shocked = assessment.rows_under({item: way * share})
                found = ladder.choose(ladder.from_classes(model.probabilities(shocked, latest)))
                changed = unmoved & ((found - now) * toward * model.wording.harm > 0)
                move = f"{name} {'up' if way > 0 else 'down'} by {share:.0%}"
                for row, result in zip(latest[changed], found[changed], strict=True):
                    advice[row, worse].append((figures.outcome(ladder.labels[result]), move))
                unmoved &= ~changed


def _add_ratio_moves(advice: Advice, assessment: Assessment, ladder: Ladder) -> None:
    """Add the nearest moves of single ratios. Several move at once only where nothing else does."""
    sense = assessment.sense
    searched = assessment.reasons, assessment.rows, assessment.probabilities, assessment.latest
    found = find_moves(*searched, _MOVED_RATIOS, ladder, both_ways=True)
    phrases = ratio_phrases(found, sense, sense.label, partial(figures.value, sense))
    ends = found[["row", "worse", "outcome"]].to_numpy(object)
    moves = found.groupby(["row", "move"]).indices.values()
    for ratios in sorted(moves, key=min):
        row, worse, outcome = ends[ratios[0]]
        named = [phrases[ratio] for ratio in ratios[:_MOVED_RATIOS]]
        if more := len(ratios[_MOVED_RATIOS:]):
            named.append(f"similar moves in {wording.counted(more, 'more ratio')}")
        if len(advice[row, worse]) < (_MOVES if len(ratios) == 1 else 1):
            advice[row, worse].append((figures.outcome(outcome), wording.listed(named)))
