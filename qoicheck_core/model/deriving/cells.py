"""A site where the program reaches it: some elements of a variable, with their distribution."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, align, constant, lift
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.applied import Distribution
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.model.deriving.inversion import OverIntegers, OverTheLine
from qoicheck_core.model.deriving.mixtures import CountMixture, Mixture
from qoicheck_core.model.deriving.sites import CANDIDATE, SUM, Site
from qoicheck_core.model.deriving.terms import Density, subject
from qoicheck_core.stan.lanes import builtins
from qoicheck_core.stan.lanes.library import library
from qoicheck_core.stan.lanes.machine import Frame
from qoicheck_core.stan.lanes.values import Lanes, Value, Variable
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.types import INT, REAL, Unsized


@dataclass(frozen=True)
class Cells(ABC):
    """`draw` has each lane's draw, and `position` its elements' places in the flattened variable.

    Values go in and out in the shape of `position`, with an entry for each lane.
    """

    site: Site
    draw: Array
    position: Array
    weight: Array
    censored: Array | None  # What the program adds in place of the density.

    @property
    def address(self) -> tuple[Array, Array]:
        return lift(self.draw, self.position.ndim - 1), self.position

    @property
    def dimensions(self) -> int:
        """Those of one observation."""
        return 0

    @abstractmethod
    def log_density(self, x: Array) -> Array: ...

    @abstractmethod
    def sample(self, rng: Generator) -> Array: ...

    @abstractmethod
    def mean(self) -> Array: ...


@dataclass(frozen=True)
class Known(Cells):
    """Those whose distribution the language has."""

    distribution: Distribution

    @property
    def dimensions(self) -> int:
        return self.distribution.family.dimensions

    def log_density(self, x: Array) -> Array:
        return self.distribution.logpdf(x)

    def sample(self, rng: Generator) -> Array:
        shape = self.position.shape[1 : self.position.ndim - self.dimensions]
        drawn = replace(self.distribution, size=shape).sample(rng, len(self.draw))
        if drawn.shape[1:] != self.position.shape[1:]:
            raise BadValue("The variate is repeated against a longer argument.")
        return drawn

    def mean(self) -> Array:
        return lift(self.distribution.mean(), self.position.ndim - 1)


@dataclass(frozen=True)
class General(Cells):
    """Those whose density is a `body` of statements, with a lane for each element."""

    frame: Frame
    body: tuple[tree.Statement, ...]
    least: int | None  # Of whole numbers. None for a real.
    drawing: tree.Call | None = None  # A quicker way to draw, where the library has one.

    def log_density(self, x: Array) -> Array:
        return self._in(self.frame, x)

    def sample(self, rng: Generator) -> Array:
        if self.drawing:
            frame = replace(self.frame, machine=replace(self.frame.machine, rng=rng))
            return frame.value(self.drawing).array
        return self._method.sample(rng)

    def mean(self) -> Array:
        return self._method.mean()

    @cached_property
    def _method(self) -> OverIntegers | OverTheLine | Mixture:
        count = self.frame.lanes.count

        def in_lanes(x: Array, lanes: Array) -> Array:
            return self._in(self.frame if len(lanes) == count else self.frame.picking(lanes), x)

        with suppress(BadValue):  # A probe may be no category of the outcome.
            mixture = (Mixture if self.least is None else CountMixture)(self.frame, self._in)
            if mixture.is_exact():
                return mixture
        if self.least is None:
            return OverTheLine(in_lanes, count)
        return OverIntegers(in_lanes, count, self.least)

    def _in(self, frame: Frame, x: Array) -> Array:
        kind = REAL if self.least is None else INT
        frame = frame.having(**{CANDIDATE: Value(x, kind), SUM: Value(constant(0), REAL)})
        frame = frame.having(**{name: frame.value(tree.Variable(name)) for name in self._scratch})
        frame.run(self.body)
        return np.broadcast_to(frame.variables[SUM].array, frame.lanes.count)

    @cached_property
    def _scratch(self) -> set[str]:
        """The outer variables that it assigns to, of which each lane needs a copy."""
        written = (n.target for n in tree.walk(*self.body) if isinstance(n, tree.Assign))
        return {*tree.assigned(target) for target in written} & self.frame.variables.keys()


@dataclass(frozen=True)
class Reached:
    """A site in a frame. `draws` are the outermost lanes, and `bounds` cut its distribution."""

    site: Site
    frame: Frame
    draws: Lanes
    shape: tuple[int, ...]
    least: int | None
    bounds: Mapping[str, Array]

    def cells(self) -> Cells:
        site, frame, density = self.site, self.frame, self.site.density
        if density is None:
            return General(site, *self._common(), frame.frozen(), site.body, self.least)
        arguments = [*map(frame.value, density.arguments)]
        if density.family in DISTRIBUTIONS and density.family not in self._own_families:
            return Known(site, *self._common(), self._distribution(density, arguments))
        return self._by_function(density, arguments)

    @property
    def _own_families(self) -> set[str]:
        return {name.rpartition("_")[0] for name in self.frame.machine.functions}

    def _common(self) -> tuple[Array, Array, Array, Array | None]:
        frame, site = self.frame, self.site
        weight = frame.value(site.weight).array if site.weight else constant(1)
        tail = site.density and site.density.censored
        censored = replace(frame, sums=False).value(tail).array if tail else None
        return frame.lanes.within(self.draws), self._position, weight, censored

    @cached_property
    def _position(self) -> Array:
        places = np.arange(np.prod(self.shape, dtype=int), dtype=float).reshape(1, *self.shape)
        return self._at_part(places).astype(np.intp)

    def _at_part(self, whole: Array) -> Array:
        name = subject(self.site.part) or ""
        variable = Variable(whole, self.frame.variables[name].kind, self.draws)
        frame = replace(self.frame, variables=self.frame.variables | {name: variable})
        return frame.value(self.site.part).array

    def _distribution(self, density: Density, arguments: list[Value]) -> Distribution:
        variate = self.frame.value(density.variate).array
        found = builtins.distribution(density.family, variate, [x.array for x in arguments])
        if not isinstance(found.family, Univariate):
            return found
        lower, upper = (
            self.frame.value(end).array if end else None for end in (density.lower, density.upper)
        )
        if lower is not None and density.is_lower_open and found.family.is_discrete:
            lower = lower + 1
        ends = {"lower": lower, "upper": upper}
        for side, bound in self.bounds.items():
            one = Variable(bound, REAL, self.draws)
            own = self._at_part(bound) if bound.ndim > 1 else one.whole(self.frame.lanes).array
            narrower = np.maximum if side == "lower" else np.minimum
            ends[side] = own if (end := ends[side]) is None else narrower(*align(own, end))
        return replace(found, lower=ends["lower"], upper=ends["upper"])

    def _by_function(self, density: Density, arguments: list[Value]) -> General:
        """A density that is a function of the program, with a lane for each element."""
        if density.lower or density.upper or self.bounds:
            raise BadValue(f"A truncated `{density.family}` cannot be derived.")
        draw, position, weight, censored = self._common()
        name = f"{density.family}_{'lpdf' if self.least is None else 'lpmf'}"
        frame, variate = replace(self.frame, variables={}), tree.Variable(CANDIDATE)
        names = builtins.slots(len(arguments))
        given: tuple[tree.Expression, ...] = variate, *names
        if position.ndim > 1:
            count, overloads = position.shape[1], self.frame.machine.functions.get(name, ())
            wanted = min(
                ([Unsized.of(a.type) for a in f.arguments] for f in overloads),
                key=lambda kinds: kinds[0].dimensions,
            )
            is_whole = bool(wanted[0].dimensions)
            split = [
                x.shape[:1] == (count,) and (is_whole or len(x.shape) > kind.dimensions)
                for x, kind in zip(arguments, wanted[1:], strict=False)
            ]
            lanes = len(draw), count
            draw, position, weight = (
                np.broadcast_to(lift(x, 1), lanes).ravel() for x in (draw, position, weight)
            )
            censored = censored if censored is None else np.broadcast_to(censored, lanes).ravel()
            frame, arguments = frame.by_element(count, arguments, split)
            if is_whole:  # The function takes vectors, so it gets vectors of one element.
                pairs = zip(given, wanted, (True, *split), strict=True)
                given = tuple(_of_one(x, kind) if is_split else x for x, kind, is_split in pairs)
        frame = frame.having(**{str(i): value for i, value in enumerate(arguments)})
        body = (tree.Assign(tree.Variable(SUM), "=", tree.Call(name, given)),)
        drawing = tree.Call(f"{density.family}_rng", names)
        is_ours = any(function.name == drawing.name for function in library())
        common = draw, position, weight, censored
        return General(self.site, *common, frame, body, self.least, drawing if is_ours else None)


def _of_one(element: tree.Expression, kind: Unsized) -> tree.Expression:
    if kind.arrays:
        return tree.Container("{", (element,))
    row = tree.Container("[", (element,))
    return tree.Unary("'", row) if kind.base == "vector" else row
