"""Compares a long run of Case Study I with the reference values.

qoicheck run examples/marginal-mean.yaml --replicates 2000 --out DIR
python benchmarks/known_answers.py DIR
"""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from qoicheck_core.statistics.uniformity import p_value

KNOWN = json.loads((Path(__file__).parents[1] / "tests/reference/marginal-mean.json").read_text())


def main(folder: Path) -> None:
    result = json.loads((folder / "check.json").read_text())["result"]
    cells = {(c["prior"], c["posterior"]): c for c in result["comparisons"]}
    ranks = defaultdict(list)
    with (folder / "ranks.csv").open() as file:
        for row in csv.DictReader(file):
            ranks[row["prior"], row["posterior"]].append(int(row["rank"]))
    pairs = [[(prior, posterior) for posterior in KNOWN["names"]] for prior in KNOWN["names"]]
    spread, bias, p = (
        np.array([[cells[pair][key] for pair in row] for row in pairs])
        for key in ("spread", "bias", "p_value")
    )

    def share_leaving(pair: tuple[str, str]) -> float:
        runs = np.reshape(ranks[pair], (-1, 100))
        return float(np.mean([p_value(run, result["max_rank"]) < 0.05 for run in runs]))

    leaves = np.array([[share_leaving(pair) for pair in row] for row in pairs])
    ratio, diagonal = spread / KNOWN["spread"], np.eye(len(pairs), dtype=bool)
    automatic = [c["verdict"] for c in result["comparisons"] if c["family"] == "automatic"]
    np.set_printoptions(precision=2, suppress=True)
    print(f"{result['engine']} {result['engine_version']}: {result['fits']}")
    print(f"Spread:\n{spread}\nOver the reference: {ratio.min():.3f} to {ratio.max():.3f}")
    print(f"Bias of conditional's row {bias[0, 1:]}, of its column {bias[1:, 0]}")
    print(f"Largest other bias: {np.abs(bias[1:, 1:]).max():.3f}")
    print(f"p on the diagonal: {p[diagonal]}. Largest p off it: {p[~diagonal].max():.2g}")
    print(f"Share of runs of 100 that leave the band:\n{leaves}")
    print(
        f"Largest difference from the reference: {np.abs(leaves - KNOWN['leaves_band']).max():.2f}"
    )
    noise = np.array([cells[pair]["noise_share"]["posterior"] for pair in pairs[0]])
    print(f"The posterior side's noise share: {noise}, against {KNOWN['posterior_noise_share']}")
    for of_prior in pairs:
        print(*(f"{cells[pair]['diagnosis'] or cells[pair]['verdict']:11}" for pair in of_prior))
    print(f"Automatic claims that fail: {automatic.count('fail')} of {len(automatic)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
