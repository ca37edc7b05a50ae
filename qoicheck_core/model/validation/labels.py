"""Refuses a misspelt label. `==` would be false in every row, on both sides alike."""

from collections.abc import Collection, Iterator

from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.inputs.dates import respelt
from qoicheck_core.language.arrays import is_text
from qoicheck_core.language.syntax import (
    Call,
    Column,
    Name,
    Operation,
    Statement,
    Text,
    names_in,
    walk,
)
from qoicheck_core.model.model import Model


def check_labels(model: Model) -> None:
    on_grids = [*grid.statements for grid in model.grids.values()]
    compared: dict[str, dict[str, Place]] = {}
    for name, text in _comparisons([*model.statements.values(), *on_grids]):
        compared.setdefault(name, {})[text.value] = text.place
    calls = (
        n for s in model.generative.values() for n in walk(s.expression) if isinstance(n, Call)
    )
    coded = {use.name for call in calls if call.name == "codes" for use in names_in(call)}
    in_model = {name for name, _ in _comparisons([*model.generative.values()])}
    for name, asked in compared.items():
        fitted = _labels(model.generative[name]) if name in model.generative else {}
        given = {k: at for s in on_grids if s.name == name for k, at in _labels(s).items()}
        is_complete = fitted or name not in model.generative
        for label, place in asked.items() if is_complete else ():
            if (known := fitted | given) and label not in known:
                raise place.error(f"`{name}` is never `{label[:40]}`.{_advice(label, known)}")
        for label in sorted(respelt(given, fitted)):
            raise given[label].error(
                f"The data write `{label}` of `{name}` in another way.{_advice(label, fitted)}"
            )
        for label, place in given.items() if fitted and name in in_model - coded else ():
            if label not in fitted and label not in asked:
                raise place.error(
                    f"The label `{label[:40]}` of `{name}` is not in the data, and the model does "
                    f"not ask for it.{suggestion(label, fitted)}"
                )


def _advice(label: str, known: Collection[str]) -> str:
    if same := respelt([label], known):
        return f" That date has the label `{same[label]}`, so write that."
    return suggestion(label, known)


def _comparisons(statements: list[Statement]) -> Iterator[tuple[str, Text]]:
    for node in (*walk(statement.expression) for statement in statements):
        if isinstance(node, Operation) and node.symbol in ("==", "!="):
            for a, b in (node.operands, node.operands[::-1]):
                if isinstance(a, Name) and isinstance(b, Text):
                    yield a.name, b


def _labels(statement: Statement) -> dict[str, Place]:
    """The labels of a column, or all that are spelt out. Empty if others come from elsewhere."""
    expression = statement.expression
    if isinstance(expression, Column):
        column = expression.read()
        return dict.fromkeys(column.ravel().tolist(), expression.place) if is_text(column) else {}
    if names_in(expression):
        return {}
    return {node.value: node.place for node in walk(expression) if isinstance(node, Text)}
