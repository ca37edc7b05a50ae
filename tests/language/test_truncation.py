"""Truncation far in a tail, against closed forms and against the density itself."""

import numpy as np
import pytest
from scipy import special, stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions.univariate import UNIVARIATE
from support.checks import drawn, evaluated, value

DRAWS, LEVEL = 2000, 1e-5
# Name: the parameters, and bounds that leave less than 1e-300 where the family has such tails.
FAR = {
    "normal": ("1, 2", "lower=81", "upper=-79", "lower=81, upper=81.05"),
    "std_normal": ("", "lower=40", "upper=-4000", "lower=0, upper=1e-30"),
    "student_t": ("2000, 0, 1", "lower=60", "upper=-60"),
    "cauchy": ("0, 1", "lower=1e200", "upper=-1e200"),
    "double_exponential": ("0, 1", "lower=900", "upper=-900"),
    "logistic": ("0, 1", "lower=900", "upper=-900"),
    "gumbel": ("0, 1", "lower=900", "upper=-7"),
    "skew_normal": ("0, 1, 3", "lower=40", "upper=-15"),
    "lognormal": ("0, 0.1", "lower=60", "upper=0.01"),
    "exponential": ("2", "lower=500", "upper=1e-200"),
    "gamma": ("2000, 1", "lower=5000", "upper=500"),
    "inv_gamma": ("200, 1", "lower=1", "upper=0.0005"),
    "weibull": ("30, 1", "lower=1.3", "upper=1e-12"),
    "chi_square": ("50", "lower=2000", "upper=1e-14"),
    "pareto": ("1, 50", "lower=1e8"),
    "beta": ("3000, 3000", "lower=0.8", "upper=0.2"),
    "beta_proportion": ("0.3, 5000", "lower=0.7", "upper=0.05"),
    "uniform": ("-1e20, 1e20", "lower=0, upper=1"),
    "bernoulli": ("1e-200", "lower=1"),
    "bernoulli_logit": ("900", "upper=0"),
    "binomial": ("10000, 0.5", "lower=7000", "upper=3000"),
    "binomial_logit": ("10000, 0", "lower=7000", "upper=3000"),
    "beta_binomial": ("300, 3000, 3000", "lower=280", "upper=20"),
    "poisson": ("2000", "lower=4000", "upper=400", "lower=4000, upper=4002"),
    "poisson_log": ("8", "lower=6000", "upper=500"),
    "neg_binomial": ("2000, 1", "lower=6000", "upper=200"),
    "neg_binomial_2": ("5, 2", "lower=3000"),
    "neg_binomial_2_log": ("60, 20", "upper=40"),
    "discrete_range": ("1, 1e12", "upper=5"),
}
LAWS = [
    (name, f"{name}({', '.join(filter(None, [parameters, bounds]))})")
    for name, (parameters, *each) in FAR.items()
    for bounds in each
]


def test_every_distribution_of_one_number_has_a_far_case():
    assert set(FAR) == set(UNIVARIATE)


@pytest.mark.parametrize(("name", "law"), LAWS, ids=[law for _, law in LAWS])
def test_far_draws_follow_a_density_that_is_normalised(name, law):
    draws = np.sort(drawn(law, DRAWS))
    if UNIVARIATE[name].is_discrete:
        x = np.arange(draws[0] - 200, draws[-1] + 200)
        cdf = evaluated(f"pdf(x, {law})", x=x).cumsum()
        assert cdf[-1] == pytest.approx(1, abs=1e-8)
        distance = np.abs(draws.searchsorted(x, "right") / DRAWS - cdf).max()
        assert stats.kstwo.sf(distance, DRAWS) > LEVEL
    else:
        x = draws[5:-5]
        nodes, weights = special.roots_sh_legendre(8)
        inner = x[:-1, None] + np.diff(x)[:, None] * nodes
        masses = evaluated(f"pdf(x, {law})", x=inner) @ weights * np.diff(x)
        cdf = value(f"cdf(x, {law})", x=x[0]) + np.append(0, masses.cumsum())
        assert stats.kstest(evaluated(f"cdf(x, {law})", x=draws), "uniform").pvalue > LEVEL
    np.testing.assert_allclose(evaluated(f"cdf(x, {law})", x=x), cdf, atol=1e-6)


@pytest.mark.parametrize(("bound", "sign"), [("lower=83", 1), ("upper=-77", -1)])
def test_a_normal_40_sds_out_has_its_closed_form(bound, sign):
    law, exact = f"normal(3, 2, {bound})", stats.truncnorm(40, np.inf)
    assert stats.kstest(sign * (drawn(law, 5000) - 3) / 2, exact.cdf).pvalue > LEVEL
    inverse_mills = 40 + 1 / 40 - 2 / 40**3 + 10 / 40**5
    assert value(f"pdf(x, {law})", x=3 + sign * 80) == pytest.approx(inverse_mills / 2, rel=1e-9)


def test_tails_without_memory_have_their_closed_forms():
    waits = drawn("exponential(2, lower=5000)", 5000) - 5000
    assert stats.kstest(waits, stats.expon(scale=0.5).cdf).pvalue > LEVEL
    geometric = value("pdf(5000:5002, neg_binomial(1, 3, lower=5000))")
    assert geometric == pytest.approx([3 / 4, 3 / 16, 3 / 64])
    assert value("pdf(2e8, pareto(1, 50, lower=1e8))") == pytest.approx(50 / 2e8 / 2**50, 1e-9, 0)


def test_ordinary_draws_are_the_inverse_cdf_whatever_their_neighbours():
    share = 1 - np.random.default_rng(1).random((50, 2))
    both = drawn("normal(0, 1, lower=[0, 40])", 50)
    assert (both[:, 0] == special.ndtri(0.5 + 0.5 * share[:, 0])).all()
    assert ((both[:, 1] > 40) & (both[:, 1] < 41)).all()


def test_a_beta_with_extreme_parameters_takes_its_limit():
    draws = drawn("beta_proportion(0.7, kappa, lower=0.5)", 2, kappa=[1e-310, 1e200])
    assert draws == pytest.approx([1, 0.7])


def test_beyond_all_precision_the_draw_is_the_nearer_bound():
    assert drawn("poisson(1e30, upper=100)", 3).tolist() == [100] * 3
    assert drawn("normal(-1e20, 1, lower=2, upper=3)", 3).tolist() == [2] * 3


@pytest.mark.parametrize(
    "law", ["gamma(2, 1, upper=-1)", "poisson(0, lower=1)", "poisson(3, lower=1.2, upper=1.8)"]
)
def test_an_empty_interval_is_refused(law):
    with pytest.raises(DefinitionError, match="no probability between"):
        drawn(law, 5)
