"""A genetic algorithm over named parameters, on PyGAD."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from creditrs.errors import InputError

Candidate = dict[str, Any]

# PyGAD would print every exception that passes through it.
_SILENT = logging.Logger(__name__, logging.CRITICAL)
# How close a child stays to its parents. Lower values explore more and refine less.
_CROSSOVER_CLOSENESS = 3
_MUTATION_CLOSENESS = 8
# PyGAD takes only finite scores, so this stands for an infinite one.
_HUGE = 1e300


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    log: bool
    whole: bool

    @classmethod
    def parse(cls, name: str, bound: Any) -> Self:
        given = list(bound) if np.iterable(bound) else []
        low, high, *scale = given if len(given) > 1 else [np.nan, np.nan]
        numbers = all(isinstance(end, Real) and np.isfinite(float(end)) for end in (low, high))
        if not numbers or low > high or scale not in ([], ["log"], ["linear"]):
            raise InputError(
                f"The bounds of {name!r} are {bound!r}. Give two finite numbers (low, high), "
                "perhaps followed by 'log' or 'linear'."
            )
        if scale == ["log"] and low <= 0:
            raise InputError(f"The bounds of {name!r} must be positive to have a log scale.")
        whole = isinstance(low, Integral) and isinstance(high, Integral)
        return cls(low, high, low > 0 and scale != ["linear"], whole)

    def at(self, share: float) -> float:
        low, high = self.low, self.high
        value = low ** (1 - share) * high**share if self.log else low + share * (high - low)
        return round(value) if self.whole else float(min(max(value, low), high))


def evolve(
    score: Callable[[list[Candidate]], ArrayLike],
    bounds: Mapping[str, Sequence[Any]],
    *,
    population: int,
    generations: int,
    patience: int | None,
    steps: int,
    seed: int,
) -> Candidate:
    """Return the best candidate found. See `GeneticSearchCV` for the parameters.

    `score` gets each generation's candidates that it has not seen before. NaN is its worst score.
    """
    import pygad

    if not isinstance(bounds, Mapping) or not bounds:
        raise InputError("bounds must map each parameter to search to its (low, high).")
    ranges = [_Range.parse(name, bound) for name, bound in bounds.items()]
    scores: dict[tuple[float, ...], float] = {}

    def fitness(_search: Any, genomes: np.ndarray, _places: Any) -> list[float]:
        shares = (np.round(np.clip(genomes, 0, 1) * steps) / steps).tolist()
        points = [tuple(map(_Range.at, ranges, genome)) for genome in shares]
        if new := [point for point in dict.fromkeys(points) if point not in scores]:
            found = score([dict(zip(bounds, point, strict=True)) for point in new])
            usable = np.nan_to_num(found, nan=-_HUGE, neginf=-_HUGE, posinf=_HUGE)
            scores.update(zip(new, usable.tolist(), strict=True))
        return [scores[point] for point in points]

    # A Latin hypercube, so that even a small first generation spans every range.
    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(population), (len(ranges), 1)), axis=1).T
    pygad.GA(
        num_generations=generations,
        num_parents_mating=population,
        fitness_func=fitness,
        fitness_batch_size=population,
        initial_population=(strata + rng.random(strata.shape)) / population,
        init_range_low=0,
        init_range_high=1,
        parent_selection_type="tournament",
        keep_elitism=1,
        crossover_type="sbx",
        sbx_crossover_eta=_CROSSOVER_CLOSENESS,
        mutation_type="polynomial",
        mutation_probability=min(0.5, 1 / len(ranges)),
        polynomial_mutation_eta=_MUTATION_CLOSENESS,
        stop_criteria=patience and f"saturate_{patience}",
        random_seed=seed,
        suppress_warnings=True,
        logger=_SILENT,
    ).run()
    return dict(zip(bounds, max(scores, key=scores.__getitem__), strict=True))
