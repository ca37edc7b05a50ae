"""A plain loop over a check's replicates, on CmdStanPy or on nutpie: python -m benchmarks.baseline.

It has one process a core, one chain and the sampler's defaults. The data sets are the check's own,
and its quantities are evaluated in NumPy for 99 draws. It computes no ESS, simulates each grid
once, and stores and tests nothing. It prints its times as JSON.
"""

import json
import logging
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import definition
from qoicheck_core.calibration.plan import Plan
from qoicheck_core.calibration.scoring import score
from qoicheck_core.calibration.simulation import Simulation
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.toolchain import build_environment, find_cmdstan
from qoicheck_core.statistics.ranks import thin

# A loop that takes longer stops there, once it has this many fits, and is scaled up.
SECONDS, FEWEST_FITS = 12, 10

Sampler = Callable[[Mapping[str, Array], int], Mapping[str, Array]]


def cmdstanpy_sampler(plan: Plan, folder: Path) -> Sampler:
    os.environ.update(build_environment(find_cmdstan()))
    import cmdstanpy

    logging.getLogger("cmdstanpy").disabled = True
    (source := folder / "model.stan").write_text(plan.definition.model)
    model = cmdstanpy.CmdStanModel(stan_file=source)

    def sample(data: Mapping[str, Array], seed: int) -> Mapping[str, Array]:
        return model.sample(data, chains=1, seed=seed, show_progress=False).stan_variables()

    return sample


def nutpie_sampler(plan: Plan, _: Path) -> Sampler:
    """On stanli's gradients, so that nothing is compiled. That takes private names of both."""
    import nutpie
    import stanli
    from nutpie.compile_stan import CompiledStanModel

    library = nutpie._lib.StanLibrary(str(stanli._runtime_lib_path()))
    program = {"build_id": stanli.build_id(), "mir": plan.program.mir, "name": "model"}
    model = CompiledStanModel({}, {}, plan.program.code, None, library, None)

    def sample(data: Mapping[str, Array], seed: int) -> Mapping[str, Array]:
        text = json.dumps({name: x.tolist() for name, x in data.items()} | {"__stanli": program})
        bound = replace(model, model=nutpie._lib.StanModel(library, {}, {}, {}, seed, text, None))
        trace = nutpie.sample(bound, chains=1, cores=1, seed=seed, progress_bar=False)
        return {name: draws.values[0] for name, draws in trace.posterior.items()}

    return sample


def _replicate(number: int) -> float:
    start = time.perf_counter()
    simulation = Simulation(_plan, number)
    draws = _sample(simulation.stan_data, number)
    kept = {name: x[thin(len(x), 99)] for name, x in draws.items()}
    score(simulation, simulation.posterior_side(kept, 99), times=1)
    return time.perf_counter() - start


def main(sampler: str, case: str, folder: Path) -> None:
    global _plan, _sample  # The forked processes inherit them.
    _plan = Plan(definition(case))
    _sample = {"cmdstanpy": cmdstanpy_sampler, "nutpie": nutpie_sampler}[sampler](_plan, folder)
    cores, replicates = len(os.sched_getaffinity(0)), _plan.most_replicates
    ready, seconds = time.time(), []
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        for spent in pool.imap(_replicate, range(1, replicates + 1)):
            seconds.append(spent)
            if len(seconds) >= FEWEST_FITS and time.time() - ready > SECONDS:
                break
        loop = time.time() - ready
    if len(seconds) < replicates:  # A process's first fit also pays for late imports.
        rest = seconds[cores:]
        loop = (sum(seconds) + (replicates - len(seconds)) * sum(rest) / len(rest)) / cores
    print(json.dumps({"ready_at": ready, "loop": loop, "fits": len(seconds)}))


_plan: Plan
_sample: Sampler

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2], Path(scratch))
