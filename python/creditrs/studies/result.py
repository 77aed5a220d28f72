"""What a study found: its tables, and the ways to write them."""

from os import PathLike
from pathlib import Path

from creditrs.atomic import write_text
from creditrs.report.folder import write_study
from creditrs.report.page import render
from creditrs.report.study import Study


def _detail(name: str) -> property:
    return property(lambda result: result.details.get(name), doc=f"``details[{name!r}]``, or None.")


class StudyResult(Study):
    """The tables of a study, and its final model.

    `split` is ``new_firms``, ``later_dates``, ``new_firms_later_dates`` or ``random_rows``. A
    split that the data cannot give is absent, and `notes` says why. `low` and `high` bound a 95%
    interval from resampling firms. What belongs to another kind of study is None.

    With ``by``, `groups` holds one whole result a group. Each table here but `excluded` then
    stacks the groups' tables under a first column ``group``; `model` is None, `classes` is
    empty, and `data` holds all groups' rows with the target as it was read.

    Attributes
    ----------
    kind : str
        ``"rating"``, ``"change"``, ``"distress"``, ``"validation"`` or ``"migration"``.
    record : Kind
        That kind's metrics, models, findings and report sections.
    classes : list of str
        Rating classes, best first; ``downgrade, none, upgrade``; or ``healthy, distressed``.
    metrics : DataFrame
        ``split, model, metric, value, low, high``, over all held-out rows of the split.

        - Rating: ``accuracy, within_one, mean_class_error, kappa`` (quadratic weights),
          ``mean_notch_error, likeliest_accuracy, ranked_probability_score, calibration_error``
          and, for a model with ranges, ``range_coverage, range_width, notch_coverage,
          notch_range_width``.
        - Change: the first four of those, and ``downgrade_auc, upgrade_auc, top_tenth_capture,
          brier, calibration_error``.
        - Distress: ``auc, type_1_error, type_2_error, total_error, brier, calibration_error``.
    predictions : DataFrame
        ``split, model, row, firm, date, actual, predicted``, ``p_<class>`` for each class,
        ``range_best, range_worst`` if any model gives a range, ``fold``, and ``rated``, which is
        false where a row is left out of the figures as not rated. `row` is a label of
        ``data.frame.index``. `firm` and `date` are empty if the study had none.
    comparisons : DataFrame
        ``split, model, against, metric, difference, low, high, p_value``: `model` minus `against`
        on the same rows and resamples, for every ordered pair.
    mcnemar : DataFrame
        ``split, model, against, only_model_wrong, only_against_wrong, p_value``, for every ordered
        pair. The test is exact with one row a firm, and otherwise treats firms as clusters.
    calibration : DataFrame
        ``split, model, predicted, observed, count``, one row a bin of probability: of every class
        for ratings, else of a downgrade or of distress.
    folds : DataFrame
        ``split, fold, train_rows, train_firms, test_rows, test_firms, cut``. `cut` is the first
        date tested, for splits by date.
    class_counts : DataFrame
        ``class, rows, firms``.
    excluded : DataFrame
        ``kind`` (``row`` or ``column``), ``name, reason``.
    notes : list of str
        What a reader should know, in whole sentences: a skipped split, a class with few firms.
    settings : dict
        The study's arguments (`firm`, `date`, `by`, `quick`, `model`...), with `target` (the
        column predicted), `seed`, `version` and `data_hash`. A rating study adds `step`, which is
        ``"notch"`` or ``"class"``. Values are plain numbers, text, lists and dicts.
    data : Dataset
        The rows used, sorted by firm and date. ``data.target`` holds their `classes`.
    spec : Spec
        How the files were read, which `write` saves as spec.toml.
    model : model or None
        ``settings["model"]``, fitted on all rows.
    selection : DataFrame or None
        Rating, from all rows, highest score first: ``feature, category, score, threshold,
        p_value``, true or false for ``permutation, null, union, intersection``, ``mean, std``.
    null_scores : DataFrame or None
        Rating: one row a shuffle, one column a feature.
    stability : DataFrame or None
        Rating: ``feature, category``, and for ``permutation, null, union, intersection`` the share
        of the ``new_firms`` folds that kept the feature.
    category_importance : DataFrame or None
        Rating: ``category, risk, features, mean, std, score``, a category's columns being shuffled
        together. `features` counts them, and `mean` is the rise in out-of-bag error.
    risk_importance : DataFrame or None
        Rating: ``risk, features, mean, std, score`` likewise, for ``business, financial, modifier,
        other``.
    watchlist : DataFrame or None
        Change: the firms that are current and still rated, likeliest downgrade first: ``rank, firm,
        date, rating, p_downgrade, p_none, p_upgrade, reason_1, reason_2, reason_3, stale, row``,
        with ``name`` and ``agency`` if the table has them, and with prices ``price_date`` and
        ``share_return``.
    migration : DataFrame or None
        Change: ``from, rows``, and one column a grade with the share of rows that ended in it.
    details : dict of str to DataFrame
        The tables of one kind of study: those from `selection` to `migration` above, and the
        others that its function lists.
    groups : dict of str to StudyResult
        Empty without ``by``.
    """

    selection = _detail("selection")
    null_scores = _detail("null_scores")
    stability = _detail("stability")
    category_importance = _detail("category_importance")
    risk_importance = _detail("risk_importance")
    watchlist = _detail("watchlist")
    migration = _detail("migration")

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """Return the report as one self-contained page, and write it to `path` if given."""
        page = render(self)
        if path is not None:
            write_text(path, page)
        return page

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the report, the tables and the model to `folder`, and return the report's path.

        Each group of a study with ``by`` gets a folder inside it. Earlier results are replaced
        only once every new file is complete, and no other file is touched.
        """
        return write_study(self, Path(folder))

    def _repr_html_(self) -> str:
        return render(self, embedded=True)
