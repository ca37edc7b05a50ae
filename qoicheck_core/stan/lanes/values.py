"""Lanes, and the values and variables that have an entry for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue, check_size, describe, lift, shape_of
from qoicheck_core.stan.syntax.types import Unsized


class Ragged(Exception):
    """A size differs between the lanes. Those with the same `key` can go together."""

    def __init__(self, key: Array) -> None:
        self.key = key


def uniform(numbers: Array) -> int:
    """The one whole number that all the lanes have."""
    if len(numbers) > 1 and (numbers != numbers[0]).any():
        raise Ragged(numbers)
    return int(numbers[0])


@dataclass(frozen=True, eq=False)
class Lanes:
    """So many lanes, each of which comes from the lane `origin` of its `parent`."""

    count: int
    parent: Lanes | None = None
    origin: Array | None = None
    _origins: dict[Lanes, Array] = field(default_factory=dict)

    def picking(self, origin: Array) -> Lanes:
        """Some of these lanes, or several of each."""
        check_size((len(origin),))
        return Lanes(len(origin), self, origin)

    def within(self, outer: Lanes) -> Array:
        """The lane of `outer` that each comes from."""
        if outer not in self._origins:
            if outer is self or self.parent is None or self.origin is None:
                self._origins[outer] = np.arange(self.count)
            elif outer is self.parent:
                return self.origin
            else:
                self._origins[outer] = self.parent.within(outer)[self.origin]
        return self._origins[outer]


@dataclass(frozen=True)
class Value:
    """Numbers with Stan's type for them. The first axis has length 1 if all lanes share them."""

    array: Array
    kind: Unsized

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.array)


@dataclass(eq=False)
class Variable:
    """A value in the lanes where it was declared. It is changed in place only if `is_own`."""

    array: Array
    kind: Unsized
    lanes: Lanes
    is_own: bool = False

    def whole(self, lanes: Lanes) -> Value:
        self.is_own = False
        if len(self.array) == 1 or lanes is self.lanes:
            return Value(self.array, self.kind)
        check_size((lanes.count, *shape_of(self.array)))
        return Value(self.array.take(lanes.within(self.lanes), axis=0), self.kind)

    def part(self, lanes: Lanes, indices: Sequence[Array]) -> Array:
        """What the indices pick. Each is a number or a vector in each lane, from 1."""
        is_shared = len(self.array) == 1
        if (is_shared or lanes is self.lanes) and all(len(index) == 1 for index in indices):
            found = self.array
            for axis, index in reversed([*enumerate(self._positions(indices), start=1)]):
                check_size((*found.shape[:axis], index.size, *found.shape[axis + 1 :]))
                found = found.take(index[0], axis=axis)
            return found
        address = self._address(
            np.zeros(1, int) if is_shared else lanes.within(self.lanes), indices
        )
        rest = self.array.shape[len(indices) + 1 :]
        check_size((*address.shape, *rest))
        return self.array.reshape(-1, *rest).take(address, axis=0)

    def store(self, lanes: Lanes, indices: Sequence[Array], value: Array, *, adds: bool) -> None:
        """Sets or `adds` to what the indices pick. Several lanes may add to one element."""
        if len(indices) == 1 and np.array_equal(indices[0], [np.arange(self.array.shape[1]) + 1]):
            indices = ()
        if not indices and lanes is self.lanes:
            _check_shapes(shape_of(self.array), value, adds)
            self.array = self.array + lift(value, self.array.ndim - 1) if adds else value
            self.is_own = False
            return
        count = self.lanes.count
        is_shared = lanes is self.lanes and max(map(len, (self.array, value, *indices))) == 1
        if not self.is_own or len(self.array) != (1 if is_shared else count):
            shape = check_size((1 if is_shared else count, *shape_of(self.array)))
            self.array, self.is_own = np.broadcast_to(self.array, shape).copy(), True
        address = self._address(
            np.zeros(1, int) if is_shared else lanes.within(self.lanes), indices
        )
        rest = self.array.shape[len(indices) + 1 :]
        _check_shapes(shape := (*address.shape[1:], *rest), value, adds)
        flat, value = self.array.reshape(-1, *rest), lift(value, len(shape))
        if adds:
            np.add.at(flat, address, value)
        else:
            flat[address] = value

    def _positions(self, indices: Sequence[Array]) -> list[Array]:
        positions = []
        for index, length in zip(indices, shape_of(self.array), strict=False):
            if index.size and not 1 <= index.min() <= index.max() <= length:
                wrong = index[~((index >= 1) & (index <= length))][0]
                raise BadValue(f"Index {wrong:g} is outside 1 to {length}.")
            positions.append(index.astype(np.intp) - 1)
        return positions

    def _address(self, lane: Array, indices: Sequence[Array]) -> Array:
        """The flat positions among the leading axes: by lane, and by each vector's elements."""
        address = lane
        for index, length in zip(self._positions(indices), shape_of(self.array), strict=False):
            address = address[..., np.newaxis] if index.ndim > 1 else address
            between = [1] * (address.ndim - index.ndim)
            address = address * length + index.reshape(len(index), *between, *index.shape[1:])
        return address


def _check_shapes(wanted: tuple[int, ...], value: Array, adds: bool) -> None:
    if shape_of(value) != wanted and not (adds and value.ndim == 1):
        raise BadValue(f"Expected {describe(wanted)}, but found {describe(shape_of(value))}.")
