"""How often verdicts are right: PYTHONPATH=tests python -m benchmarks.verdicts [PART ...].

The parts are `right`, `wrong` and `populations`. Every check has the default settings.
"""

import os
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.running import heading, row
from qoicheck_core.checks.ranks.records import Result
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.fields import Definition

claims = import_module("support.claims")
FIRST_SEED = 101  # The rules for repeats were settled on lower seeds.
CASE_STUDY = Path(__file__).parents[1] / "examples/marginal-mean.yaml"
POPULATIONS = {
    frozenset(["conditional"]),
    frozenset(["marginal", "grid_gaussian", "replicate_gaussian"]),
    frozenset(["grid_uncertainty", "replicate_uncertainty"]),
}


def results(fields: dict[str, Any], seeds: int) -> list[Result]:
    run = import_module("support.loop").Ended
    return [
        run(Definition.model_validate(fields | {"seed": seed})).result
        for seed in range(FIRST_SEED, FIRST_SEED + seeds)
    ]


def right() -> None:
    heading("Right model", "Pass", "Fail", "Undetermined", "Went on to confirm")
    for name, fields in claims.MODELS.items():
        found = results(fields, 42)
        counts = Counter(result.verdict for result in found)
        went_on = sum(bool(result.confirmation) for result in found)
        row(name, counts["pass"], counts["fail"], counts["undetermined"], went_on)
        for result in (result for result in found if result.verdict != "pass"):
            print(f"Seed {result.seed}: {result.reason}", file=sys.stderr)


def wrong() -> None:
    heading("Model", "Wrong formula", "Mean distance", "Fails, of 20")
    for name in filter(claims.wrong_formulas, claims.MODELS):
        found = results(claims.with_wrong_claims(name), 20)
        for formula in claims.wrong_formulas(name):
            each = [c for r in found for c in r.comparisons if c.posterior == formula]
            distance = sum(c.paired.distance or 0 for c in each if c.paired) / len(each)
            row(name, formula, f"{distance:.2f}", sum(c.verdict == "fail" for c in each))


def populations() -> None:
    found = results(Document.from_path(CASE_STUDY).definition.model_dump(), 40)
    heading("Case Study I", "Three populations", "Pass")
    three = sum({*map(frozenset, result.populations or ())} == POPULATIONS for result in found)
    row("Of 40 seeds", three, sum(result.verdict == "pass" for result in found))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (right, wrong, populations)}
    with TemporaryDirectory() as home:
        os.environ["QOICHECK_HOME"] = home
        for name in sys.argv[1:] or parts:
            parts[name]()
