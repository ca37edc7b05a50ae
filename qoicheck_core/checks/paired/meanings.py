"""What a compared name means: its formula, and the population that it summarises."""

from collections.abc import Iterable

from qoicheck_core.language.signatures import EXPECTED
from qoicheck_core.language.syntax import Call, Expression, Name, Number
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import Model
from qoicheck_core.records.outline import Meaning, Pair

_SUMMARIES = {
    "mean": "mean",
    "median": "median",
    "sum": "total",
    "sd": "SD",
    "variance": "variance",
}


def meanings(model: Model, pairs: Iterable[Pair]) -> tuple[Meaning, ...]:
    """Those of the names that `compare` and `explore` list."""
    names = (*(pair.prior, pair.posterior) for pair in pairs if pair.family != "automatic")
    return tuple(_meaning(model, name) for name in dict.fromkeys(names))


def _meaning(model: Model, name: str) -> Meaning:
    if name in model.outputs:
        block = model.outputs[name].block
        return Meaning(name=name, formula=f"In the program's {block}")
    if not (statement := model.statements.get(name)):
        return Meaning(name=name, formula=name)
    text = model.definition.quantities.get(name) or statement.place.source or name
    return Meaning(
        name=name,
        formula=" ".join(text.split())[:300],
        population=_words(model, statement.expression),
    )


def _words(model: Model, expression: Expression) -> str:
    match expression:
        case Call(name=summary, arguments=(Name(name=name, grid=str(grid)),), keywords=keywords):
            if summary in _SUMMARIES:
                given = dict(keywords)
                weighted = "weighted " if "weights" in given else ""
                by = f", by `{by.name}`" if isinstance(by := given.get("by"), Name) else ""
                rows = _rows(model, model.grids[grid])
                what = f"`{name}`".replace(f"`{EXPECTED} ", "the expected `")
                return f"the {weighted}{_SUMMARIES[summary]} of {what} over {rows}{by}"
    return ""


def _rows(model: Model, grid: Grid) -> str:
    parameters = {*model.of_prior(), *model.program.parameters}
    drawn = [s.expression for s in grid.settings if s.drawn and s.name in parameters]
    ways = {isinstance(call, Call) and call.name == "resample" for call in drawn}
    ways |= {how == "resample" for how in model.definition.grids[grid.name].unseen.values()}
    rows = f"the grid `{grid.name}`"
    if len(ways) == 1:
        rows = "the fitted groups" if ways.pop() else "new groups"
    fixed = [
        f"{s.name} = {s.expression.value:g}"
        for s in grid.settings
        if isinstance(s.expression, Number) and s not in grid.implied
    ]
    return f"{rows} at {' and '.join(fixed)}" if 0 < len(fixed) < 3 else rows
