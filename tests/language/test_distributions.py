"""Every distribution's draws, density and CDF, against CmdStan's own."""

import numpy as np
import pytest
from scipy import integrate, stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.stan.cmdstan_engine import CmdStanEngine
from qoicheck_core.stan.program import Program
from support.checks import drawn, evaluated, value

DRAWS, POINTS = 20_000, 6
# Some 100 tests of draws in all. It detects a shift of the CDF by about 0.025.
LEVEL = 1e-5

DATA = {
    "theta": [0.2, 0.5, 0.3],
    "v": [0.4, -1.0, 2.0],
    "alpha": [0.3, 2.0, 5.0],
    "cuts": [-1.0, 0.5, 2.0],
    "S": [[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]],
    "L": [[1.5, 0, 0], [0.5, 1.0, 0], [-0.8, 0.3, 0.6]],
}
REAL = {
    "normal": "1.5, 2.5",
    "std_normal": "",
    "student_t": "3.5, 1.5, 2.5",
    "cauchy": "1.5, 2.5",
    "double_exponential": "1.5, 2.5",
    "logistic": "1.5, 2.5",
    "gumbel": "1.5, 2.5",
    "skew_normal": "1.5, 2.5, -3.0",
    "lognormal": "0.5, 1.5",
    "exponential": "2.5",
    "gamma": "1.5, 2.5",
    "inv_gamma": "1.5, 2.5",
    "weibull": "1.5, 2.5",
    "chi_square": "3.5",
    "pareto": "1.5, 2.5",
    "beta": "1.5, 4.5",
    "beta_proportion": "0.3, 4.5",
    "uniform": "-1.5, 2.5",
}
WHOLE = {
    "bernoulli": "0.3",
    "binomial": "12, 0.3",
    "beta_binomial": "12, 1.5, 2.5",
    "poisson": "3.5",
    "neg_binomial": "3.5, 0.7",
    "neg_binomial_2": "3.5, 1.5",
    "discrete_range": "-2, 5",
}
WHOLE_WITHOUT_CDF = {
    "bernoulli_logit": "-0.7",
    "binomial_logit": "12, -0.7",
    "poisson_log": "1.2",
    "neg_binomial_2_log": "1.2, 1.5",
    "categorical": "theta",
    "categorical_logit": "v",
    "ordered_logistic": "0.7, cuts",
}
# Name: arguments, and the Stan type of an outcome.
CASES = {
    **{name: (arguments, "real") for name, arguments in REAL.items()},
    **{name: (arguments, "int") for name, arguments in (WHOLE | WHOLE_WITHOUT_CDF).items()},
    "dirichlet": ("alpha", "vector[3]"),
    "multinomial": ("theta, 9", "int"),
    "multi_normal": ("v, S", "vector[3]"),
    "multi_normal_cholesky": ("v, L", "vector[3]"),
    "lkj_corr": ("4, 1.7", "matrix[4, 4]"),
    "lkj_corr_cholesky": ("4, 1.7", "matrix[4, 4]"),
}
WITH_CDF = [*REAL, *WHOLE]
SHARED = {name: [x] for name, x in DATA.items()}


def ours(name):
    return f"{name}({CASES[name][0]})"


def points(name):
    return drawn(ours(name), POINTS, **SHARED)


def stan_program():
    data, lines = [], []
    for name, (arguments, kind) in CASES.items():
        inner = ", 3" * (name == "multinomial")
        data.append(f"array[P{inner}] {kind} at_{name};")
        rng = f"{name}_rng({arguments})"
        if name == "binomial_logit":  # Stan has no generator for it.
            rng = "binomial_rng(12, inv_logit(-0.7))"
        lines.append(f"{'array[3] ' * bool(inner)}{kind} draw_{name} = {rng};")
        given = {"multinomial": "theta", "lkj_corr": "1.7", "lkj_corr_cholesky": "1.7"}
        given = given.get(name, arguments)
        density = "lpmf" if kind == "int" else "lpdf"
        suffixes = {"logpdf": density, "logcdf": "lcdf", "logccdf": "lccdf"}
        for function, suffix in suffixes.items():
            if function == "logpdf" or name in WITH_CDF:
                call = f"{name}_{suffix}(at_{name}[i]{' | ' * bool(given)}{given})"
                lines.append(f"vector[P] {function}_{name};")
                lines.append(f"for (i in 1:P) {function}_{name}[i] = {call};")
    constants = "int P; vector[3] theta, v, alpha, cuts; matrix[3, 3] S, L;"
    return f"data {{ {constants} {' '.join(data)} }} generated quantities {{ {' '.join(lines)} }}"


def run_stan(count, draws):
    """Stan's densities at `count` points, and its draws."""
    at = {
        f"at_{name}": points(name)[:count].astype(int if kind == "int" else float)
        for name, (_, kind) in CASES.items()
    }
    model = CmdStanEngine(Program(stan_program())).model
    options = {"fixed_param": True, "chains": 1, "sig_figs": 15, "show_progress": False}
    return model.sample(DATA | at | {"P": count}, seed=1, iter_sampling=draws, **options)


@pytest.fixture(scope="module")
def densities(cmdstan):
    return run_stan(POINTS, draws=1)


