"""No verdict rests on a value that stanli miscomputes."""

import json

import numpy as np
import pytest
from scipy import stats

import qoicheck
from qoicheck_core.base.errors import DefinitionError, EngineFault
from qoicheck_core.checks.registry import validate
from qoicheck_core.definition.document import Document
from qoicheck_core.stan.engine import Nuts
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.witness.confirming import Witness
from qoicheck_core.stan.witness.interpreted import Interpreted
from support import ROOT
from support.checks import ALPHA, NORMAL_MEAN, Run, define

FAULTS = ROOT / "tests/faults"
MISCOMPUTED = "branch", "overlapping-slice", "running-level", "saved-row"


def fault(name, **fields):
    return Document.from_path(FAULTS / f"engine-{name}.yaml", {"alpha": ALPHA, **fields})


def run(definition):
    return qoicheck.run(definition, progress=False).check.result


@pytest.fixture
def no_cmdstan(monkeypatch, tmp_path):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))


X = [0.5, 1.2, -0.3, 0.8, 0.4, -0.6, 1.1, 0.9, -0.2, 0.7]
LEVELS = [0.5, 1.2, 0.3, 0.8, 0.4, 0.6, 1.1, 0.9, 0.2, 0.7]


@pytest.mark.parametrize(
    ("name", "x", "points", "change"),
    [
        ("saved-row", X, [[0], [1]], -15.2),
        ("running-level", LEVELS, [[0, 0], [0, -1]], -16.39),
        ("overlapping-slice", [0.5, 1.5, 2.5, 3.5], [[0], [1]], 0.5),
    ],
)
def test_the_interpreter_has_the_density_that_cmdstan_has(name, x, points, change):
    data = json.dumps({"N": len(x), "x": x, "y": [1] * len(x)})
    found = Interpreted(Program(fault(name).definition.model), data, 1).at(np.array(points, float))
    assert found[1].log_density - found[0].log_density == pytest.approx(change, abs=0.006)


A, B = 0.4, -0.7
FORMS = {
    "truncation": (
        "",
        "y ~ normal(a, exp(b)) T[0, 3]; y[1] ~ normal(b, 1) T[, 2]; y ~ normal(a * y, 1) T[0.1, ];",
        stats.truncnorm.logpdf([1, 2], -A / np.exp(B), (3 - A) / np.exp(B), A, np.exp(B)).sum()
        + stats.truncnorm.logpdf(1, -np.inf, 2 - B, B)
        + sum(stats.truncnorm.logpdf(y, 0.1 - A * y, np.inf, A * y) for y in (1, 2)),
    ),
    "a truncated count": (
        "",
        "2 ~ poisson(exp(a)) T[1, 4];",
        np.log(stats.poisson.pmf(2, np.exp(A)) / stats.poisson.pmf([1, 2, 3, 4], np.exp(A)).sum()),
    ),
    "functions that add to the target": (
        """void v_lp(real x) { if (x > 9) return; x ~ std_normal(); }
        real r_lp(real x) { target += -x ^ 2; v_lp(x); return 3 * x; }""",
        "target += a > 0 ? r_lp(b) : r_lp(a); v_lp(a); target += [a, b];",
        3 * B - B**2 + stats.norm.logpdf([A, B]).sum() + A + B,
    ),
    "a distribution of its own, and a mixture": (
        "real own_lpdf(real x, real m) { return cauchy_lupdf(x | m, 2); }",
        "a ~ own(b); target += log_mix(0.3, own_lpdf(b | 0), -2);",
        stats.cauchy.logpdf(A, B, 2) + np.log(0.3 * stats.cauchy.pdf(B, 0, 2) + 0.7 * np.exp(-2)),
    ),
}


def form(functions, model, blocks=""):
    return Program(
        f"""functions {{ {functions} }} data {{ vector[2] y; }}
        parameters {{ real a; real b; }} {blocks} model {{ {model} }}"""
    )


@pytest.mark.parametrize("name", FORMS)
def test_each_way_to_add_to_the_target_is_interpreted_and_raises_no_alarm(name):
    program, data = form(*FORMS[name][:2]), '{"y": [1, 2]}'
    [found] = Interpreted(program, data, 1).at(np.array([[A, B]]))
    assert found.log_density == pytest.approx(FORMS[name][2])
    Witness(open_engine("stanli", program).given(data, 1)).confirm_start(30)


def test_constraints_and_random_numbers_raise_no_alarm():
    program = Program(
        """transformed data { real shift = normal_rng(0, 1); }
        parameters { unit_vector[3] u; cholesky_factor_corr[3] L; real<lower=shift> s; real t; }
        transformed parameters { real<lower=0> positive = t; }
        model { u ~ normal(1, 1); L ~ lkj_corr_cholesky(2);
          s ~ normal(shift, 1); t ~ std_normal(); }
        generated quantities { real zero = dot_self(u) - 1;
          array[3] real r = normal_rng(u, s - shift); }"""
    )
    posterior = open_engine("stanli", program).given("{}", 1)
    draws = posterior.sample(Nuts(1, 1, 100, 100)).named(program, 100)
    Witness(posterior).confirm(draws, 50, 20)
    with pytest.raises(EngineFault, match="stanli gives `zero` as"):
        Witness(posterior).confirm(draws | {"zero": draws["zero"] + 1e-6}, 2, 1)


