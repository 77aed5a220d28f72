"""The kernels that must not fall back, beside the released version on the same machine.

Their ratios to other libraries depend on the CPU, so they cannot show that.
"""

from collections.abc import Iterator

from harness import Row
from released import race_call

FOREST = """
from harness import simulated_ratios
X, y = simulated_ratios(2000)
model = creditrs.CurvatureForestClassifier(200, importance=False, random_state=0)
"""
SELECTOR = "model = creditrs.ImportanceSelector(forest=model.set_params(n_estimators=50))"
GRAPH = """
from sklearn.neighbors import kneighbors_graph
graph = kneighbors_graph(X[:, :25], 7, mode="distance")
"""
RVM = """
from harness import simulated_ratios
X, y = simulated_ratios({rows}, 12, 2)
model = creditrs.RVMClassifier(gamma=0.05)
"""
FIT = "model.fit(X, y)"


def run() -> Iterator[Row]:
    for title, setup, work in (
        ("Forest fit, small", FOREST, FIT),
        ("Null importance, 200 shuffles of 50 trees", FOREST + SELECTOR, FIT),
        ("Forest prediction, 2,000 rows", FOREST + FIT, "model.predict(X)"),
        ("Shortest paths, 2,000 rows", FOREST + GRAPH, "creditrs.shortest_paths(graph)"),
        ("RVM fit, 320 x 12", RVM.format(rows=320), FIT),
        ("RVM fit, 2,000 x 12", RVM.format(rows=2000), FIT),
    ):
        yield race_call(title, setup, work, target=1)
