"""The interface of an engine: Stan's algorithms on one program."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Approximation, EngineName
from qoicheck_core.stan.data import DataRejected
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import tree
from qoicheck_core.statistics.ranks import thin

type Point = Mapping[str, Array]  # Each parameter's value, as the program declares it.


@dataclass(frozen=True)
class Nuts:
    """One run. Each chain takes `draws * thin` iterations after warm-up, and keeps `draws`.

    A warm-up under 150 iterations adapts only the step size, and one of 0 nothing.
    """

    seed: int
    chains: int
    warmup: int
    draws: int
    thin: int = 1
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    metric: str = "diag_e"
    start: Point | None = None
    inverse_metric: Array | None = None
    step_size: float | None = None
    keep_warmup: bool = False
    at_once: int = 1  # Chains that run in parallel. The draws do not depend on it.


@dataclass(frozen=True)
class Sample:
    columns: tuple[str, ...]  # Such as `tau` and `m[1,2]`.
    draws: Array  # Chain, draw, column.

    def positions(self, name: str) -> Array | None:
        """The column of each element of a variable, in its shape. An empty one has no columns."""
        return _positions(self.columns).get(name)

    def named(self, program: Program, wanted: int) -> dict[str, Array]:
        """Evenly spaced draws of each output."""
        rows = self.draws.reshape(-1, len(self.columns))
        rows = rows[thin(len(rows), wanted)]
        draws = {}
        for name, declared in program.outputs.items():
            if (positions := self.positions(name)) is not None:
                draws[name] = rows[:, positions]
            else:  # Stan writes no columns for an empty variable, so its shape is lost.
                draws[name] = np.empty((wanted, *[0] * len(declared.sizes)))
        return draws

    def point(self, program: Program, draw: int = -1) -> Point:
        """Of the first chain."""
        found = {name: self.positions(name) for name in program.parameters}
        row = self.draws[0, draw]
        return {name: np.empty(0) if at is None else row[at] for name, at in found.items()}


STATISTICS = ("divergent__", "treedepth__", "n_leapfrog__", "lp__")


@dataclass(frozen=True)
class NutsSample(Sample):
    statistics: Array  # Chain, draw, and each of `STATISTICS`.
    step_size: float  # These two are the first chain's, after warm-up.
    inverse_metric: Array | None

    @property
    def divergent(self) -> Array:
        return self.statistics[..., STATISTICS.index("divergent__")]

    @property
    def depth(self) -> Array:
        return self.statistics[..., STATISTICS.index("treedepth__")]

    @property
    def steps(self) -> Array:
        return self.statistics[..., STATISTICS.index("n_leapfrog__")]

    @property
    def log_density(self) -> Array:
        return self.statistics[..., STATISTICS.index("lp__")]


def joined(samples: Sequence[NutsSample], axis: int) -> NutsSample:
    """As more chains (axis 0) or more draws (axis 1), with the settings of the first."""
    draws = np.concatenate([sample.draws for sample in samples], axis)
    statistics = np.concatenate([sample.statistics for sample in samples], axis)
    return replace(samples[0], draws=draws, statistics=statistics)


@dataclass(frozen=True)
class Exploration:
    """A run's draws on the unconstrained scale, and the log density's gradient at each."""

    sample: NutsSample
    positions: Array
    gradients: Array


@dataclass(frozen=True)
class Mode:
    point: Point
    log_density: float
    hessian: Callable[[], Array]  # On the unconstrained scale.


class Posterior(Protocol):
    """A program with its data.

    Each call raises `DataRejected` for one name's value, and `DefinitionError` for any other
    refusal. If one chain fails, the whole run fails.
    """

    program: Program

    def sample(self, nuts: Nuts) -> NutsSample: ...

    def explore(self, nuts: Nuts) -> Exploration: ...

    def mode(self, seed: int) -> Mode:
        """By L-BFGS from a random start, with the Jacobian."""
        ...

    def approximate(self, method: Approximation, seed: int, draws: int) -> Sample: ...

    def generate(self, seed: int) -> Sample:
        """One draw of a program that has only generated quantities."""
        ...


class Engine(Protocol):
    name: EngineName
    version: str
    call_cost: int  # What starting a run costs, in a small model's gradients.

    def given(self, data: str, seed: int, *, fast: bool = False) -> Posterior:
        """`data` is Stan's JSON, and `seed` that of the first run.

        If `fast`, it may sum a likelihood by sufficient statistics. Only the rounding differs.
        """
        ...


def refusal(program: Program, message: str, *, before_sampling: bool) -> Exception:
    """What Stan said, with the place that it points to."""
    message = " ".join(message.split())[:600]
    if re.search("bad_alloc|Cannot allocate memory", message):
        return Place(program.field).error(limits.OUT_OF_MEMORY)
    named = re.search(r"variable name=(\w+)|^(\w+)(?:\[[^\]]*\])* (?:is|has) ", message)
    if before_sampling and named and (declared := program.data.get(named[1] or named[2])):
        return DataRejected(declared, re.sub(r" \(in '.*", "", message))
    if where := re.search(r" \(in '[^']*', line (\d+), column (\d+)[^)]*\)", message):
        place = program.at(int(where[1]), int(where[2]) + 1)
        return place.error(f"Stan stopped: {message.replace(where.group(), '').rstrip('.')}.")
    return _guess_place(program, message).error(f"Stan stopped: {message.rstrip('.')}.")


def _guess_place(program: Program, message: str) -> Place:
    """stanli gives no line. It is known all the same if only one can have said this."""
    statements = [node for node in tree.walk(program.tree) if isinstance(node, tree.Tilde)]
    calls = tree.calls_in(program.tree)
    found: list[tree.Node] = [call for call in calls if _rejects_with(call, message)]
    if not found and (density := re.search(r"(\w+)_lp[dm]f:", message)):
        found += [s.distribution for s in statements if s.distribution.name == density[1]]
        found += [call for call in calls if re.fullmatch(rf"{density[1]}_lu?p[dm]f", call.name)]
    return program.place(found[0].at) if len(found) == 1 else Place(program.field)


def _rejects_with(call: tree.Call, message: str) -> bool:
    match call:
        case tree.Call("reject" | "fatal_error", (tree.Literal(text), *_)) if text.strip('" '):
            return message.startswith(text.strip('" '))
    return False


@lru_cache(maxsize=8)
def _positions(columns: tuple[str, ...]) -> dict[str, Array]:
    elements: dict[str, dict[tuple[int, ...], int]] = {}
    for position, column in enumerate(columns):
        if match := re.fullmatch(r"(\w+)(?:\[([\d,]+)\])?", column):
            index = tuple(int(i) - 1 for i in match[2].split(",")) if match[2] else ()
            elements.setdefault(match[1], {})[index] = position
    tables = {}
    for name, by_index in elements.items():
        tables[name] = np.empty([last + 1 for last in max(by_index)], dtype=np.int64)
        for index, position in by_index.items():
            tables[name][index] = position
    return tables
