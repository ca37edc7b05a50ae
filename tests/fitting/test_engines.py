"""Both engines, on the same programs."""

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.preflight import preflight
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.definition.document import Document
from qoicheck_core.stan.data import DataRejected, rows_per_parameter, to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from support import EXAMPLES
from support.checks import Run, define

# One program for several tests, since CmdStan takes half a minute to compile each.
SHAPES = {
    "model": """data {
  matrix[2, 3] M; array[3] vector[2] A; matrix[0, 1] E;
  real<lower=0> scale; int refuse;
}
transformed data { if (refuse == 1) reject("refused early"); }
parameters {
  matrix[2, 3] m; array[3] vector[2] a; matrix[0, 1] e;
  real<offset=1e6, multiplier=0.01> far;
}
model {
  if (refuse == 2) reject("refused late");
  to_vector(m) ~ normal(to_vector(M), scale);
  for (i in 1:3) a[i] ~ normal(A[i], scale);
  far ~ normal(1e6, 0.01);
}
generated quantities { real corner = M[1, 3] + 10 * A[3, 1]; }""",
    "data": "M = [[1, 2, 3], [4, 5, 6]]\nA = [[7, 8], [9, 10], [11, 12]]\n"
    "E = rep_matrix(0, 0, 1)\nscale = 0.01\nrefuse = 0",
    "prior": "m ~ normal(M, scale)\na ~ normal(A, scale)\ne ~ normal(0, 1, size=[0, 1])\n"
    "far ~ normal(1e6, 0.01)\ncorner = 113",
    "replicates": 12,
}


def test_each_element_keeps_its_index_and_nothing_is_rounded(engine):
    run = Run(define(SHAPES, sampler={"engine": engine}))
    assert (run.result.engine, run.result.verdict) == (engine, "pass")
    expected = {"m[1,3]": 3, "m[2,1]": 4, "a[1,2]": 8, "a[3,1]": 11, "corner": 113}
    for label, mean in expected.items():
        np.testing.assert_allclose(run.by_label[label].posterior_mean, mean, atol=0.01)
    draws = run.draws(len(run.outputs))
    assert [draws[name].shape for name in "mae"] == [(99, 2, 3), (99, 3, 2), (99, 0, 0)]
    assert len(set(draws["far"])) == 99


def test_stans_refusals_keep_their_line(engine):
    plan = Plan(define(SHAPES))
    data, opened = Simulation(plan, 1).stan_data, open_engine(engine, plan.program)
    nuts = Nuts(seed=1, chains=2, warmup=50, draws=20, thin=2)
    assert opened.given(to_json(data), 1).sample(nuts).draws.shape == (2, 20, 14)
    with pytest.raises(DataRejected, match=r"`scale`, which line 3 .*scale is -1"):
        opened.given(to_json(data | {"scale": np.array(-1.0)}), 1).sample(nuts)
    for refuse, line, word in [(1, 5, "early"), (2, 11, "late")]:
        with pytest.raises(DefinitionError, match=f"model, line {line}.*refused {word}"):
            opened.given(to_json(data | {"refuse": np.array(refuse)}), 1).sample(nuts)


@pytest.mark.parametrize("example", ["marginal-mean", "logistic-effect"])
def test_the_engines_agree_on_an_examples_log_density(cmdstan, example):
    plan = Plan(Document.from_path(EXAMPLES / f"{example}.yaml").definition)
    data, stanli = Simulation(plan, 1).stan_data, open_engine("stanli", plan.program)
    compiled, interpreted = (
        open_engine("cmdstan", plan.program).model,
        stanli.given(to_json(data), 1),
    )
    sample = interpreted.sample(Nuts(seed=1, chains=3, warmup=5, draws=1))
    for [draw] in sample.draws:
        point = {name: draw[sample.positions(name)] for name in plan.program.parameters}
        density, gradient = interpreted.model.log_prob_grad(interpreted.model.unconstrain(point))
        expected = compiled.log_prob(point, data, sig_figs=17).to_numpy()[0]
        np.testing.assert_allclose([density, *gradient], expected, rtol=1e-9)


TUPLE = "generated quantities { tuple(real, real) pair = (mu, 1); real twice = 2 * pair.1; }"


def test_auto_takes_cmdstan_for_what_stanli_would_leave_out(cmdstan):
    fields = {"edit": {"2);\n}": "2);\n}" + TUPLE}, "quantities": {"twice": "2 * mu"}}
    run = Run(define(**fields, replicates=12))
    assert (run.result.engine, run.verdicts["twice"]) == ("cmdstan", "pass")
    assert preflight(define()).engine == "stanli"
    with pytest.raises(DefinitionError, match=r"sampler.engine: stanli cannot run"):
        preflight(define(**fields, sampler={"engine": "stanli"}))


def test_declarations_are_read_from_any_valid_spelling():
    program = Program(
        """functions { real f(real data_x) { real local = 1; return data_x; } }
        data { // real commented;
          int<lower=1> N, K; /* ; { */
          array[N, 2] real<lower=(N > 1 ? 0 : -1), upper=max({1, 2})> x;
          cov_matrix[K] S; array[N] simplex[K + 1] p;
        }
        parameters { real a; }
        transformed parameters {
          array[2] real b = {a, a}, c = {1, 2};
          for (i in 1:2) { real inner = a; print("real s; // }"); }
          vector[N] d;
          if (a > 0) d[1] = 1; else { d[1] = 2; }
          real real_valued = 1;
        }
        model { real local = a; }"""
    )
    sizes = {name: declared.sizes for name, declared in program.data.items()}
    assert sizes == {"N": (), "K": (), "x": ("N", "2"), "S": ("K", "K"), "p": ("N", "K + 1")}
    assert list(program.outputs) == ["a", "b", "c", "d", "real_valued"]


def test_stanlis_fast_mode_keeps_the_density_far_from_the_origin():
    x = 1e4 + np.random.default_rng(1).normal(size=500)
    data = {"N": np.array(500), "x": x, "y": 1e6 + 2 * x + np.cos(np.arange(500))}
    program = Program(
        """data { int N; vector[N] x; vector[N] y; } parameters { vector[2] b; real<lower=0> s; }
        model { y ~ normal(b[1] + b[2] * x, s); }"""
    )
    assert rows_per_parameter(program, data) == 500 / 3
    point = {"b": np.array([1e6, 2]), "s": np.array(0.7)}
    engine = open_engine("stanli", program)
    plain, fast = (engine.given(to_json(data), 1, fast=f) for f in (False, True))
    assert fast.model.fast_math
    assert fast.log_density(position := plain.position(point)) == pytest.approx(
        plain.log_density(position), abs=1e-5
    )
