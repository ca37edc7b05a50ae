"""Times whole checks beside the two baselines: python -m benchmarks.speed.

Run it on an idle machine, with CmdStan installed or named by `CMDSTAN`.
`make benchmark` also sets up nutpie's environment.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median

from benchmarks.cases import HELD_OUT, ROOT, TUNED_ON, definition
from benchmarks.running import empty_home, heading, row, run

CONTENDERS = ("cmdstanpy", "nutpie", "stanli", "cmdstan")
_REPEATED_UNDER = 12  # Seconds. Such a check runs three times, and the median counts.

Timing = tuple[float, str]  # With a mark if it was scaled up.


def measure(contender: str, case: str) -> Timing:
    if contender in ("stanli", "cmdstan"):
        check = definition(case, sampler={"engine": contender})
        seconds = [run(check).seconds]
        seconds += [run(check).seconds for _ in range(2 * (seconds[0] < _REPEATED_UNDER))]
        return median(seconds), ""
    with empty_home() as environment:
        command = [sys.executable, "-m", "benchmarks.baseline", contender, case, str(time.time())]
        found = json.loads(subprocess.check_output(command, env=environment, cwd=ROOT))
    scaled = f" ({found['fits']})" * (found["fits"] < (definition(case).replicates or 0))
    return found["seconds"], scaled


def table(cases: list[str], timings: dict[str, dict[str, Timing]]) -> None:
    heading(
        *("Model", "Replicates", "(a) CmdStanPy", "(b) nutpie", "qoicheck"),
        *("Against (a)", "Against (b)", "`engine: cmdstan`", "Against (a)"),
    )
    ratios = []
    for case in cases:
        a, b, ours, compiled = (timings[case][contender] for contender in CONTENDERS)
        ratios.append((a[0] / ours[0], b[0] / ours[0], a[0] / compiled[0]))
        times = [f"{seconds:.1f} s{mark}" for seconds, mark in (a, b, ours, compiled)]
        factors = [f"{ratio:.{1 + (ratio < 5)}f}" for ratio in ratios[-1]]
        row(case, definition(case).replicates, *times[:3], *factors[:2], times[3], factors[2])
    means = [f"**{geometric_mean(column):.3g}**" for column in zip(*ratios, strict=True)]
    row("Geometric mean", *[""] * 4, *means[:2], "", means[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="*", default=TUNED_ON + HELD_OUT)
    parser.add_argument("--contenders", nargs="*", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--keep", type=Path, help="A file of timings to add to, for a run in parts")
    given = parser.parse_args()
    timings = json.loads(given.keep.read_text()) if given.keep and given.keep.exists() else {}
    for case in given.cases:
        for contender in given.contenders:
            timings.setdefault(case, {})[contender] = measure(contender, case)
            print(case, contender, *timings[case][contender], file=sys.stderr)
            if given.keep:
                given.keep.write_text(json.dumps(timings))
    for cases in (TUNED_ON, HELD_OUT):
        if complete := [case for case in cases if len(timings.get(case, ())) == len(CONTENDERS)]:
            table(complete, timings)


if __name__ == "__main__":
    main()
