"""The kernels that must not fall back, beside the released version on the same machine.

Their ratios to other libraries depend on the CPU, so they cannot show that.
"""

from collections.abc import Iterator

from harness import Row
from released import race_call

FOREST = """
from harness import simulated_ratios
X, y = simulated_ratios({rows})
model = creditrs.CurvatureForestClassifier({trees}, random_state=0)
"""
RVM = """
from harness import simulated_ratios
X, y = simulated_ratios({rows}, 12, 2)
model = creditrs.RVMClassifier(gamma=0.05)
"""
FIT = "model.fit(X, y)"


def run() -> Iterator[Row]:
    for size, rows, trees in (("small", 2000, 200), ("large", 50_000, 40)):
        setup = FOREST.format(rows=rows, trees=trees)
        yield race_call(f"Forest fit with importance, {size}", setup, FIT, target=1)
    for rows in (320, 2000):
        yield race_call(f"RVM fit, {rows:,} x 12", RVM.format(rows=rows), FIT, target=1)
