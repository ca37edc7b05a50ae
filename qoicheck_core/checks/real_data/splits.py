"""Which rows each fit sees, and which it is tested on."""

from dataclasses import dataclass

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.language.labels import factorize
from qoicheck_core.language.streams import stream
from qoicheck_core.model.validation.names import checked

_BLOCK_EXPONENT = 0.49  # Li and Huggins (2024) take this power of the rows as the blocks.


@dataclass(frozen=True)
class Split:
    """Each row has a `block`, and is `held` or not. Those of the block `number` take part."""

    label: str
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


def holdout_splits(whole: RealData) -> list[Split]:
    holdout, rows = whole.definition.holdout, _rows(whole)
    if holdout.table is not None:
        assert whole.names.observed
        held = np.arange(rows) >= (whole.names.observed.own_rows or 0)
        return [Split("", np.zeros(rows, int), held)]
    order, units, what = _shuffled(whole, holdout.by, "holdout.by")
    blocks = (
        max(2, int(units**_BLOCK_EXPONENT)) if holdout.divided is True else holdout.divided or 1
    )
    if units < 2 * blocks:
        need = f"{blocks} blocks need" if holdout.divided else "A split needs"
        raise Place("holdout").error(f"{need} {2 * blocks} {what}, and there are {units}.")
    position, block = np.divmod(order, blocks)
    sizes = (units - 1 - block) // blocks + 1
    held = position < np.clip(np.round(sizes * (holdout.fraction or 0.5)), 1, sizes - 1)
    return [Split(f"block {i + 1}" * (blocks > 1), block, held, i) for i in range(blocks)]


def fold_splits(whole: RealData) -> list[Split]:
    """Without `folds`, each group is a fold."""
    definition = whole.definition
    order, units, what = _shuffled(whole, definition.folds_by, "folds_by")
    folds = definition.folds or units
    if not 2 <= folds <= min(units, limits.FITS):
        most = f"There are {units:,} {what}, so give from 2 to {min(units, limits.FITS):,} `folds`."
        place = Place("folds" if definition.folds else "folds_by")
        raise place.error(most if units > 1 else f"Folds need at least two {what}.")
    fold = order % folds
    return [Split(f"fold {i + 1}", fold, fold, i, is_fold=True) for i in range(folds)]


def groups_of(setting: RealData) -> Array | None:
    """A number for each row, where groups are left out whole."""
    definition = setting.definition
    by = {"holdout": definition.holdout.by, "cross_validation": definition.folds_by}
    return _shuffled(setting, text, "by")[0] if (text := by.get(definition.kind)) else None


def _rows(whole: RealData) -> int:
    observed = whole.names.observed
    if not observed or not observed.rows:
        found = f" Here {observed.lengths}." if observed else ""
        raise Place("observed").error(f"Holding rows out needs a table of them.{found}")
    return observed.rows


def _shuffled(whole: RealData, by: str | None, field: str) -> tuple[Array, int, str]:
    """For each row, its own or its group's place in a random order. Then their number and name."""
    rows = _rows(whole)
    index = np.arange(rows)
    if by:
        groups = whole.evaluate(checked(whole.names, by, field))
        if groups is None or shape_of(groups) != (rows,):
            raise Place(field).error("Expected a column, with a group for each row.")
        index = factorize(np.asarray(groups[0]))[1]
    units = int(index.max()) + 1
    order = stream(whole.definition.seed, 0, "split").permutation(units)
    return order[index], units, "groups" if by else "rows"
