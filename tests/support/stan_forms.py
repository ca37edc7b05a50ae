"""The expressions that are compared with Stan's, and the values that each is tried on.

A name's letter gives its Stan type. `tests/reference/stan.py` records what CmdStan makes of them.
"""

import re
from itertools import product
from math import inf, nan

import numpy as np

TYPES = {
    **dict.fromkeys("abc", "real"),
    **dict.fromkeys("ijk", "int"),
    **dict.fromkeys("nm", "int"),  # Sizes and indices.
    **dict.fromkeys("vw", "vector"),
    **dict.fromkeys("rs", "row_vector"),
    **dict.fromkeys("AB", "matrix"),
    "x": "array[] real",
    "V": "array[] vector",
    "T": "array[] matrix",
}
_EDGES = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, -3.0, 40.0, 1e308, -1e308, inf, -inf, nan]
_MORE = [0.3, 1.5, -1.5, -2.5, 2.0, 1e-20, -1e-20, 1e-200, 0.49999999999999994, 2.0**52 + 1]
_MORE += [0.999999999, 7.0, 9.0, -8.5, -38.0, -40.0, 200.0, 710.0, -750.0]
_VECTORS = [
    *([], [2.5], [0.7, 0.2, 0.4], [1.5, -2.5, 0.0], [3.0, 1.0], [1e308, 1e308], [-inf, -inf]),
    *([inf], [nan], [1.0, inf, -2.0], [1.0, -inf, 800.0], [1.0, nan, 0.5]),
]
_MATRICES = [
    *(np.empty((0, 0)), np.empty((0, 3)), [[2.5]], [[1.0, 2.0, 3.5], [4.0, -5.0, 6.0]]),
    *([[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]], [[1.0, 2.0], [3.0, -4.0]]),
    *([[1.0, 2.0], [2.0, 4.0]], [[0.5], [0.0], [-1.0]], [[1.0, inf], [nan, 0.0]]),
]
_ARRAYS = [np.arange(12.0).reshape(2, 3, 2)]

_UNARY = """exp expm1 exp2 log log1p log2 log10 sqrt cbrt square abs floor ceil trunc sin cos tan
asin acos atan sinh cosh tanh asinh acosh atanh round inv inv_sqrt inv_square logit inv_logit
log_inv_logit log1m_inv_logit inv_cloglog log1m log1p_exp log1m_exp Phi Phi_approx inv_Phi erf erfc
tgamma lgamma digamma trigamma"""
_BINARY = "pow fmin fmax fmod hypot atan2 lbeta lchoose log_diff_exp log_sum_exp"
_INFIX = ["||", "&&", "==", "<", "+", "-", "*", "%", "%/%"]


def _each(names, *arguments):
    return [f"{name}({given})" for name in names.split() for given in arguments]


def _between(symbols, *pairs):
    return [f"{a} {symbol} {b}" for symbol in symbols.split() for a, b in pairs]


