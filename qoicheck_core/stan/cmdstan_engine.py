"""CmdStan compiles the program. It is the reference, and takes the whole language."""

import logging
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import cmdstanpy
import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import EngineUnavailable, Place
from qoicheck_core.definition.fields import Approximation, EngineName
from qoicheck_core.stan.compiling import executable_for
from qoicheck_core.stan.engine import (
    STATISTICS,
    Exploration,
    Mode,
    Nuts,
    NutsSample,
    Sample,
    refusal,
)
from qoicheck_core.stan.program import Program

_EXACT_DIGITS = 17  # Fewer would round nearby draws into ties.
_CONSOLE_TAIL = 2**16


class _Model(cmdstanpy.CmdStanModel):
    """CmdStanPy starts the program before each run, only to ask how it was built."""

    @cached_property
    def _info(self) -> dict[str, str]:
        return super().exe_info()

    def exe_info(self) -> dict[str, str]:
        return self._info


class CmdStanEngine:
    name: EngineName = "cmdstan"
    call_cost = 3000

    def __init__(self, program: Program) -> None:
        logging.getLogger("cmdstanpy").disabled = True
        self._program = program
        try:
            self.model = _Model(exe_file=executable_for(program.code))
            info = self.model.exe_info()
        except (ValueError, RuntimeError) as error:
            raise EngineUnavailable(f"The compiled program does not start: {error}") from None
        self.version = ".".join(info[f"stan_version_{n}"] for n in ("major", "minor", "patch"))

    def given(self, data: str, seed: int, *, fast: bool = False) -> CmdStanPosterior:
        return CmdStanPosterior(self._program, self.model, data)


class CmdStanPosterior:
    def __init__(self, program: Program, model: cmdstanpy.CmdStanModel, data: str) -> None:
        self.program = program
        self._model = model
        self._folder = TemporaryDirectory()  # It goes when this does.
        self._data = Path(self._folder.name, "data.json")
        self._data.write_text(data)

    def sample(self, nuts: Nuts) -> NutsSample:
        with self._running(nuts.seed) as options:
            return _nuts_sample(self._run(nuts, options), nuts)

    def explore(self, nuts: Nuts) -> Exploration:
        """The diagnostic file has the sampler's columns, then positions, momenta and -gradients."""
        with self._running(nuts.seed) as options:
            fit = self._run(nuts, options | {"save_diagnostics": True})
            [file] = Path(options["output_dir"]).glob("*diagnostic*.csv")
            header, *rows = (line for line in file.read_text().splitlines() if line[:1] != "#")
            first = sum(column.endswith("__") for column in header.split(","))
            table = np.loadtxt(rows, delimiter=",", ndmin=2)[:, first:]
            positions, _, gradients = np.split(table, 3, axis=1)
            return Exploration(_nuts_sample(fit, nuts), positions, -gradients)

    def mode(self, seed: int) -> Mode:
        kept: dict[str, Any] = {
            "output_dir": mkdtemp(dir=self._folder.name)
        }  # `laplace_sample` reads it again.
        with self._running(seed) as options:
            found = self._model.optimize(jacobian=True, require_converged=False, **options | kept)

        def hessian() -> Array:
            with self._running(seed) as options:
                fit = self._model.laplace_sample(
                    mode=found, draws=1, save_diagnostics=True, **options
                )
                return np.array(fit.hessian, ndmin=2)

        row = found.optimized_params_np
        point = _sample(found.column_names, row[np.newaxis, np.newaxis]).point(self.program)
        return Mode(point, float(row[0]), hessian)

    def approximate(self, method: Approximation, seed: int, draws: int) -> Sample:
        """With Stan's defaults. ADVI's draws count even if it may not have converged."""
        with self._running(seed) as options:
            if method == "advi":
                advi = self._model.variational(draws=draws, require_converged=False, **options)
                return _sample(advi.column_names, advi.variational_sample[np.newaxis])
            run = self._model.laplace_sample if method == "laplace" else self._model.pathfinder
            fit = run(draws=draws, **options)
            return _sample(fit.column_names, fit.draws()[np.newaxis])

    def generate(self, seed: int) -> Sample:
        with self._running(seed) as options:
            options |= {"fixed_param": True, "adapt_engaged": False, "show_progress": False}
            fit = self._model.sample(chains=1, iter_sampling=1, **options)
            return _sample(fit.column_names, fit.draws())

    def _run(self, nuts: Nuts, options: dict[str, Any]) -> cmdstanpy.CmdStanMCMC:
        return self._model.sample(
            chains=nuts.chains,
            parallel_chains=nuts.at_once,
            iter_warmup=nuts.warmup,
            adapt_engaged=nuts.warmup > 0,
            save_warmup=nuts.keep_warmup,
            iter_sampling=nuts.draws * nuts.thin,
            thin=nuts.thin,
            adapt_delta=nuts.adapt_delta if nuts.warmup else None,
            max_treedepth=nuts.max_treedepth,
            metric=nuts.metric,
            inits=nuts.start,
            inv_metric=nuts.inverse_metric,
            step_size=nuts.step_size,
            show_progress=False,
            refresh=nuts.warmup + nuts.draws * nuts.thin,
            **options,
        )

    @contextmanager
    def _running(self, seed: int) -> Iterator[dict[str, Any]]:
        """Yields the options that every method takes."""
        with TemporaryDirectory() as folder:
            try:
                yield {
                    "data": str(self._data),
                    "seed": seed,
                    "sig_figs": _EXACT_DIGITS,
                    "output_dir": folder,
                }
            except RuntimeError as error:
                if killed := re.search(
                    r"retcodes=\[[^\]]*-(\d\d?)\b|code '?-(\d\d?)\b", str(error)
                ):
                    cause = signal.strsignal(int(killed[1] or killed[2]))
                    raise Place(self.program.field).error(f"CmdStan crashed ({cause}).") from None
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
                return refusal(self.program, last, before_sampling=before_sampling)
        return refusal(self.program, "CmdStan ended with an error", before_sampling=False)


def _sample(columns: Sequence[str], draws: Array) -> Sample:
    kept = [i for i, column in enumerate(columns) if not column.endswith("__")]
    return Sample(tuple(columns[i] for i in kept), draws[..., kept])


def _nuts_sample(fit: cmdstanpy.CmdStanMCMC, nuts: Nuts) -> NutsSample:
    columns, draws = fit.column_names, fit.draws(inc_warmup=nuts.keep_warmup).swapaxes(0, 1)
    sample = _sample(columns, draws)
    statistics = draws[..., [columns.index(name) for name in STATISTICS]]
    adapted = fit.inv_metric if nuts.warmup else None
    metric = nuts.inverse_metric if adapted is None else adapted[0]
    step_size = float(draws[0, -1, columns.index("stepsize__")])
    return NutsSample(sample.columns, sample.draws, statistics, step_size, metric)
