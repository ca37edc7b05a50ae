"""Refuses what Stan would compute differently because a vector is a row.

Vectors here have no orientation. But `X[1]` is a row in Stan if `X` is a matrix, and a column if it
is an array of vectors, so such a vector is marked with where it came from.
"""

from collections.abc import Sequence

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.language.marks import Marked, marked, marks_of
from qoicheck_core.language.syntax import Expression, Name

_ROW = "a row"
_WRITTEN = "in brackets"  # A row in Stan, but also the only way to write a column here.
_KEEP_A_ROW = ("reverse", "sort_asc", "sort_desc", "cumulative_sum", "head", "tail")
_ADVICE = {
    "*": "Write `@` for the dot product, `cbind(a) @ rbind(b)` for the outer product, or "
    "`.*` to work by element.",
    "rep_matrix": "Write `rep_matrix(transpose(to_vector(x)), n)` for n rows, or "
    "`rep_matrix(to_vector(x), n)` for n columns.",
    "append_row": "Write `rbind` to stack rows, or give `append_row` each as `to_vector(x)` to "
    "join them end to end.",
    "append_col": "Write `cbind` for columns side by side, or `append_row` to join end to end.",
    "rows": "Write `length`.",
    "transpose": "Write `to_vector(x)` for a column, or `transpose(to_vector(x))` for one row.",
}


def as_written(value: Array) -> Array:
    """The value of `[...]`, marked as a vector in brackets if it is one."""
    return marked(value, row=_WRITTEN) if value.ndim == 2 else value


def as_named(value: Array, use: Name) -> Array:
    """A name's value, marked as a row if Stan declares it so or it was taken from a matrix."""
    if value.ndim != 2:
        return value
    if use.declared:
        return marked(value, row=_ROW if use.declared.endswith("row_vector") else None)
    return marked(value, row=None) if marks_of(value).row == _WRITTEN else value


def row_of(target: Expression) -> str | None:
    """The mark of a vector along the target's last axis. Two with the same mark are alike."""
    if not isinstance(target, Name):
        return f"of {id(target)}"
    if kind := target.declared:
        return _ROW if "matrix" in kind or "cholesky" in kind or "row_vector" in kind else None
    return f"of {target.name}"


def row_after(name: str, operands: Sequence[Array], *, by_element: bool) -> str | None:
    """The mark of the vector that an operator or function gives."""
    if not (by_element or name in _KEEP_A_ROW or name == "@"):
        return None
    rows = [marks_of(x).row for x in (operands[:1] if name == "@" else operands) if x.ndim == 2]
    taken = (row for row in rows if row not in (None, _WRITTEN))
    return next(taken, _WRITTEN if rows and all(rows) and name != "@" else None)


def check_rows(name: str, operands: Sequence[Array]) -> None:
    """Refuses an operator or function whose result in Stan depends on which vectors are rows."""
    if name == "*" and Marked not in map(type, operands):
        return
    if name in _ADVICE and _depends_on_rows(name, operands):
        subject = "`*` between a row and a vector" if name == "*" else "This"
        raise BadValue(
            f"{subject} depends in Stan on which vectors are rows, as `X[1]` and `[1, 2]` are, "
            f"but here they have no orientation. {_ADVICE[name]}"
        )


def _depends_on_rows(name: str, operands: Sequence[Array]) -> bool:
    rows = [marks_of(x).row for x in operands if x.ndim == 2]
    dimensions = {x.ndim - 1 for x in operands}
    is_taken = any(row not in (None, _WRITTEN) for row in rows)
    match name:
        case "*":  # Stan has no product of two rows or of two columns.
            return len({_ROW if row == _WRITTEN else row for row in rows}) > 1
        case "append_row":
            return dimensions == {1} and len(rows) > 1 and (is_taken or all(rows))
        case "append_col":  # Stan puts a number only beside a row.
            return dimensions == {0, 1} or (dimensions == {1} and (is_taken or all(rows)))
        case "transpose":
            return is_taken
    return any(rows)
