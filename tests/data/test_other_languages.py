"""Files in other languages and from other vendors give what their English twins give."""

import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, build_panel, parse_ratings, read_table
from creditrs.credit.scales import NOTCHES
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.outcomes import DistressTarget
from creditrs.reading.dates import parse_dates

RNG = np.random.default_rng(0)
FIRM, YEAR = np.repeat(np.arange(60), 6), np.tile(np.arange(2010, 2016), 60)
NOISE = pd.DataFrame({"x": RNG.normal(size=len(FIRM))})
NOTCH = RNG.integers(2, 16, len(FIRM))
RATINGS, FLAG = np.array(NOTCHES)[NOTCH], RNG.random(len(FIRM)) < 0.2
RATIOS = pd.DataFrame({"gvkey": [1, 2], "public_date": "2015-06-30", "roa": 0.1})
HISTORY = pd.DataFrame({"gvkey": [1, 2, 9], "date": ["2015-01-10", "2015-01-20", "2016-05-10"]})
OWN = ["BB+", "A", "A"]


def labels(history):
    return build_panel(RATIOS, history).rows["rating"].tolist()


@pytest.mark.parametrize(
    "text",
    ["31. Dezember 2020", "31 déc. 2020", "31 de diciembre de 2020", "dic-20", "31 декабря 2020",
     "2020年第4季度", "2020年四季度", "2020年报", "T4 2020", "4T20", "2020H2", "FY20", "2019-20"],
)  # fmt: skip
def test_dates(text):
    assert parse_dates([text]).tolist() == [pd.Timestamp("2020-12-31")]


def test_fiscal_years_are_told_from_months_by_the_column():
    assert parse_dates(["2010-11", "2012-13"]).dt.year.tolist() == [2011, 2013]
    assert parse_dates(["2010-11", "2011-12"]).dt.month.tolist() == [11, 12]


@pytest.mark.parametrize(
    ("cell", "gap", "summary"),
    [
        ("15\u202f000,0", "n.d.", "Moyenne"),
        ("1,5万", "暂无", "合計"),
        ("R$ 15000", "#¡DIV/0!", "Promedio"),
        ("15000", "k.A.", "Gesamt"),
        ("15000", "(Invalid Identifier)", "Total général"),
    ],
)
def test_cells(tmp_path, cell, gap, summary):
    rows = [f"a;A;{cell};1,5"] * 4 + [f"b;A;{gap};1,5", f"{summary};;1;1,5"]
    (tmp_path / "a.csv").write_text("\n".join(["f;r;x;y", *rows]), "utf-8")
    assert read_table(tmp_path / "a.csv")["x"].fillna(0).tolist() == [15000] * 4 + [0]


def test_symbols():
    parsed = parse_ratings(["A- (stabil)", "A-/稳定", "A- (Negativa)", "违约", "zurückgezogen"])
    assert parsed["rating"].dropna().tolist() == ["A-", "A-", "A-", "D"]
    assert parsed["status"].iloc[-1] == "withdrawn"


@pytest.mark.parametrize(
    ("other", "own"),
    [
        ("S&P kurzfristig", "S&P langfristig"),
        ("S&P vorher", "S&P aktuell"),
        ("RTG_SP_LT_FC_ISSUER_CREDIT", "RTG_SP_LT_LC_ISSUER_CREDIT"),
        ("S&P Subordinated Debt Rating", "S&P Issuer Rating"),
        ("Note précédente", "Note"),
        ("债项评级", "主体评级"),
    ],
)
def test_the_firms_own_column_counts_wherever_it_stands(other, own):
    history = HISTORY.assign(**{other: "B", own: OWN})
    assert labels(history) == labels(history.iloc[:, ::-1]) == OWN[:2]


@pytest.mark.parametrize("codes", [(1, 2), ("LFR", "KFR")])
def test_a_short_term_type_shows_in_its_symbols(codes):
    short = HISTORY[:2].assign(date="2015-03-10", rating=["B", "A-1"], typ=codes[1])
    assert labels(pd.concat([HISTORY.assign(rating=OWN, typ=codes[0]), short])) == OWN[:2]


@pytest.mark.parametrize(("start", "end"), [("Gültig ab", "Gültig bis"), ("From", "End Date")])
def test_a_rating_with_a_last_day(start, end):
    history = HISTORY.rename(columns={"date": start}).assign(rating=OWN)
    assert labels(history.assign(**{end: ["2015-03-31", None, None]})) == ["A"]


def test_the_end_of_a_period_ends_no_rating():
    assert labels(HISTORY.assign(rating=OWN, end_date="2014-12-31")) == OWN[:2]


