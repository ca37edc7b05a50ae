"""Shows that tuned fits are sound: python -m benchmarks.quality [MODEL ...].

Each model is right, so its automatic claims should pass, even at 1,000 replicates.
"""

import sys

from benchmarks.cases import HELD_OUT, TUNED_ON, definition
from benchmarks.running import heading, row, run

REPLICATES = 1000


def main(cases: list[str]) -> None:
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
    main(sys.argv[1:] or TUNED_ON + HELD_OUT)
