"""A program parses to a tree that prints back as the same program, with Stan's own grouping."""

import itertools
import json
import re
import subprocess

import numpy as np
import pytest
import stanli

from qoicheck_core.base.errors import EngineUnavailable
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import densities, tree
from qoicheck_core.stan.syntax.dependence import sliced
from qoicheck_core.stan.syntax.parsing import parse, parse_statements
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.types import Scope
from support import EXAMPLES

EVERY_FORM = """
functions {
  real twice(real x);
  real twice(real x) { return 2 * x; }
  void nothing(data array[,] vector x, tuple(real, array[] int) t) { return; }
  real own_lpdf(real y) { return -abs(y); }
}
data { int<lower=1> N, T; array[N, 2] real<lower=(N > 1 ? 0 : -1), upper=1_0> lower_data; }
transformed data {
  tuple(real, tuple(int, vector[2])) pair = (1., (2, [.5, 1e-3]'));
  complex z = 1 + 2.5i; real model_x, format;
  (model_x, format) = (pair.1, pair.2.2[1]);
  row_vector[0] none = [];;
}
parameters { real<offset=-1, multiplier=2> a; cholesky_factor_cov[3, 2] L; simplex[N] p; }
transformed parameters { real b = exp(a); jacobian += a; }
model {
  vector[N] v = p; int i = 0;
  v .*= p; v ./= 2; v[:1] += -p[1:] [ : 1] .^ 2 ^ -a;
  profile("all; }") { {a, b} ~ normal(0, 1) T[, 10]; }
  [a, b] ~ std_normal(); a ~ own();
  while (1) { i += 1; if (i < 2) continue; else if (!(i <= 3)) break; else ; }
  for (e in L) target += own_lupdf(e|) - normal_lupdf(e | L[, 1]' * L[:, 2], 1);
  for (j in i > 2 ? 1 : 2 : 7 %/% 2 % 2) if (a > 0) if (b > 1) print("x", target()); else a ~ own();
}
generated quantities { matrix[2, 2] m = [[1, 0], [0, 1]] \\ L[1:2]; real c = - -a - (1 - a); }
"""


@pytest.mark.parametrize(
    "code", [EVERY_FORM, *(path.read_text() for path in sorted(EXAMPLES.glob("*.stan")))]
)
def test_a_program_prints_back_as_itself(code):
    program = Program(code)
    assert Program(printed(program.tree)).tree == program.tree


def test_stanc_formats_the_reprinted_program_as_it_does_the_original(cmdstan, tmp_path):
    def formatted(code):
        (file := tmp_path / "m.stan").write_text(code)
        options = "--auto-format", "--canonicalize=parentheses,braces"
        return subprocess.check_output([cmdstan / "bin/stanc", *options, file], text=True).split()

    code = (EXAMPLES / "spline-main-effect.stan").read_text()
    assert formatted(printed(Program(code).tree)) == formatted(Program(code).code)


def test_operators_group_as_in_stan():
    """Stan computes each pair of operators as written, and with brackets around every group."""

    def bracketed(node):
        if isinstance(node, tree.Binary):
            return f"({bracketed(node.left)} {node.symbol} {bracketed(node.right)})"
        return (
            f"({node.symbol}{bracketed(node.operand)})"
            if isinstance(node, tree.Unary)
            else node.name
        )

    whole = "+", "-", "*", "%", "%/%", "<", ">=", "==", "!=", "&&", "||"
    pairs = [*itertools.product(whole, repeat=2), *itertools.product(["-", "*", "^"], repeat=2)]
    texts = [f"{sign}a {p} b {q} c" for p, q in pairs for sign in ("", "-", "+")] + [
        "!a * b",
        "!a == b",
    ]
    parsed = [parse_statements(f"x = {text};")[0].value for text in texts]
    for values in ({"a": 11, "b": 7, "c": 4}, {"a": 0, "b": 5, "c": 3}):
        found = []
        for forms in (texts, map(bracketed, parsed), map(printed, parsed)):
            body = f"return [{', '.join(forms)}];"
            code = f"functions {{ row_vector f(int a, int b, int c) {{ {body} }} }}"
            found.append(stanli.Function("f", stan_code=code)(values))
        np.testing.assert_array_equal(found[1:], found[:1] * 2)