def test_two_unknown_sources_are_refused_with_advice_that_works():
    dates = pd.to_datetime(YEAR.astype(str)) + pd.to_timedelta(FIRM * 3, "D")
    history = pd.DataFrame({"gvkey": FIRM, "date": dates, "Quelle": np.where(YEAR % 2, "P", "Q")})
    history["rating"] = np.array(NOTCHES)[FIRM % 9 + 2 * (YEAR % 2)]
    ratios = NOISE.assign(gvkey=FIRM, public_date="2013-06-30")
    with pytest.raises(InputError, match=r"`rename=.'Quelle': 'agency'.` `agency='P'`"):
        build_panel(ratios, history)
    data = load_dataset(
        ratios, RatingTarget(), rename={"Quelle": "agency"}, agency="P", ratings=history
    )
    assert (data.target.cat.codes == data.frame["gvkey"] % 9 + 2).all()
    # A column of actions, or of the rating's number, tells no sources apart.
    for other in (np.where(YEAR % 2, "down", "up"), (FIRM % 9 + 2 * (YEAR % 2)) // 3):
        assert len(build_panel(ratios, history.assign(Quelle=other)).rows)
    # One series that wanders is none the worse for such a column.
    history["rating"] = np.array(NOTCHES)[YEAR - 2005]
    assert len(build_panel(ratios, history).rows)


@pytest.mark.parametrize(
    ("header", "codes", "periods"),
    [
        ("Kürzel", FIRM * 7919 % 1000, {"Periode": YEAR}),
        ("ts_code", [f"{firm}.SZ" for firm in FIRM], {"年份": YEAR}),
        ("Nom de la société", [f"S{firm}" for firm in FIRM], {}),
        ("Ticker", pd.Series(FIRM).mask(FIRM == 3), {}),
    ],
)
def test_the_firm_is_found(header, codes, periods):
    table = NOISE.assign(staff=RNG.integers(40, size=len(FIRM)), r=RATINGS, **periods)
    assert load_dataset(table, RatingTarget("r")).firm is None
    data = load_dataset(table.assign(**{header: codes}), RatingTarget("r"))
    assert (data.firm, data.inputs, len(data.frame)) == (header, ["x", "staff"], len(FIRM))


@pytest.mark.parametrize(
    "header", ["Kreditausfall", "Zahlungsunfähig", "是否ST", "Fracaso", "dflt"]
)
def test_one_means_distress_though_it_is_common(header):
    assert (
        load_dataset(NOISE.assign(**{header: 1 - FLAG}), DistressTarget(header)).distressed == "1"
    )


@pytest.mark.parametrize("never", ["0000-00-00", "1900-01-01", "9999-12-31", "2091-01-01"])
def test_placeholders_and_slips_among_dates_of_distress(never):
    events = pd.Series(np.where(FIRM % 3, None, "2014-06-30"))
    table = NOISE.assign(Firma=FIRM, Jahr=YEAR)
    # The last is a slip in one firm's cells, and the others stand in for every blank.
    written = events.mask(FIRM == 1, never) if never[0] == "2" else events.fillna(never)
    clean, found = (load_dataset(table.assign(e=e), DistressTarget("e")) for e in (events, written))
    assert found.target.equals(clean.target)


@pytest.mark.parametrize(
    ("name", "values", "stays"),
    [
        (
            "Verfahren",
            np.where(FLAG & (FIRM % 3 > 0), np.where(FIRM % 2, "a", "b"), "keine"),
            False,
        ),
        ("ChgOffPrinGr", np.where(FLAG | (FIRM == 5), NOISE["x"].abs(), 0), False),
        ("ROA N+1", RNG.normal(size=len(FIRM)), False),
        ("ROA año siguiente", RNG.normal(size=len(FIRM)), False),
        ("Handelsregisternummer", RNG.integers(10**5, size=len(FIRM)), False),
        ("Dividende", np.where(~FLAG & (FIRM % 3 > 0), NOISE["x"].abs(), 0), True),
        ("Going concern doubt", (FLAG & (FIRM % 2 == 0)).astype(int), True),
    ],
)
def test_leaks_and_fair_warnings(name, values, stays):
    data = load_dataset(NOISE.assign(y=FLAG, **{name: values}), DistressTarget("y"))
    assert (name in data.inputs) == stays


@pytest.mark.parametrize(
    ("target", "earlier", "later"),
    [
        ("Rating Year - 1", "ROE Year - 2", "ROE Last avail. yr"),
        ("Rating [FY-1]", "ROE [FY-1]", "ROE [FY0]"),
        ("rating_19", "roe_19", "roe_20"),
        ("Rating 31.12.2019", "ROE 31.12.2019", "ROE 31.12.2020"),
    ],
)
def test_later_years_however_they_are_counted(target, earlier, later):
    table = pd.DataFrame({target: RATINGS, earlier: NOISE["x"], later: NOISE["x"] + 1})
    assert load_dataset(table, RatingTarget(target)).inputs == [earlier]


def test_a_history_with_bare_years_as_headers():
    assert labels(pd.DataFrame({"gvkey": [1, 2], "2014": ["BB+", "A"], "2015": "B"})) == OWN[:2]


@pytest.mark.parametrize(
    ("header", "ours", "theirs"),
    [
        ("证券代码", [1, 2], ["000001.SZ", "000002.SZ", "600000.SH"]),
        ("Ticker", ["F", "GM"], ["F US Equity", "GM US Equity", "F IM Equity"]),
        ("Emittent", ["a", "b"], ["a", "b", "c"]),
    ],
)
def test_codes_meet(header, ours, theirs):
    ratios = RATIOS.drop(columns="gvkey").assign(**{header: ours})
    history = HISTORY.drop(columns="gvkey").assign(rating=OWN, **{header: theirs})
    assert build_panel(ratios, history).rows["rating"].tolist() == OWN[:2]
