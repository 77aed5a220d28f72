import pytest
from scipy import stats

from creditrs.distributions import heads_at_most, student_quantile


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 6, 29, 130, 4481, 200_000])
@pytest.mark.parametrize("chance", [0.5, 0.6, 0.975, 0.9999, 0.999999])
def test_student_quantiles_are_those_of_scipy(degrees, chance):
    assert student_quantile(degrees, chance) == pytest.approx(stats.t.ppf(chance, degrees), 1e-6)


@pytest.mark.parametrize(("heads", "tosses"), [(0, 1), (0, 9), (3, 7), (40, 130), (49_700, 10**5)])
def test_tosses_of_a_coin_are_those_of_scipy(heads, tosses):
    assert heads_at_most(heads, tosses) == pytest.approx(stats.binom.cdf(heads, tosses, 0.5), 1e-7)
