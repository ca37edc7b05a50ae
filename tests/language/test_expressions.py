import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.parser import parse_statements
from support.checks import drawn, evaluated, value

NAMES = {"x": [10, -20, 30, 40], "m": [[1, 2, 3], [4, 5, 6]], "N": 4, "lambda": 2, "gamma": 3}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1 * 4", 2),
        ("7 / 2", 3.5),
        ("-7 %/% 2", -3),
        ("7 % 4", 3),
        ("3 * 7 %/% 2", 9),
        ("1 - 2 - 3", -4),
        ("2.*3", 6),
        ("1e-3 + .5", 0.501),
        ("2^70", 2.0**70),
        ("lambda * gamma + tgamma(gamma)", 8),
        ("(x > 0) + (x > 20)", [1, 0, 2, 2]),
        ("x > 0 && x < 35 || !1", [1, 0, 1, 0]),
        ("ifelse(x > 0, x, 0)", [10, 0, 30, 40]),
        ("x[1]", 10),
        ("x[[4, 4, 1]]", [40, 40, 10]),
        ("x[2:3]", [-20, 30]),
        ("x[2:N - 1]", [-20, 30]),
        ("x[3:]", [30, 40]),
        ("x[:2]", [10, -20]),
        ("x[2:1]", []),
        ("x[x > 0]", [10, 30, 40]),
        ("x[x > 0 && x != 30]", [10, 40]),
        ("m[2, 3]", 6),
        ("m[2]", [4, 5, 6]),
        ("m[, 2]", [2, 5]),
        ("m[2, ]", [4, 5, 6]),
        ("m[[2, 1], [1, 3]]", [[4, 6], [1, 3]]),
        ("m[m > 1]", [4, 2, 5, 3, 6]),
        ("m[m[, 1] > 1, 2]", [5]),
        ("-1:1", [-1, 0, 1]),
        ("1:(N - 1)", [1, 2, 3]),
        ("[[1, 2], [3, 4]] @ [1, -1]", [-1, -1]),
        ("[1, -1] @ m", [-3, -3, -3]),
        ("[1, 2] @ [3, 4]", 11),
        ("[1, 2] @ transpose([3, 4])", [[3, 4], [6, 8]]),
        ("m .* m ./ m", NAMES["m"]),
        ("2 * m[1] * m[2]", [8, 20, 36]),
        ("rep([1, 2], times=2)", [1, 2, 1, 2]),
        ("rep([1, 2], each=2, times=2)", [1, 1, 2, 2, 1, 1, 2, 2]),
        ("rep([7, 8], times=[1, 3])", [7, 8, 8, 8]),
        ("seq(0, 1, length=3)", [0, 0.5, 1]),
        ("seq(3, 1)", [3, 2, 1]),
        ("length(seq(0.025, 0.975, by=0.05))", 20),
        ("length(seq(0, 0.3, by=0.1))", 4),
        ("cbind(1, [5, 6])", [[1, 5], [1, 6]]),
        ("rbind(m, 0)", [[1, 2, 3], [4, 5, 6], [0, 0, 0]]),
        ("append_row(0, x[1:2], 9)", [0, 10, -20, 9]),
        ("unique([3, 1, 3, 2])", [3, 1, 2]),
        ("mean(x > 0)", 0.75),
        ("median(x)", 20),
        ("skewness([0, 0, 3])", 2 / 2**1.5),
        ("cor([1, 2, 3], [1, 3, 2])", 0.5),
        ("mean(x[x > 99])", np.nan),
        ("sum(x[x > 99])", 0),
        ("sum([1,  # a comment\n 2]);", 3),
    ],
)
def test_an_expression_reads_as_in_stan_and_r(text, expected):
    found = value(text, **NAMES)
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("x[0]", 2, "Index 0 is outside 1 to 4"),
        ("x[5]", 2, "Index 5 is outside 1 to 4"),
        ("x[-1]", 2, "Index -1 is outside"),
        ("x[1.5]", 2, "must be a whole number, but is 1.5"),
        ("x[1, 1]", 2, "Too many indices for a vector of 4"),
        ("x + [1, 2]", 3, "a vector of 4 and a vector of 2"),
        ("x + [1]", 3, "a vector of 4 and a vector of 1"),
        ("m * [1, 2, 3]", 3, "Write `@` for the matrix product, or `.*`"),
        ("m @ x", 3, "Cannot multiply a 2 x 3 matrix by a vector of 4"),
        ("min(1, 2)", 1, "`fmin(a, b)`"),
        ("1:N - 1", 2, "Stan and R read this range differently"),
        ("4:1", 2, "runs backwards"),
        ("0 < N < 9", 7, "Comparisons do not chain"),
        ("maen(x)", 1, "Did you mean `mean`?"),
        ("c(1, 2)", 1, "Write `[1, 2]`"),
        ("normal_lpdf(x, 0, 1)", 1, "Write `logpdf(x, normal(mu, sigma))`"),
        ("normal(0, 1)", 1, "is a distribution"),
        ("rep(x, time=2)", 1, "Expected `rep(x, times=, each=)`"),
        ("x ** 2", 3, "Write `^`"),
        ("exp(x", 4, "never closed"),
        ("1 +", 4, "Expected a value"),
        ("__import__('os')", 1, "Unexpected '_'"),
        ("1:1e12", 2, "more than 100,000,000 numbers"),
        ("rep(x, times=1e11)", 1, "more than 100,000,000 numbers"),
        ("cholesky_decompose([[1, 2], [2, 1]])", 1, "not positive definite"),
        ("cdf(1, dirichlet([1, 1]))", 1, "has no `cdf`"),
    ],
)
def test_an_error_names_its_place_and_cause(text, column, message):
    with pytest.raises(DefinitionError) as caught:
        value(text, **NAMES)
    [problem] = caught.value.problems
    assert message in problem.message
    assert (problem.field, problem.line, problem.column) == ("test", 1, column + len("value = "))


