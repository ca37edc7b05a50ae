"""A program's log density and outputs at given points, by stanli's plain interpreter.

stanli can be told to run `generated quantities` without any rewrite. So the whole program moves
into that block. Only its parameters stay where they were, and the density that is left for the
sampler is their Jacobian.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import stanli

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.engine import Point, Sample
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import (
    INTERPRETED_OUTPUTS,
    StanliPosterior,
    Unsupported,
    unsupported,
)
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.parsing import parse_statements
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.tree import Block, Statement
from qoicheck_core.stan.witness.guards import OURS, complaint, completed, guarded
from qoicheck_core.stan.witness.target import TARGET, NotRewritable, without_target

# One more parameter says how far to go. stanli tries a new model near 0, where a program may well
# stop, so nothing runs there.
STAGE = f"{OURS}stage"
DENSITY, _OUTPUTS = 1000, 2000


@dataclass(frozen=True)
class Evaluation:
    """The log density at a point, with its Jacobian, and the outputs. NaN where Stan rejects it.

    It has an `error` where Stan would stop for good.
    """

    log_density: float = math.nan
    outputs: Mapping[str, Array] = frozendict()
    error: DefinitionError | None = None


class Interpreted:
    """A program with its data. Raises `Unsupported` where the interpreter cannot run it."""

    def __init__(self, program: Program, data: str, seed: int) -> None:
        self._program, self._data = program, data
        try:
            self._posterior = StanliPosterior(
                program, _mir(program), data, seed, INTERPRETED_OUTPUTS
            )
        except DefinitionError as error:  # From `transformed data`.
            raise complaint(error, program) or error from None

    def at(self, positions: Array, generating: int = 0) -> list[Evaluation]:
        """At points on the unconstrained scale. The first `generating` get generated quantities."""
        stages = np.where(np.arange(len(positions)) < generating, _OUTPUTS, DENSITY)
        try:
            sample = self._posterior.outputs_at(np.column_stack([positions, stages]))
        except Unsupported:
            raise
        except DefinitionError as error:
            if len(positions) == 1:
                return [Evaluation(error=error)]
            return [*self.at(positions[[i]], generating - i) for i in range(len(positions))]
        densities = sample.log_density[0] + sample.draws[0, :, sample.positions(TARGET)]
        outputs = sample.named(self._program, len(positions))
        return [Evaluation(density, draw_of(outputs, i)) for i, density in enumerate(densities)]

    def refuse_wrong_sizes(self, position: Array) -> None:
        """Raises what a guard has to say at a point where the program stops."""
        idle = self._posterior.outputs_at(np.append(position, 0)[np.newaxis])
        _refuse_wrong_sizes(self._program, self._data, idle.point(self._program))

    def position(self, point: Point) -> Array:
        """The parameters' values on the unconstrained scale."""
        return self._posterior.position({**point, STAGE: np.zeros(())})[:-1]


def draw_of(draws: Mapping[str, Array], index: int) -> dict[str, Array]:
    return {name: np.asarray(values[index]) for name, values in draws.items()}


def outputs_only(program: Program, data: str, seed: int) -> StanliPosterior:
    """The program without its model block, and with its outputs from the interpreter."""
    return StanliPosterior(program, _outputs_mir(program), data, seed, INTERPRETED_OUTPUTS)


def simulated(program: Program, data: str, seed: int) -> Sample:
    """One draw of a program that has only generated quantities."""
    try:
        sample = outputs_only(program, data, seed).generate(seed)
    except DefinitionError as error:
        raise complaint(error, program) or error from None
    if np.isnan(sample.draws).all():
        _refuse_wrong_sizes(program, data, {})
    return sample


def _refuse_wrong_sizes(program: Program, data: str, point: Point) -> None:
    """stanli passes on a `reject` only from `transformed data`, so the program runs again there."""
    code = guarded(without_target(program.tree))
    free = tree.rewritten(code.parameters, unconstrained)
    blocks = code.transformed_data, code.transformed_parameters, code.generated_quantities
    first, second, third = (block.statements for block in blocks)
    statements = *parse_statements(f"real {TARGET} = 0;"), *first, *second, code.model, *third
    again = tree.Tree(
        code.functions, Block(code.data.statements + free.statements), Block(statements)
    )
    values = json.dumps(json.loads(data) | json.loads(to_json(point)))
    try:
        StanliPosterior(program, _compiled(again), values, 1, {})
    except DefinitionError as error:
        if found := complaint(error, program):
            raise found from None


def why_not_interpreted(program: Program) -> DefinitionError | None:
    """The reason, if it is plain from the program alone."""
    try:
        _mir(program)
    except DefinitionError as error:
        return error
    return None


@lru_cache(maxsize=8)
def _outputs_mir(program: Program) -> str:
    """Only a simulator needs guards here. A model has them where its density is confirmed."""
    prepare = completed if program.parameters else guarded
    return _compiled(prepare(replace(program.tree, model=Block())))


@lru_cache(maxsize=8)
def _mir(program: Program) -> str:
    return interpreted_mir(program.tree)


def interpreted_mir(code: tree.Tree) -> str:
    """The MIR of the program as generated quantities, with `STAGE` as its last parameter."""
    try:
        return _compiled(_as_generated_quantities(guarded(without_target(code))))
    except NotRewritable as error:
        raise unsupported(f"its values cannot be confirmed, since {error}") from None
    except RecursionError:
        raise unsupported("it is nested too deeply for its values to be confirmed") from None


def _compiled(program: tree.Tree) -> str:
    try:
        return stanli.stan_to_mir(printed(program))
    except RuntimeError:
        raise unsupported("its values cannot be confirmed") from None


def _as_generated_quantities(program: tree.Tree) -> tree.Tree:
    first, before = _hoisted(program.transformed_parameters)
    second, after = _hoisted(program.generated_quantities)
    stage, target = parse_statements(f"real {STAGE}; real {TARGET} = 0;")

    def from_stage(level: int, *statements: Statement) -> Statement:
        reached = tree.Binary(">", tree.Variable(STAGE), tree.Literal(str(level - 1)))
        return tree.If(reached, Block(statements))

    density = from_stage(DENSITY, *before, program.model)
    return replace(
        program,
        parameters=Block((*program.parameters.statements, stage)),
        transformed_parameters=Block(),
        model=Block(),
        generated_quantities=Block(
            (target, *first, density, *second, from_stage(_OUTPUTS, *after))
        ),
    )


def _hoisted(block: Block) -> tuple[list[Statement], list[Statement]]:
    """Its declarations, without values or constraints, and then the statements that remain."""
    declarations: list[Statement] = []
    rest: list[Statement] = []
    for statement in block.statements:
        if not isinstance(statement, tree.Declare):
            rest.append(statement)
            continue
        declarations.append(
            tree.Declare(tree.rewritten(statement.type, unconstrained), statement.name)
        )
        if statement.value:
            rest.append(tree.Assign(tree.Variable(statement.name), "=", statement.value))
    return declarations, rest


def unconstrained(node: tree.Node) -> tree.Node:
    """A type without its constraints. Any other node stays as it is."""
    if not isinstance(node, tree.Type):
        return node
    sizes = node.shape[len(node.array) :]
    return replace(node, base=node.unconstrained, sizes=sizes, constraints=())
