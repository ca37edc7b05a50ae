"""Functions that summarise each row, or each column, of a matrix."""

from collections.abc import Callable

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import with_dimensions
from qoicheck_core.language.functions.registry import FUNCTIONS, function

_SUMMARIES = "sum", "mean", "median", "min", "max", "sd", "variance", "prod"
KEPT_AXIS: dict[str, int] = {}  # For each function, the matrix's axis that its result runs along.


def _along(axis: int, summary: str, m: Array, *more: Array) -> Array:
    """The summary of each line of the matrix, which it is given as if that were a draw."""
    lines = with_dimensions(m, 2).swapaxes(1, 1 + axis)
    draws, count, length = lines.shape
    found = FUNCTIONS[summary].apply(lines.reshape(draws * count, length), *more)
    return found.reshape(draws, count)


def _add(prefix: str, axis: int) -> None:
    def plain(summary: str) -> Callable[[Array], Array]:
        return lambda m: _along(axis, summary, m)

    def quantiles(m: Array, p: Array) -> Array:
        return _along(axis, "quantile", m, with_dimensions(p, 0))

    functions: dict[str, Callable[..., Array]] = {name: plain(name) for name in _SUMMARIES}
    for summary, f in (functions | {"quantile": quantiles}).items():
        function("Matrices", name := f"{prefix}_{summary}s")(f)
        KEPT_AXIS[name] = axis


_add("row", 0)
_add("col", 1)
