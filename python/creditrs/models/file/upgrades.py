"""Today's objects from the fields of the types that releases 0.1.0 and 0.2.0 saved.

Each function takes one such type's fields. Those that were saved within it are already upgraded.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from creditrs import _core
from creditrs.data.spec.record import Spec
from creditrs.data.statements.section import Statements
from creditrs.estimators.levels import Levels
from creditrs.models.components.curves import Curves, Linear, Terms
from creditrs.models.components.kernels import Kernel, KernelExpansion, Space
from creditrs.models.components.trees import Forest, ForestOdds
from creditrs.models.distress.embedding import stretch_of
from creditrs.models.features.encoder import GAP, TYPICAL, Features
from creditrs.models.features.pairs import Pairs
from creditrs.models.features.ranking import TAIL, Ranking
from creditrs.models.features.schema import Schema
from creditrs.models.features.signs import Signs
from creditrs.models.rows import Rows
from creditrs.models.scorer import Part, Scorer

# The curves of distress were straight within each of this many equal spans of a ratio's ranks.
_PIECES = 4
# The kind of split that sends a subset of levels right, and the bytes that hold a bit for each bin.
_SUBSET, _SUBSET_BYTES = 2, 32


@dataclass(frozen=True)
class InnerScorer:
    """A part with features of its own, as each part of a distress model had."""

    scorer: Scorer

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Score each row."""
        return self.scorer(Rows.alone(X))

    def attribute(self, X: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a base, and rows x columns that add up to the score less the base."""
        return self.scorer.attribute(Rows.alone(X))


def ranking(knots_: list[np.ndarray], ranks_: list[np.ndarray]) -> Ranking:
    """Give normal scores. Those who took plain ranks from a ranker remove the tail."""
    return Ranking(knots_, ranks_, TAIL)


def rank_features(schema: Schema, ranker: Ranking | tuple[Ranking, np.ndarray] | None) -> Features:
    """Scale by rank or, given a ranking with the scores of its gaps, by range."""
    if isinstance(ranker, tuple):
        return Features.plain(schema, *ranker)
    return Features.plain(schema, ranker and replace(ranker, tail=None), 0.5)


def gap_features(ranks: Features, gappy: np.ndarray) -> Features:
    """Add a flag for each input that had gaps."""
    return replace(ranks, gaps=gappy)


def tree_features(schema: Schema, pairs: Pairs, gapless: bool) -> Features:
    """Take the numbers and their pairs unranked."""
    return replace(Features.plain(schema, None, 0.0 if gapless else np.nan), pairs=pairs)


def signed_features(signs: Signs, flagged: np.ndarray, counted: np.ndarray) -> Features:
    """Hand on every input as the signs rewrite it, text too, and then the flags of gaps."""
    inputs, no_levels = np.arange(len(signs.directions)), np.empty((2, 0), np.intp)
    pairs = Pairs.none(len(inputs))
    return Features(inputs, pairs, None, no_levels, flagged, counted, signs=signs, gap_score=np.nan)


def rating_scorer(
    features: Features,
    curves: Linear,
    stretch: np.ndarray,
    kernel: KernelExpansion | None,
    forest: Forest | None,
    centre: np.ndarray,
    gated: np.ndarray | None,
) -> Scorer:
    """Add up the curves, and the kernel and the forest if there are any."""
    terms = Terms.of(len(centre), features.n_ratios, gated)
    parts: list[Part] = [Curves(terms, curves.weights, curves.bias, centre)]
    parts += [Kernel(Space(stretch, centre), kernel)] if kernel else []
    parts += [forest] if forest else []
    return Scorer(features, parts, np.ones(len(parts)))


def logit_scorer(encoder_: Features, centre_: np.ndarray, linear_: Linear) -> Scorer:
    """Give the score of an ordered logit."""
    return Scorer.of(encoder_, Curves.straight(linear_, centre_))


def forest_classifier(
    trees_: _core.Trees, classes_: np.ndarray, levels_: list[Levels]
) -> tuple[_core.Trees, np.ndarray, list[Levels]]:
    """Leave it to `forest_on_inputs`, which knows the model's own codes of the levels."""
    return trees_, classes_, levels_


def forest_on_inputs(
    forest_: tuple[_core.Trees, np.ndarray, list[Levels]] | None,
    schema_: Schema,
    shares_: np.ndarray,
) -> Forest | None:
    """Let trees that numbered levels by their frequency read the schema's numbers instead."""
    if forest_ is None:
        return None
    trees, classes, categorical = forest_
    arrays = trees.to_arrays()
    edges = np.split(arrays["edges"], arrays["edge_counts"].cumsum()[:-1])
    subsets = arrays["subsets"].astype("<u8").view(np.uint8).reshape(-1, _SUBSET_BYTES)
    goes_right = np.unpackbits(subsets, axis=1, bitorder="little")
    subset_columns = arrays["columns"][arrays["kinds"] == _SUBSET]
    for column in categorical:
        j, seen = column["position"], column["levels"]
        levels = schema_.levels[j] or []
        # A level that the trees never saw counted as missing, which is the last bin.
        bins = [seen.index(level) if level in seen else -1 for level in levels]
        of_column = np.flatnonzero(subset_columns == j)
        goes_right[of_column, : len(bins)] = goes_right[of_column][:, bins]
        edges[j] = np.arange(len(bins) - 1) + 0.5
    arrays["subsets"] = np.packbits(goes_right, bitorder="little").view("<u8").astype(np.uint64)
    arrays["edges"] = np.concatenate(edges)
    arrays["edge_counts"] = np.array([len(each) for each in edges], np.uint8)
    return Forest(_core.Trees.from_arrays(arrays), np.eye(len(shares_))[classes])


def change_scorer(signals_: Any, parts_: list[Part], shares_: np.ndarray) -> Scorer:
    """Give the blended chances of the three changes."""
    return Scorer(signals_, parts_, shares_)


def change_forest(trees: _core.Trees, classes: np.ndarray) -> Forest:
    """Give the probabilities of the three changes, of which the trees know `classes`."""
    return Forest(trees, np.eye(3)[classes])


def distress_scorer(
    parts: dict[str, Any], weights: dict[str, float], bias: float, inputs: Features | None
) -> Scorer:
    """Add up the parts. The one on gaps is a line on the last of the signed `inputs`."""
    if inputs and (gaps := parts.get("gaps")):
        slopes = np.r_[np.zeros(len(inputs.numbers)), gaps.weights]
        parts["gaps"] = Curves.straight(Linear(slopes, gaps.bias), np.zeros(len(slopes)))
    return Scorer(inputs, list(parts.values()), np.array([weights[name] for name in parts]), bias)


def gap_part(linear: Linear) -> Linear:
    """Leave it to `distress_scorer`, which knows the columns."""
    return linear


def embedding(
    encode: Features, reducer: Any, reference: np.ndarray, slopes: np.ndarray | None
) -> tuple[Features, Space]:
    """Keep the features unscaled, and let the space stretch them."""
    stretch = stretch_of(encode)
    return encode, Space(stretch, _reordered(encode, reference) / stretch, reducer, slopes)


def linear_part(embedding: tuple[Features, Space], linear: Linear) -> Part:
    """Move the stretch into the slopes."""
    features, space = embedding
    line = Linear(_reordered(features, linear.weights) * space.stretch, linear.bias)
    return InnerScorer(Scorer.of(features, Curves.straight(line, space.centre)))


def curve_part(encode: Features, linear: Linear) -> Part:
    """Rewrite pieces that ran from 0 to 1 as spans of the ranks themselves."""
    ranks, flags = np.flatnonzero(encode.kinds == TYPICAL), np.flatnonzero(encode.kinds != TYPICAL)
    of_pieces, of_flags = np.split(_PIECES * linear.weights, [_PIECES * len(ranks)])
    of_flags = (_reordered(encode, np.r_[0 * ranks, of_flags]) * stretch_of(encode))[flags]
    starts = np.repeat(np.arange(_PIECES) / _PIECES, len(ranks))
    columns, gates = np.r_[np.tile(ranks, _PIECES), flags], np.full(len(linear.weights), -1)
    lows, highs = np.r_[starts, 0 * flags], np.r_[starts + 1 / _PIECES, np.ones(len(flags))]
    weights, bias = np.r_[of_pieces, of_flags], linear.bias - of_pieces @ starts
    middle = np.where(encode.kinds == TYPICAL, 0.5, 0)
    curves = Curves(Terms(columns, lows, highs, gates), weights, bias, middle)
    return InnerScorer(Scorer.of(encode, curves))


def kernel_part(
    embedding: tuple[Features, Space], expansion: KernelExpansion, inputs: np.ndarray | None
) -> Part:
    """Point the features at the `inputs` that the machine saw, if it did not see all."""
    features, space = embedding
    if space.reducer is None:
        expansion = replace(expansion, vectors=_reordered(features, expansion.vectors))
    if inputs is not None:
        numbers, gaps, (texts, levels) = features.numbers, features.gaps, features.texts
        texts = np.array([inputs[texts], levels])
        features = replace(features, numbers=inputs[numbers], gaps=inputs[gaps], texts=texts)
    return InnerScorer(Scorer.of(features, Kernel(space, expansion)))


def boosted_part(inputs: Features, boosters: list[_core.Trees]) -> Part:
    """Take the mean of the boosters."""
    parts: list[Part] = [Forest(trees, np.ones(1)) for trees in boosters]
    return InnerScorer(Scorer(inputs, parts, np.full(len(parts), 1 / len(parts))))


def forest_part(inputs: Features, forest: Forest | _core.Trees) -> Part:
    """Take the log-odds of the forest's second class."""
    forest = forest if isinstance(forest, Forest) else Forest(forest, np.array([0.0, 1.0]))
    return InnerScorer(Scorer.of(inputs, ForestOdds(forest)))


def _reordered(features: Features, columns: np.ndarray) -> np.ndarray:
    """Put `columns` that had the flags of gaps last in the order of today's `features`."""
    return columns[..., np.argsort(np.argsort(features.kinds == GAP, kind="stable"))]


def spec_of_preparation(derivation: Statements | None, derive: bool, **facts: Any) -> Spec:
    """Take over the steps of a study. They name no headers, and so hold for any layout."""
    spec = Spec.stated(**facts, derive=None if derive else False)
    return spec if derivation is None else replace(spec, statements=derivation)


def statements_of_derivation(items: dict[str, str], unit: float | None, **facts: Any) -> Statements:
    """Take over how a study derived its ratios. Its model learnt the gaps that are now filled."""
    as_then: dict[str, Any] = {"scale_part_years": False, "leaves_gaps": True}
    return Statements(derive=True, known_as=items, usual_unit=unit, **as_then, **facts)
