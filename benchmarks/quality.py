"""Shows that tuned fits are sound: PYTHONPATH=tests python -m benchmarks.quality [MODEL ...].

Each model is right, so its automatic claims should pass, even at 1,000 replicates. The tests'
planted bugs should fail.
"""

import sys
from importlib import import_module

from benchmarks.cases import HELD_OUT, TUNED_ON, definition
from benchmarks.running import heading, row, run
from qoicheck_core.checks.ranks.records import Result

REPLICATES = 1000


def planted_bugs() -> None:
    bugs, checks = import_module("support.bugs"), import_module("support.checks")
    heading("Bug", "Verdict", "Comparison", "Adjusted p")
    for bug, (edit, witness) in {"none": ({}, "log_likelihood"), **bugs.BUGS}.items():
        result = run(checks.define(bugs.GROUPS, edit, replicates=REPLICATES, alpha=0.05)).result
        [p] = (c.p_adjusted for c in Result(**result).comparisons if c.label == witness)
        row(bug, result["verdict"], f"`{witness}`", f"{p:.2g}")


def right_models(cases: list[str]) -> None:
    heading(
        *("Model", "Recipe", "Met the ESS rule", "Took smaller steps", "Still diverged"),
        *("Automatic claims", "Outside the band", "Failed", "Least adjusted p", "Time"),
    )
    for case in cases:
        found = run(definition(case, replicates=REPLICATES))
        fits = found.result["fits"]
        claims = [
            c
            for c in found.result["comparisons"]
            if c["family"] == "automatic" and c["p_value"] is not None
        ]
        row(
            *(case, found.result["tuning"]["recipe"], f"{fits['ranked'] / REPLICATES:.1%}"),
            *(fits["retried_for_divergences"], fits["with_divergences"], len(claims)),
            sum(c["verdict"] != "pass" for c in claims),
            sum(c["verdict"] == "fail" for c in claims),
            f"{min(c['p_adjusted'] for c in claims):.2g}",
            f"{found.seconds:.0f} s",
        )


if __name__ == "__main__":
    planted_bugs()
    right_models(sys.argv[1:] or TUNED_ON + HELD_OUT)
