"""CmdStan compiles the program. It is the reference, and takes the whole language."""

import fcntl
import hashlib
import logging
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import cmdstanpy

from qoicheck_core.definition import EngineName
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
        with TemporaryDirectory() as folder:
            try:
                fit = self.model.sample(
                    data,
                    seed=nuts.seed,
                    chains=nuts.chains,
                    parallel_chains=1,
                    iter_warmup=nuts.warmup,
                    iter_sampling=nuts.draws * nuts.thin,
                    thin=nuts.thin,
                    adapt_delta=nuts.adapt_delta,
                    max_treedepth=nuts.max_treedepth,
                    metric=nuts.metric,
                    sig_figs=_EXACT_DIGITS,
                    output_dir=folder,
                    show_progress=False,
                    refresh=nuts.warmup + nuts.draws * nuts.thin,
                )
            except RuntimeError:
                raise self._refusal(Path(folder)) from None
            columns, draws = fit.column_names, fit.draws().swapaxes(0, 1)
        kept = [i for i, column in enumerate(columns) if not column.endswith("__")]
        divergent, depth = (draws[..., columns.index(c)] for c in ("divergent__", "treedepth__"))
        return Sample(tuple(columns[i] for i in kept), draws[..., kept], divergent, depth)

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