def test_each_node_knows_its_place():
    program = Program("parameters { real a; }\nmodel {\n  a ~ normal(0,\n   exp(1)); }")
    places = [program.place(call.at) for call in tree.calls_in(program.tree)]
    assert [(place.line, place.column) for place in places] == [(3, 7), (4, 4)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(("i / 2", "int"), ("i / 2.0", "real"), ("i ^ 2", "real"), ("m[i]", "row_vector")),
        *(("m[, i]", "vector"), ("m[g, g]", "matrix"), ("m[i] * v", "real"), ("v * v'", "matrix")),
        *(("a[i]", "vector"), ("a[g, 1]", "array[] real"), ("exp(g)", "array[] real")),
        *(
            ("sum(g)", "int"),
            ("m \\ v", "vector"),
            ("{v, v}", "array[] vector"),
            ("[i]'", "vector"),
        ),
    ],
)
def test_an_expression_has_the_type_that_stanc_gives_it(text, expected):
    head = "data { int i; array[2] int g; vector[2] v; matrix[2, 2] m; array[2] vector[2] a; }"
    found = Scope.of(parse(head)).type_of(parse_statements(f"x = {text};")[0].value)
    assert "array[] " * found.arrays + found.base == expected
    with pytest.raises(RuntimeError, match=rf"(?s)type\s+{re.escape(expected)}\b"):
        stanli.stan_to_mir(f"{head} transformed data {{ tuple(int, int) t = {text}; }}")


def test_stans_distributions_are_told_apart_as_stanc_does(cmdstan):
    listed = subprocess.check_output(
        [cmdstan / "bin/stanc", "--dump-stan-math-signatures"], text=True
    )
    found = re.findall(r"^(\w+)_lp([dm])f\((.*)\) =>", listed, re.MULTILINE)
    of_numbers = {name for name, _, types in found if {*types.split(", ")} <= {"int", "real"}}
    scope = Scope({}, {})
    for name, letter in {entry[:2] for entry in found if not entry[0].startswith("laplace")}:
        assert densities.is_discrete(name, scope) == (letter == "m"), name
        assert densities.is_vectorised(name, scope) == (name in of_numbers), name


def test_a_slice_keeps_what_a_variable_needs_and_gives_it_the_same_value():
    program = Program(
        """parameters { real a; } generated quantities {
          real total = 0; array[9] int draws; int stop = a > 0 ? 3 : 5; real other = 2 * a;
          for (i in 1:9) { if (i > stop) break; draws[i] = poisson_rng(2); total += i * a; }
        }"""
    )
    block = sliced(program.tree.generated_quantities, ["total"])
    assert [declared.name for declared in tree.declared_in(block)] == ["total", "stop"]
    assert program.random_outputs == {"draws"}
    posterior = open_engine("stanli", program.generating(["total"])).given(json.dumps({}), 1)
    assert posterior.outputs_at(np.array([[2.0], [-1.0]])).draws[0, :, 1].tolist() == [12, -15]


@pytest.mark.parametrize(
    ("named", "advice"), [("", "Set `CMDSTAN`"), ("none", "`CMDSTAN` is none")]
)
def test_a_missing_cmdstan_names_its_uses_and_the_variable(named, advice, monkeypatch, tmp_path):
    for name, value in {"CMDSTAN": named, "HOME": tmp_path, "QOICHECK_HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(EngineUnavailable, match=f"cannot be confirmed.*{advice}.*install-cmdstan"):
        open_engine("cmdstan", Program("model {}"))
