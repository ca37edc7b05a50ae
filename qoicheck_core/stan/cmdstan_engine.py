"""CmdStan compiles the program. It is the reference, and takes the whole language."""

import fcntl
import hashlib
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cmdstanpy
import numpy as np

from qoicheck_core.definition import Approximation, EngineName
from qoicheck_core.errors import EngineUnavailable
from qoicheck_core.home import home
from qoicheck_core.language.arrays import Array
from qoicheck_core.stan.engine import Nuts, Sample, refusal
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.toolchain import build_environment, find_cmdstan

_EXACT_DIGITS = 17  # Fewer would round nearby draws into ties.
_CONSOLE_TAIL = 2**16


class CmdStanEngine:
    name: EngineName = "cmdstan"

    def __init__(self, program: Program) -> None:
        logging.getLogger("cmdstanpy").disabled = True
        cmdstan = find_cmdstan()
        os.environ.update(build_environment(cmdstan))  # CmdStanPy takes these in no other way.
        self._program = program
        try:
            self.model = cmdstanpy.CmdStanModel(exe_file=_compiled(program.code, cmdstan))
        except (ValueError, RuntimeError) as error:
            raise EngineUnavailable(
                f"CmdStan could not build the program: {str(error)[-1500:]}"
            ) from None
        info = self.model.exe_info()
        self.version = ".".join(info[f"stan_version_{n}"] for n in ("major", "minor", "patch"))

    def sample(self, data: Mapping[str, Array], nuts: Nuts) -> Sample:
        with self._running(nuts.seed) as options:
            fit = self.model.sample(
                data,
                chains=nuts.chains,
                parallel_chains=1,
                iter_warmup=nuts.warmup,
                iter_sampling=nuts.draws * nuts.thin,
                thin=nuts.thin,
                adapt_delta=nuts.adapt_delta,
                max_treedepth=nuts.max_treedepth,
                metric=nuts.metric,
                show_progress=False,
                refresh=nuts.warmup + nuts.draws * nuts.thin,
                **options,
            )
            columns, draws = fit.column_names, fit.draws().swapaxes(0, 1)
        divergent, depth = (draws[..., columns.index(c)] for c in ("divergent__", "treedepth__"))
        return replace(_sample(columns, draws), divergent=divergent, treedepth=depth)

    def approximate(
        self, data: Mapping[str, Array], method: Approximation, seed: int, draws: int
    ) -> Sample:
        """With Stan's defaults. ADVI's draws count even if it may not have converged."""
        with self._running(seed) as options:
            if method == "advi":
                advi = self.model.variational(data, draws=draws, require_converged=False, **options)
                return _sample(advi.column_names, advi.variational_sample[np.newaxis])
            run = self.model.laplace_sample if method == "laplace" else self.model.pathfinder
            fit = run(data=data, draws=draws, **options)
            return _sample(fit.column_names, fit.draws()[np.newaxis])

    def generate(self, data: Mapping[str, Array], seed: int) -> Sample:
        with self._running(seed) as options:
            fit = self.model.sample(
                data,
                chains=1,
                iter_sampling=1,
                fixed_param=True,
                adapt_engaged=False,
                show_progress=False,
                **options,
            )
            return _sample(fit.column_names, fit.draws())

    @contextmanager
    def _running(self, seed: int) -> Iterator[dict[str, Any]]:
        """Yields the options that every method takes."""
        with TemporaryDirectory() as folder:
            try:
                yield {"seed": seed, "sig_figs": _EXACT_DIGITS, "output_dir": folder}
            except RuntimeError:
                raise self._refusal(Path(folder)) from None

    def _refusal(self, folder: Path) -> Exception:
        """The last exception on the console of a chain that did not finish."""
        for file in sorted(folder.glob("*stdout*")):
            with file.open("rb") as stream:
                stream.seek(max(0, file.stat().st_size - _CONSOLE_TAIL))
                console = stream.read().decode(errors="replace")
            if "Elapsed Time" not in console:
                said = re.findall(r"Exception: (?:\w*model_namespace::\w+: )?(.*)", console)
                last = (said or console.strip().splitlines() or ["no reason given"])[-1]
                before_sampling = not re.search("initial value|Gradient evaluation", console)
                return refusal(self._program, last, before_sampling=before_sampling)
        return refusal(self._program, "CmdStan ended with an error", before_sampling=False)


def _sample(columns: Sequence[str], draws: Array) -> Sample:
    kept = [i for i, column in enumerate(columns) if not column.endswith("__")]
    return Sample(tuple(columns[i] for i in kept), draws[..., kept])


def _compiled(code: str, cmdstan: Path) -> Path:
    """Compiles once for each machine. Processes that want the same program wait for the first."""
    installed = (cmdstan / "makefile").stat().st_mtime_ns
    digest = hashlib.sha256(f"{cmdstan}\n{installed}\n{code}".encode()).hexdigest()
    executable = home() / "programs" / digest
    executable.parent.mkdir(exist_ok=True)
    with executable.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not executable.exists():
            with TemporaryDirectory() as folder:
                source = Path(folder, "model.stan")
                source.write_text(code, encoding="utf-8")
                part = executable.with_suffix(".part")
                shutil.copy(cmdstanpy.compile_stan_file(source), part)
                part.replace(executable)
    return executable