FORMS = [
    *_each(_UNARY, "a", "v"),
    *_each("exp abs round inv_logit", "r", "A", "x", "V", "T"),
    *_each("step is_nan is_inf", "a"),
    *_each(_BINARY, "a, b"),
    *_each("pow fmax log_diff_exp", "v, w", "v, n", "n, r", "A, B"),
    *_each("pi e positive_infinity negative_infinity not_a_number", ""),
    *("choose(i, j)", "lchoose(i, j)", "pow(i, j)", "abs(i)", "log_mix(a, b, c)"),
    *_each("sum prod mean min max sd variance log_sum_exp", "v", "r", "A", "x"),
    *("quantile(v, 0.3)", "quantile(x, 0)", "quantile(r, 1)", "quantile([1, 4, 2], a)"),
    *_each("softmax log_softmax diag_matrix", "v"),
    *_each("cumulative_sum reverse sort_asc sort_desc", "v", "r", "x"),
    *_each("sort_indices_asc sort_indices_desc dot_self", "v", "r"),
    *_each("size num_elements", "v", "r", "A", "x", "V", "T"),
    *("size(a)", "to_vector(x)", "reverse(V)", "head(V, n)", "tail(V, n)", "rep_vector(a, n)"),
    *_each("to_vector rows cols transpose", "v", "r", "A"),
    *("dot_product(v, w)", "dot_product(r, s)", "rows_dot_product(v, w)"),
    *("dot_product(r, v)", "rows_dot_product(A, B)", "identity_matrix(n)"),
    *_each("head tail", "v, n", "r, n", "x, n"),
    *_each("append_row", "v, w", "r, s", "A, B", "A, r", "r, A", "n, v", "v, n"),
    *_each("append_col", "v, w", "r, s", "A, B", "A, v", "v, A", "n, r", "r, n"),
    *_each("to_matrix", "v, n, m", "A, n, m", "x, n, m"),
    *_each("rep_matrix", "2.5, n, m", "v, n", "r, n", "transpose(v), n", "A[1], 2", "V[1], 2"),
    *_each("diag_pre_multiply", "v, A", "r, A"),
    *_each("diag_post_multiply quad_form_diag add_diag", "A, v", "A, r"),
    *_each("tcrossprod crossprod diagonal cholesky_decompose inverse determinant", "A"),
    *_each("log_determinant multiply_lower_tri_self_transpose", "A"),
    *("add_diag(A, a)", "gp_exp_quad_cov(x, 2, 0.5)", "gp_exp_quad_cov(V, 2, 0.5)"),
    "gp_exp_quad_cov(x, n - 1.0, m - 1.0)",
    *_between("+ - * / ^ == != < <= > >=", "ab"),
    *_between("% %/% && || ^ /", "ij"),
    *("-a", "+a", "!i", "-v", "-A", "1.0 / (i %/% j)", "1.0 / (i % j)"),
    *_between("+ - .* ./ .^", "vw", "rs", "AB", "vn", "nA"),
    *_between("*", "nv", "rn", "An", "rv", "vr", "Av", "rA", "AB"),
    *_between("/", "vn", "An", "AB", "rA"),
    *("v[n]", "v[n:m]", "v[n:]", "v[:n]", "A[n]", "A[n, m]", "A[:, n]", "A[n, 2:]", "A[n:m]"),
    *("V[n]", "V[n, m]", "T[n]", "T[n, m]", "T[n, :, m]", "[a, 1]", "[r, s]"),
    *("A[1] * v", "v * A[1]", "A[1, :] * v", "(2 * exp(A[1]) - 1) * v", "T[1, 2] * v"),
    *("reverse(A[1])[1:2] * v", "A[1] * V[1]", "A[1] * A[:, 1]", "[1, 2] * v", "v * [1, 2]"),
    *("append_row(A[1], A[2])", "append_col(A[1], A[2])", "append_row(A, A[1])", "rows(A[1])"),
    *("append_row([1, 2], [3, 4])", "append_col([1, 2], [3, 4])", "rep_matrix([1, 2], 3)"),
    *("append_row(V[1], V[2])", "append_col(V[1], V[2])", "transpose(A[1])"),
    *("append_row(transpose(v), transpose(w))", "append_col(transpose(v), transpose(w))"),
    # Precedence and grouping: every pair of levels, in both orders.
    *(f"i {first} j {second} k" for first, second in product(_INFIX, repeat=2)),
    *(f"{sign}i {symbol} j" for sign in "-!" for symbol in _INFIX),
    *(f"1.0 * i {p} j {q} k" for p, q in product(["/", "*", "^", "-"], repeat=2)),
    *("1.0 * i / j %/% k", "-i ^ j", "i ^ -j * k", "i ^ -j ^ k"),
    *("v .* w .^ 2", "v ./ 2 * 3", "6 / 4.0 .* v", "v * 2 ./ w", "-v .^ 2", "v .* 7 %/% 2"),
]
FORMS = list(dict.fromkeys(FORMS))


def names_in(form):
    return sorted(set(re.findall(r"\b[A-Za-z]\b(?!\()", form)))


def _values(name, names):
    if name in "abc":
        return [_EDGES + _MORE, _EDGES, [0.0, 0.3, 1.0, -1.0, inf, -inf, nan]][
            sum(other in "abc" for other in names) - 1
        ]
    if name in "ijk" and "k" in names:
        return {"i": [0, 3, 20], "j": [1, 7], "k": [0, 2, 3]}[name]
    pools = {"ij": [0, 1, 2, -2, 7, -7, 30], "nm": [0, 1, 2, 3], "vwrsx": _VECTORS}
    pools |= {"ABV": _MATRICES, "T": _ARRAYS}
    return next(pool for letters, pool in pools.items() if name in letters)


def cases(form):
    """Every combination of its names' values, as arrays."""
    names = names_in(form)
    combinations = product(*(_values(name, names) for name in names))
    return [{n: np.array(x, float) for n, x in zip(names, xs, strict=True)} for xs in combinations]
