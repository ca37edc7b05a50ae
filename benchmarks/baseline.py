"""A plain loop over a check's replicates, on CmdStanPy or on nutpie: python -m benchmarks.baseline.

It has one process a core, one chain and the sampler's defaults. The data sets are the check's own,
and its quantities are evaluated in NumPy for 99 draws. It computes no ESS, simulates each grid
once, and stores and tests nothing. It prints its seconds and its number of fits as JSON.
"""

import json
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
lazy import cmdstanpy

from benchmarks.cases import ROOT, definition
from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.scoring import Scorer
from qoicheck_core.checks.calibration.simulation import Simulation
from qoicheck_core.stan.data import to_json
from qoicheck_core.stan.toolchain import build_environment, find_cmdstan
from qoicheck_core.statistics.ranks import thin

# A loop that takes longer stops there, once it has this many fits, and is scaled up.
SECONDS, FEWEST_FITS = 12, 10
CORES = os.process_cpu_count() or 1
NUTPIE = ROOT / "benchmarks/nutpie"

_plan: Plan
_model: cmdstanpy.CmdStanModel


def cmdstanpy_loop(folder: Path, started: float) -> tuple[float, list[float]]:
    """The seconds until the first fit, compiling included, and those of each replicate."""
    global _model
    os.environ.update(build_environment(find_cmdstan()))
    logging.getLogger("cmdstanpy").disabled = True
    _model = cmdstanpy.CmdStanModel(stan_file=folder / "model.stan")
    starting = time.time() - started
    # Forked processes inherit the model. With the default, forkserver, each would start anew.
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        numbers = range(1, _plan.most_replicates + 1)
        return starting, _for_a_while(pool.imap(_on_cmdstanpy, numbers))


def _on_cmdstanpy(number: int) -> float:
    start, simulation = time.perf_counter(), Simulation(_plan, number)
    fit = _model.sample(simulation.stan_data, chains=1, seed=number, show_progress=False)
    _evaluate(simulation, fit.stan_variables())
    return time.perf_counter() - start


def nutpie_loop(folder: Path, _: float) -> tuple[float, list[float]]:
    """Likewise. It runs on another Python, and the hand-over of data and draws is not counted."""
    for number in range(1, _plan.most_replicates + 1):
        (folder / f"{number}.json").write_text(to_json(Simulation(_plan, number).stan_data))
    command, started = [NUTPIE / ".venv/bin/python", NUTPIE / "loop.py", folder], time.time()
    with subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0) as loop:
        assert loop.stdout
        starting = float(loop.stdout.readline()) - started
        seconds = _for_a_while(map(float, loop.stdout))
        os.killpg(loop.pid, signal.SIGKILL)
    for number in range(1, len(seconds) + 1):
        draws = dict(np.load(folder / f"{number}.npz"))
        start = time.perf_counter()
        _evaluate(Simulation(_plan, number), draws)
        seconds[number - 1] += time.perf_counter() - start
    return starting, seconds


def _evaluate(simulation: Simulation, draws: Mapping[str, Array]) -> None:
    kept = {name: x[thin(len(x), 99)] for name, x in draws.items()}
    Scorer(simulation, simulation.posterior_side(kept, 99), times=1).ranked()


def _for_a_while(fits: Iterable[float]) -> list[float]:
    start, seconds = time.monotonic(), []
    for spent in fits:
        seconds.append(spent)
        if len(seconds) >= FEWEST_FITS and time.monotonic() - start > SECONDS:
            break
    return seconds


def main(sampler: str, case: str, started: float, folder: Path) -> None:
    global _plan
    _plan = Plan(definition(case))
    (folder / "model.stan").write_text(_plan.definition.model)
    loop = {"cmdstanpy": cmdstanpy_loop, "nutpie": nutpie_loop}[sampler]
    starting, seconds = loop(folder, started)
    rest = seconds[CORES:]  # A process's first fit also pays for late imports.
    total = sum(seconds) + (_plan.most_replicates - len(seconds)) * sum(rest) / len(rest)
    print(json.dumps({"seconds": starting + total / CORES, "fits": len(seconds)}))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], float(sys.argv[3]), Path(scratch))
