"""Columns that say nothing in some fold cost no study, and no model."""

import numpy as np
import pytest

import creditrs
import small_studies


def awkward():
    """Each further column varies, is known or is finite for one firm alone, or copies another."""
    frame = small_studies.panel(24, 6)
    one = frame["firm"] == frame["firm"].iloc[0]
    noise = np.random.default_rng(0).normal(size=len(frame))
    return frame.assign(
        curr_ratio=np.where(one, noise, 1.5),
        npm=np.where(one, noise, np.nan),
        intcov=np.where(one, noise, np.inf),
        late=np.where(frame["date"] == frame["date"].max(), noise, 0),
        level=np.where(one, "rare", "usual"),
        copy=frame[small_studies.CHINESE],
        rating=frame["rating"].mask(one, "CCC"),
        failed=frame.index.isin([5, 41, 80]),
    )


@pytest.mark.parametrize("kind", ["rating", "change", "distress"])
def test_every_model_is_judged_and_the_report_is_written(kind):
    target, other = ("failed", "rating") if kind == "distress" else ("rating", "failed")
    keep = ["curr_ratio", "npm", "intcov", "late", "level", "copy"]
    study = getattr(creditrs, f"{kind}_study")
    result = study(awkward().drop(columns=other), target, keep=keep, **small_studies.ROLES)
    assert set(keep) <= set(result.data.inputs)
    assert [note for note in result.notes if "failed in" in note or "is missing" in note] == []
    assert np.isfinite(result.predictions.filter(like="p_")).all(axis=None)
    assert "nan" not in result.to_html().lower().replace("financ", "")
