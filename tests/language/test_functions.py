"""Each function on ordinary values: against stanli, and for many draws at once."""

import re

import numpy as np
import pytest
import stanli

from qoicheck_core.language.functions.margins import KEPT_AXIS
from qoicheck_core.language.functions.registry import FUNCTIONS
from support.checks import evaluated, value

DATA = {
    "a": 0.3,
    "b": 2.5,
    "v": [0.7, 0.2, 0.4],
    "w": [1.5, -2.5, 0.5],
    "m": [[1.0, 2.0, 3.5], [4.0, -5.0, 6.0]],
    "S": [[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]],
}
DECLARATIONS = "real a; real b; vector[3] v; vector[3] w; matrix[2, 3] m; matrix[3, 3] S;"
ON_PROBABILITIES = """exp expm1 exp2 log log1p log2 log10 sqrt cbrt square sin cos tan asin acos
atan sinh cosh tanh asinh atanh inv inv_sqrt inv_square logit inv_logit log_inv_logit
log1m_inv_logit inv_cloglog log1m log1p_exp Phi Phi_approx inv_Phi erf erfc tgamma lgamma digamma
softmax log_softmax cumulative_sum reverse sort_asc sort_desc dot_self sum prod mean min
max sd variance log_sum_exp size num_elements rows diag_matrix"""
SAME = [
    *(f"{name}(v)" for name in ON_PROBABILITIES.split()),
    *(f"{name}(w)" for name in ("abs", "floor", "ceil", "trunc", "round")),
    *(f"{name}(w)" for name in ("sort_indices_asc", "sort_indices_desc")),
    *(f"{name}(b, a)" for name in ("pow", "fmin", "fmax", "fmod", "hypot", "atan2", "lbeta")),
    *(f"{name}(b, a)" for name in ("lchoose", "log_diff_exp", "log_sum_exp")),
    *(f"{name}(S)" for name in ("diagonal", "cholesky_decompose", "inverse", "log_determinant")),
    *(f"{name}(m)" for name in ("to_vector", "transpose", "crossprod", "tcrossprod", "cols")),
    *("acosh(b)", "log1m_exp(-v)", "step(a - b)", "is_nan(a)", "is_inf(a)", "log_mix(a, b, -b)"),
    *("choose(5, 2)", "pi()", "e()", "positive_infinity()", "negative_infinity()"),
    *("not_a_number()", "dot_product(v, w)", "head(v, 2)", "tail(v, 2)", "rep_vector(a, 2)"),
    *("append_row(v, w)", "append_row(a, v)", "append_row(m, S)", "append_col(v, S)"),
    *("to_matrix(m, 3, 2)", "rep_matrix(a, 2, 3)", "rep_matrix(v, 2)", "identity_matrix(2)"),
    *("diag_pre_multiply(v, S)", "diag_post_multiply(m, v)", "quad_form_diag(S, w)"),
    *("rows_dot_product(m, m)", "add_diag(S, a)", "add_diag(S, v)"),
    *("multiply_lower_tri_self_transpose(S)", "sum(m)"),
]
CASES = {text: text for text in SAME} | {
    "fabs(w)": "abs(w)",
    "sign(w)": "w ./ abs(w)",
    "sort(w)": "sort_asc(w)",
    "any(w < 0)": "min(w) < 0",
    "all(w < 0)": "max(w) < 0",
    # stanli lacks the first two, and Stan's trigamma is an approximation.
    "determinant(S)": "exp(log_determinant(S))",
    "quantile(v, 0.3)": "0.2 + 0.6 * (0.4 - 0.2)",
    "trigamma(0.5)": "square(pi()) / 2",
    "m @ S @ v": "m * S * v",
    "gp_exp_quad_cov(v, b, a)": "gp_exp_quad_cov(to_array_1d(v), b, a)",
}
NOT_IN_STAN = {"cbind", "rbind", "cor", "ifelse", "length", "median", "rep", "seq", "skewness"}
NOT_IN_STAN |= {"unique", "codes", "smooth", *KEPT_AXIS}


def test_every_function_has_a_case():
    assert set(FUNCTIONS) - set(re.findall(r"\w+", " ".join(CASES))) == NOT_IN_STAN


@pytest.mark.parametrize("text", CASES)
def test_a_function_agrees_with_stan(text):
    ours = value(text, **DATA)
    sizes = ", ".join(map(str, ours.shape))
    kind = ["real", f"vector[{sizes}]", f"matrix[{sizes}]"][ours.ndim]
    stan = f"to_vector({CASES[text]})" if ours.ndim == 1 else CASES[text]
    code = f"data {{ {DECLARATIONS} }} generated quantities {{ {kind} out = {stan}; }}"
    fit = stanli.Model(stan_code=code, data=DATA).sample(chains=1, warmup=0, samples=1, refresh=0)
    np.testing.assert_allclose(ours, fit["out"][0], rtol=1e-10)


@pytest.mark.parametrize(
    "text", [*CASES, "cbind(a, v)", "rep(v, each=2)", "seq(a, b, length=4)", "cor(v, w)"]
)
@pytest.mark.parametrize("varying", ["avm", "bwS"])
def test_all_draws_at_once_equal_one_at_a_time(text, varying):
    scales = [1, 0.9, 1.1]
    draws = {n: np.multiply.outer(scales if n in varying else [1], x) for n, x in DATA.items()}
    alone = [value(text, **{n: x[d % len(x)] for n, x in draws.items()}) for d in range(3)]
    together = np.broadcast_to(evaluated(text, **draws), np.shape(alone))
    np.testing.assert_allclose(together, alone, rtol=1e-12)
