from collections.abc import Callable, Sequence
from typing import Any, Self, final

import numpy as np

__version__: str

@final
class Job:
    def __new__(
        cls, threads: int, progress: Callable[[int, int], object] | None = None
    ) -> Self: ...
    @property
    def threads(self) -> int: ...

def usable_cores() -> int: ...

@final
class Trees:
    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Trees: ...
    def to_arrays(self) -> dict[str, np.ndarray]: ...
    def __len__(self) -> int: ...
    def split_counts(self) -> np.ndarray: ...
    def predict(self, x: np.ndarray, job: Job) -> np.ndarray: ...
    def shap_values(
        self, x: np.ndarray, weights: Sequence[float], job: Job
    ) -> tuple[float, np.ndarray]: ...

def fit_forest(
    input: object, parameters: dict[str, Any], groupings: list[list[int]], job: Job
) -> tuple[Trees, np.ndarray, list[np.ndarray]]: ...
def forest_importances(
    input: object, parameters: dict[str, Any], job: Job
) -> tuple[np.ndarray, np.ndarray]: ...
def null_scores(
    input: object, parameters: dict[str, Any], start: int, stop: int, job: Job
) -> np.ndarray: ...
def log_p_value(statistic: float, df: int) -> float: ...
def rvm_fit(
    x: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    spec: tuple[str, float | None, int, float],
    limits: tuple[float, int, int, int],
    job: Job,
) -> tuple[
    float, list[tuple[list[tuple[int, float, float]], tuple[float, float], float, int, bool]]
]: ...
def kernel_sums(
    x: np.ndarray,
    vectors: np.ndarray,
    weights: np.ndarray,
    spec: tuple[str, float, int, float],
    job: Job,
) -> np.ndarray: ...

@final
class TextRows:
    def __new__(cls, text: bytes | memoryview, delimiter: int) -> Self: ...
    def __len__(self) -> int: ...
    def spanning(self) -> list[int]: ...
    def row(self, row: int) -> list[str]: ...
    def equal_to(self, cells: list[str], job: Job) -> np.ndarray: ...
    def columns(
        self, positions: np.ndarray, kinds: str, mark: int, numbers: np.ndarray, job: Job
    ) -> tuple[
        list[list[tuple[np.ndarray, np.ndarray]]], list[list[str] | None], int | None, int | None
    ]: ...

def read_plain_numbers(
    text: np.ndarray, offsets: np.ndarray, mark: int, values: np.ndarray
) -> np.ndarray: ...

PANEL_WIDTH: int

def shortest_paths(
    heads: np.ndarray, tails: np.ndarray, lengths: np.ndarray, out: np.ndarray, job: Job
) -> None: ...
def isomap_paths(
    points: np.ndarray, k: int, landmarks: np.ndarray | None, table: np.ndarray, job: Job
) -> int: ...
def isomap_embed(
    table: np.ndarray, landmarks: np.ndarray | None, dimensions: int | None, job: Job
) -> dict[str, np.ndarray]: ...
def isomap_residual_variance(lengths: np.ndarray, weights: np.ndarray, job: Job) -> np.ndarray: ...
def isomap_project(
    new: np.ndarray,
    points: np.ndarray,
    k: int,
    table: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    job: Job,
) -> np.ndarray: ...
def svm_fit(
    x: np.ndarray, labels: np.ndarray, costs: Sequence[float], gamma: float, job: Job
) -> tuple[np.ndarray, float]: ...
def fit_booster(
    x: np.ndarray,
    target: np.ndarray | tuple[np.ndarray, np.ndarray],
    directions: Sequence[int],
    settings: object,
    job: Job,
) -> Trees: ...
def fit_ordered_logit(
    x: np.ndarray,
    offsets: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    prior: tuple[Sequence[float], Sequence[float], Sequence[int]],
    job: Job,
) -> list[float]: ...
def derive_pairs(values: np.ndarray, pairs: object, job: Job) -> np.ndarray: ...
def match_pairs(
    values: np.ndarray, pairs: object, roots: np.ndarray, targets: np.ndarray, job: Job
) -> np.ndarray: ...
def rank_scores(
    ratios: np.ndarray,
    knots: np.ndarray,
    ranks: np.ndarray,
    starts: np.ndarray,
    tail: float | None,
    job: Job,
) -> np.ndarray: ...
def estimate_gaps(
    scores: np.ndarray,
    last: np.ndarray,
    given: object,
    rules: tuple[np.ndarray, float, float, float],
    job: Job,
) -> np.ndarray: ...
def carry_forward(values: np.ndarray, timeline: object, job: Job) -> np.ndarray: ...
def past_ranks(values: np.ndarray, timeline: object, job: Job) -> np.ndarray: ...
def past_summaries(
    scores: np.ndarray, timeline: object, wanted: np.ndarray, recent_days: int, spare: int, job: Job
) -> np.ndarray: ...
def term_sums(x: np.ndarray, terms: object, weights: np.ndarray, job: Job) -> np.ndarray: ...
def term_parts(
    x: np.ndarray, terms: object, weights: np.ndarray, centre: np.ndarray, job: Job
) -> np.ndarray: ...
def landmark_whitener(points: np.ndarray, gamma: float, job: Job) -> np.ndarray: ...
def cross_products(
    x: np.ndarray,
    terms: object,
    landmarks: object | None,
    y: np.ndarray,
    weights: np.ndarray,
    job: Job,
) -> np.ndarray: ...
def ridge_path(
    gram: np.ndarray,
    moments: np.ndarray,
    scales: np.ndarray,
    signs: np.ndarray,
    penalties: Sequence[float],
    job: Job,
) -> np.ndarray: ...
def evaluate_formulas(
    steps: Sequence[tuple[str, int, int]],
    constants: Sequence[float],
    columns: Sequence[np.ndarray],
    year_before: np.ndarray,
    wanted: Sequence[int],
    out: np.ndarray,
    job: Job,
) -> None: ...
def price_signals(
    quoted_firms: np.ndarray,
    moments: np.ndarray,
    numbers: Sequence[np.ndarray],
    firms: np.ndarray,
    days: np.ndarray,
    job: Job,
) -> tuple[np.ndarray, list[tuple[int, float, str]], list[int]]: ...
def read_company_facts(
    locations: Sequence[tuple[str, int | None]],
    lines: Sequence[tuple[bool, float, Sequence[str]]],
    max_bytes: int,
    job: Job,
) -> tuple[
    list[tuple[int, str, str, int]],
    tuple[np.ndarray, np.ndarray, list[str]],
    np.ndarray,
    list[tuple[int, str]],
]: ...
def panel_sort(firms: np.ndarray, days: np.ndarray) -> list[np.ndarray]: ...
def panel_as_of(
    panel: object, firms: np.ndarray, days: np.ndarray, ends: np.ndarray | None
) -> np.ndarray: ...
def panel_after(panel: object, firms: np.ndarray, days: np.ndarray) -> np.ndarray: ...
def panel_pasts(panel: object) -> list[np.ndarray]: ...
def panel_past_sums(
    panel: object, first: np.ndarray, today: np.ndarray, values: np.ndarray
) -> np.ndarray: ...
