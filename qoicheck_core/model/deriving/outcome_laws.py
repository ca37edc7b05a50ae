"""Outcomes whose observations are not simply the elements that the program gives a density."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.language.functions.matrices import cholesky
from qoicheck_core.language.syntax import VARIATE, Routine
from qoicheck_core.model.deriving.cells import Known
from qoicheck_core.model.deriving.laws import OBSERVED, SiteLaw, Values

_HALVINGS, _REACH = 62, 60.0  # The search is over sinh(-_REACH) to sinh(_REACH).


class OneNormalVector(SiteLaw):
    """An outcome that may be one multivariate normal vector, as under a Gaussian process.

    Its observations are then its elements, each given the others (Bürkner, Gabry and Vehtari 2021).
    """

    def pointwise(self, values: Values) -> Array:
        x = values[VARIATE]
        match self.cells(values, x):
            case [Known() as cells] if x.ndim == 2 and cells.position.shape[1:] == x.shape[1:]:
                mu, scale = cells.distribution.arguments
                is_factor = cells.site.density and cells.site.density.family.endswith("cholesky")
                inverse = np.linalg.inv(scale if is_factor else cholesky(scale))
                precision = inverse.swapaxes(1, 2) @ inverse
                gradient, own = np.matvec(precision, x - mu), precision.diagonal(axis1=1, axis2=2)
                return (np.log(own / (2 * np.pi)) - gradient**2 / own) / 2
        return super().pointwise(values)

    def weights(self, values: Values) -> Array:
        return np.ones((1, self.pointwise(values).shape[1]))


@dataclass(frozen=True, eq=False)
class Transformed:
    """An outcome whose density the program states for a monotone function of each element.

    `transform` gives that from the values, among which the outcome has its `name`.
    """

    name: str
    law: SiteLaw
    transform: Routine
    reads: tuple[str, ...]

    def sample(self, values: Values, rng: Generator, draws: int) -> Array:
        return self._inverse(values, self.law.sample(self._inner(values), rng, draws))

    def mean(self, values: Values) -> Array:
        raise BadValue(f"The program transforms `{self.name}`, so average simulated values of it.")

    def log_density(self, values: Values) -> Array:
        return self.law.log_density(self._inner(values))

    def pointwise(self, values: Values) -> Array:
        """With the Jacobian, so that it is the density of the outcome as the data give it."""
        x, inner = values[VARIATE], self._inner(values)
        step = 1e-6 * np.where(x == 0, 1, np.abs(x))
        moved = x + step * np.random.default_rng(0).uniform(0.5, 1, x.shape)
        above, below = (self._forward(values, end) for end in (moved, 2 * x - moved))
        slope = np.abs((above - below) / (2 * (moved - x))).reshape(len(x), -1)
        found = self.law.pointwise(inner)
        is_censored = any(
            cells.censored is not None for cells in self.law.cells(inner, inner[VARIATE])
        )
        if is_censored or found.shape[1] != slope.shape[1]:
            raise BadValue(f"Not every `{self.name}` has a density, so its Jacobian is in doubt.")
        return found + np.log(slope)

    def weights(self, values: Values) -> Array:
        return self.law.weights(self._inner(values))

    def _forward(self, values: Values, x: Array) -> Array:
        return self.transform({name: values[name] for name in self.reads} | {self.name: x})

    def _inner(self, values: Values) -> Values:
        given = {n: self._forward(values, values[n]) for n in (VARIATE, OBSERVED) if n in values}
        return {**values, **given}

    def _inverse(self, values: Values, z: Array) -> Array:
        """By bisection. Where the transform is undefined, the outcome is taken to be too low."""
        near = np.full(z.shape, 0.25)
        sign = np.sign(self._forward(values, 2 * near) - self._forward(values, near))
        low, high = np.full(z.shape, -_REACH), np.full(z.shape, _REACH)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            found = self._forward(values, np.sinh(middle))
            is_low = np.where(np.isnan(found), middle < 0.25, sign * found < sign * z)
            low, high = np.where(is_low, [middle, high], [low, middle])
        x = np.sinh(high)
        if not np.allclose(self._forward(values, x), z, 1e-4, 1e-6):
            raise BadValue(
                f"The program's density gives values that no `{self.name}` transforms to."
            )
        return x
