from creditrs import parse_ratings
from creditrs.credit.ratios import RISK, categorize
from creditrs.datasets import make_distress_sample, make_rating_panel


def test_rating_panel_is_believable():
    panel = make_rating_panel()
    ratios = panel.iloc[:, 4:]
    assert ratios.shape[1] == 48
    assert set(categorize(ratios).values()) == set(RISK) - {"market"}
    assert 0.01 < ratios.isna().mean().mean() < 0.05
    assert panel.groupby("firm").size().nunique() > 15
    notches = parse_ratings(panel["rating"])["rating"].cat.codes
    assert 0.03 < (notches.groupby(panel["firm"]).diff().dropna() != 0).mean() < 0.15


def test_only_drivers_bear_on_the_rating():
    panel = make_rating_panel(3000, 1)
    notches = parse_ratings(panel["rating"])["rating"].cat.codes
    strength = panel.iloc[:, 4:].rank().corrwith(notches).abs()
    assert strength[panel.attrs["drivers"]].min() > 0.25
    assert strength.drop(panel.attrs["drivers"]).max() < 0.07


def test_ratings_lag_the_ratios():
    panel = make_rating_panel(300)
    notches = parse_ratings(panel["rating"])["rating"].cat.codes
    coming = -notches.groupby(panel["firm"]).diff(-2)
    past = panel.groupby("firm")["debt_at"].diff(2)
    assert past.corr(coming, method="spearman") > 0.08


def test_distress_sample():
    sample = make_distress_sample(2000, 0.1)
    assert sample["distressed"].sum() == 200
    strength = sample.iloc[:, 4:].rank().corrwith(sample["distressed"]).abs()
    assert strength[sample.attrs["drivers"]].min() > strength.drop(sample.attrs["drivers"]).max()


def test_a_seed_gives_one_sample():
    for make in (make_rating_panel, make_distress_sample):
        assert make(20, random_state=1).equals(make(20, random_state=1))
        assert not make(20, random_state=1).equals(make(20, random_state=2))
