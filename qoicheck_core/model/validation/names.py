"""Every name is known where it is used, and none depends on itself."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.syntax import Expression, Name, Statement, names_in
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import ROWS, Model
from qoicheck_core.stan.program import Program


def check_names(names: Model, from_fit: Collection[str] = ()) -> None:
    """The model may read the names `from_fit` without a statement."""
    check_stan_data(names, names.program)
    for name, statement in names.statements.items():
        for used in names_in(statement.expression):
            if name not in names.model:
                check_use(names, used)
            elif used.grid:
                _require_column(names, used)
            elif used.name not in from_fit:
                _require(names, used, names.model)
    earlier: dict[str, Grid] = {}
    for grid in names.grids.values():
        _check_grid(names, grid, earlier, from_fit)
        earlier[grid.name] = grid
    _check_cycles(names)
    _check_supply(names)


def check_use(names: Model, used: Name) -> None:
    """A name in a quantity or a comparison, which may be on a grid or be Stan's output."""
    if used.grid:
        _require_on_grid(names, used, names.grids, names.statements)
    elif used.name not in names.statements and used.name not in names.outputs:
        _require(names, used, [*names.statements, *names.outputs])


def checked(names: Model, text: str, field: str) -> Expression:
    """A field that holds one expression."""
    expression = names.parse(text, field)
    check_statement(Statement(Place(field), field, expression))
    for used in names_in(expression):
        check_use(names, used)
    return expression


def check_stan_data(names: Model, program: Program) -> None:
    for name, declared in program.data.items():
        if not declared.numeric:
            raise declared.place.error(f"Data of type `{declared.type.base}` cannot be given.")
        if name not in names.model:
            source = next((place.field for place in names.supply.gives.values()), "prior")
            raise declared.place.error(
                f"The program declares the data `{name}`, but nothing in `data`, `response` or "
                f"`{source}` gives it.{_advice(names, name, names.model)}"
            )


def _check_grid(
    names: Model, grid: Grid, earlier: Mapping[str, Grid], from_fit: Collection[str]
) -> None:
    grid.check_layout()
    known = {ROWS, *names.program.parameters, *names.model, *from_fit}
    for statement in grid.statements:
        check_statement(statement)
        if statement.name == ROWS:
            raise statement.place.error("Give the number of rows as the grid's field `rows:`.")
        for used in names_in(statement.expression):
            if used.grid:
                _require_on_grid(names, used, earlier, names.model)
            elif used.name == ROWS and statement in grid.crossed:
                raise used.place.error("`cross` decides the grid's rows, and cannot read them.")
            else:
                _require(names, used, known)
        known.add(statement.name)


def _require(names: Model, used: Name, known: Collection[str]) -> None:
    name = used.name
    if name in known:
        return
    if name in names.statements:
        message = f"`{name}` is a quantity. To use it here, define it in `data` or `prior`."
    elif name in names.outputs:
        message = f"Only the Stan program defines `{name}`. Give it a statement in `prior`."
    elif name in names.grids:
        message = f"`{name}` is a grid. Read a name on it, such as `{name}.y`."
    elif name.lower() in ("true", "false"):
        message = f"Unknown name `{name}`. Write 1 for true, and 0 for false."
    elif name in ("pi", "e"):
        message = f"Unknown name `{name}`. The constant is `{name}()`."
    elif name == ROWS and names.observed and names.observed.lengths:
        message = f"`observed` has no one number of rows: {names.observed.lengths}."
    else:
        grids = [grid.name for grid in names.grids.values() if grid.sets(name) or name == ROWS]
        advice = f" On a grid it is `{grids[0]}.{name}`." if grids else _advice(names, name, known)
        table = names.grids[used.grid].table if used.grid else None
        message = f"Unknown name `{name}`.{_columns(table.names, name) if table else advice}"
    raise used.place.error(message)


def _advice(names: Model, name: str, known: Iterable[str]) -> str:
    columns = names.observed.names if names.observed else []
    return suggestion(name, [*known, *columns]) or (_columns(columns, name) if columns else "")


def _columns(columns: list[str], name: str) -> str:
    listed = ", ".join(columns[:12]) + ", ..." * (len(columns) > 12)
    return suggestion(name, columns) or f" The table's columns are {listed}."


def _require_on_grid(
    names: Model, used: Name, grids: Mapping[str, Grid], known: Collection[str]
) -> None:
    assert used.grid
    if used.grid not in grids:
        if used.grid in names.grids:
            raise used.place.error("A grid can read only the grids above it.")
        if used.grid in names.statements:
            advice = " The parts of a smooth are `.linear` and `.penalized`."
        else:
            advice = suggestion(used.grid, grids)
        raise used.place.error(f"Unknown grid `{used.grid}`.{advice}")
    if used.name != ROWS and not grids[used.grid].sets(used.name):
        _require(names, used, known)


def _require_column(names: Model, used: Name) -> None:
    _require_on_grid(names, used, names.grids, names.model)
    table = names.grids[used.grid or ""].table
    if not table or used.name not in table.statements:
        advice = _columns(table.names, used.name) if table else ""
        message = "A grid is read in `quantities`. The model can read only its table's columns."
        raise used.place.error(message + advice)


def _check_cycles(names: Model) -> None:
    def reads(statement: Statement) -> Iterable[str]:
        for used in names_in(statement.expression):
            replaced = used.grid and names.grids[used.grid].sets(used.name)
            if used.name in names.statements and not replaced:
                yield used.name

    graph = {name: list(reads(statement)) for name, statement in names.statements.items()}
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            depth[name] = 1 + max((depth[other] for other in graph[name]), default=0)
            if depth[name] > limits.NESTING:
                message = f"More than {limits.NESTING} statements depend on each other in turn."
                raise names.statements[name].place.error(message)
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"`{cycle[0]}` depends on itself: {' needs '.join(cycle)}."
        raise names.statements[cycle[0]].place.error(message) from None


def _check_supply(names: Model) -> None:
    """What is supplied was not drawn from what is drawn here, unless it was handed over."""
    gives, handed = names.supply.gives, names.needed_by(names.supply.takes)
    for name in sorted(handed & gives.keys()):
        raise gives[name].error(f"The simulator gives `{name}`, but its own data depend on that.")
    for name, source in gives.items():
        for needed in sorted(names.needed_by([name]) - gives.keys() - handed):
            if names.model[needed].drawn:
                raise names.model[needed].place.error(
                    f"`{needed}` is drawn here, but `{name}`, which depends on it, comes from "
                    f"`{source.field}`. Give `{needed}` there too."
                )
