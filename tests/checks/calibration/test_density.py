"""The statement that differs from the program is named, and none that says the same is."""

import numpy as np
import pytest

from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.definition.document import Document
from qoicheck_core.model.density.comparing import Densities
from qoicheck_core.records.density import Density
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.stanli_engine import StanliEngine
from support import ROOT
from support.checks import Run, define

MIXED = {
    "model": """data {
  int N; int J; array[N] int g; array[N] int h; vector[N] x; vector[N] t;
  vector[N] y; array[N] int k;
}
parameters {
  real a; real b; real<lower=0> sigma; real<lower=0> tau; real<lower=0> phi;
  real log_w; vector[J] z; vector[J] u; simplex[3] p; real<lower=0> m;
}
transformed parameters {
  vector[J] r = tau * z;
  real w = exp(log_w);
  real lprior = 0;
  lprior += normal_lpdf(a | 0, 0.5);
  lprior += student_t_lpdf(tau | 4, 0, 0.5) - student_t_lccdf(0 | 4, 0, 0.5);
}
model {
  target += lprior;
  b ~ normal(0.2, 0.5);
  sigma ~ exponential(2);
  phi ~ gamma(20, 4);
  w ~ lognormal(0, 0.3);
  target += log_w;
  z ~ std_normal();
  u ~ normal(0, w);
  p ~ dirichlet([2, 3, 4]');
  m ~ normal(b, 1) T[0, ];
  for (n in 1:N) y[n] ~ normal(a + b * x[n] + r[g[n]], sigma);
  k ~ neg_binomial_2_log(u[h] + log(t), phi);
}""",
    "data": "N = 24\nJ = 4\ng = rep(1:J, each=6)\nh = rep(1:J, times=6)\n"
    "x = seq(-1, 1, length=N)\nt = seq(1, 3, length=N)",
    "prior": """a ~ normal(0, 0.5)
b ~ normal(0.2, 0.5)
sigma ~ exponential(2)
tau ~ student_t(4, 0, 0.5, lower=0)
phi ~ gamma(20, 4)
w ~ lognormal(0, 0.3)
r ~ normal(0, tau, size=J)
u ~ normal(0, w, size=J)
p ~ dirichlet([2, 3, 4])
m ~ normal(b, 1, lower=0)""",
    "response": """mu = a + b * x + r[g]
y ~ normal(mu, sigma)
k ~ neg_binomial_2_log(u[h] + log(t), phi)""",
}
# The field, its edit, the name whose statement then differs, and the program's line for that.
SLIPS = {
    "a scale for a rate": ("prior", "exponential(2)", "exponential(1 / 2)", "sigma", 19),
    "a scale for a gamma's rate": ("prior", "gamma(20, 4)", "gamma(20, 1 / 4)", "phi", 20),
    "a variance for an SD": ("prior", "a ~ normal(0, 0.5)", "a ~ normal(0, 0.25)", "a", 13),
    "a sign": ("prior", "normal(0.2,", "normal(-0.2,", "b", 18),
    "another family": ("prior", "student_t(4, 0,", "normal(0,", "tau", 14),
    "other degrees of freedom": ("prior", "student_t(4,", "student_t(3,", "tau", 14),
    "a variance in a non-centred effect": ("prior", "(0, tau,", "(0, tau^2,", "r", 23),
    "a precision for an SD": ("prior", "(0, w,", "(0, 1 / w,", "u", 24),
    "the wrong scale": ("prior", "(0, w,", "(0, tau,", "u", 24),
    "concentrations in the wrong order": ("prior", "[2, 3, 4]", "[4, 3, 2]", "p", 25),
    "a bound that the program lacks": ("prior", "(0.2, 0.5)", "(0.2, 0.5, lower=0.2)", "b", 18),
    "a missing Jacobian": ("model", "target += log_w;", "", "w", 21),
    "a Jacobian with the wrong sign": ("model", "target += log_w", "target += -log_w", "w", 21),
    "a missing truncation": ("model", " T[0, ]", "", "m", 26),
    "a missing prior": ("model", "phi ~ gamma(20, 4);", "", "phi", 6),
    "a wrong index": ("response", "r[g]", "r[h]", "y", 27),
    "a wrong index in the program": ("model", "u[h]", "u[g]", "k", 28),
    "a missing offset": ("response", " + log(t)", "", "k", 28),
    "an exposure without its log": ("response", "log(t)", "t", "k", 28),
    "a missing term": ("response", " + b * x", "", "y", 27),
    "a variance in the likelihood": ("model", "]], sigma)", "]], square(sigma))", "y", 27),
    "a row left out": ("model", "n in 1:N", "n in 2:N", "y", 27),
    "an inverse dispersion": ("response", ", phi)", ", 1 / phi)", "k", 28),
}


