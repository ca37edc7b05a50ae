"""The checks that are timed."""

from pathlib import Path

from qoicheck_core.definition.document import Document
from qoicheck_core.definition.fields import Definition

ROOT = Path(__file__).parents[1]
TUNED_ON = [
    *("case-1", "case-2", "conjugate", "logistic"),
    *("varying-slopes", "mixture", "gaussian-process", "thousand"),
]
# Written once the tuning was done, and never used to change it.
HELD_OUT = ["crossed-counts", "ordinal", "survival"]
_EXAMPLES = {"case-1": "marginal-mean", "case-2": "spline-main-effect"}


def definition(case: str, **overrides: object) -> Definition:
    if case not in _EXAMPLES:
        return Document.from_path(ROOT / f"benchmarks/models/{case}.yaml", overrides).definition
    found = Document.from_path(ROOT / f"examples/{_EXAMPLES[case]}.yaml", overrides).definition
    if case == "case-1":
        return found
    return found.changed(  # The paper's part, without the rest of the decomposition.
        grids={name: found.grids[name] for name in ("population", "lattice")},
        quantities={
            name: found.quantities[name] for name in ("simulated", "weighted", "unweighted")
        },
        compare=found.compare[:1],
    )
