"""Simulated tables of ratios, with ratings or distress."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from creditrs.credit.ratios import categorize
from creditrs.credit.scales import NOTCHES
from creditrs.reading.dates import add_months

# Each ratio's median and spread. In _SKEWED the spread is that of the logarithm.
_SYMMETRIC = {
    "gpm": (0.34, 0.12), "npm": (0.05, 0.07), "opmad": (0.10, 0.08), "opmbd": (0.20, 0.09),
    "ptpm": (0.07, 0.08), "cfm": (0.14, 0.08), "roa": (0.12, 0.05), "roe": (0.09, 0.12),
    "roce": (0.10, 0.07), "aftret_eq": (0.10, 0.13), "aftret_invcapx": (0.07, 0.05),
    "gprof": (0.22, 0.07), "cash_debt": (0.17, 0.08), "ocf_lct": (0.75, 0.35),
    "profit_lct": (0.90, 0.40), "fcf_ocf": (0.20, 0.40), "cash_conversion": (25.0, 22.0),
    "pe_exi": (15.0, 11.0), "pcf": (7.0, 3.5),
}  # fmt: skip
_SKEWED = {
    "at_turn": (0.65, 0.4), "inv_turn": (18.0, 0.6), "pay_turn": (9.0, 0.4),
    "rect_turn": (12.0, 0.5), "sale_equity": (1.9, 0.5), "sale_invcap": (1.0, 0.4),
    "de_ratio": (1.7, 0.55), "debt_assets": (0.60, 0.17), "debt_at": (0.30, 0.35),
    "debt_capital": (0.48, 0.25), "debt_ebitda": (2.6, 0.55), "capital_ratio": (0.40, 0.3),
    "debt_invcap": (0.41, 0.3), "intcov": (3.5, 0.8), "intcov_ratio": (4.5, 0.9),
    "short_debt": (0.08, 0.7), "curr_debt": (0.28, 0.35), "lt_debt": (0.45, 0.22),
    "int_debt": (0.065, 0.25), "int_totdebt": (0.06, 0.25), "cash_ratio": (0.35, 0.7),
    "curr_ratio": (1.2, 0.35), "quick_ratio": (0.95, 0.4), "cash_lt": (0.11, 0.7),
    "bm": (0.6, 0.5), "ptb": (1.8, 0.5), "ps": (1.0, 0.6), "evm": (7.5, 0.35),
    "divyield": (0.02, 0.5),
}  # fmt: skip
_RATIOS = _SYMMETRIC | _SKEWED

# How far each category moves the rating. The other four are persistent noise.
_WEIGHTS = {"leverage": -1.0, "coverage": 0.8, "margin": 0.6, "return": 0.3}


def make_rating_panel(
    n_firms: int = 120, n_quarters: int = 40, random_state: int | None = 0
) -> pd.DataFrame:
    """Simulate a quarterly panel of airline and energy firms with agency-style ratings.

    Firms are persistent, enter and leave at different dates and skip some quarters. Ratios have
    gaps and outliers. A rating moves only once the fundamentals have drifted away from it, so
    changes are rare and partly predictable. Airlines are rated lower on the same ratios.

    Parameters
    ----------
    n_firms : int
        Number of firms.
    n_quarters : int
        Length of the longest history. The last quarter ends on 31 December 2019.
    random_state : int or None
        Seed.

    Returns
    -------
    pandas.DataFrame
        ``firm``, ``date``, ``sector``, ``rating`` and 48 ratios under their WRDS names, sorted by
        firm and date. ``attrs["drivers"]`` names the ratios that bear on the rating: those of
        leverage, coverage, margin and return. The others are independent of it.
    """
    rng = np.random.default_rng(random_state)
    shape = (n_firms, n_quarters)
    categories = categorize(_RATIOS)
    health = _persistent(rng, shape)
    factors = {name: _persistent(rng, shape) for name in dict.fromkeys(categories.values())}
    for name, weight in _WEIGHTS.items():
        factors[name] = 0.8 * factors[name] + 0.6 * np.sign(weight) * health

    airline = np.arange(n_firms) % 3 == 0
    quality = sum(weight * factors[name] for name, weight in _WEIGHTS.items())
    judgement = 0.8 * _persistent(rng, shape)
    notches = _sticky(rng, 8.6 - 1.5 * quality + judgement + 1.8 * airline[:, None])

    firm, quarter = np.nonzero(_histories(rng, shape))
    dates = pd.date_range(end="2019-12-31", periods=n_quarters, freq="QE", unit="us")
    columns = {
        "firm": np.char.mod("F%04d", firm + 1),
        "date": dates[quarter],
        "sector": np.where(airline[firm], "Airlines", "Energy"),
        "rating": np.array(NOTCHES)[notches[firm, quarter]],
    }
    for name, category in categories.items():
        level = 0.85 * factors[category] + 0.45 * _persistent(rng, shape)
        columns[name] = _observe(rng, name, level[firm, quarter])
    panel = pd.DataFrame(columns)
    panel.attrs["drivers"] = [name for name in _RATIOS if categories[name] in _WEIGHTS]
    return panel


def make_distress_sample(
    n_firms: int = 464, distress_share: float = 0.25, random_state: int | None = 0
) -> pd.DataFrame:
    """Simulate one row a firm, with ratios from two years before distress did or did not strike.

    The ratios lie near a curved surface of few dimensions, and have gaps and outliers.

    Parameters
    ----------
    n_firms : int
        Number of firms.
    distress_share : float
        Share of distressed firms. The default is that of a one-to-three matched sample.
    random_state : int or None
        Seed.

    Returns
    -------
    pandas.DataFrame
        ``firm``, ``date``, ``industry``, ``distressed`` (1 or 0) and 24 ratios under their WRDS
        names. ``attrs["drivers"]`` names the ratios that bear on distress.
    """
    rng = np.random.default_rng(random_state)
    profit, debt, cash, activity = rng.normal(size=(4, n_firms))
    levels = {
        "margin": profit + 0.3 * np.sin(2 * debt),
        "return": profit - 0.25 * (debt**2 - 1),
        "leverage": debt,
        "coverage": 0.7 * (profit - debt),
        "liquidity": 0.8 * cash - 0.6 * np.tanh(debt),
        "efficiency": activity,
    }
    squeeze = np.maximum(debt, 0) * np.maximum(-cash, 0)
    risk = -1.4 * profit + debt - 0.4 * cash + squeeze + 0.45 * rng.logistic(size=n_firms)
    year_ends = pd.date_range("2010-12-31", periods=8, freq="YE", unit="us")
    columns = {
        "firm": np.char.mod("F%04d", np.arange(n_firms) + 1),
        "date": year_ends[rng.integers(len(year_ends), size=n_firms)],
        "industry": rng.choice(["Chemicals", "Electronics", "Machinery", "Retail"], n_firms),
        "distressed": (risk > np.quantile(risk, 1 - distress_share)).astype(int),
    }
    categories = categorize(_RATIOS)
    drivers = []
    for category, level in levels.items():
        names = [name for name in _RATIOS if categories[name] == category][:4]
        columns |= {name: _observe(rng, name, level) for name in names}
        drivers += names if category != "efficiency" else []
    sample = pd.DataFrame(columns)
    sample.attrs["drivers"] = drivers
    return sample


def make_vendor_tables(panel: pd.DataFrame | None = None) -> dict[str, pd.DataFrame]:
    """Lay a simulated panel out as vendors export their data, to try the readers on.

    Parameters
    ----------
    panel : pandas.DataFrame, optional
        A result of `make_rating_panel`; by default its default.

    Returns
    -------
    dict of pandas.DataFrame
        ``wrds`` (monthly ratios), ``fisd_ratings`` and ``fisd_issues``, ``compustat`` (monthly
        ratings), ``history`` (rating actions), ``oil`` (a daily price) and ``csmar`` (annual
        ratios under two more header rows; a firm rated B+ or worse has ST in its name).
    """
    panel = make_rating_panel() if panel is None else panel
    number = pd.Series(pd.factorize(panel["firm"])[0] + 1001, panel.index)
    firms = pd.DataFrame(
        {"gvkey": number.map("{:06}".format), "cusip": number.map("{:05}A10".format)}
    )
    ratios = panel[list(_RATIOS)]

    def monthly(table: pd.DataFrame, name: str, delay: int) -> pd.DataFrame:
        months = [table.assign(**{name: add_months(panel["date"], delay + k)}) for k in range(3)]
        return pd.concat(months).sort_index(kind="stable").reset_index(drop=True)

    wrds = firms.assign(qdate=panel["date"], public_date=None, gicdesc=panel["sector"])
    wrds["mktcap"] = (5 * number * panel["ptb"]).round(1)
    acts = panel["rating"] != panel["rating"].groupby(number).shift()
    history = pd.DataFrame(
        {"gvkey": number, "rating_date": panel["date"], "rating": panel["rating"]}
    )[acts].reset_index(drop=True)

    # Each firm has a senior bond with its own rating, and a subordinated one that is rated CCC.
    senior = history.assign(issue_id=2 * history["gvkey"], rating_type="SPR")
    junior = senior.assign(issue_id=senior["issue_id"] + 1, rating="CCC")
    issuers = np.repeat(number.unique(), 2)
    issues = {
        "issue_id": 2 * issuers + np.arange(len(issuers)) % 2,
        "issuer_id": issuers,
        "issuer_cusip": np.char.mod("%05dA", issuers),
        "maturity": pd.Timestamp("2040-06-15"),
        "security_level": np.resize(["SEN", "SUB"], len(issuers)),
    }
    days = pd.bdate_range(panel["date"].min(), add_months(panel["date"], 4).max())
    oil = 70 * np.exp(np.random.default_rng(0).normal(0, 0.01, len(days)).cumsum())
    return {
        "wrds": monthly(wrds.join(ratios), "public_date", 2),
        "fisd_ratings": pd.concat([senior, junior], ignore_index=True)[
            ["issue_id", "rating_type", "rating_date", "rating"]
        ],
        "fisd_issues": pd.DataFrame(issues),
        "compustat": monthly(firms[["gvkey"]].assign(splticrm=panel["rating"]), "datadate", 0),
        "history": history,
        "oil": pd.DataFrame({"date": days, "oil_price": oil.round(2)}),
        "csmar": _csmar(panel, firms["gvkey"]),
    }


def _csmar(panel: pd.DataFrame, codes: pd.Series) -> pd.DataFrame:
    weak = panel["rating"].isin(NOTCHES[NOTCHES.index("B+") :])
    columns = {
        ("Stkcd", "股票代码"): codes,
        ("ShortName", "股票简称"): weak.map({True: "*ST", False: ""}) + "模拟" + panel["firm"],
        ("Accper", "统计截止日期"): panel["date"].dt.strftime("%Y-%m-%d"),
        ("Typrep", "报表类型编码"): "A",
        ("F010101A", "流动比率"): panel["curr_ratio"],
        ("F010701B", "利息保障倍数A"): panel["intcov_ratio"],
        ("F011201A", "资产负债率"): panel["debt_assets"],
        ("F041701B", "总资产周转率A"): panel["at_turn"],
        ("F050201B", "总资产净利润率A"): panel["roa"],
        ("F051501B", "营业净利率"): panel["npm"],
    }
    names, labels = zip(*columns, strict=True)
    annual = pd.DataFrame(dict(zip(names, columns.values(), strict=True)))
    annual = annual[panel["date"].dt.month == 12]
    legend = pd.DataFrame([labels, ["没有单位"] * len(names)], columns=names)
    return pd.concat([legend, annual, annual.assign(Typrep="B")], ignore_index=True)


def _persistent(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Draw firms by quarters of unit variance: a lasting level plus a slow cycle."""
    memory = 0.93
    shocks = rng.normal(size=shape)
    shocks[:, 1:] *= np.sqrt(1 - memory**2)
    return 0.8 * rng.normal(size=(shape[0], 1)) + 0.6 * lfilter([1], [1, -memory], shocks)


