"""Each operator and function that has a Stan name, against what CmdStan gave for it."""

import gzip
import json
import re
import subprocess
from functools import cache

import numpy as np
import pytest

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.evaluator import Scope, evaluate
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.parser import _PRECEDENCE, parse_expression
from qoicheck_core.language.syntax import Name, Statement, rewritten
from support import ROOT
from support.stan_forms import FORMS, TYPES, cases

STAN = json.loads(gzip.decompress((ROOT / "tests/reference/stan.json.gz").read_bytes()))

# Where the language cannot tell what Stan would do, with the advice that it gives.
REFUSED = {
    "`@`": """r * v; v * r; A * v; r * A; A * B; A[1] * v; v * A[1]; A[1, :] * v; T[1, 2] * v;
    (2 * exp(A[1]) - 1) * v; reverse(A[1])[1:2] * v; A[1] * V[1]; A[1] * A[:, 1]; [1, 2] * v;
    v * [1, 2]""",
    "inverse": "A / B; r / A",
    "num_elements": "size(A); size(V)",
    "`length`": "rows(r); rows(A[1])",
    "for n rows": """rep_matrix(r, n); rep_matrix(A[1], 2); rep_matrix(V[1], 2);
    rep_matrix([1, 2], 3)""",
    "`rbind`": """append_row(r, s); append_row(A[1], A[2]); append_row(V[1], V[2]);
    append_row([1, 2], [3, 4])""",
    "`cbind`": """append_col(r, s); append_col(n, r); append_col(r, n); append_col(A[1], A[2]);
    append_col(V[1], V[2]); append_col([1, 2], [3, 4])""",
    "do not chain": "i == j == k; i == j < k; i < j == k; i < j < k",
    "for one row": "transpose(r); transpose(A[1])",
    "but found": "cols(v); cols(r); reverse(V); head(V, n); tail(V, n); rows_dot_product(v, w)",
}
ADVICE = {form.strip(): advice for advice, forms in REFUSED.items() for form in forms.split(";")}
# The documented differences, as what gives Stan's meaning here.
SPELT = {
    "i / j": "i %/% j",
    "1.0 * i - j / k": "1.0 * i - j %/% k",
    "transpose(v)": "transpose(v)[1]",
}
SPELT |= {(joined := "append_col(transpose(v), transpose(w))"): f"{joined}[1]"}
# Stan's `trigamma` is a short series. The others lose their digits near a result of 0.
ROUGH_IN_STAN = {"trigamma": (1e-8, 0)} | dict.fromkeys(
    ["logit", "inv_cloglog", "lgamma"], (1e-9, 1e-15)
)
INSTEAD = {
    "r * v": "r @ v",
    "v * r": "cbind(v) @ rbind(r)",
    **{form: form.replace("*", "@") for form in ("A * v", "r * A", "A * B", "A[1] * v")},
    "size(A)": "num_elements(A)",
    "size(V)": "rows(V)",
    "rep_matrix(r, n)": "rep_matrix(transpose(to_vector(r)), n)",
    "append_row(r, s)": "rbind(r, s)",
    "append_col(r, s)": "append_row(to_vector(r), to_vector(s))",
}


def results(text, form):
    """For each case: its values, Stan's result, and ours or the error. Only rows are declared."""

    def typed(node):
        is_row = isinstance(node, Name) and TYPES[node.name] == "row_vector"
        return Name(node.place, node.name, declared="row_vector") if is_row else node

    @cache
    def expression():
        parsed = parse_expression(text, "test")
        return rewritten(Statement(parsed.place, "value", parsed), typed).expression

    for case, stan in zip(cases(form), STAN[form], strict=True):
        scope = Scope(lambda use, case=case: case[use.name][np.newaxis])
        try:
            ours = evaluate(expression(), scope)[0]
        except DefinitionError as error:
            ours = error
        yield case, stan and np.reshape(stan[1], stan[0]), ours


def agrees(form, stan, ours):
    if isinstance(ours, DefinitionError):
        return stan is None
    if stan is None:
        return bool(np.isnan(ours).any()) or not ours.size
    if not stan.size:  # An array without elements has no inner sizes in Stan.
        return not ours.size
    relative, absolute = ROUGH_IN_STAN.get(form.partition("(")[0], (1e-9, 1e-300))
    return stan.shape == ours.shape and np.allclose(ours, stan, relative, absolute, equal_nan=True)


def is_apart(form, case, stan, ours):
    """Whether it is one of the edge cases in which the language does not follow Stan."""
    first = next(iter(case.values()), np.empty(0))
    match form.partition("(")[0]:
        case "min" | "max" | "log_sum_exp" | "sort_indices_asc" | "sort_indices_desc":
            return np.isnan(first).any() and first.size > 1  # Stan's depends on the NaN's place.
        case "[r, s]":  # Stan does not check that the rows are of one length.
            return "The items in brackets differ" in str(ours)
        case "A * v":  # Whether its terms overflow depends on the processor's fused multiply-add.
            return (case["v"] == 1e308).any()
        case "quantile":  # Stan's is 0.
            return not first.size and np.isnan(ours)
        case "log_softmax":  # Stan's rounds to 0.
            return (first == 1e308).any()
        case "inverse" | "log_determinant":  # Stan's is the rounding error of a singular matrix.
            return first.tolist() == [[1, 2], [2, 4]] or first.shape == (0, 3)
    by_zero = "%" in form and stan is None and case.get("k") == 0  # Its NaN then counts as true.
    return by_zero or "runs backwards" in str(ours)


def differences(text, form):
    found = results(text, form)
    return [own for own in found if not agrees(form, *own[1:]) and not is_apart(form, *own)]


@pytest.mark.parametrize("form", [form for form in FORMS if form not in ADVICE])
def test_a_form_gives_what_stan_gives(form):
    assert differences(SPELT.get(form, form), form) == []


@pytest.mark.parametrize("form", ADVICE)
def test_a_form_that_depends_on_stans_types_is_refused_with_advice(form):
    found = [ours for _, stan, ours in results(form, form) if stan is not None and stan.size]
    assert found
    assert [ours for ours in found if ADVICE[form] not in str(ours)] == []


@pytest.mark.parametrize("form", INSTEAD)
def test_the_advice_gives_what_stan_gives(form):
    assert [found for found in differences(INSTEAD[form], form) if found[1] is not None] == []


def test_every_function_and_operator_that_stan_has_is_compared(cmdstan):
    listing = [cmdstan / "bin/stanc", "--dump-stan-math-signatures"]
    in_stan = set(re.findall(r"^\w+", subprocess.check_output(listing, text=True), re.MULTILINE))
    used = {word for form in FORMS for word in (*re.findall(r"(\w+)\(", form), *form.split())}
    assert (in_stan & FUNCTIONS.keys()) - used == set()
    assert _PRECEDENCE.keys() - used == {"@", ":"}
    assert list(STAN) == FORMS
