"""The statements that a grid gets unasked: its row count, constant covariates and unseen groups."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.inputs.columns import column_of
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.syntax import Column, Derived, Name, Statement, names_in, rewritten
from qoicheck_core.model.deriving.censoring import derived_laws
from qoicheck_core.model.deriving.code import Code
from qoicheck_core.model.deriving.terms import subject
from qoicheck_core.model.grids.grid import Grid
from qoicheck_core.model.model import ROWS, Model
from qoicheck_core.model.row_axes import row_counts
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.printing import printed


def indexed_sizes(program: Program, index: str) -> set[str]:
    """The sizes of what it indexes, or else its upper bound."""
    code = program.tree
    blocks = code.parameters, code.transformed_parameters, code.model
    shapes = {n.name: n.type.shape for n in tree.walk(*blocks) if isinstance(n, tree.Declare)}
    sizes = set()
    for node in tree.walk(*blocks):
        if isinstance(node, tree.Indexed) and isinstance(node.target, tree.Variable):
            pairs = zip(node.indices, shapes.get(node.target.name, ()), strict=False)
            sizes |= {printed(size) for given, size in pairs if subject(given) == index}
    bounds = program.data[index].type.bounds if index in program.data else {}
    is_from_one = bounds.get("lower") == tree.Literal("1") and "upper" in bounds
    return sizes or ({printed(bounds["upper"])} if is_from_one else set())


def unseen_parameters(model: Model, code: Code) -> set[str]:
    """The parameters that some grid draws anew."""
    indices = (
        g
        for grid in model.definition.grids.values()
        for g, how in grid.unseen.items()
        if how == "new"
    )
    sizes = {*indexed_sizes(model.program, index) for index in indices}
    return {name for name in model.program.parameters if code.sizes(name) & sizes}


def with_implied_settings(model: Model) -> Model:
    grids: dict[str, Grid] = {}
    for name, grid in model.grids.items():
        before = [*_for_own_rows(model, grid)] if grid.has_own_rows else []
        groups = _Groups(model, grid, grids)
        before = [s for s in before if s.name not in {*groups.indices}] + groups.first
        implied = frozenset([*before, *groups.effects])
        grids[name] = replace(
            grid, settings=(*before, *grid.settings, *groups.effects), implied=implied
        )
    return replace(model, grids=frozendict(grids))


def _for_own_rows(model: Model, grid: Grid) -> Iterator[Statement]:
    """Where the response is derived, the program's row count follows the grid's rows, and so does
    a covariate that is the same in every row of the data.
    """
    if not any(name in model.derived for name in model.outcomes):
        return
    counts, place = row_counts(model) & model.program.data.keys(), Place(f"grids.{grid.name}")
    indicators = {law.indicator for _, law in derived_laws(model)}  # Predictions ignore them.
    for name, declared in model.program.data.items():
        statement = model.generative.get(name)
        if statement is None or grid.sets(name) or name in model.outcomes:
            continue
        if name in counts:
            yield Statement(place, name, Name(place, ROWS))
        elif counts & {*declared.sizes[:1]} and isinstance(statement.expression, Column):
            column = column_of(statement)
            if name in indicators or (len(column) > 1 and (column == column[0]).all()):
                inputs = statement.expression, Name(place, ROWS)
                repeated = Derived(place, ("x", ROWS), inputs, _first_row_repeated)
                yield Statement(place, name, repeated)


def _first_row_repeated(values: Mapping[str, Array]) -> Array:
    return np.repeat(values["x"][:, :1], int(values[ROWS][0]), axis=1)


class _Groups:
    """A grid's `unseen`: the `first` statements, and the `effects` that follow the user's."""

    def __init__(self, model: Model, grid: Grid, earlier: Mapping[str, Grid]) -> None:
        self._model, self._grid, self._earlier = model, grid, earlier
        self._place = Place(f"grids.{grid.name}.unseen")
        self.indices = model.definition.grids[grid.name].unseen
        lines, sizes = [], {}
        for index, how in self.indices.items():
            size = self._size(index)
            if how == "resample":
                lines.append(f"{index} ~ discrete_range(1, {size}, size=rows)")
            else:
                lines += [f"{index} = 1:rows", *([f"{size} = rows"] * (size not in sizes))]
                sizes[size] = index
        self.first = parse_statements("\n".join(lines), self._place.field)
        self.first = [self._shared(statement) for statement in self.first]
        drawn = dict.fromkeys(*self._effects(size, index) for size, index in sizes.items())
        self.effects = [
            self._shared(replace(rewritten(statement, lambda node: node), place=self._place))
            for statement in sorted(drawn, key=lambda s: len(model.needed_by([s.name])))
        ]

    def _size(self, index: str) -> str:
        model = self._model
        if index not in model.program.data:
            advice = suggestion(index, model.program.data)
            raise self._place.error(f"The program has no data `{index}`.{advice}")
        if self._grid.sets(index):
            raise self._place.error(f"The grid gives `{index}` too. Leave it to `unseen`.")
        sizes = indexed_sizes(model.program, index)
        if len(sizes) != 1 or not sizes <= model.program.data.keys():
            found = f"has the size {' and '.join(sorted(sizes))}" if sizes else "is not known"
            raise self._place.error(
                f"What `{index}` indexes {found}. It needs one size that is data, as in "
                "`vector[J]`. Otherwise draw the new groups in `set`."
            )
        return sizes.pop()

    def _effects(self, size: str, index: str) -> list[Statement]:
        model, grid = self._model, self._grid
        needed = model.needed_by(model.outcomes)
        open_names = {n for n in needed - {*self.indices, *model.outcomes} if not grid.sets(n)}
        for name, declared in model.program.data.items():
            if size in declared.sizes and name in open_names:
                raise self._place.error(
                    f"`{name}` has a value for each group, so give it for the new ones in `set`."
                )
        reads = {use.name for name in needed for use in names_in(model.generative[name].expression)}
        for name, declared in model.outputs.items():
            if (
                size in declared.sizes
                and name in reads - model.generative.keys()
                and not grid.sets(name)
            ):
                raise self._place.error(
                    f"New groups need the prior of `{name}`, which cannot be derived. Write its "
                    "statement in `prior`."
                )
        drawn = [
            s
            for s in model.block("prior")
            if s.drawn and s.name in needed and not grid.sets(s.name)
        ]
        own = [
            s
            for s in drawn
            if size in {use.name for use in names_in(s.expression)}
            or (s.name in model.outputs and size in model.outputs[s.name].sizes)
        ]
        if not own and not any(grid.sets(name) for name in model.of_prior()):
            raise self._place.error(
                f"No statement of `prior` draws what `{index}` indexes, in order."
            )
        return own

    def _shared(self, statement: Statement) -> Statement:
        """An earlier grid's draw in its place, if that grid has these rows and its distribution."""
        model, given = self._model, self._model.definition.grids
        own, reads = (
            given[self._grid.name],
            model.needed_by(u.name for u in names_in(statement.expression)),
        )
        for name, grid in self._earlier.items() if statement.drawn else ():
            is_alike = given[name].changed(set="") == own.changed(set="")
            set_by_user = {
                s.name for g in (grid, self._grid) for s in g.statements if s not in g.implied
            }
            if (
                is_alike
                and grid.sets(statement.name)
                and not set_by_user & {*reads, statement.name}
            ):
                return Statement(
                    self._place, statement.name, Name(self._place, statement.name, name)
                )
        return statement