def _sticky(rng: np.random.Generator, deserved: np.ndarray) -> np.ndarray:
    """Follow the deserved notch as an agency does: late, and the sooner the wider the gap."""
    deserved = deserved.clip(0, NOTCHES.index("CC"))
    notches = deserved.round().astype(int)
    for quarter in range(1, deserved.shape[1]):
        current = notches[:, quarter - 1]
        gap = deserved[:, quarter - 1] - current
        acts = rng.random(len(gap)) < 0.3 * (np.abs(gap) - 0.7)
        notches[:, quarter] = current + acts * np.sign(gap) * np.ceil(np.abs(gap) / 2)
    return notches


def _histories(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Mark the quarters in which each firm reports."""
    n_firms, n_quarters = shape
    first = (rng.uniform(-0.5, 0.6, (n_firms, 1)).clip(0) * n_quarters).astype(int)
    last = first + rng.uniform(0.2, 1.6, (n_firms, 1)) * n_quarters
    quarter = np.arange(n_quarters)
    return (quarter == first) | (quarter > first) & (quarter <= last) & (rng.random(shape) > 0.03)


def _observe(rng: np.random.Generator, name: str, level: np.ndarray) -> np.ndarray:
    """Put standard scores on a ratio's own scale, with noise, outliers and gaps."""
    median, spread = _RATIOS[name]
    deviation = spread * (level + 0.2 * rng.standard_t(4, len(level)))
    values = median * np.exp(deviation) if name in _SKEWED else median + deviation
    outlier = rng.random(len(level)) < 0.004
    values[outlier] *= 10 ** rng.uniform(1, 3, outlier.sum())
    values[rng.random(len(level)) < (0.25 if name == "divyield" else 0.02)] = np.nan
    return values.round(4)
