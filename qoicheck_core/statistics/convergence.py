"""R-hat and effective sample sizes (Vehtari et al. 2021), for all parameters at once.

They equal those of R's posterior package. ArviZ takes a parameter at a time, which costs more than
the fit where there are a thousand, and stanli 0.24 gives another tail ESS.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from qoicheck_core.base.arrays import Array
from qoicheck_core.statistics.ranks import TIE_TOLERANCE, sorted_quantile

_DIRECT_LAGS = 24  # Beyond them, one FFT is cheaper than a product for each lag.
_NUMBERS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Convergence:
    """The worst value of each over the parameters that vary."""

    rhat: float
    ess_bulk: float
    ess_tail: float

    @property
    def ess(self) -> float:
        return min(self.ess_bulk, self.ess_tail)


def convergence(draws: Array) -> Convergence:
    """The worst R-hat and ESS. `draws` is chain by draw by parameter, and stuck if none varies."""
    step = max(1, _NUMBERS_AT_ONCE // (draws.shape[0] * draws.shape[1]))
    with np.errstate(all="ignore"):
        parts = [_by_parameter(draws[..., at : at + step]) for at in range(0, draws.shape[2], step)]
    rhat, bulk, tail = np.concatenate(parts, axis=1) if parts else np.empty((3, 0))
    if not rhat.size:
        return Convergence(np.inf, 0, 0)
    worst = np.where(np.isnan(rhat), np.inf, rhat).max()
    return Convergence(float(worst), *(float(np.nan_to_num(ess).min()) for ess in (bulk, tail)))


def _by_parameter(draws: Array) -> Array:
    chains, count, _ = draws.shape
    half = count // 2
    whole: Array = np.ascontiguousarray(draws.reshape(chains * count, -1).T)
    ordered = np.sort(whole)
    varying = ordered[:, -1] - ordered[:, 0] > TIE_TOLERANCE * np.abs(ordered[:, 0])
    whole, ordered = whole[varying].reshape(-1, chains, count), ordered[varying]
    x = np.concatenate([whole[..., :half], whole[..., count - half :]], axis=1)
    low, median, high = (sorted_quantile(ordered, p)[:, None, None] for p in (0.05, 0.5, 0.95))
    bulk = _normal_scores(x)
    rhat = np.maximum(_rhat(bulk), _rhat(_normal_scores(np.abs(x - median))))
    ess = _ess(np.concatenate([bulk, x <= low, x <= high])).reshape(3, -1)
    return np.array([rhat, ess[0], np.minimum(ess[1], ess[2])])


@lru_cache(maxsize=16)
def _score_table(size: int) -> Array:
    """The normal score of each rank, in steps of a half since ties are averaged."""
    return special.ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _normal_scores(x: Array) -> Array:
    size = x.shape[1] * x.shape[2]
    flat = x.reshape(-1, size)
    order = (flat.argsort() + size * np.arange(len(flat))[:, None]).ravel()
    ordered = flat.ravel()[order]
    starts = np.ones(len(order), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    starts[::size] = True
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=len(order))
    scores = np.empty(len(order))
    scores[order] = _score_table(size)[2 * (first % size) + lengths - 1].repeat(lengths)
    return scores.reshape(x.shape)


def _rhat(x: Array) -> Array:
    n, means = x.shape[2], x.mean(axis=2)
    within = ((np.vecdot(x, x) - n * means**2) / (n - 1)).mean(axis=1)
    return np.sqrt(means.var(axis=1, ddof=1) / within + (n - 1) / n)


def _ess(x: Array) -> Array:
    """The ESS by Geyer's initial monotone sequence, as in Stan. `x` is series by chain by draw."""
    n, means = x.shape[2], x.mean(axis=2)
    centred = np.zeros((*x.shape[:2], n + _DIRECT_LAGS))
    np.subtract(x, means[..., None], out=centred[..., :n])
    between, total = means.var(axis=1, ddof=1), x.shape[1] * n
    ess, pending = np.empty(len(x)), np.arange(len(x))
    for lags in (8, _DIRECT_LAGS, n):
        covariance = _autocovariance(centred[pending], n, min(lags, n))
        pooled = covariance[:, :1] + between[pending, None]
        rho = 1 - (covariance[:, :1] * n / (n - 1) - covariance) / pooled
        rho[:, 0] = 1
        time, ended = _autocorrelation_time(rho, n)
        ess[pending] = np.where(pooled[:, 0] > 0, total / np.maximum(time, 1 / np.log10(total)), 0)
        if not (pending := pending[~ended]).size:
            break
    return ess


def _autocovariance(padded: Array, n: int, lags: int) -> Array:
    if lags <= _DIRECT_LAGS:  # The zeros after each chain keep it from the next.
        flat = padded.reshape(len(padded), padded.shape[1] * padded.shape[2])
        products = [np.vecdot(flat[:, lag:], flat[:, : flat.shape[1] - lag]) for lag in range(lags)]
        return np.transpose(products) / (n * padded.shape[1])
    spectrum = np.fft.rfft(padded, size := 1 << (2 * n).bit_length())
    return np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=1), size)[:, :n] / n


def _autocorrelation_time(rho: Array, n: int) -> tuple[Array, Array]:
    """The autocorrelation time, and whether the lags reach the end of the positive sequence."""
    pairs = rho[:, : rho.shape[1] - 1 : 2] + rho[:, 1::2]
    stops = ~(pairs > 0) | (2 * np.arange(pairs.shape[1]) >= n - 5)
    last, rows = stops.argmax(axis=1), np.arange(len(rho))
    sums = np.minimum.accumulate(pairs, axis=1).cumsum(axis=1)
    before = np.where(last > 0, sums[rows, last - 1], 1)
    even = rho[rows, 2 * last]
    time = 2 * before - 1 + np.where((even > 0) | (pairs[rows, last] >= 0), even, 0)
    return time, stops[rows, last]
