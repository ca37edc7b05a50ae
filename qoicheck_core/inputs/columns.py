"""An uploaded table's columns as statements, so that they are names like any other."""

from collections.abc import Collection, Mapping
from functools import cache, partial

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.markup import is_json
from qoicheck_core.inputs.dates import respelt
from qoicheck_core.inputs.layout import refuse_total
from qoicheck_core.inputs.stan_json import JsonTable
from qoicheck_core.inputs.table import Table
from qoicheck_core.language.arrays import is_text
from qoicheck_core.language.labels import why_text
from qoicheck_core.language.syntax import Column, Statement
from qoicheck_core.stan.program import Declaration


class Columns:
    """Only the `wanted` names become statements.

    A header that differs in letter case gives a name among `open_names`, which nothing else gives.
    """

    def __init__(
        self,
        text: str,
        field: str,
        wanted: Collection[str],
        open_names: Collection[str],
        declared: Mapping[str, Declaration] | None = None,
    ) -> None:
        self.place = Place(field)
        table = (
            JsonTable(text, field, declared or {})
            if is_json(text)
            else Table(text, field, open_names)
        )
        if isinstance(table, Table):
            refuse_total(table.layout, field)
        self.rows = table.rows
        self.own_rows = table.rows  # Before any that were appended.
        self.lengths = table.lengths() if isinstance(table, JsonTable) else ""
        self.names = [name for name in table.names if name]
        by_case = {name.lower(): name for name in sorted(open_names) if name not in self.names}
        self.statements: dict[str, Statement] = {}
        for header in dict.fromkeys(self.names):
            name = header if header in wanted else by_case.get(header.lower())
            if name in self.statements:
                raise self.place.error(f"Two columns differ from `{name}` only in letter case.")
            if name:
                column = Column(self.place, partial(table.read, header))
                self.statements[name] = Statement(self.place, name, column)

    def append(self, other: Columns) -> None:
        """The other table's rows follow this one's."""
        if not (self.rows and other.rows):
            raise (other if self.rows else self).place.error("Expected columns of one length.")
        self.rows += other.rows
        for name in self.statements:
            read = cache(partial(self._joined, self.statements[name], other))
            self.statements[name] = Statement(self.place, name, Column(self.place, read))

    def _joined(self, statement: Statement, other: Columns) -> Array:
        first = column_of(statement)
        if first.shape[:1] != (self.own_rows,):  # A constant in Stan's JSON.
            return first
        if (name := statement.name) not in other.statements:
            raise other.place.error(f"It has no column `{name}`, which `observed` has.")
        second = np.atleast_1d(column_of(other.statements[name]))
        for table, own, theirs in ((self, first, second), (other, second, first)):
            if is_text(own) and not is_text(theirs):
                raise table.place.error(
                    f"The column `{name}` holds text, such as {why_text(own[np.newaxis])}, but in "
                    "the other table it holds numbers."
                )
        if first.shape[1:] != second.shape[1:] or len(second) != other.rows:
            raise other.place.error(f"`{name}` has another shape than in `observed`.")
        if is_text(first) and (same := respelt(second.flat, first.flat)):
            second = np.array([same.get(x, x) for x in second.flat], object).reshape(second.shape)
        return np.concatenate([first, second])


def column_of(statement: Statement) -> Array:
    assert isinstance(statement.expression, Column)
    return statement.expression.read()
