"""Timing beside peers, and the table of ratios. A suite is a module whose `run` yields rows."""

import importlib
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

Work = Callable[[], object]


@dataclass(frozen=True)
class Row:
    """One piece of work: our seconds, and each peer's (None where it is not installed)."""

    work: str
    ours: float
    peers: Mapping[str, float | None]
    target: float | None = None

    def __str__(self) -> str:
        timed = [seconds for seconds in self.peers.values() if seconds is not None]
        ratio = ""
        if timed:
            lead = min(timed) / self.ours
            # A missed target is in bold.
            ratio = f"**{lead:.2f}x**" if lead < (self.target or 0) else f"{lead:.1f}x"
        peers = ", ".join(
            f"{name} {'missing' if seconds is None else f'{seconds:.3g}'}"
            for name, seconds in self.peers.items()
        )
        target = f"{self.target:g}x" if self.target else ""
        return f"| {self.work} | {self.ours:.3g} | {peers} | {ratio} | {target} |"


HEADER = "| Work | Ours, s | Peers, s | Over the fastest | Target |\n|---|---|---|---|---|"


def seconds(work: Work, budget: float = 1.0) -> float:
    """Return the shortest of as many runs as fit in `budget` seconds, one at least."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(
    work: str, ours: Work, peers: Mapping[str, Work | None], target: float | None = None
) -> Row:
    """Time us and each peer by the same rule."""
    timed = {name: peer and seconds(peer) for name, peer in peers.items()}
    return Row(work, seconds(ours), timed, target)


def optional(module: str) -> ModuleType | None:
    """Import a peer, or return None so that the table shows it as missing."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def public_file(name: str) -> Path | None:
    """Locate one of the public data sets, if CREDITRS_DATA is set."""
    folder = os.environ.get("CREDITRS_DATA")
    return Path(folder, name) if folder else None


def simulated_ratios(
    rows: int, columns: int = 48, classes: int = 5, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Simulate heavy-tailed ratios driven by eight factors, and equally large ordered classes."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 8))
    ratios = rng.standard_t(3, size=(rows, columns))
    ratios *= 0.5
    ratios += factors[:, np.arange(columns) % 8]
    quality = factors @ np.linspace(1.0, 0.1, 8) + 0.5 * rng.normal(size=rows)
    cuts = np.quantile(quality, np.arange(1, classes) / classes)
    return ratios, np.searchsorted(cuts, quality)
