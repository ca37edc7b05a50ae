"""`kind: holdout`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.holdout.blocks import divided
from qoicheck_core.checks.real_data.data import RealData, real_data_of
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.findings import misfits
from qoicheck_core.checks.real_data.holding_out import holding_out
from qoicheck_core.checks.real_data.kind import RealDataKind
from qoicheck_core.checks.real_data.outcomes import examine_outcomes, outcome_plots
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Findings
from qoicheck_core.checks.real_data.runner import Part
from qoicheck_core.checks.real_data.splits import Split, groups_by, row_count, shuffled
from qoicheck_core.definition.fields import Definition

_BLOCK_EXPONENT = 0.49  # Li and Huggins (2024) take this power of the rows as the blocks.


class Holdout(RealDataKind):
    compared_rows = "held-out"

    def real_data(self, definition: Definition) -> RealData:
        return real_data_of(definition, definition.holdout.table)

    def parts(self, whole: RealData) -> list[Part]:
        splits, holdout = holdout_splits(whole), whole.definition.holdout
        groups = groups_by(whole, holdout.by, "holdout.by")
        return [
            Part(
                partial(holding_out, whole, split, holdout.set),
                f"block {split.number + 1}" if holdout.divided else "",
                groups,
            )
            for split in splits
        ]

    def examine(self, predictions: Predictions) -> Evidence:
        return examine_outcomes(predictions)

    def pooled(self, evidence: Sequence[Evidence], seed: int) -> Evidence:
        if len(evidence) == 1:
            return evidence[0]
        return evidence[0].changed(statistics=divided(evidence, seed), estimates=())

    def interpret(self, findings: Findings, evidence: Sequence[Evidence]) -> Findings:
        plots = ("p_values", "pit_ecdf") if len(evidence) > 1 else outcome_plots(evidence[0])
        return findings.changed(reason=misfits(findings), plots=plots)


def holdout_splits(whole: RealData) -> list[Split]:
    """The one split of the rows, or one for each block."""
    holdout, rows = whole.definition.holdout, row_count(whole)
    if holdout.table is not None:
        assert whole.model.observed
        held = np.arange(rows) >= (whole.model.observed.own_rows or 0)
        return [Split(np.zeros(rows, int), held)]
    order, units, what = shuffled(whole, holdout.by, "holdout.by")
    blocks = (
        max(2, int(units**_BLOCK_EXPONENT)) if holdout.divided is True else holdout.divided or 1
    )
    if units < 2 * blocks:
        need = f"{blocks} blocks need" if holdout.divided else "A split needs"
        raise Place("holdout").error(f"{need} {2 * blocks} {what}, and there are {units}.")
    position, block = np.divmod(order, blocks)
    sizes = (units - 1 - block) // blocks + 1
    held = position < np.clip(np.round(sizes * (holdout.fraction or 0.5)), 1, sizes - 1)
    return [Split(block, held, i) for i in range(blocks)]


KIND = Holdout()
