"""Every name is known where it is used, and none depends on itself."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Expression, Name, Statement, names_in
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import ROWS, Model


def check_names(model: Model) -> None:
    """Refuses an unknown name or a circle. On real data, the fit's outputs need no statement."""
    from_fit = model.outputs if model.on_real_data and model.is_fitted_by_stan else ()
    _check_stan_data(model)
    for name, statement in model.statements.items():
        for used in names_in(statement.expression):
            if name not in model.generative:
                check_use(model, used)
            elif used.grid:
                _require_column(model, used)
            elif used.name not in from_fit:
                _require(model, used, model.generative)
    earlier: dict[str, Grid] = {}
    for grid in model.grids.values():
        _check_grid(model, grid, earlier, from_fit)
        earlier[grid.name] = grid
    _check_cycles(model)
    _check_supply(model)


def check_use(model: Model, used: Name) -> None:
    """Refuses an unknown name in a quantity or a comparison. Those may read grids and outputs."""
    if used.grid:
        _require_on_grid(model, used, model.grids, model.statements)
    elif used.name not in model.statements and used.name not in model.outputs:
        _require(model, used, [*model.statements, *model.outputs])


def checked(model: Model, text: str, field: str) -> Expression:
    """The expression that a field holds, with its calls and names checked."""
    expression = model.parse(text, field)
    check_statement(Statement(Place(field), field, expression))
    for used in names_in(expression):
        check_use(model, used)
    return expression


def _check_stan_data(model: Model) -> None:
    for name, declared in (*model.supply.takes.items(), *model.program.data.items()):
        if not declared.numeric:
            raise declared.place.error(f"Data of type `{declared.type.base}` cannot be given.")
        if name not in model.generative:
            source = next((place.field for place in model.supply.gives.values()), "prior")
            raise declared.place.error(
                f"The program declares the data `{name}`, but nothing in `data`, `response` or "
                f"`{source}` gives it.{_advice(model, name, model.generative)}"
            )


def _check_grid(
    model: Model, grid: Grid, earlier: Mapping[str, Grid], from_fit: Collection[str]
) -> None:
    grid.check_layout()
    known = {ROWS, *model.program.parameters, *model.generative, *from_fit}
    for statement in grid.statements:
        check_statement(statement)
        if statement.name == ROWS:
            raise statement.place.error("Give the number of rows as the grid's field `rows:`.")
        for used in names_in(statement.expression):
            if used.grid:
                _require_on_grid(model, used, earlier, model.generative)
            elif used.name == ROWS and statement in grid.crossed:
                raise used.place.error("`cross` decides the grid's rows, and cannot read them.")
            else:
                _require(model, used, known)
        known.add(statement.name)


def _require(model: Model, used: Name, known: Collection[str]) -> None:
    name = used.name
    if name in known:
        return
    if name in model.statements:
        message = f"`{name}` is a quantity. To use it here, define it in `data` or `prior`."
    elif name in model.outputs:
        message = f"Only the Stan program defines `{name}`. Give it a statement in `prior`."
    elif name in model.grids:
        message = f"`{name}` is a grid. Read a name on it, such as `{name}.y`."
    elif name.lower() in ("true", "false"):
        message = f"Unknown name `{name}`. Write 1 for true, and 0 for false."
    elif name in ("pi", "e"):
        message = f"Unknown name `{name}`. The constant is `{name}()`."
    elif name == ROWS and model.observed and model.observed.lengths:
        message = f"`observed` has no one number of rows: {model.observed.lengths}."
    else:
        grids = [grid.name for grid in model.grids.values() if grid.sets(name) or name == ROWS]
        advice = f" On a grid it is `{grids[0]}.{name}`." if grids else _advice(model, name, known)
        table = model.grids[used.grid].table if used.grid else None
        message = f"Unknown name `{name}`.{_columns(table.names, name) if table else advice}"
    raise used.place.error(message)


def _advice(model: Model, name: str, known: Iterable[str]) -> str:
    columns = model.observed.names if model.observed else []
    return suggestion(name, [*known, *columns]) or (_columns(columns, name) if columns else "")


def _columns(columns: list[str], name: str) -> str:
    listed = ", ".join(columns[:12]) + (", ..." if len(columns) > 12 else "")
    return suggestion(name, columns) or f" The observed data have {listed}."


def _require_on_grid(
    model: Model, used: Name, grids: Mapping[str, Grid], known: Collection[str]
) -> None:
    assert used.grid
    if used.grid not in grids:
        if used.grid in model.grids:
            raise used.place.error("A grid can read only the grids above it.")
        if used.grid in model.statements:
            advice = " The parts of a smooth are `.linear` and `.penalized`."
        else:
            advice = suggestion(used.grid, grids)
        raise used.place.error(f"Unknown grid `{used.grid}`.{advice}")
    if used.name != ROWS and not grids[used.grid].sets(used.name):
        _require(model, used, known)


def _require_column(model: Model, used: Name) -> None:
    _require_on_grid(model, used, model.grids, model.generative)
    table = model.grids[used.grid or ""].table
    if not table or used.name not in table.statements:
        advice = _columns(table.names, used.name) if table else ""
        message = "A grid is read in `quantities`. The model can read only its table's columns."
        raise used.place.error(message + advice)


def _check_cycles(model: Model) -> None:
    def reads(statement: Statement) -> Iterable[str]:
        for used in names_in(statement.expression):
            replaced = used.grid and model.grids[used.grid].sets(used.name)
            if used.name in model.statements and not replaced:
                yield used.name

    graph = {name: list(reads(statement)) for name, statement in model.statements.items()}
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            depth[name] = 1 + max((depth[other] for other in graph[name]), default=0)
            if depth[name] > limits.NESTING:
                message = f"More than {limits.NESTING} statements depend on each other in turn."
                raise model.statements[name].place.error(message)
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"`{cycle[0]}` depends on itself: {' needs '.join(cycle)}."
        raise model.statements[cycle[0]].place.error(message) from None


def _check_supply(model: Model) -> None:
    """Refuses a supplied name that depends on a draw which its source was not handed."""
    gives, handed = model.supply.gives, model.needed_by(model.supply.takes)
    for name in sorted(handed & gives.keys()):
        raise gives[name].error(f"The simulator gives `{name}`, but its own data depend on that.")
    for name, source in gives.items():
        for needed in sorted(model.needed_by([name]) - gives.keys() - handed):
            if model.generative[needed].drawn:
                raise model.generative[needed].place.error(
                    f"`{needed}` is drawn here, but `{name}`, which depends on it, comes from "
                    f"`{source.field}`. Give `{needed}` there too."
                )
