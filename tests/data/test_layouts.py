"""Made-up files in each vendor's layout."""

import pandas as pd
import pytest

from creditrs import build_panel
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.data.links import plain_name
from creditrs.data.ratings.spells import read_history
from creditrs.data.spec.steps import load_table


def table(text):
    header, *rows = (line.strip().split("|") for line in text.strip().splitlines())
    return pd.DataFrame(rows, columns=header).replace("", None)


def outcomes(panel):
    both = pd.concat([panel.rows["rating"].astype(object), panel.left_out["reason"]])
    return both.sort_index().tolist()


RATIOS = pd.DataFrame({"gvkey": [1, 2], "public_date": "2018-06-30", "roa": [0.1, 0.2]})
CAPITAL_IQ = table("""
    company_id|ratingdate|ratingtime|ratingtypecode|longtermflag|priorratingsymbol|ratingsymbol
    501|2018-01-10|9:05:00|STDLONG|1|BB|B-
    501|2018-01-10|16:30:00|STDLONG|1|B-|BB-
    501|2018-02-10|9:00:00|FCLONG|1|BB|CCC
    501|2018-03-10|9:00:00|STDSHORT|0|A-3|B
    502|2017-03-10|9:00:00|STDLONG|1||A
    502|2018-03-10|9:00:00|OTHER|0||NR
    503|2019-03-10|9:00:00|STDLONG|1||A
""")


@pytest.mark.parametrize("step", [1, -1])
def test_capital_iq_through_its_table_of_codes(step):
    codes = table("""
        gvkey|companyid|startdate|enddate
        000001|999|B|2009-12-31
        000001|501|2010-01-01|E
        000002|502|B|E
    """)
    panel = build_panel([RATIOS, codes], CAPITAL_IQ[::step], agency="S&P")
    assert outcomes(panel) == ["BB-", "A"]


RULE_17G7 = table("""
    obligor_name|issuer_name|central_index_key|object_type_rated|rating|rating_action_date|rating_action_class|rating_type|rating_type_term
    Acme Corporation||0000000011||BBB|2014-01-10|NW|Long Term Issuer Default Rating|Long Term
    Acme Corporation||||BBB-|2015-01-10|DG|Long Term Issuer Default Rating|Long Term
    Acme Corporation||0000000011||B|2015-02-10|DG|Short Term Issuer Default Rating|Short Term
    |Acme Corporation|0000000011|Instrument|BB|2015-03-10|NW|Long Term Rating|Long Term
    The Bolt & Nut Company||||CCC|2014-01-10|NW|Long Term Issuer Default Rating|Long Term
    The Bolt & Nut Company||||WD|2015-08-10|WD|Long Term Issuer Default Rating|Long Term
    Cog Inc.||||A|2014-01-10|NW|Long Term Issuer Default Rating|Long Term
    Cog Inc.||||A|2015-01-10|WO|Long Term Issuer Default Rating|Long Term
    Dynamo plc||||A|2014-01-10|NW|Long Term Issuer Default Rating|Long Term
    Eddy Inc.||0000000099||A|2016-01-10|NW|Long Term Issuer Default Rating|Long Term
""").assign(rating_agency_name="Fitch Ratings")
FILERS = pd.DataFrame(
    {
        "cik": [11, 12, 13, 14, 15],
        "name": ["ACME HOLDINGS", "BOLT AND NUT CO /DE/", "COG INC", "DYNAMO CORP", "EDDY INC"],
        "public_date": "2015-06-30",
        "roa": 0.1,
    }
)


def test_rule_17g7_matches_by_code_and_then_by_exact_name():
    absent = "firm not in the ratings"
    expected = ["BBB-", "D", "no rating in force", absent, absent]
    assert outcomes(build_panel(FILERS, RULE_17G7)) == expected
    loaded = load_table(FILERS, ratings=RULE_17G7)
    matches = loaded.joined.matches()
    assert matches["matched_by"].tolist()[:3] == ["cik", "name", "name"]
    assert matches["rated_rows"].tolist() == [1, 1, 0, 0, 0]
    assert "1 by 'cik' and 2 by 'name'. It lacks 2" in " ".join(loaded.table.notes)