@pytest.fixture(scope="module")
def stan(cmdstan):
    return run_stan(0, DRAWS)


def test_every_distribution_has_a_case():
    assert set(DISTRIBUTIONS) - set(CASES) == {"permutation"}


@pytest.mark.parametrize("name", CASES)
def test_the_log_density_is_stans(densities, name):
    found = evaluated(f"logpdf(x, {ours(name)})", x=points(name), **SHARED)
    np.testing.assert_allclose(found, densities.stan_variable(f"logpdf_{name}")[0], rtol=1e-9)


@pytest.mark.parametrize("function", ["logcdf", "logccdf"])
@pytest.mark.parametrize("name", WITH_CDF)
def test_the_cdf_is_stans(densities, name, function):
    found = evaluated(f"{function}(x, {ours(name)})", x=points(name))
    expected = densities.stan_variable(f"{function}_{name}")[0]
    np.testing.assert_allclose(np.exp(found), np.exp(expected), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("name", CASES)
def test_the_draws_are_distributed_as_stans(stan, name):
    """Each element, and the log density, which sees the dependence between them."""

    def features(x):
        density = evaluated(f"logpdf(x, {ours(name)})", x=x, **SHARED)
        return np.column_stack([x.reshape(DRAWS, -1), density]).round(9).T

    mine, theirs = drawn(ours(name), DRAWS, **SHARED), stan.stan_variable(f"draw_{name}")
    assert mine.shape == theirs.shape
    for a, b in zip(features(mine), features(theirs), strict=True):
        assert stats.ks_2samp(a, b, method="asymp").pvalue > LEVEL


@pytest.mark.parametrize("name", WITH_CDF)
@pytest.mark.parametrize("levels", [(0.1, 0.6), (0.7, 0.99)])
def test_truncated_draws_are_stans_within_the_bounds(stan, name, levels):
    theirs = stan.stan_variable(f"draw_{name}")
    low, high = np.quantile(theirs, levels, method="nearest").tolist()
    arguments = ", ".join(filter(None, [CASES[name][0], f"lower={low!r}, upper={high!r}"]))
    mine = drawn(f"{name}({arguments})", 3000)
    assert low <= mine.min() <= mine.max() <= high
    kept = theirs[(theirs >= low) & (theirs <= high)]
    assert stats.ks_2samp(mine, kept, method="asymp").pvalue > LEVEL


def test_a_truncated_density_is_normalised():
    law = "gamma(2, 3, lower=0.5, upper=2)"
    assert integrate.quad(lambda x: value(f"pdf(x, {law})", x=x), 0.5, 2)[0] == pytest.approx(1)
    assert value(f"pdf([0.4, 2.1], {law})").tolist() == [0, 0]
    assert value(f"cdf([0.4, 2.1], {law})").tolist() == [0, 1]
    assert value("sum(pdf(0:9, poisson(3, lower=1, upper=4)))") == pytest.approx(1)
    assert value("pdf(1, poisson(3, lower=1))") == pytest.approx(3 / np.expm1(3))


@pytest.mark.parametrize(("text", "sign"), [("lower=10", 1), ("upper=-10", -1)])
def test_truncation_far_in_a_tail_keeps_its_precision(text, sign):
    draws = sign * drawn(f"normal(0, 1, {text})", 5000)
    assert stats.kstest(draws, stats.truncnorm(10, np.inf).cdf).pvalue > LEVEL


def test_a_logit_density_does_not_round_to_zero():
    assert value("logpdf(0, bernoulli_logit(50))") == pytest.approx(-50)
    assert value("logpdf(1, ordered_logistic(800, [0, 1]))") == pytest.approx(-800)


def test_permutations_and_resamples_are_uniform():
    orders, counts = np.unique(drawn("permutation(3)", 6000), axis=0, return_counts=True)
    assert (np.sort(orders) == [1, 2, 3]).all()
    assert len(orders) == 6
    assert stats.chisquare(counts).pvalue > LEVEL
    picks = drawn("resample(x, size=3000)", 2, x=[[1, 2, 3], [4, 5, 6]])
    for row, pool in zip(picks, ([1, 2, 3], [4, 5, 6]), strict=True):
        found, counts = np.unique(row, return_counts=True)
        assert found.tolist() == pool
        assert stats.chisquare(counts).pvalue > LEVEL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normal(0, -1)", "`sigma` must be positive and finite, but is -1"),
        ("binomial(2.5, 0.5)", "`N` must be a whole number from 0, but is 2.5"),
        ("categorical([0.5, 0.6])", "sum to 1"),
        ("uniform(2, 1)", "lower end must be below"),
        ("normal([1, 2], [1, 2, 3])", "a vector of 2 and a vector of 3"),
        ("normal(0, 1, lower=2, upper=1)", "no probability between"),
        ("multi_normal([0, 0, 0], identity_matrix(2))", "sizes differ: 3 and 2"),
        ("normal(0, sd=1)", "Expected `normal(mu, sigma)`"),
        ("nromal(0, 1)", "Did you mean `normal`?"),
        ("normal(0, 1) T[0, ]", "Truncate with `lower=`"),
    ],
)
def test_a_bad_parameter_is_named(text, message):
    with pytest.raises(DefinitionError) as caught:
        drawn(text, 1)
    assert message in str(caught.value)