@pytest.mark.parametrize("name", MISCOMPUTED)
def test_without_cmdstan_a_miscomputed_program_passes_or_says_what_to_install(name, no_cmdstan):
    try:
        result = run(fault(name))
    except qoicheck.CouldNotRun as error:
        assert "qoicheck install-cmdstan" in str(error)
    else:
        assert (result.verdict, result.engine, result.fits.ranked) == ("pass", "stanli", 100)
        assert "started again without its rewrites" in result.warnings[0]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.long] * (n != "branch")) for n in MISCOMPUTED]
)
def test_with_cmdstan_the_whole_check_starts_again_there(name, cmdstan):
    result = run(fault(name, replicates=40))
    assert (result.verdict, result.engine, result.fits.ranked) == ("pass", "cmdstan", 40)
    assert "started again on CmdStan" in result.warnings[0]


def test_stanli_by_name_ends_with_the_disagreement(cmdstan):
    with pytest.raises(qoicheck.CouldNotRun, match=r"log density changes by .* install-cmdstan"):
        run(fault("saved-row", sampler={"engine": "stanli"}))


def test_a_fit_of_real_data_is_witnessed_too(no_cmdstan):
    fields = {"kind": "posterior_predictive", "observed": "y\n" + "1\n" * 10}
    result = run(fault("running-level", **fields))
    assert "started again without its rewrites" in result.warnings[0]


def test_random_outputs_and_simulators_are_not_miscomputed():
    branch = "real gain = 0; if (mu > 0) gain = mu; real r; if (gain > 0.5) r = mu; else r = -9;"
    noisy = f"generated quantities {{ {branch} r += normal_rng(0, 1e-3); }}"
    with pytest.raises(DefinitionError, match="stanli gives `r`"):
        Run(define(model=NORMAL_MEAN["model"] + noisy, replicates=4, sampler={"engine": "stanli"}))
    simulator = f"generated quantities {{ real mu = normal_rng(0, 1); {branch} }}"
    fields = {"simulator": simulator, "prior": "", "quantities": {"f": "ifelse(mu > 0.5, mu, -9)"}}
    fields["model"] = NORMAL_MEAN["model"]
    found = Run(define(**fields, compare=[{"prior": "r", "posterior": "f"}], replicates=40))
    true = found.by_label["mu"].prior_value
    assert found.by_label["r vs f"].prior_value.tolist() == np.where(true > 0.5, true, -9).tolist()


def test_a_check_that_does_not_pass_has_more_of_its_fits_witnessed(no_cmdstan):
    """Only the data set of replicate 11 takes the loop that is miscomputed, and it is not due."""
    base = fault("saved-row").definition
    model = base.model.replace("int N;", "int N; int odd;").replace(
        "b ~ normal(0, 1);", "b ~ normal(3, 0.1);"
    )
    model = model.replace("normal(state[n][1], 1)", "normal(odd ? state[n][1] : b * x[n], 1)")
    rng = np.random.default_rng(1)
    datasets = [
        {"odd": int(i == 11), "b": b, "y": rng.normal(np.multiply(b, X)).tolist()}
        for i, b in enumerate(rng.normal(size=15), 1)
    ]
    result = run({"model": model, "data": f"N = 10\nx = {X}", "datasets": datasets})
    assert (result.verdict, "started again" in result.warnings[0]) == ("fail", True)


@pytest.mark.parametrize(
    ("statement", "sizes"),
    [
        ("y ~ normal([a]', 1);", "2 and 1|1 and 2"),
        ("target += normal_lcdf(y | 0, [1]');", "1 and 2"),
        ("y ~ normal_id_glm([[1], [2]], [a]', [b]', 1);", "1 and 2"),
        ("vector[3] v = a * y; target += sum(v);", r"\[3, ?1\] and \[2, ?1\]"),
        ("row_vector[3] v = a * y'; target += sum(v);", r"\[1, ?3\] and \[1, ?2\]"),
        ("array[1] vector[3] v = {a * y}; target += v[1, 1];", r"\[1,3,1\] and \[1,2,1\]"),
        ("matrix[1, 2] m; m = [[a], [b]]; target += sum(m);", r"\[1, ?2\] and \[2, ?1\]"),
    ],
)
def test_sizes_that_stan_refuses_are_refused_at_their_line(statement, sizes):
    interpreted = Interpreted(form("", f"\n{statement}"), '{"y": [1, 2]}', 1)
    with pytest.raises(DefinitionError, match=rf"model, line 3.*sizes ({sizes}), which must match"):
        interpreted.refuse_wrong_sizes(np.array([A, B]))


def test_one_mean_in_a_vector_is_refused():
    with pytest.raises(DefinitionError, match="the sizes 1 and 10, which must match"):
        validate(fault("size").definition)


def test_a_program_that_cannot_be_witnessed_runs_on_stanli_only_by_name():
    edit = {"y ~ normal(mu, 2);": "y ~ normal(mu, 2); target += 0 * target();"}
    assert validate(define(edit=edit)).engine == "cmdstan"
    found = Run(define(edit=edit, sampler={"engine": "stanli"}, replicates=12))
    assert (found.result.verdict, found.records[0].witnessed) == ("pass", None)
    assert "cannot be confirmed" in found.result.warnings[0]


def test_an_overflow_in_a_generated_quantity_that_nothing_reads_fails_no_fit(engine):
    block = "generated quantities { int count = poisson_rng(exp(60 * mu)); real twice = 2 * mu; }"
    fields = {"model": NORMAL_MEAN["model"] + block, "quantities": {"double": "2 * mu"}}
    fields |= {
        "compare": [{"prior": "double", "posterior": "twice"}],
        "sampler": {"engine": engine},
    }
    found = Run(define(**fields, replicates=12))
    assert (found.result.verdict, found.result.fits.ranked) == ("pass", 12)
