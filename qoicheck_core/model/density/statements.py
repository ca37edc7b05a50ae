"""The log density of each statement that the definition draws, at a fit's draws."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.signatures import log_density
from qoicheck_core.language.syntax import Call, Statement
from qoicheck_core.model.binding import by_statements
from qoicheck_core.model.graph import Given, Node, Rule, Varies, first_missing, reachable
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side


class StatementDensities:
    """Those that a fit's draws can give: none has a latent draw, or is supplied from elsewhere."""

    def __init__(self, model: Model) -> None:
        self._nodes: dict[str, Node] = {}
        binder, program = by_statements(model), model.program
        for name, statement in model.generative.items():
            density = statement.drawn and name not in model.supply.gives and log_density(statement)
            is_generated = (
                name in program.outputs and "parameters" not in program.outputs[name].block
            )
            if density and not is_generated:
                total = Call(statement.place, "sum", (density,))
                node = binder.bind(binder.define(f"density of {name}", total))
                given = {source.name for source in reachable([node]) if isinstance(source, Given)}
                if not first_missing(node) and not given & program.random_outputs:
                    self._nodes[name] = node

    def at(self, side: Side) -> dict[str, Array]:
        """Each that can be evaluated. It is -inf where its statement rules a draw out."""
        found = {}
        for name, node in self._nodes.items():
            with suppress(DefinitionError, KeyError):  # A generated quantity may be left out.
                total = np.broadcast_to(side.value(node), side.draws)
                found[name] = np.where(np.isfinite(total), total, -np.inf)
        return found

    def computed_for(self, name: str) -> Iterator[Statement]:
        """The statements that compute its distribution's arguments from the parameters."""
        for node in [*reachable([self._nodes[name]])][1:]:
            if isinstance(node, Rule) and node.varies == Varies.BY_DRAW:
                yield node.statement
