"""Tells `by=g` the model's levels of `g`. A summary is paired with a parameter by position."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from qoicheck_core.base.errors import Place
from qoicheck_core.language.syntax import (
    Call,
    Expression,
    Grouping,
    Index,
    Name,
    Number,
    Operation,
    Statement,
    columns_in,
    names_in,
    rewritten,
    walk,
)
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax.printing import printed

type _Source = tuple[Expression, Literal["order", "levels", "size"]]


class Orders:
    def __init__(self, model: Iterable[Statement], program: Program) -> None:
        self._model = {statement.name: statement for statement in model}
        self._program = program
        self._of: dict[str, _Source] = {}
        for name, source in (*self._coded(), *self._sized()):
            self._of.setdefault(name, source)

    def _coded(self) -> Iterator[tuple[str, _Source]]:
        """The lists that `codes` is given, then the columns that it learns from."""
        learnt: list[tuple[str, _Source]] = []
        for statement in self._model.values():
            for node in walk(statement.expression):
                match node:
                    case Call(name="codes", arguments=(Name(grid=None) as column,)):
                        given = dict(node.keywords)
                        if "order" in given:
                            yield column.name, (given["order"], "order")
                        elif "levels" in given:
                            yield column.name, (given["levels"], "levels")
                        elif statement.place.field == "data":
                            learnt.append((column.name, (column, "levels")))
        yield from learnt

    def _sized(self) -> Iterator[tuple[str, _Source]]:
        """The size of the parameter that a name indexes, or that bounds it in the program."""
        outputs, sizes = self._program.outputs, []
        for node in (*walk(statement.expression) for statement in self._model.values()):
            match node:
                case Index(target=Name(name=name)) if name in outputs:
                    pairs = zip(node.indices, outputs[name].sizes, strict=False)
                    sizes += [(i.name, size, i.place) for i, size in pairs if isinstance(i, Name)]
        of_outputs = {*declared.sizes for declared in outputs.values()}
        for name, declared in self._program.data.items():
            bounds = {printed(constraint) for constraint in declared.type.constraints}
            within = (size for size in of_outputs if bounds == {"lower=1", f"upper={size}"})
            sizes += [
                (name, size, declared.place) for size in within if declared.type.base == "int"
            ]
        for name, size, place in sizes:
            if expression := self._size(size, place):
                yield name, (expression, "size")

    def _size(self, text: str, place: Place) -> Expression | None:
        if text.isdecimal():
            return Number(place, float(text))
        return Name(place, text) if text in self._program.data else None

    def applied(self, statement: Statement) -> Statement:
        def grouping(column: Expression) -> Expression:
            if not isinstance(column, Name) or column.name not in self._of:
                return column
            levels, kind = self._of[column.name]
            if self._reads(levels, statement.name):
                return column
            # A copy, since a grid may freeze a name in one place and not in another.
            levels = rewritten(replace(statement, expression=levels), lambda node: node).expression
            return Grouping(column.place, column, levels, kind)

        def follow(node: Expression) -> Expression:
            if not isinstance(node, Call) or node.name == "seq":
                return node
            if (by := dict(node.keywords).get("by")) is None:
                return node
            columns = tuple(map(grouping, columns_in(by)))
            if columns and isinstance(by, Operation):
                by = replace(by, operands=columns)
            elif columns and isinstance(by, Call):
                by = replace(by, arguments=columns)
            return replace(
                node, keywords=tuple((dict(node.keywords) | {"by": grouping(by)}).items())
            )

        return rewritten(statement, follow) if self._of else statement

    def _reads(self, expression: Expression, name: str) -> bool:
        """Whether it depends on the name, as a size may on a summary."""
        seen, pending = set(), names_in(expression)
        while pending:
            if (use := pending.pop()).name not in seen and not use.grid:
                seen.add(use.name)
                pending += names_in(s.expression) if (s := self._model.get(use.name)) else []
        return name in seen
