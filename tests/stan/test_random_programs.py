"""The witness catches each random program that stanli miscomputes, and no other."""

import json
from contextlib import suppress

import numpy as np
import pytest

from qoicheck_core.base.errors import EngineFault
from qoicheck_core.checks.calibration.replicate import PILOTS
from qoicheck_core.fitting.witnessing import OF_A_PILOT, START_POINTS
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import Unsupported
from qoicheck_core.stan.witness.confirming import Witness
from support.random_programs import DATA, RandomProgram

POINTS = np.random.default_rng(1).normal(size=(60, 2))


def is_miscomputed(sample, *, rewrites=True):
    """None if stanli refuses it."""
    with suppress(Unsupported):
        engine = open_engine("stanli", Program(sample.code), rewrites=rewrites)
        posterior, right = engine.given(json.dumps(DATA), 1), sample.interpreted(POINTS)
        density = np.array([*map(posterior.log_density, POINTS)])
        density += right[0] - density[0]  # A constant changes no posterior.
        output = posterior.outputs_at(POINTS).draws[0, :, 2]
        return not np.allclose([density, output], right, rtol=0, atol=1e-5)
    return None


def is_caught(sample):
    """By what a check does for its pilots. These are brief, since the witness needs no ESS."""
    program = Program(sample.code)
    for seed in range(1, PILOTS + 1):
        witness = Witness(posterior := open_engine("stanli", program).given(json.dumps(DATA), seed))
        try:
            witness.confirm_start(START_POINTS)
            draws = posterior.sample(Nuts(seed, 1, 30, 48, max_treedepth=3)).named(program, 48)
            witness.confirm(draws, OF_A_PILOT.draws, OF_A_PILOT.others)
        except EngineFault:
            return True
    return False


def on_cmdstan(samples):
    """Each program's value at the points."""
    calls = ", ".join(f"f{s.seed}(N, x, y, g, points[i, 1], points[i, 2])" for s in samples)
    program = Program(
        f"""functions {{ {" ".join(s.function(f"f{s.seed}") for s in samples)} }}
        data {{ int N; vector[N] x; vector[N] y; array[N] int g; matrix[60, 2] points; }}
        generated quantities {{
          array[60, {len(samples)}] real values; for (i in 1:60) values[i] = {{ {calls} }};
        }}"""
    )
    posterior = open_engine("cmdstan", program).given(
        json.dumps(DATA | {"points": POINTS.tolist()}), 1
    )
    return posterior.generate(1).named(program, 1)["values"][0].T


def miscomputed_among(count, right_ones):
    """Of those that stanli gets right, it shows the witness so many."""
    samples = [*map(RandomProgram.of, range(count))]
    verdicts = {sample: is_miscomputed(sample) for sample in samples}
    wrong = [sample for sample in samples if verdicts[sample]]
    right = [sample for sample in samples if verdicts[sample] is False]
    caught = [*filter(is_caught, wrong + right[:right_ones])]
    refused = sum(verdict is None for verdict in verdicts.values())
    print(
        f"Of {count}, stanli refuses {refused} and miscomputes {len(wrong)}. {len(caught)} caught."
    )
    assert [sample.seed for sample in wrong if sample not in caught] == []
    assert [sample.seed for sample in caught if sample not in wrong] == []
    return wrong


def test_a_few_programs():
    assert miscomputed_among(200, right_ones=30)


@pytest.mark.long
def test_two_thousand_programs_and_a_sample_on_cmdstan(cmdstan):
    wrong = miscomputed_among(2000, right_ones=2000)
    print(
        sum(bool(is_miscomputed(s, rewrites=False)) for s in wrong), "stay wrong without rewrites."
    )
    sample = [*dict.fromkeys([*wrong[:30], *map(RandomProgram.of, range(20))])]
    np.testing.assert_allclose(
        [s.interpreted(POINTS) for s in sample], on_cmdstan(sample), atol=1e-8
    )
