"""How well a measure of risk ranks the rows that saw an event above those that did not."""

import numpy as np


def auc(risk: np.ndarray, happened: np.ndarray) -> float:
    """Return the chance that a row with the event is riskier than one without. Both must occur."""
    return float(_share_below(risk[happened], risk[~happened]).mean())


def placements(risk: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """Return each row's own AUC, from which DeLong's variance and the resampled AUC follow.

    For a row with the event, that is the share of the others that rank as safer. For any other
    row, it is the share of the events that rank as riskier. The mean of either kind is the AUC.
    """
    places = np.empty(len(risk))
    places[happened] = _share_below(risk[happened], risk[~happened])
    places[~happened] = 1 - _share_below(risk[~happened], risk[happened])
    return places


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the share of `others` that lie below each value. Ties count half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return below / (2 * len(others))
