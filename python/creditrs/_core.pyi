from collections.abc import Callable
from typing import Self, final

import numpy as np

__all__ = ["Job", "__version__", "kernel_sums", "rvm_fit"]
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
