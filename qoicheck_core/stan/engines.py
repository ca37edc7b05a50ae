"""The engines by name."""

from qoicheck_core.definition.fields import EngineName
from qoicheck_core.stan.engine import Engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import StanliEngine
lazy from qoicheck_core.stan.cmdstan_engine import CmdStanEngine


def open_engine(name: EngineName, program: Program, *, rewrites: bool = True) -> Engine:
    assert name != "rejection", "it runs no Stan program"
    if name == "stanli":
        return StanliEngine(program, rewrites=rewrites)
    return CmdStanEngine(program)
