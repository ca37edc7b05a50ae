"""Which rows each fit sees, and which it is tested on."""

from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.language.labels import factorize
from qoicheck_core.language.streams import stream
from qoicheck_core.model.validation.names import checked


@dataclass(frozen=True)
class Split:
    """The rows of one fit. Those whose `block` is `number` take part, `held` out or fitted."""

    block: Array
    held: Array
    number: int = 0
    is_fold: bool = False  # Then the block is held out, and all the others are fitted.

    @property
    def rows(self) -> tuple[Array, Array]:
        """The positions of the fitted rows, and of the held-out ones."""
        within = self.block == self.number
        sides = (~within, within) if self.is_fold else (within & ~self.held, within & self.held)
        return np.flatnonzero(sides[0]), np.flatnonzero(sides[1])


def groups_by(whole: RealData, by: str | None, field: str) -> Array | None:
    """A number for each row's group, where groups are left out whole."""
    return shuffled(whole, by, field)[0] if by else None


def row_count(whole: RealData) -> int:
    observed = whole.model.observed
    if not observed or not observed.rows:
        found = f" Here {observed.lengths}." if observed else ""
        raise Place("observed").error(f"Holding rows out needs a table of them.{found}")
    return observed.rows


def shuffled(whole: RealData, by: str | None, field: str) -> tuple[Array, int, str]:
    """For each row, its own or its group's place in a random order. Then their number and name."""
    rows = row_count(whole)
    index = np.arange(rows)
    if by:
        groups = whole.evaluate(checked(whole.model, by, field))
        if groups is None or shape_of(groups) != (rows,):
            raise Place(field).error("Expected a column, with a group for each row.")
        index = factorize(np.asarray(groups[0]))[1]
    units = int(index.max()) + 1
    order = stream(whole.definition.seed, 0, "split").permutation(units)
    return order[index], units, "groups" if by else "rows"
