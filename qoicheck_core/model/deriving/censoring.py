"""Simulated data sets in which each row that the real data censor keeps its censoring time.

Such a row stays censored with the probability of its tail. Otherwise it gets a value from the rest
of its distribution. The other rows have no censoring time, and neither has any row of a grid.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.language.syntax import Column, Derived, Name, Number, Statement
from qoicheck_core.model.deriving.cells import Known
from qoicheck_core.model.deriving.laws import OBSERVED, SiteLaw, Values
from qoicheck_core.model.model import Model
from qoicheck_core.stan.syntax import tree

_REAL, _CENSORS = "the real indicator", "whether rows are censored"


def with_censoring(model: Model) -> Model:
    """A copy that draws each derived outcome's indicator of censoring too."""
    added: dict[str, Statement] = {}
    for name, law in derived_laws(model):
        statement, real = model.generative[name], model.generative.get(law.indicator)
        own, place = statement.expression, statement.place
        assert isinstance(own, Derived)
        if not (real and isinstance(real.expression, Column) and OBSERVED in own.names):
            continue
        inputs = dict(zip(own.names, own.inputs, strict=True))
        inputs |= {_REAL: real.expression, _CENSORS: Name(place, _CENSORS)}
        censored = Censored(**vars(law))
        for drawn, way in ((name, censored), (law.indicator, Indicator(censored))):
            read = {key: x for key, x in inputs.items() if key != drawn}
            expression = replace(own, names=(*read,), inputs=(*read.values(),), law=way)
            added[drawn] = Statement(place, drawn, expression, drawn=True)
    if not added:
        return model
    grids = {}
    for name, grid in model.grids.items():
        off = _switch(Place(f"grids.{name}"), 0)
        grids[name] = replace(grid, settings=(off, *grid.settings), implied=grid.implied | {off})
    added[_CENSORS] = _switch(Place("data"), 1)
    return replace(model.with_generative(added), grids=frozendict(grids))


def derived_laws(model: Model) -> Iterator[tuple[str, SiteLaw]]:
    """The outcomes that are drawn from the program's densities as those stand."""
    for name in model.outcomes:
        own = model.generative[name].expression
        if isinstance(own, Derived) and isinstance(own.law, SiteLaw):
            yield name, own.law


def _switch(place: Place, value: int) -> Statement:
    return Statement(place, _CENSORS, Number(place, value))


class Censored(SiteLaw):
    """The outcome, given its simulated indicator."""

    def sample(self, values: Values, rng: Generator, draws: int) -> Array:
        x = super().sample(values, rng, draws)
        if not values[_CENSORS].all():
            return x
        is_kept = np.broadcast_to(values[self.indicator] == values[_REAL], x.shape)
        for cells, is_right in self.tails(values, draws):
            times, stays = values[OBSERVED][0, cells.position], is_kept[cells.address]
            family = cells.distribution.family
            if is_right:
                rest = replace(cells.distribution, upper=np.where(stays, np.inf, times))
            else:
                above = times + (isinstance(family, Univariate) and family.is_discrete)
                rest = replace(cells.distribution, lower=np.where(stays, -np.inf, above))
            x[cells.address] = np.where(stays, times, replace(cells, distribution=rest).sample(rng))
        return x

    def tails(self, values: Values, draws: int) -> Iterator[tuple[Known, bool]]:
        """The rows that the real data censor, and whether that is on the right."""
        real = {**values, self.indicator: values[_REAL]}
        for cells in self.cells(real, self.blank(real, draws)):
            if cells.censored is None or not cells.position.size:
                continue
            assert cells.site.density
            tail = cells.site.density.censored
            if not (
                isinstance(cells, Known)
                and isinstance(tail, tree.Call)
                and tail.name.endswith("cdf")
                and cells.distribution.lower is cells.distribution.upper is None
            ):
                raise BadValue(
                    "Only left and right censoring of a whole distribution is simulated."
                )
            yield cells, tail.name.endswith("lccdf")


@dataclass(frozen=True, eq=False)
class Indicator:
    """It has no density of its own, since the outcome's has the tails."""

    law: Censored

    def sample(self, values: Values, rng: Generator, draws: int) -> Array:
        real = values[_REAL]
        found, is_exact = np.repeat(real, draws, axis=0), np.ones(real.shape[1], bool)
        tails = [cells for cells, _ in self.law.tails(values, draws) if values[_CENSORS].all()]
        for cells in tails:
            is_exact[cells.position] = False
        if len(codes := np.unique(real[0, is_exact])) != 1 and tails:
            raise BadValue(f"No one value of `{self.law.indicator}` marks an uncensored row.")
        for cells in tails:
            assert cells.censored is not None
            before = found[cells.address]
            stays = rng.random(before.shape) < np.exp(cells.censored)
            found[cells.address] = np.where(stays, before, codes[0])
        return found
