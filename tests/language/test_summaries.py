"""`by=`, `weights=`, labels and `codes`."""

import numpy as np
import pytest
from scipy import stats

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.labels import labels_of
from support.checks import evaluated, value

RNG = np.random.default_rng(1)
X, Y = RNG.normal(size=(2, 3, 40))
G = RNG.choice([10, 2, 0.5], 40)
COUNTS = RNG.integers(0, 4, 40)
PLAIN = {
    "sum(x": np.sum,
    "mean(x": np.mean,
    "median(x": np.median,
    "min(x": np.min,
    "max(x": np.max,
    "prod(x": np.prod,
    "sd(x": lambda x: np.std(x, ddof=1),
    "variance(x": lambda x: np.var(x, ddof=1),
    "skewness(x": stats.skew,
    "quantile(x, 0.3": lambda x: np.quantile(x, 0.3),
    "any(x > 1.5": lambda x: (x > 1.5).any(),
    "all(x > -1": lambda x: (x > -1).all(),
    "cor(x, x^2": lambda x: np.corrcoef(x, x**2)[0, 1],
}


@pytest.mark.parametrize("call", PLAIN)
def test_by_gives_one_labelled_value_for_each_distinct_value_sorted(call):
    found = evaluated(f"{call}, by=g)", x=X, g=[G])
    np.testing.assert_allclose(found, [[PLAIN[call](x[g == G]) for g in (0.5, 2, 10)] for x in X])
    assert labels_of(found) == ("0.5", "2", "10")


REPEATED = PLAIN | {
    "quantile(x, 0.3": lambda x: np.quantile(x, 0.3, method="averaged_inverted_cdf")
}


@pytest.mark.parametrize(
    "call", ["sum(x", "mean(x", "median(x", "min(x", "max(x", "skewness(x", "quantile(x, 0.3"]
)
def test_whole_weights_count_as_repeats(call):
    names = {"x": X, "w": [COUNTS], "g": [G]}
    expected = [REPEATED[call](x.repeat(COUNTS)) for x in X]
    np.testing.assert_allclose(evaluated(f"{call}, weights=w)", **names), expected)
    expected = [[REPEATED[call](x[g == G].repeat(COUNTS[g == G])) for g in (0.5, 2, 10)] for x in X]
    np.testing.assert_allclose(evaluated(f"{call}, weights=w, by=g)", **names), expected)


def test_weighted_variance_and_correlation_agree_with_numpy_at_any_scale_of_the_weights():
    weights = np.exp(Y)
    covariances = np.array(
        [np.cov(x, y, aweights=w) for x, y, w in zip(X, Y, weights, strict=True)]
    )
    variance = evaluated("variance(x, weights=w / 1000)", x=X, w=weights)
    np.testing.assert_allclose(variance, covariances[:, 0, 0])
    correlation = covariances[:, 0, 1] / np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1])
    np.testing.assert_allclose(evaluated("cor(x, y, weights=w)", x=X, y=Y, w=weights), correlation)


def test_a_summary_of_too_few_is_nan():
    for text in (
        "sd([])",
        "mean([])",
        "min(1, weights=0)",
        "median([])",
        "mean([1, 2], weights=0)",
    ):
        assert np.isnan(value(text))
    assert (value("sum([])"), value("mean([1, 1 / 0], weights=[1, 0])")) == (0, 1)


def test_one_value_has_no_spread_in_a_group_or_with_weights_too():
    assert value("sd([1, 2, 4], by=[1, 2, 2])")[0] == value("sd([1, 2], weights=[0, 3])") == 0


def test_labels_may_be_text_or_several_columns_and_survive_arithmetic():
    names = {"x": [[1, 2, 3, 4]], "sex": [["m", "f", "m", "m"]], "age": [[30, 30, 4, 30]]}
    found = evaluated("exp(0 * mean(x, by=[sex, age])) * sum(x, by=[sex, age])", **names)
    assert (labels_of(found), found.tolist()) == (("f,30", "m,4", "m,30"), [[2, 3, 5]])
    assert evaluated('sum(x, by=sex)["m"] - sum(x[sex == "f"])', **names) == 6
    assert evaluated("sum(x, by=sex)[sex]", **names).tolist() == [[8, 2, 8, 8]]
    assert labels_of(evaluated("sum(1:3, by=seq(0.025, 0.125, by=0.05))"))[1] == "0.075"


def test_codes_number_the_sorted_labels():
    assert value("codes(s)", s=["b", "c", "a", "b"]).tolist() == [2, 3, 1, 2]
    assert value("codes([10, 2, 10])").tolist() == [2, 1, 2]
    assert value("codes(s, levels=t)", s=["c", "b"], t=["c", "a", "b", "a"]).tolist() == [3, 2]
    assert value('codes(s, order=["low", "mid", "high"])', s=["high", "low"]).tolist() == [3, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mean(1:3, by=1:2)", "`by=` is a vector of 2, but there are 3 elements"),
        ("mean(1:3, weights=1:2)", "`weights=` is a vector of 2, but the values are a vector of 3"),
        ("mean(1:2, weights=[1, -1])", "must not be negative"),
        ("sum(1:2, by=[1, 2]) - sum(1:2, by=[1, 3])", "labels differ: only one of the two has `2`"),
        ('codes(s, levels=["South", "north"])', r"`codes\(s\)`: The label `south`.*mean `South`"),
        ('codes(s, levels=["south", "north"])', "To keep this order, write `order=`"),
        ("sum(1:2, by=[0, 1])[0]", r'For a label, write `\["0"\]`'),
        ("2 * s", "`s` is text, not numbers: it holds `north` in row 1"),
        ("s == 1", "Text is compared with a number"),
        ('s == "north', "no closing quote"),
    ],
)
def test_a_mistake_names_its_cause(text, message):
    with pytest.raises(DefinitionError, match=message):
        value(text, s=["north", "south"])