def test_rule_17g7_alone():
    spells = read_history(RULE_17G7).spells
    assert spells["firm"].nunique() == 5
    bolt = spells[spells["firm"] == "The Bolt & Nut Company"]
    assert bolt["status"].tolist() == ["rated", "default", "withdrawn"]


def test_a_name_that_two_rated_firms_share_matches_neither():
    twins = RULE_17G7[:1].assign(central_index_key="0000000012")
    ratios = FILERS.drop(columns="cik").assign(name=["Acme Corp", *FILERS["name"][1:]])
    ratings = pd.concat([RULE_17G7, twins])
    assert outcomes(build_panel(ratios, ratings))[:2] == ["firm not in the ratings", "D"]
    assert plain_name("Carnival Corp") != plain_name("Carnival plc")


def test_fisd_reason_of_withdrawal():
    issues = table("issue_id|issuer_id|maturity|security_level\n1|1||SEN\n2|2||SEN")
    ratings = table("""
        issue_id|rating_type|rating_date|rating|reason
        1|SPR|2015-01-10|BBB|IR
        1|SPR|2017-01-10|BBB|WITH
        2|SPR|2015-01-10|A|IR
        2|SPR|2019-01-10|A|AFRM
    """)
    ratios = RATIOS.rename(columns={"gvkey": "issuer_id"})
    assert outcomes(build_panel(ratios, ratings, issues)) == ["no rating in force", "A"]
    spells = read_history(ratings, issues=issues).spells
    assert spells["status"].tolist() == ["rated", "withdrawn", "rated"]


def kept_rows(frame):
    frame = frame.assign(y=["A", "B"] * (len(frame) // 2), roa=frame.index / 7)
    return load_dataset(frame, RatingTarget("y")).frame.index.tolist()


def test_compustat_versions_before_an_amendment():
    versions = ["PRE_AMENDS", "STD", "PRE_AMENDSS", "PRE_AMENDS"]
    frame = pd.DataFrame({"gvkey": [1, 1, 1, 2], "datadate": 20101231, "datafmt": versions})
    assert kept_rows(frame) == [1, 3]


def test_csmar_opening_balances_under_a_chinese_header():
    dates = pd.to_datetime(["2010-01-01", "2010-12-31", "2011-12-31", "2011-01-01"])
    assert kept_rows(pd.DataFrame({"证券代码": 1, "统计截止日期": dates})) == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        """
        gvkey|Date|Rating Type|Agency|Curr Rtg|Last Rtg|Rating action
        1|2017-01-10|LT Local Issuer Credit|S&P|BBB|NR|New issue
        1|2018-01-10|LT Local Issuer Credit|S&P|BB+ *-|BBB|Downgrade, outlook negative
        1|2018-02-10|ST Local Issuer Credit|S&P|B|A-3|Downgrade
        1|2018-03-10|Outlook|S&P|STABLE|NEG|Outlook
        1|2018-04-10|LT Corp Family Rating|Moody's|Ba3|Ba2|Downgrade
        2|2016-01-10|LT Local Issuer Credit|S&P|A|NR|New issue
        2|2019-01-10|LT Local Issuer Credit|S&P|AA|A|Upgrade
        """,
        """
        gvkey|Date|Issuer Rating|Rating Source Description
        1|2018-01-10|BB+|S&P Long-term Issuer Rating
        1|2018-02-10|B|S&P Short-term Issuer Rating
        1|2018-03-10|BB-|S&P Senior Unsecured
        1|2018-04-10|BBB|Fitch Long-term Issuer Default Rating
        2|2016-01-10|A|S&P Long-term Issuer Rating
        2|2019-01-10|AA|S&P Long-term Issuer Rating
        """,
        """
        gvkey|Rating 2016|Rating 2017|Rating 2018
        1|BBB|BB+|B
        2|A0|A0|AA
        """,
    ],
)
def test_histories_in_no_listed_layout(text):
    assert outcomes(build_panel(RATIOS, table(text))) == ["BB+", "A"]
