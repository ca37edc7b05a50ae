"""Functions that work by element, under Stan's names."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import align, constant, real
from qoicheck_core.language.functions.registry import function
from qoicheck_core.language.operators import power


def _unary(name: str, f: Callable[[Array], Array]) -> None:
    function("By element", name)(lambda x: f(real(x)))


def _binary(name: str, f: Callable[[Array, Array], Array]) -> None:
    function("By element", name)(lambda x, y: f(*align(x, y)))


def _round(x: Array) -> Array:
    """The nearest whole number, with halves away from 0. Adding a half would itself round."""
    whole = np.trunc(x)
    return whole + np.copysign(np.abs(x - whole) >= 0.5, x)


def _lbeta(a: Array, b: Array) -> Array:
    low, high = np.minimum(a, b), np.maximum(a, b)
    cases = [~(low >= 0), low == 0, (high == np.inf) | (low > 1e305)]
    return np.select(cases, [np.nan, np.inf, -np.inf], special.betaln(a, b))


def _lchoose(n: Array, k: Array) -> Array:
    k = np.where((n > -1) & (k > n / 2 + 1e-8), n - k, k)
    found = np.where((k == 0) | (k == n) & (n > -1), 0.0, -np.log1p(n) - _lbeta(n - k + 1, k + 1))
    return np.where((n >= -1) & (k >= -1) & (n - k + 1 >= 0), found, np.nan)


def _log_diff_exp(a: Array, b: Array) -> Array:
    return np.where((a == b) & (a < np.inf), -np.inf, a + np.log(-np.expm1(b - a)))


for _name in (
    *("exp", "expm1", "exp2", "log", "log1p", "log2", "log10", "sqrt", "cbrt", "square"),
    *("abs", "fabs", "sign", "floor", "ceil", "trunc"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
):
    _unary(_name, getattr(np, _name))
_unary("round", _round)
_unary("step", lambda x: real(~(x < 0)))
_unary("inv", np.reciprocal)
_unary("inv_sqrt", lambda x: 1 / np.sqrt(x))
_unary("inv_square", lambda x: x**-2.0)
_unary("logit", special.logit)
_unary("inv_logit", special.expit)
_unary("log_inv_logit", special.log_expit)
_unary("log1m_inv_logit", lambda x: special.log_expit(-x))
_unary("inv_cloglog", lambda x: -np.expm1(-np.exp(x)))
_unary("log1m", lambda x: np.log1p(-x))
_unary("log1p_exp", lambda x: np.logaddexp(0, x))
_unary("log1m_exp", lambda x: np.where(x > -1, np.log(-np.expm1(x)), np.log1p(-np.exp(x))))
_unary("Phi", special.ndtr)
_unary("Phi_approx", lambda x: special.expit(0.07056 * x**3 + 1.5976 * x))
_unary("inv_Phi", special.ndtri)
_unary("erf", special.erf)
_unary("erfc", special.erfc)
_unary("tgamma", lambda x: np.where(x == 0, np.nan, special.gamma(x)))
_unary("lgamma", lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x)))
_unary("digamma", lambda x: np.where(x == 0, np.nan, special.digamma(x)))
_unary("trigamma", lambda x: special.polygamma(1, x))
_unary("is_nan", np.isnan)
_unary("is_inf", np.isinf)
_binary("pow", power)
_binary("fmin", np.fmin)
_binary("fmax", np.fmax)
_binary("fmod", np.fmod)
_binary("hypot", np.hypot)
_binary("atan2", np.arctan2)
_binary("lbeta", _lbeta)
_binary("choose", lambda n, k: np.where((n < 0) | (k < 0), np.nan, special.binom(n, k)))
_binary("lchoose", _lchoose)
_binary("log_diff_exp", _log_diff_exp)
function("By element", "pi")(lambda: constant(math.pi))
function("By element", "e")(lambda: constant(math.e))
function("By element", "positive_infinity")(lambda: constant(math.inf))
function("By element", "negative_infinity")(lambda: constant(-math.inf))
function("By element", "not_a_number")(lambda: constant(math.nan))


@function("By element", takes_text=True)
def _ifelse(condition: Array, yes: Array, no: Array) -> Array:
    condition, a, b = align(real(condition), yes, no)
    return np.where(condition, a, b).astype(np.result_type(yes, no), copy=False)


@function("By element")
def _log_mix(theta: Array, a: Array, b: Array) -> Array:
    theta, a, b = align(theta, a, b)
    return np.logaddexp(np.log(theta) + a, np.log1p(-theta) + b)
