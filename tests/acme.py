"""One small firm's statements, which the tests of spreads lay out in many ways."""

ASSETS = [
    ["Cash", 1310, 1520],
    ["Inventories", 2140, 2260],
    ["Total current assets", 3450, 3780],
    ["Property, plant and equipment", 6170, 6630],
    ["Total assets", 9620, 10410],
]
CLAIMS = [
    ["Trade payables", 1180, 1240],
    ["Bank overdraft", 430, 310],
    ["Total current liabilities", 1610, 1550],
    ["Term loan", 3300, 3700],
    ["Total liabilities", 4910, 5250],
    ["Shareholders' equity", 4710, 5160],
    ["Total liabilities and equity", 9620, 10410],
]
INCOME = [
    ["Revenue", 8740, 9390],
    ["Cost of sales", 7630, 8120],
    ["Operating profit", 1110, 1270],
    ["Interest expense", 240, 260],
    ["Net income", 650, 750],
]
BALANCE = ASSETS + CLAIMS
LINES, YEARS = BALANCE + INCOME, ["", 2022, 2023]
ITEMS = ["total_assets", "cash", "debt", "equity", "revenue", "ebit", "net_income"]
RIGHT = [[9620, 1310, 3730, 4710, 8740, 1110, 650], [10410, 1520, 4010, 5160, 9390, 1270, 750]]


def assert_right(ratios, ends=("2022-12-31", "2023-12-31")):
    assert ratios["period_end"].astype(str).tolist() == list(ends)
    assert ratios[ITEMS].to_numpy().tolist() == RIGHT[-len(ends) :]


def says(ratios, words):
    return any(words in note for note in ratios.attrs["notes"])


def beside(left, right):
    """Put two tables side by side, with an empty column between."""
    height, blank = max(len(left), len(right)), [""] * len(left[0])
    left, right = (rows + [blank] * (height - len(rows)) for rows in (left, right))
    return [[*one, "", *other] for one, other in zip(left, right, strict=True)]


def longer(rows):
    return [[label, a - 9, a, b] for label, a, b in rows]


def is_total(label):
    return label.startswith(("Total", "Net", "Operating"))
