"""What would change each firm's grade: a move in its statements, or in its main ratios."""

from functools import partial

import numpy as np

from creditrs.models.ordered import median
from creditrs.models.scoring.assessment import Assessment
from creditrs.models.scoring.moves import Ladder, find_moves
from creditrs.report import wording
from creditrs.report.memos import figures

# New results with the moves that give them, keyed by a row and by whether they are for the worse.
Advice = dict[tuple[int, bool], list[tuple[str, str]]]

# So many ratios of a move fit on one page.
_MOVED_RATIOS = 3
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
        labels = np.array(graded.notch_labels, dtype=object)
        ladder = Ladder(labels, lambda chances: median(graded.split_classes(chances)))
    now = ladder.choose(assessment.probabilities[assessment.latest])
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
                found = ladder.choose(model.probabilities(shocked, latest))
                changed = unmoved & ((found - now) * toward * model.wording.harm > 0)
                move = f"{name} {'up' if way > 0 else 'down'} by {share:.0%}"
                for row, result in zip(latest[changed], found[changed], strict=True):
                    advice[row, worse].append((figures.outcome(ladder.labels[result]), move))
                unmoved &= ~changed


def _add_ratio_moves(advice: Advice, assessment: Assessment, ladder: Ladder) -> None:
    """Add a move of the main ratios together, where no move in the statements was found."""
    sense, searched = assessment.sense, (assessment.reasons, assessment.rows, assessment.latest)
    for move in find_moves(*searched, _MOVED_RATIOS, ladder):
        named = move.phrases(sense, sense.label, partial(figures.value, sense))
        if more := len(named[_MOVED_RATIOS:]):
            named[_MOVED_RATIOS:] = [f"similar moves in {wording.counted(more, 'more ratio')}"]
        if not (told := advice[move.row, move.worse]):
            told.append((figures.outcome(move.outcome), wording.listed(named)))
