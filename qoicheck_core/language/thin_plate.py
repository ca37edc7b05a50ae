"""The thin plate regression spline of Wood (2003), in the mixed-model form that brms gives to Stan.

It follows what mgcv 1.9 computes for `smoothCon(s(...), absorb.cons = TRUE, diagonal.penalty =
TRUE)`. docs/method.md lists the steps.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
lazy from scipy.sparse.linalg import eigsh

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.language.radial_sums import kernel, radial_sums

MOST_KNOTS = 2000
MOST_K = 500


@dataclass(frozen=True)
class Spline:
    """A basis: a point's kernel values times `radial`, plus [1, point] times `affine`."""

    centre: Array
    knots: Array
    radial: Array
    affine: Array

    @property
    def columns(self) -> int:
        return self.radial.shape[1]

    def at(self, points: Array) -> Array:
        points = points - self.centre
        return _with_intercept(points) @ self.affine + radial_sums(points, self.knots, self.radial)


def thin_plate(points: Array, k: int) -> Spline:
    """The basis for `points`, which is row by covariate. Its linear columns come first."""
    return _cached_spline(points.tobytes(), points.shape[1], k)


@lru_cache(maxsize=8)  # The data, each grid and both sides ask for the same spline.
def _cached_spline(raw: bytes, d: int, k: int) -> Spline:
    points = np.frombuffer(raw).reshape(-1, d)
    centre = points.mean(axis=0)
    knots = _knots(points - centre)
    if not d + 2 <= k <= MOST_K:
        raise BadValue(f"`k` must be from {d + 2} to {MOST_K}, but is {k}.")
    if k > len(knots):
        raise BadValue(f"`k` is {k}, but the data have only {len(knots)} distinct points.")
    if np.linalg.matrix_rank(knots - knots.mean(axis=0)) < d:
        raise BadValue("The points lie on one line. Smooth one of the covariates.")

    values, vectors = _leading_eigenpairs(kernel(knots, knots), k)
    free = _null_space(vectors.T @ _with_intercept(knots))
    wiggly = k - d - 1
    radial, affine = np.pad(vectors @ free, [(0, 0), (0, d + 1)]), np.eye(k)[wiggly:]
    spline = Spline(centre, knots, radial, affine)
    penalty = np.pad(free.T @ (values[:, np.newaxis] * free), (0, d + 1))

    design = spline.at(points)
    scale = 1 / np.sqrt((design**2).mean(axis=0))
    penalty *= np.outer(scale, scale)
    penalty *= np.linalg.norm(design * scale, np.inf) ** 2 / np.linalg.norm(penalty, 1)
    sums = (design * scale).sum(axis=0)[:, np.newaxis]
    centred = np.linalg.qr(sums, mode="complete").Q[:, 1:]  # These sum to zero over the data.
    roughness, directions = np.linalg.eigh(centred.T @ penalty @ centred)
    penalised = scale[:, np.newaxis] * (centred @ directions[:, : d - 1 : -1])
    penalised /= np.sqrt(roughness[: d - 1 : -1])

    # The penalty leaves the centred covariates free. mgcv's rotation of them is arbitrary, and we
    # take none, so that `.linear` rises with each covariate in turn.
    linear = np.eye(k)[:, wiggly + 1 :]
    columns = design @ penalised
    linear = linear * scale[:, np.newaxis] * np.sqrt((columns**2).mean())
    change = np.hstack([linear, penalised * _signs(columns, points)])
    return Spline(centre, knots, radial @ change, affine @ change)


def _null_space(constraints: Array) -> Array:
    """mgcv's basis, by Householder reflections from the last row. It sets the penalty's scale.

    Evenly spaced knots give a pivot of 0. mgcv then takes the sign of its rounding error, and we
    take that of the next entry in its row.
    """
    rows = constraints[::-1].copy()
    sizes = np.abs(rows[0]) / np.linalg.norm(rows, axis=0)
    if sizes[0] < 1e-10 < sizes.max():
        rows[0, 0] = np.copysign(0, rows[0, (sizes > 1e-10).argmax()])
    return np.linalg.qr(rows, mode="complete").Q[::-1, : rows.shape[1] - 1 : -1]


def _signs(columns: Array, points: Array) -> Array:
    """Makes each column positive at the first point, in sorted order, where it is large."""
    columns = columns[np.lexsort(points.T[::-1])]
    large = np.abs(columns) > 0.5 * np.abs(columns).max(axis=0)
    return np.sign(columns[large.argmax(axis=0), np.arange(columns.shape[1])])


def _with_intercept(points: Array) -> Array:
    return np.column_stack([np.ones(len(points)), points])


def _leading_eigenpairs(matrix: Array, k: int) -> tuple[Array, Array]:
    """The k of largest magnitude, by falling value."""
    if len(matrix) < 20 * k:
        values, vectors = np.linalg.eigh(matrix)
    else:
        values, vectors = eigsh(matrix, k, rng=np.random.default_rng(0))
    largest = np.abs(values).argsort()[-k:]
    order = largest[(-values[largest]).argsort()]
    return values[order], vectors[:, order]


def _knots(points: Array) -> Array:
    """The distinct points, or the sample of them that mgcv takes."""
    distinct = np.unique(points, axis=0)
    if len(distinct) <= MOST_KNOTS:
        return distinct
    if points.shape[1] > 1:  # mgcv sorts pairs as the text that R prints for them.
        distinct = distinct[np.argsort(["*".join(map(_as_r_prints, p)) for p in distinct.tolist()])]
    return distinct[_sample_as_r(len(distinct), MOST_KNOTS)]


def _as_r_prints(number: float) -> str:
    """The number as R prints it: 15 digits, in scientific notation only where that is shorter."""
    rounded = float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    return min(fixed, np.format_float_scientific(rounded, trim="-"), key=len)


def _sample_as_r(total: int, size: int) -> list[int]:
    """`set.seed(1); sample(total, size) - 1` in R 3.6 and later."""
    words = [1]
    for _ in range(50 + 625):
        words.append((69069 * words[-1] + 1) % 2**32)
    twister = np.random.MT19937()
    key = np.array(words[-624:], np.uint32)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}
    pool = list(range(total))
    picked: list[int] = []
    while len(picked) < size:
        bits, number = (len(pool) - 1).bit_length(), 0
        for _ in range(bits // 16 + 1):
            number = number << 16 | int(twister.random_raw()) >> 16
        if (number := number % 2**bits) < len(pool):
            picked.append(pool[number])
            pool[number] = pool[-1]
            pool.pop()
    return picked
