"""A mistake is found at submission, with its field and line."""

import json

import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.calibration.preflight import preflight
from qoicheck_core.definition.document import Document
from support import EXAMPLES
from support.checks import NORMAL_MEAN, define


def pair(prior, posterior):
    return [{"prior": prior, "posterior": posterior}]


@pytest.mark.parametrize(
    ("fields", "field", "line", "message"),
    [
        ({"edit": {"real mu;": "real mu"}}, "model", 7, 'Expected ";"'),
        ({"edit": {"real mu;": "real x[2];"}}, "model", 6, "array[2] real x;"),
        ({"edit": {"(mu, 2)": "(nu, 2)"}}, "model", 10, 'Identifier "nu" not in scope'),
        (
            {"edit": {"real mu;": "#include <secret>"}},
            "model",
            6,
            "`includes` has no text called `secret`",
        ),
        ({"model": "model.stan"}, "model", 1, "{file: model.stan}"),
        ({"response": "\ny ~ normal(muu, 2, size=N)"}, "response", 2, "Did you mean `mu`?"),
        ({"response": "Y ~ normal(mu, 2, size=N)"}, "model", 3, "Did you mean `Y`?"),
        ({"data": "N = 20\nmu = 1"}, "data", 2, "already defined in prior, line 1"),
        ({"data": "N = length(y)"}, "response", 1, "y needs N needs y"),
        ({"data": "N = 20 x = 1"}, "data", 1, "a line of its own"),
        ({"data": "N <- 20"}, "data", 1, "Write `=` to assign"),
        ({"data": "N = 20\nx = (1:N) + [1, 2]"}, "data", 2, "a vector of 20 and a vector of 2"),
        ({"response": "y ~ normal(mu, 2)"}, "response", 1, "a vector of 20, but is a single"),
        ({"data": "N = 0"}, "data", 1, "`N`, which line 2 of the model declares: N is 0"),
        (
            {"edit": {"vector[N]": "vector<lower=9>[N]"}},
            "response",
            1,
            "greater than or equal to 9",
        ),
        ({"edit": {"vector[N]": "array[N] int"}}, "response", 1, "an int must be a whole number"),
        (
            {
                "edit": {"[N] y;": "[N] y; matrix[2, 3] X;"},
                "data": "N = 20\nX = rep_matrix(1, 3, 2)",
            },
            *("data", 2, "a 2 x 3 matrix, but is a 3 x 2 matrix"),
        ),
        (
            {"edit": {"parameters": 'transformed data { reject("Too few: ", N); } parameters'}},
            *("model", 5, "Too few: 20"),
        ),
        (
            {"edit": {"real mu": "vector[20] mu"}},
            *("prior", 1, "a single number on the prior side, but `mu` is a vector of 20"),
        ),
        ({"quantities": {"q": "y[21]"}}, "quantities.q", 1, "Index 21 is outside 1 to 20"),
        ({"quantities": {"q": "mean(new.y)"}}, "quantities.q", 1, "Unknown grid `new`"),
        ({"quantities": {"=1+1": "mu"}}, "quantities.=1+1", None, "A name is a letter"),
        ({"compare": pair("mu", "nu")}, "compare[1].posterior", None, "Unknown name `nu`"),
        ({"compare": pair("y", "mu")}, "compare[1].prior", None, "a vector of 20 on the prior"),
        ({"compare": pair("2 * mu", "mu")}, "compare[1].prior", None, "Expected a name"),
        ({"quantities": {"q": "mu * (1:30000)"}}, "quantities.q", None, "Too many comparisons"),
    ],
)
def test_a_bad_definition_is_refused(fields, field, line, message):
    with pytest.raises(DefinitionError) as caught:
        preflight(define(**fields))
    [problem] = caught.value.problems
    assert message in problem.message
    assert (problem.field, problem.line) == (field, line)


CLEAN = (EXAMPLES / "marginal-mean.yaml").read_text()
STAN = (EXAMPLES / "marginal-mean.stan").read_text()
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(50))


