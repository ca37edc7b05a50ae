import json

import numpy as np
import pytest

from qoicheck_core.statistics.convergence import convergence
from support import ROOT

CASES = json.loads((ROOT / "tests/reference/convergence.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES)
def test_rhat_and_ess_match_the_posterior_package(case):
    found = convergence(np.array(case["draws"])[..., np.newaxis])
    assert found.rhat == pytest.approx(case["rhat"], rel=1e-6)
    expected = pytest.approx([case["ess_bulk"], case["ess_tail"]], rel=1e-6)
    assert [found.ess_bulk, found.ess_tail] == expected


def test_the_worst_of_many_parameters_is_found():
    x = np.random.default_rng(1).normal(size=(2, 300, 500)).cumsum(axis=1) % 3
    each = [convergence(x[..., [i]]) for i in range(500)]
    assert convergence(x).rhat == pytest.approx(max(found.rhat for found in each))
    assert convergence(x).ess == pytest.approx(min(found.ess for found in each))


def test_a_parameter_that_is_constant_up_to_rounding_is_left_out():
    x = np.array(CASES[0]["draws"])
    assert convergence(np.stack([x, 1 + 2e-16 * (x > 0)], axis=-1)) == convergence(x[..., None])


def test_a_chain_that_never_moves_has_no_ess():
    assert convergence(np.full((1, 500, 2), 0.3)).ess_bulk == 0
