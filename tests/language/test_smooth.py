"""`smooth` against mgcv as brms calls it. `tests/reference/smooth.R` makes the values."""

import json

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.radial_sums import direct_sums, radial_sums
from qoicheck_core.language.thin_plate import thin_plate
from support import ROOT
from support.checks import value

CASES = json.loads((ROOT / "tests/reference/smooth.json").read_text())["cases"]
SIZES = {
    "one": 40,
    "one_repeated": 60,
    "one_repeated_evenly": 300,
    "two": 400,
    "two_default": 90,
    "two_repeated": 500,
}


def points(case):
    a, b = (np.arange(1, SIZES.get(case, 2500) + 1) * np.sqrt(n) % 1 for n in (2, 3))
    columns = np.column_stack([3 * a**2, b + 0.3 * a])[:, : 1 + case.startswith("two")]
    return np.floor(10 * columns) / 10 if "repeated" in case else columns


@pytest.mark.parametrize("case", sorted(set(CASES) - {"one_repeated_evenly"}))
def test_it_matches_mgcv_on_the_fitted_data_and_on_new_points(case):
    known, fitted = CASES[case], points(case)
    d = fitted.shape[1]
    spline = thin_plate(fitted, known["k"])
    basis = spline.at(np.vstack([fitted[: len(known["kept"])], known["new"]]))
    rotation = orthogonal_procrustes(basis[:, d:], known["penalized"])[0]
    np.testing.assert_allclose(basis[:, d:] @ rotation, known["penalized"], rtol=0, atol=1e-8)

    # mgcv rotates the linear columns before it gives them their common length.
    turn = np.linalg.lstsq(basis[:, :d], known["linear"])[0]
    np.testing.assert_allclose(basis[:, :d] @ turn, known["linear"], rtol=0, atol=1e-8)
    assert abs(np.linalg.det(turn / np.linalg.norm(turn, axis=0))) == pytest.approx(1, abs=1e-8)
    linear = spline.at(fitted)[:, :d]
    lengths = (np.linalg.norm(columns, axis=0) for columns in (linear, linear @ turn))
    np.testing.assert_allclose(*lengths, rtol=1e-8)


def test_on_evenly_spaced_knots_it_has_mgcvs_shape_and_a_scale_that_rounding_does_not_decide():
    """mgcv gives one of two scales there. Adding a constant to x can switch between them."""
    known, x = CASES["one_repeated_evenly"], points("one_repeated_evenly")
    ours = thin_plate(x, 6).at(np.vstack([x[:15], known["new"]]))[:, 1:]
    grams = [b @ b.T / (b**2).sum() for b in (ours, np.array(known["penalized"]))]
    np.testing.assert_allclose(*grams, atol=1e-10)
    for shift in np.arange(1, 20) / 7:
        np.testing.assert_allclose(value("smooth(x, k=6)", x=x[:, 0] + shift)[:15, 1:], ours[:15])


@pytest.mark.parametrize("layout", ["scattered", "lines", "one point", "one outlier"])
def test_the_fast_sums_over_many_points_equal_the_direct_ones(layout):
    spline, many = (
        thin_plate(points("two_many"), 30),
        np.random.default_rng(1).normal(size=(9000, 2)),
    )
    if layout == "lines":
        many[:, 0] = many[:, 0].round()
    many *= layout != "one point"
    many[0] *= 1 + 100 * (layout == "one outlier")
    found, expected = (f(many, spline.knots, spline.radial) for f in (radial_sums, direct_sums))
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-10)


def test_signs_and_rotation_do_not_depend_on_the_order_of_the_rows():
    x, z = points("two").T
    basis = value("smooth(x, z, k=10)", x=x, z=z)
    backwards = value("smooth(x, z, k=10)", x=x[::-1], z=z[::-1])
    np.testing.assert_allclose(backwards[::-1], basis, atol=1e-9)
    linear = value("smooth(x, z, k=10).linear", x=x, z=z)
    assert np.corrcoef(linear[:, 0], x)[0, 1] == pytest.approx(1)
    assert np.corrcoef(linear[:, 1], z)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smooth(rep(1:4, 5))", "`k` is 10, but the data have only 4 distinct points"),
        ("smooth(1:20, k=2)", "`k` must be from 3"),
        ("smooth(1:40, 2 * (1:40))", "lie on one line"),
        ("smooth(1:40, 1:39)", "shapes differ"),
        ("smooth(log(0:20))", "must be finite"),
        ("(1:3).linear", "Only a `smooth` has `.linear`"),
        ("smooth(1:20).penalised", "`.linear` and `.penalized`"),
    ],
)
def test_a_smooth_that_cannot_be_built_says_why(text, message):
    with pytest.raises(DefinitionError, match=message):
        value(text)
