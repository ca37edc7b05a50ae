"""The definitions that `qoicheck init` writes."""

import subprocess

import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from qoicheck_core.definition.document import Document
from qoicheck_core.model.starter.template import starter
from support import servers
from support.checks import ALPHA, NORMAL_MEAN, Run
from support.documents import read

PROGRAMS = {
    "non-centred groups": """
        data { int N; int J; array[N] int<lower=1, upper=J> j; vector[N] y; }
        parameters { real<lower=0> tau; vector[J] z; }
        transformed parameters { vector[J] a = tau * z; }
        model { tau ~ lognormal(0, 0.3); z ~ std_normal(); y ~ normal(a[j], 3); }""",
    "loops": """
        data { int n; vector[n] on; array[n] int<lower=0> y; }
        parameters { real a; real<lower=0, upper=2> b; }
        model {
          vector[n] eta;
          a ~ normal(1, 0.3); b ~ normal(0, 0.5) T[0, 2];
          for (i in 1:n) { eta[i] = a + b * on[i]; y[i] ~ poisson_log(eta[i]); }
        }""",
    "targets and a matrix": """
        data { int N; int K; matrix[N, K] X; vector[N] y; }
        parameters { vector[K] b; real<lower=0> s; }
        model {
          target += std_normal_lpdf(b);
          target += normal_lpdf(s | 1, 0.2) - normal_lccdf(0 | 1, 0.2);
          target += normal_lpdf(y | X * b, s);
        }""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_starter_of_a_plain_program_passes_as_it_is(name):
    files = {"m.stan": PROGRAMS[name]}
    run = Run(read(starter("m.stan", PROGRAMS[name], {}), files, alpha=ALPHA, replicates=40))
    assert (run.result.verdict, run.result.unchecked) == ("pass", ())


def test_what_cannot_be_derived_is_left_blank_and_stops_the_check_at_its_line():
    program = """data { int T; real scale; vector[T] y; } parameters { real flat; ordered[2] c; }
    model { c ~ normal(0, 1); y ~ normal(flat, scale); target += -flat * sum(y); }"""
    text = starter("m.stan", program, {})
    blanks = [line.split()[0] for line in text.splitlines() if "???" in line.partition("#")[0]]
    assert blanks == ["scale", "flat", "y"]
    with pytest.raises(DefinitionError, match=r"line \d, column \d+: Unexpected '\?\?\?'. Fill"):
        validate(read(text, {"m.stan": program}))


@pytest.mark.parametrize(
    ("model", "line"),
    [
        ("y ~ normal(a, s) T[0, ];", "y ~ normal(a, s, size=N, lower=0)"),
        ("y ~ normal(a * (N / 3), s);", "y ~ normal(a * (N %/% 3), s, size=N)"),
        ("y ~ normal(N / 3 * a, s);", "y ~ normal(N %/% 3 * a, s, size=N)"),
        ("for (n in 1:N) y[n] ~ normal(X[n] * b, s);", "y ~ normal(X @ b, s, size=N)"),
        ("vector[N] m = a + x; m += x; y ~ normal(m, s);", "m = a + x + x"),
        (
            "for (n in 1:N) y[n] ~ normal(a * n, s);",
            "y ~ (as the program has it at line 4: y[n] ~ normal(a * n, s))",
        ),
    ],
)
def test_a_starter_shows_what_was_derived(model, line):
    program = f"""data {{ int N; int K; vector[N] x; matrix[N, K] X; vector[N] y; }}
    parameters {{ real a; vector[K] b; real<lower=0> s; }}
    model {{ a ~ normal(0, 1); b ~ normal(0, 1); s ~ exponential(1);
    {model} }}"""
    assert f"#   {line}" in starter("m.stan", program, {}).splitlines()


def test_init_finds_the_includes_and_overwrites_nothing(tmp_path):
    (tmp_path / "a: b.stan").write_text(
        NORMAL_MEAN["model"].replace("mu ~ normal(0, 1);", "#include p.stan")
    )
    (tmp_path / "p.stan").write_text("mu ~ normal(0, 3);")
    command = servers.qoicheck("init", tmp_path / "a: b.stan")
    subprocess.run(command, check=True)
    file = tmp_path / "a: b.yaml"
    assert Document.from_path(file).definition.includes
    assert "  mu ~ normal(0, 3)\n" in file.read_text()
    file.write_text("mine")
    assert (subprocess.run(command, check=False).returncode, file.read_text()) == (2, "mine")
