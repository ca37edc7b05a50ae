"""What each statement of a program adds to its log density, at given values of the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import INTERPRETED_OUTPUTS, StanliPosterior
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.dependence import Sources
from qoicheck_core.stan.syntax.parsing import parse_statements
from qoicheck_core.stan.syntax.tree import Block, Statement
from qoicheck_core.stan.syntax.types import Scope, with_statements
from qoicheck_core.stan.terms import Term, Terms
from qoicheck_core.stan.witness.guards import OURS
from qoicheck_core.stan.witness.interpreted import DENSITY, interpreted_mir, unconstrained
from qoicheck_core.stan.witness.target import TARGET

_BEFORE = f"{OURS}before"


@dataclass(frozen=True, eq=False)
class Summand:
    """A statement that adds to the log density. Without a `place`, all that no other adds."""

    place: Place | None
    terms: list[Term]


@dataclass(frozen=True)
class _Itemised:
    summands: list[Summand]
    sources: Sources
    mir: str


class Summands:
    """A program with its data. The Jacobian of its parameters' constraints is left out."""

    def __init__(self, program: Program, data: str) -> None:
        itemised = _itemised(program)
        self.all, self.sources, self._program = itemised.summands, itemised.sources, program
        self._posterior = StanliPosterior(program, itemised.mir, data, 1, INTERPRETED_OUTPUTS)

    def at(self, points: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
        """The summands, point by summand, and the parameters with their transforms."""
        program = self._program
        columns = [
            (points[n].swapaxes(-1, -2) if d.type.unconstrained == "matrix" else points[n])
            for n, d in program.parameters.items()
        ]
        count = len(columns[0])
        flat = [x.reshape(count, x.size // count) for x in columns]
        sample = self._posterior.outputs_at(np.column_stack([*flat, np.full(count, DENSITY)]))
        names = [*map(_slot, range(len(self.all) - 1)), TARGET]
        values = np.column_stack([sample.draws[0, :, sample.positions(name)] for name in names])
        values[:, -1] -= values[:, :-1].sum(axis=1)
        outputs = sample.named(program, count).items()
        return values, {n: x for n, x in outputs if "parameters" in program.outputs[n].block}


def _slot(position: int) -> str:
    return f"{OURS}summand_{position}"


@lru_cache(maxsize=8)
def _itemised(program: Program) -> _Itemised:
    """The program with free parameters, and a variable for what each statement adds."""
    terms, code = Terms(program), program.tree
    by_offset: dict[int, list[Term]] = {}
    for term in terms.all:
        if _accumulator(term.located.statement, terms):
            by_offset.setdefault(term.located.statement.at, []).append(term)
    slots = {at: _slot(position) for position, at in enumerate(by_offset)}

    def measured(statement: Statement, _: Scope) -> list[Statement]:
        if statement.at not in slots or not (total := _accumulator(statement, terms)):
            return [statement]
        before, after = parse_statements(
            f"{_BEFORE} = {total}; {slots[statement.at]} += {total} - {_BEFORE};"
        )
        return [before, statement, after]

    declared = parse_statements("".join(f"real {name} = 0;" for name in (_BEFORE, *slots.values())))
    transforms, model = (
        with_statements(block, program.scope, measured)
        for block in (code.transformed_parameters, code.model)
    )
    code = replace(
        code,
        parameters=tree.rewritten(code.parameters, unconstrained),
        transformed_parameters=Block((*declared, *transforms.statements)),
        model=model,
        generated_quantities=Block(),
    )
    summands = [Summand(program.place(at), own) for at, own in by_offset.items()]
    return _Itemised([*summands, Summand(None, [])], terms.sources, interpreted_mir(code))


def _accumulator(statement: Statement, terms: Terms) -> str | None:
    """The variable that it adds a term to."""
    match statement:
        case tree.Tilde() | tree.Increment() | tree.Invoke():
            return TARGET
        case tree.Assign(tree.Variable(name)) if name in terms.gathering:
            return name
    return None
