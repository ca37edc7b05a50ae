"""The examples, the written form of a definition, and its schema."""

import json

import jsonschema_rs
import pytest
import yaml

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.checks.registry import validate
from qoicheck_core.definition import examples
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.json_schema import definition_schema
from qoicheck_core.definition.writing import written
from support import EXAMPLES
from support.checks import NORMAL_MEAN, define
from support.documents import read


@pytest.mark.parametrize("name", examples.titles())
def test_an_example_is_whole_fits_the_schema_and_survives_being_written(name):
    found = examples.example(name)
    definition = read(found.text, found.files)
    assert definition == Document.from_path(EXAMPLES / f"{name}.yaml").definition
    jsonschema_rs.validate(definition_schema(), yaml.safe_load(found.text))
    again = written(definition)
    before, after = (
        json.dumps(d.model_dump()).replace("\\n", " ")
        for d in (definition, read(again.text, again.files))
    )
    assert before.replace(" ", "") == after.replace(" ", "")


@pytest.mark.parametrize("fields", [{"replicate": 5}, {"kind": "sbc"}, {"sampler": {"chains": 0}}])
def test_the_schema_marks_mistakes(fields):
    assert not jsonschema_rs.is_valid(definition_schema(), NORMAL_MEAN | fields)


@pytest.mark.parametrize(
    ("habit", "ours"),
    [
        ("x <- 1", "Write `=`"),
        ("x = c(1, 2)", "`[1, 2]`"),
        ("x = rnorm(5, 0, 1)", "`x ~ normal(mu, sigma, size=n)`"),
        ("x ~ rbinom(5, 1, 0.5)", "`x ~ binomial(N, theta, size=n)`"),
        ("x = dpois(1, 2)", "`pdf(x, poisson(lambda))`"),
        ("x = N %in% 1:3", "||"),
        ("x = nrow(y)", "`rows(m)`"),
    ],
)
def test_a_habit_from_r_gets_our_spelling(habit, ours):
    with pytest.raises(DefinitionError) as caught:
        validate(define(data=f"N = 20\n{habit}"))
    assert ours in str(caught.value)


def test_yaml_reads_nothing_into_names_and_numbers():
    text = """\ufeffmodel: {file: m}\r\nalpha: 1e-3\r\nreplicates: 1e3\r
prior: mu ~ normal(0, 1)\r
quantities:\r\n  y: 1:20\r\n  n: 1e-3\r\n  on: no\r
compare: [{prior: on, posterior: [y, n]}]\r\n"""
    found = read(text, {"m": "\ufeffmodel {}"})
    assert (found.alpha, found.replicates, found.model) == (0.001, 1000, "model {}")
    assert found.quantities == {"y": "1:20", "n": "1e-3", "on": "no"}
    assert (found.compare[0].prior, found.compare[0].posterior) == (("on",), ("y", "n"))
