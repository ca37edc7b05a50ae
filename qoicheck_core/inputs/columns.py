"""An uploaded table's columns as statements, so that they are names like any other."""

from collections.abc import Collection, Mapping
from functools import partial

from qoicheck_core.errors import Place
from qoicheck_core.inputs.stan_json import JsonTable, is_json
from qoicheck_core.inputs.table import Table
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
        self.rows = table.rows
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
