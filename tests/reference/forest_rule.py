"""The forest's default rule in plain NumPy, as docs/forest.md states it. It takes no groups."""

from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from reference.forest import association, bins_for_test, log_p_value

USUAL_LEVEL, BEYOND_CHANCE = 0.05, 0.01
TEST_ROWS, TWIG_ROWS, TWIG_COLUMNS = 24, 128, 3
PAIR_ROWS, NUMERIC_CELLS, ROWS_A_CELL = 64, 25, 4
SMALL_TABLE_ROWS, MOST_PAIRS, MANY_CUTS = 300, 8, 32
ROUNDING = 1e-5


@dataclass(frozen=True)
class Lead:
    """The columns of the last clear test above a node, and whether its parent had none."""

    columns: tuple = ()
    is_cold: bool = False


@dataclass(frozen=True)
class Decision:
    """The step that decides a node, and the columns that compete for its cut. A leaf has none."""

    step: str
    columns: tuple = ()
    lead: Lead = Lead()


def class_means_test(values, y):
    """ln p that the classes share one mean, from the share of variance that they explain."""
    if values.var() == 0:
        return 0.0
    fitted = np.array([values[y == k].mean() if (y == k).any() else 0 for k in range(y.max() + 1)])
    return log_p_value((len(y) - 1) * fitted[y].var() / values.var(), len(set(y)) - 1)


class Rule:
    """The rule for one table of bytes, after its one look at all rows."""

    def __init__(self, x, y, edges, categorical, alpha, max_features):
        self.x, self.y, self.categorical = x, y, categorical
        self.alpha, self.max_features = alpha, max_features
        self.middles = [len(own) // 2 for own in edges]
        self.kinds = [
            (is_subset, int(np.log2(np.clip(len(own), 1, MANY_CUTS))))
            for own, is_subset in zip(edges, categorical, strict=True)
        ]
        every_row = np.arange(len(y))
        self.pairs = self._pairs_of_the_table()
        self.has_signal = bool(self.pairs) or self.screened(every_row) is not None
        self.is_small = 0.632 * len(y) < SMALL_TABLE_ROWS
        self.grows_on = self.has_signal or self.is_small

    def decisions(self, rows, lead):
        """Yield what the node would do after each random draw that it could make."""
        varying = [j for j in range(self.x.shape[1]) if len(set(self.x[rows, j])) > 1]
        too_small = self.grows_on and len(rows) / 2 <= -np.log(self.alpha)
        if len(set(self.y[rows])) == 1 or too_small or not varying:
            yield Decision("leaf")
            return
        is_cold_twig = len(rows) < TWIG_ROWS and lead.is_cold and not self.is_small
        if self.grows_on and (len(rows) < TEST_ROWS or is_cold_twig):
            count = min(self.max_features, TWIG_COLUMNS, len(varying))
            for drawn in combinations(varying, count):
                yield Decision("twig", drawn, lead)
            return
        node = Node(self, rows, varying)
        draws = 2 if self.is_small and not self.has_signal else 1
        for drawn in combinations(varying, min(draws * self.max_features, len(varying))):
            for table_pair, wins_ties in product(self.pairs or [()], varying):
                yield self._decide(node, list(drawn), table_pair, wins_ties, lead)

    def _decide(self, node, drawn, table_pair, wins_ties, lead):
        def significance(column):
            return node.log_p(column) - ROUNDING * (column == wins_ties)

        best = min(drawn, key=significance)
        if node.log_p(best) < np.log(min(self.alpha, USUAL_LEVEL) / self.max_features):
            return Decision("clear column", (best,), Lead((best,)))

        if self.has_signal and node.screened is not None:
            found = node.screened
            return Decision("screen", self._with_rivals(found, drawn), Lead((found,)))

        joined = [j for j in (*lead.columns, *table_pair) if j in node.varying]
        drawn = list(dict.fromkeys(drawn + joined))
        best = min(drawn, key=significance)
        to_beat = min(node.log_p(best), np.log(self.alpha))
        pair = node.best_pair(self._pairs_to_test(node, drawn, table_pair or lead.columns), to_beat)
        tests = self.max_features * (self.max_features + 1) / 2
        if pair and node.log_p(*pair) < np.log(BEYOND_CHANCE / tests):
            alone = min(map(node.log_p, pair)) < np.log(BEYOND_CHANCE / 2)
            return Decision("clear pair" if alone else "look ahead", pair, Lead(pair))

        if pair or self.grows_on or node.log_p(best) < np.log(self.alpha):
            return Decision("unclear", self._with_rivals(best, drawn), replace(lead, is_cold=True))
        return Decision("no test")

    def _pairs_to_test(self, node, drawn, known):
        shows_nothing = min(map(node.log_p, drawn)) >= np.log(min(self.alpha, USUAL_LEVEL))
        if len(node.y) >= PAIR_ROWS and shows_nothing:
            return combinations(drawn, 2)
        if len(known) < 2 or not set(known) <= set(drawn):
            return []
        # The later of the known pair is tried with every column before it.
        place = max(map(drawn.index, known))
        return [(earlier, drawn[place]) for earlier in drawn[:place]]

    def _with_rivals(self, column, drawn):
        alike = [j for j in drawn if self.kinds[j] == self.kinds[column]] if self.is_small else []
        return tuple({column, *alike})

    def _rank_tests(self, rows):
        """ln p of each column's screen: by its levels, or by its ranks and their spread."""
        y = self.y[rows]
        for values, middle, is_subset in zip(
            self.x[rows].T, self.middles, self.categorical, strict=True
        ):
            shifts = values - float(middle)
            if is_subset:
                yield association(values, y, False)
            else:
                yield min(class_means_test(shifts, y), class_means_test(np.abs(shifts), y))

    def screened(self, rows):
        log_p = list(self._rank_tests(rows))
        tests = 2 * len(log_p) - sum(self.categorical)
        return int(np.argmin(log_p)) if min(log_p) < np.log(self.alpha / tests) else None

    def _pairs_of_the_table(self):
        """Pairs whose halves tell the classes apart, beyond chance and better than each column."""
        width, upper = self.x.shape[1], self.x > self.middles
        alone = np.where(self.categorical, 0, list(self._rank_tests(np.arange(len(self.y)))))
        ceiling = np.log(BEYOND_CHANCE / (width * (width - 1) / 2))
        found = []
        for b in range(1, width):
            tests = [(class_means_test(upper[:, a] ^ upper[:, b], self.y), a) for a in range(b)]
            clear = [(p, (a, b)) for p, a in tests if p < min(alone[a], alone[b], ceiling)]
            found += sorted(clear)[:1]
        return [pair for _, pair in sorted(found)[:MOST_PAIRS]]


class Node:
    """The tests of one node, each worked out once for all its possible draws."""

    def __init__(self, rule, rows, varying):
        self.y, self.varying, self.screened = rule.y[rows], varying, rule.screened(rows)
        self.bins = {j: bins_for_test(rule.x[rows, j], rule.categorical[j]) for j in varying}
        self.known = {}

    def log_p(self, *columns):
        if columns not in self.known:
            crossed = sum(self.bins[j] * 256**place for place, j in enumerate(columns))
            self.known[columns] = association(crossed, self.y, False)
        return self.known[columns]

    def best_pair(self, pairs, to_beat):
        most_cells = max(NUMERIC_CELLS, len(self.y) // ROWS_A_CELL)
        coarse = [
            pair
            for pair in pairs
            if np.prod([len(set(self.bins[j])) for j in pair]) <= most_cells
            and self.log_p(*pair) < to_beat
        ]
        return min(coarse, key=lambda pair: self.log_p(*pair), default=None)