@pytest.mark.parametrize(
    "text", ["(" * 5000 + "1" + ")" * 5000, "-" * 5000 + "1", "1+" * 5000 + "1"]
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(DefinitionError, match="nested more than 200 deep"):
        value(text)


@pytest.mark.parametrize("text", ["v[i]", "m[i, j]", "m[j, ]", "m[, j]", "m[j, j]", "[1, 2, 3][j]"])
def test_indices_may_differ_between_draws(text):
    rng = np.random.default_rng(1)
    draws = {
        "v": rng.normal(size=(5, 3)),
        "m": rng.normal(size=(5, 3, 3)),
        "i": rng.integers(1, 4, 5),
        "j": rng.integers(1, 4, (5, 2)),
    }
    alone = [value(text, **{name: x[d] for name, x in draws.items()}) for d in range(5)]
    np.testing.assert_array_equal(evaluated(text, **draws), alone)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("normal(0, 1)", ()),
        ("normal(0, 1, size=0)", (0,)),
        ("normal(0, 1, size=[2, 3])", (2, 3)),
        ("normal([1, 2], 1)", (2,)),
        ("normal([1, 2], 1, size=2)", (2,)),
        ("normal([1, 2], 1, size=5)", (5, 2)),
        ("normal([1, 2], 1, size=[5, 2])", (5, 2)),
        ("normal(0, 1, lower=[1, 2, 3])", (3,)),
        ("multi_normal([0, 0], identity_matrix(2), size=2)", (2, 2)),
        ("categorical_logit([[0, 1, 2], [2, 1, 0]])", (2,)),
        ("ordered_logistic([0, 1, 2, 3], [-1, 1])", (4,)),
        ("lkj_corr(3, 2, size=4)", (4, 3, 3)),
        ("resample([[1, 2], [3, 4]], size=5)", (5, 2)),
    ],
)
def test_size_gives_the_leading_dimensions(text, shape):
    assert drawn(text, 7).shape == (7, *shape)


PIECES = [
    *("x", "m", "N", "0", "1", "2.5", "1e308", "(", ")", "[", "]", ",", ":", "=", "~", "\n", "."),
    *("+", "-", "*", "^", "@", "!", ">", "&&", "%/%", "mean(", "rep(", "cbind(", "seq(", "size="),
    *("logpdf(", "normal(", "quantile(", "diag_matrix(", "softmax(", "[]", "x[", "m["),
]


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join)))
def test_any_text_gives_a_value_or_an_error_with_a_line(text):
    try:
        statements = parse_statements(f"value = {text}", "test")
        with contextlib.suppress(KeyError):  # An unknown name, which a definition checks first.
            assert len(statements) > 1 or value(text, **NAMES).dtype in (float, bool)
    except DefinitionError as error:
        assert error.problems[0].line
