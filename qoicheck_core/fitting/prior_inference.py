"""Inference without Stan: draws from the prior, and Rubin's (1984) rejection of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.base.versions import DRAWN_WITH, VERSIONS
from qoicheck_core.fitting.stored import FitRecord, StoredFit
from qoicheck_core.language.arrays import describe, real, shape_of, size_of
from qoicheck_core.language.distributions.overflow import Overflow, tolerating
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.graph import Node, first_missing
from qoicheck_core.model.grids.grid import REPLICATED
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import NUMBERS_AT_ONCE, Side

_MOST_NUMBERS = 2 * 10**9  # That a fit may simulate.
_MOST_UNSEEN = 10**7  # Tries, after which the rate so far decides whether to go on.


class PriorInference:
    """Draws from the prior. If `rejecting`, those whose rounded outcomes equal the data's."""

    without_unread = None

    def __init__(self, model: Model, wanted: int, *, rejecting: bool) -> None:
        definition = model.definition
        self._wanted, self._digits = wanted, definition.sampler.digits
        binder = Binder(model, "predictive")
        drawn = [statement for statement in model.block("prior") if statement.drawn]
        self._parameters = {s.name: binder.bind(Name(s.place, s.name)) for s in drawn}
        uses = map(model.use, model.outcomes) if rejecting else ()
        self._outcomes = {use: binder.on(REPLICATED, use) for use in uses}
        if missing := first_missing(*self._parameters.values(), *self._outcomes.values()):
            raise missing.use.place.error(f"`{missing.use}` needs a statement in `prior`.")
        self.version = VERSIONS["qoicheck"]
        fields = {"prior", "data", "response", "observed", "grids"}
        fields |= {"model", "includes", "outcome"} if model.derived else set()
        texts = definition.model_dump(include=fields)
        settings = wanted, self._digits, rejecting
        self.identity: Sequence[object] = "rejection", DRAWN_WITH, texts, *settings

    def confirm(self, data: Mapping[str, Array], seed: int, fit: StoredFit) -> None:
        """No engine has made its draws, so there is nothing to witness."""

    def fit(self, data: Mapping[str, Array], seed: int, *_: object) -> StoredFit:
        kept: list[dict[str, Array]] = []
        found = 0
        for tried, numbers, values in self._batches(data, seed):
            match = self._matches(values, data)
            kept.append({name: values[node][match] for name, node in self._parameters.items()})
            if (found := found + int(match.sum())) >= self._wanted:
                break
            needed = numbers * self._wanted / (found + 3)  # It errs toward going on.
            if needed > _MOST_NUMBERS and (tried >= _MOST_UNSEEN or numbers > _MOST_NUMBERS / 20):
                raise Place("sampler.engine").error(
                    f"Rejection is hopeless here: it accepted {found:,} of {tried:,} draws, an "
                    f"acceptance rate of {found / tried:.2g}, and needs {self._wanted:,}. "
                    "Use fewer observations, a lower `sampler.digits`, or a Stan program."
                )
        draws = {n: np.concatenate([k[n] for k in kept])[: self._wanted] for n in self._parameters}
        return StoredFit(FitRecord(converged=True), {n: real(x) for n, x in draws.items()})

    def _batches(
        self, data: Mapping[str, Array], seed: int
    ) -> Iterator[tuple[int, int, dict[Node, Array]]]:
        """Growing batches of draws, each after the draws tried and numbers simulated so far."""
        side = Side(seed, 0, 2**62, {name: x[np.newaxis] for name, x in data.items()}, {})
        roots: Sequence[Node] = [*self._parameters.values(), *self._outcomes.values()]
        tried, size, overflow = 0, 1, Overflow()
        for step in count():
            # One draw cannot tell a mistake from an overflow. The next batch does.
            with tolerating(overflow if step else Overflow(happened=True)):
                values = side.jointly(roots, range(tried, tried := tried + size))
            width = max(1, sum(map(size_of, values.values())))
            yield tried, tried * width, values
            size = max(1, min(self._wanted * 4 ** min(step, 9), NUMBERS_AT_ONCE // width))

    def _matches(self, values: Mapping[Node, Array], data: Mapping[str, Array]) -> Array:
        match = np.ones(len(next(iter(values.values()))), bool)
        for use, node in self._outcomes.items():
            simulated, observed = real(values[node]), real(data[use.name])
            if shape_of(simulated) != observed.shape:
                found, wanted = describe(shape_of(simulated)), describe(observed.shape)
                raise use.place.error(f"`{use}` is {found} here, but {wanted} in the data.")
            with np.errstate(over="ignore"):
                same = simulated.round(self._digits) == observed.round(self._digits)
            match &= same.reshape(len(same), -1).all(axis=1)
        return match
