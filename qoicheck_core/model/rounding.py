"""Which values are equal up to the rounding of their terms.

A sum that cancels is 0 only up to the size of its terms, and a quantity can be far smaller than
that in its own right. So each operation is repeated on operands that are moved by their own
rounding, as in stochastic arithmetic.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.evaluator import Scope, evaluate
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.labels import labelled, labels_of
from qoicheck_core.language.syntax import Call, Expression, Index, Name, Operation
from qoicheck_core.model.graph import Node, Rule, reachable
from qoicheck_core.model.sides import Side
from qoicheck_core.statistics.ranks import ties

_SLACK = 1e-13  # Of each term: some 500 roundings, since other draws have larger terms.
_NEAR = 1e-8  # Of the largest value in sight. Values farther apart need no closer look.
_VARYING = 1e-3  # Among draws that spread farther, some are near the value by chance.
_NOT_BY_CHANCE = 1e-6  # Of their spread. A tie among them is nearer than that.
_DRAWS = 4
_TRIES = 3
_LARGEST_RESIDUE = 1e-9

type Terms = Sequence[tuple[Side, Node]]  # Where the values came from.


def ties_by_terms(value: Array, draws: Array, terms: Terms = ()) -> Array:
    """Which draws tie with the value. `draws` is draw by element, and `value` may be too."""
    tied = ties(value, draws)
    with np.errstate(all="ignore"):
        distance = np.abs(draws - value)
        largest = max([1.0, *(side.largest_shared() for side, _ in terms)])
        near, farthest = _NEAR * largest, np.fmax.reduce(distance, axis=0)
        varies = farthest > max(near, _VARYING)
        near = np.where(varies, np.fmin(near, _NOT_BY_CHANCE * farthest), near)
        if not (~tied & (distance < near)).any():
            return tied
        tied |= _are_residues(np.vstack([value, draws]))
        if terms and not tied.all():
            errors, shares = _rounding(terms, draws.shape[1])
            size = np.maximum(np.abs(value), np.abs(draws))
            tied |= distance <= np.minimum(errors, shares * size)
    return tied


def _are_residues(values: Array) -> Array:
    """Whether each column is what a cancelled sum leaves, where its terms are not to be seen.

    Such values lie closely about 0, and have only a few of their 53 bits.
    """
    mantissa = np.frexp(values)[0]
    short, shortened = (np.ldexp(mantissa, bits) % 1 == 0 for bits in (16, 40))
    low, high = values.min(axis=0), values.max(axis=0)
    mostly_short = (short & (values != 0)).sum(axis=0) > (~short).sum(axis=0)
    about_zero = (low <= 0) & (high >= 0) & (high - low < _LARGEST_RESIDUE)
    return about_zero & mostly_short & shortened.all(axis=0)


def _rounding(terms: Terms, elements: int) -> tuple[Array, Array]:
    """Each element's largest error at a few draws, and its largest share of the value."""
    errors, shares = np.zeros(elements), np.zeros(elements)
    for side, node in terms:
        for draw in range(min(side.draws, _DRAWS)):
            with suppress(DefinitionError):  # A new simulation may fail where the first did not.
                found = _at_draw(side, node, draw)
                if found.value.size == elements:
                    errors = np.fmax(errors, found.error.ravel())
                    shares = np.fmax(shares, (found.error / np.abs(found.value)).ravel())
    return errors, shares


@dataclass(frozen=True)
class _Rounded:
    value: Array
    error: Array

    @classmethod
    def of(cls, value: Array, inherited: Array | float = 0.0) -> _Rounded:
        """A value with its own rounding. Whole numbers, conditions and text have none."""
        if value.dtype != float:
            return cls(value, np.zeros(value.shape))
        error = np.asarray(_SLACK * np.abs(value) * ~_is_whole(value) + inherited)
        return cls(value, np.where(np.isfinite(error), error, 0))

    def moved(self, rng: np.random.Generator) -> Array:
        if not self.error.any():
            return self.value
        step = self.error * rng.standard_normal(self.error.shape)
        return labelled(self.value + step, labels_of(self.value))


def _is_whole(x: Array) -> Array:
    """Whether it is whole, and not so far from 0 that rounding alone makes it so."""
    return (np.floor(x) == x) & (np.abs(x) * _SLACK < 1)


def _at_draw(side: Side, root: Node, draw: int) -> _Rounded:
    values = side.jointly(reachable([root]), range(draw, draw + 1))
    rng = side.stream("rounding", str(draw))

    @cache
    def rounded(node: Node) -> _Rounded:
        value = values[node]
        if isinstance(node, Rule) and not (node.statement.drawn or node.fitted):
            found = _follow(node.statement.expression, lambda use: rounded(node.inputs[use]), rng)
            if found.value.size == 1 or found.value.shape == value.shape:
                return _Rounded(value, np.broadcast_to(found.error, value.shape))
        return _Rounded.of(value)

    return rounded(root)


def _follow(
    node: Expression, lookup: Callable[[Name], _Rounded], rng: np.random.Generator
) -> _Rounded:
    if isinstance(node, Name):
        return lookup(node)
    operands, hollow = _operands(node)

    def at(values: Sequence[Array]) -> Array:
        given = dict(zip(hollow.children(), values, strict=False))
        return evaluate(
            hollow, Scope(lambda use: given[use] if use in given else lookup(use).value)
        )

    parts = [_follow(operand, lookup, rng) for operand in operands]
    value = at([part.value for part in parts])
    error = np.zeros(value.shape)
    for _ in range(_TRIES if value.dtype == float and any(p.error.any() for p in parts) else 0):
        with suppress(DefinitionError):  # A size or a probability may not bear moving.
            if (other := at([part.moved(rng) for part in parts])).shape == value.shape:
                is_jump = _is_whole(other) & _is_whole(value)  # As of `floor`.
                error = np.fmax(error, np.where(is_jump, 0, np.abs(other - value)))
    return _Rounded.of(value, error)


def _operands(node: Expression) -> tuple[tuple[Expression, ...], Expression]:
    """Its operands, and a copy whose first children are names that stand for them."""

    def names(operands: tuple[Expression, ...]) -> tuple[Expression, ...]:
        return tuple(Name(operand.place, "operand") for operand in operands)

    if isinstance(node, Operation):
        return node.operands, replace(node, operands=names(node.operands))
    if isinstance(node, Call) and node.name in FUNCTIONS:
        return node.arguments, replace(node, arguments=names(node.arguments))
    if isinstance(node, Index):
        return (node.target,), replace(node, target=Name(node.place, "operand"))
    return (), node
