"""How closely each fit on stanli is witnessed. The rule counts gradients, and reads no clock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from qoicheck_core.base.arrays import Array
from qoicheck_core.fitting.rules import Fit
from qoicheck_core.stan.engine import NutsSample
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.syntax import tree

START_POINTS = 8
ALWAYS_WITNESSED = 10  # The first replicates.
_SHARE = 0.05  # Of a fit's cost.
_SPARSEST = 16


@dataclass(frozen=True)
class Points:
    """At how many of a fit's draws it is witnessed, and at how many points away from them."""

    draws: int
    others: int


BRIEF, OF_A_PILOT, OF_REAL_DATA = Points(2, 1), Points(12, 6), Points(40, 12)


def is_due(replicate: int, program: Program, data: Mapping[str, Array], fit: Fit) -> bool:
    """Whether a later replicate is witnessed: all are, unless that would cost over 5% of a fit."""
    assert isinstance(fit.sample, NutsSample)
    # A second model takes as long to build as a thousand gradients of a tiny one. The interpreter
    # then takes a few gradients for each point, or hundreds if it has to go through loops.
    cost = 1000 / (1 + sum(x.size for x in data.values()) / 100)
    cost += 1500 if _has_loops(program) else 100
    spacing = math.ceil(cost / (_SHARE * (fit.sample.steps + 1).sum()))
    return replicate % min(spacing, _SPARSEST) == 0


@lru_cache(maxsize=8)
def _has_loops(program: Program) -> bool:
    return any(isinstance(node, tree.For | tree.While) for node in tree.walk(program.tree))