def read(text, stan=STAN, is_json=False):
    content = text if isinstance(text, bytes) else text.encode()
    document = Document(content, lambda _: stan.encode(), name="check.yaml", is_json=is_json)
    with document.placing_errors():
        return document.definition, preflight(document.definition)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (CLEAN.replace("replicates:", "replicate:"), 4, "replicate: Unknown field. Did you mean"),
        (CLEAN.replace("rows: 200", "row: 200", 1), 26, "grids.many_new.row: Unknown field"),
        (CLEAN.replace("replicates: 100", "replicates: 0"), 4, "greater than or equal to 1"),
        (CLEAN.replace("replicates: 100", "name: again"), 4, "name: This field is given twice"),
        (CLEAN.replace("  G = 20", "\tG = 20"), 8, "There is a tab here"),
        (CLEAN.replace("replicates: ", "replicates:\xa0"), 6, "There is a no-break space here"),
        (CLEAN.replace("(1, 0.1)", "(1, sd)"), 15, "prior, line 2, column 19: Unknown name `sd`"),
        (CLEAN.replace("mean(many_new.y)", "mean(many_new.w)"), 49, "Unknown name `w`"),
        (CLEAN.replace("data: |", "data:"), 6, "start the block with `|`"),
        (CLEAN.replace("exp(beta0 + beta1)", "[beta0, beta1]"), 47, "quote an expression"),
        (CLEAN.replace("exp(beta0 + beta1)", "!beta0"), 47, "Put the expression in quotes"),
        (CLEAN.replace("Marginal", "Größe").encode("cp1252"), 2, "is not UTF-8"),
        (CLEAN.replace("grids:", "grids:\n  a: {set: x ~ normal(0, 1)}"), 25, "splits at a comma"),
        (CLEAN.replace("  G = 20", "  for (n in 1:N)"), 8, "There are no loops"),
        ("", None, "Expected a definition"),
        (BOMB, 13, "more than 20,000 values"),
        ("[" * 100 + "]" * 100, 1, "nested too deeply"),
        ("#" * 70_000_000, None, "exceed 64 MB"),
        (CLEAN.replace("N = 500", "N = 500 " + "#" * 2_000_000), None, "2,000,000 characters"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_problem_is_placed_at_its_line_in_the_file(text, line, message):
    with pytest.raises(DefinitionError) as caught:
        read(text)
    problem = caught.value.problems[0]
    assert message in str(problem)
    assert (problem.file, problem.file_line) == ("check.yaml", line)


def test_a_problem_in_a_stan_file_names_that_file():
    with pytest.raises(DefinitionError) as caught:
        read(CLEAN, STAN.replace("real beta1;", "real beta1[2];"))
    [problem] = caught.value.problems
    assert (problem.file, problem.file_line) == ("marginal-mean.stan", 10)
    assert problem.source == "  real beta1[2];"


def test_a_file_from_a_windows_editor_reads_as_a_clean_one():
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    (clean, outline), (other, other_outline) = read(CLEAN), read(windows(CLEAN), windows(STAN))
    assert other.model_copy(update={"model": STAN}) == clean
    assert other_outline == outline


def test_yaml_leaves_names_and_numbers_as_they_were_typed():
    text = CLEAN.replace("quantities:", "alpha: 1e-3\nquantities:\n  on: 1:20\n  n: 010\n  no: y")
    definition, _ = read(text + "sampler: {engine: Stanli, tune: FALSE, draws: 2e3}")
    assert definition.sampler.draws == 2000
    assert list(definition.quantities.items())[:3] == [("on", "1:20"), ("n", "010"), ("no", "y")]
    assert (definition.alpha, definition.sampler.tune) == (0.001, False)


def test_json_refuses_a_repeated_field():
    assert read(json.dumps(NORMAL_MEAN), is_json=True)[0] == define()
    with pytest.raises(DefinitionError, match="seed: This field is given twice"):
        read('{"seed": 1, "seed": 2}', is_json=True)
