from collections.abc import Callable
from typing import Self, final

import numpy as np

__all__ = ["Job", "__version__", "kernel_sums", "rvm_fit"]
__all__ += ["PANEL_WIDTH", "isomap_embed", "isomap_paths", "isomap_project", "shortest_paths"]
__version__: str

@final
class Job:
    def __new__(
        cls, threads: int, progress: Callable[[int, int], object] | None = None
    ) -> Self: ...
    @property
    def threads(self) -> int: ...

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
def isomap_project(
    new: np.ndarray,
    points: np.ndarray,
    k: int,
    table: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    job: Job,
) -> np.ndarray: ...
