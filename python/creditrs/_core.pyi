from collections.abc import Callable
from typing import Self, final

__all__ = ["Job", "__version__"]
__version__: str

@final
class Job:
    def __new__(
        cls, threads: int, progress: Callable[[int, int], object] | None = None
    ) -> Self: ...
    @property
    def threads(self) -> int: ...