def density(base=MIXED, pilots=4, **fields):
    """At the draws of a short chain, since some slips leave a posterior that never converges."""
    plan, gaps = Plan(define(base, **fields)), []
    while len(gaps) < pilots and not any(gap.statements for gap in gaps):
        simulation = Simulation(plan, len(gaps) + 1)
        posterior = StanliEngine(plan.program).given(to_json(simulation.stan_data), 1)
        draws = posterior.sample(Nuts(1, 1, 40, 60, max_treedepth=4)).named(plan.program, 60)
        side = simulation.posterior_side(draws, 60)
        gaps.append(Densities(plan.model).gap(simulation.stan_data, side))
    return Density.of(gaps, 0.1)


def test_one_model_written_in_two_ways_is_the_same():
    found = Run(define(MIXED, replicates=1)).result.density
    assert (found.verdict, found.distance, found.unchecked) == ("same", 0, ())


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_named_at_its_statement_and_the_programs_line(slip):
    field, old, new, name, line = SLIPS[slip]
    assert MIXED[field].count(old) == 1
    [found] = density(**{field: MIXED[field].replace(old, new)}).statements
    assert (found.name, found.program[0].line) == (name, line)
    assert found.source.startswith(f"{name} ~")
    assert [step.source[:4] for step in found.through] == (["mu ="] if name == "y" else [])


def test_a_wider_prior_is_negligible_beside_many_rows_and_fails_beside_one():
    definition = Document.from_path(ROOT / "tests/faults/prior-mismatch.yaml").definition
    many, one = (Run(definition.changed(data=f"N = {n}")).result for n in (50, 1))
    assert (many.verdict, many.density.verdict) == ("pass", "negligible")
    assert (one.verdict, one.density.verdict) == ("fail", "differ")
    # The gap is c mu^2, whose variance in a normal posterior is 4 m^2 v + 2 v^2.
    c, v = (1 - 1 / 1.15**2) / 2, np.exp(2 * 0.3**2) / 51
    assert many.density.distance == pytest.approx(c * np.sqrt(4 * 1.15**2 * v), rel=0.25)
    for result in (many, one):
        assert "`mu ~ normal(0, 1.15)` (prior, line 1)" in result.headline
        assert "`mu ~ normal(0, 1)` (model, line 4)" in result.headline


@pytest.mark.parametrize(
    ("old", "new", "unchecked"),
    [
        ("w ~ lognormal(0, 0.3)", "e ~ normal(0, 0.3)\nw = exp(e)", "log_w"),
        ("u ~ normal(0, w, size=J)", "e ~ normal(0, 1, size=J)\nu = w * e", "u"),
        ("p ~ dirichlet([2, 3, 4])", "e ~ gamma([2, 3, 4], 1)\np = e / sum(e)", "p"),
    ],
)
def test_a_statement_without_a_density_is_left_to_the_ranks_and_the_rest_is_compared(
    old, new, unchecked
):
    prior = MIXED["prior"].replace(old, new)
    found = density(pilots=1, prior=prior)
    assert (found.verdict, found.unchecked) == ("same", (unchecked,))
    slip = density(prior=prior.replace("exponential(2)", "exponential(1)"))
    assert [mismatch.name for mismatch in slip.statements] == ["sigma"]


def test_a_likelihood_with_a_parameter_integrated_out_is_no_mismatch():
    found = density(
        {
            "model": """data { vector[5] y; } parameters { real mu; vector<lower=0>[5] v; }
            model { mu ~ normal(0, 1); v ~ inv_gamma(4, 4); y ~ normal(mu, sqrt(v)); }""",
            "prior": "mu ~ normal(0, 1)",
            "response": "y ~ student_t(8, mu, 1, size=5)",
        }
    )
    assert (found.verdict, found.unchecked) == ("same", ("v", "y"))
