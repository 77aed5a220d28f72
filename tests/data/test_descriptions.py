import pandas as pd
import pytest

from creditrs import InputError, build_panel, rating_changes
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget

RATIOS = pd.DataFrame({"isin": ["DE01", "DE02"], "date": "2020-02-15", "roa": [0.1, 0.2]})


def label(header, usual, last, symbol):
    """The label of a firm that was rated BB+, and whose last row has `symbol` and `last`."""
    rows = [
        ("DE01", "2018-03-07", "BB+", usual),
        ("DE01", "2019-05-09", symbol, last),
        ("DE02", "2018-03-07", "A", usual),
        ("DE09", "2021-06-09", "AA", usual),
    ]
    history = pd.DataFrame(rows, columns=["isin", "date", "rating", header])
    return build_panel(RATIOS, history).rows["rating"].get(0)


@pytest.mark.parametrize(
    ("header", "usual", "last"),
    [
        ("Aktion", "Bestätigt", "Zurückgezogen"),
        ("Acción", "Afirmada", "Retirada"),
        ("评级变动", "维持", "撤销"),
        ("Status", "Active", "Withdrawn"),
        ("Rating Action", "Affirmed", "Affirmed and withdrawn"),
        ("Rating Action", "Affirmed", "WD"),
    ],
)
def test_a_withdrawal_in_any_words_ends_the_rating(header, usual, last):
    assert label(header, usual, last, "BB+") is None


@pytest.mark.parametrize(
    ("header", "usual", "last", "symbol"),
    [
        ("Action", "Affirmed", "Outlook withdrawn", "BB+"),
        ("Prior", "BBB", "Withdrawn", "BB+"),
        ("Outlook", "Stable", "Negative", None),
        ("Plazo", "LP", "CP", "B"),
        ("Term", "L", "S", "B"),
        ("Vade", "Uzun Vadeli", "Kısa Vadeli", "B"),  # noqa: RUF001
        ("Typ", "długoterminowy", "krótkoterminowy", "B"),
        ("Währung", "Landeswährung", "Fremdwährung", "B+"),
        ("Moneda", "Moneda local", "Moneda extranjera", "B+"),
        ("Type", "Émetteur", "Dette subordonnée", "B+"),
        ("Escala", "Global", "Nacional", "AA"),
        ("Provider", "SPGI", "MDYS", "B+"),
    ],
)
def test_a_row_of_another_kind_leaves_the_rating(header, usual, last, symbol):
    assert label(header, usual, last, symbol) == "BB+"


def test_a_status_that_is_copied_to_all_rows_ends_none_of_them():
    assert label("Status", "Withdrawn", "Withdrawn", "BB") == "BB"


def test_a_withdrawal_counts_beside_the_figures_too():
    table = pd.DataFrame(
        {
            "firm": list("aabbcc"),
            "date": ["2019-12-31", "2020-12-31"] * 3,
            "rating": ["BBB", "BBB", "A", "A", "B", "D"],
            "action": ["Affirmed", "Withdrawn", "Affirmed", "Affirmed", "Affirmed", "Withdrawn"],
            "roa": [0.1, 0.3, 0.2, 0.5, 0.4, 0.7],
        }
    )
    changes = rating_changes(table, "firm", "date", "rating")["change"]
    assert changes.dropna().to_dict() == {2: "none", 4: "downgrade"}
    data = load_dataset(table, RatingTarget("rating"), firm="firm", date="date")
    assert data.target.index.tolist() == [0, 2, 3, 4, 5]
    loans = table.rename(columns={"action": "loan event"})
    assert len(load_dataset(loans, RatingTarget("rating"), firm="firm", date="date").target) == 6


def test_a_default_that_the_scale_lacks_is_not_taken_for_a_withdrawal():
    grades = [*["1", "2"] * 20, "D"]
    history = pd.DataFrame({"isin": "DE01", "rating": grades})
    history["date"] = pd.date_range("2018-03-07", periods=41, freq="23D")
    with pytest.raises(InputError, match=r"scale=\[1, 2, 'D'\]"):
        build_panel(RATIOS, history, scale=[1, 2])
