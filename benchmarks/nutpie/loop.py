"""nutpie's loop over the data sets in a folder: python loop.py FOLDER.

It runs in an environment of its own, on stanli's gradients, so that nothing is compiled. That takes
private names of both. It prints when it was ready, and then each fit's seconds as it ends.
"""

import json
import multiprocessing
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import nutpie
import stanli
from nutpie.compile_stan import CompiledStanModel

FOLDER = Path(sys.argv[1])
CODE = (FOLDER / "model.stan").read_text()
LIBRARY = nutpie._lib.StanLibrary(str(stanli._runtime_lib_path()))
PROGRAM = {"build_id": stanli.build_id(), "mir": stanli.stan_to_mir(CODE), "name": "model"}
MODEL = CompiledStanModel({}, {}, CODE, None, LIBRARY, None)


def fit(number: int) -> float:
    """Gives the seconds that it took, without reading the data set and writing the draws."""
    data = json.loads((FOLDER / f"{number}.json").read_text())
    start = time.perf_counter()
    text = json.dumps(data | {"__stanli": PROGRAM})
    bound = replace(MODEL, model=nutpie._lib.StanModel(LIBRARY, {}, {}, {}, number, text, None))
    trace = nutpie.sample(bound, chains=1, cores=1, seed=number, progress_bar=False)
    draws = {name: variable.values[0] for name, variable in trace.posterior.items()}
    seconds = time.perf_counter() - start
    np.savez(FOLDER / f"{number}.npz", **draws)
    return seconds


if __name__ == "__main__":
    numbers = range(1, len([*FOLDER.glob("*.json")]) + 1)
    print(time.time(), flush=True)
    # With the default, forkserver, each process would import nutpie again.
    with multiprocessing.get_context("fork").Pool(os.process_cpu_count()) as pool:
        for seconds in pool.imap(fit, numbers):
            print(seconds, flush=True)
