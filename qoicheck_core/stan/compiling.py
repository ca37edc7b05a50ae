"""CmdStan's executables. Each program is compiled once for each machine."""

import fcntl
import hashlib
import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import cmdstanpy

from qoicheck_core.base.errors import EngineUnavailable
from qoicheck_core.stan.toolchain import build_environment, find_cmdstan, programs


def compile_here(code: str) -> None:
    """Processes that want the same program wait for the first."""
    logging.getLogger("cmdstanpy").disabled = True
    executable = _place_of(code)
    with executable.with_suffix(".lock").open("w") as lock, TemporaryDirectory() as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not executable.exists():
            source, part = Path(folder, "model.stan"), executable.with_suffix(".part")
            source.write_text(code, encoding="utf-8")
            try:
                shutil.copy(cmdstanpy.compile_stan_file(source), part)
            except (ValueError, RuntimeError) as error:
                message = f"CmdStan could not build the program: {str(error)[-1500:]}"
                raise EngineUnavailable(message) from None
            part.replace(executable)


# A fit process may not write where the executables are, so it puts a request in this place.
compiler: Callable[[str], None] = compile_here


def executable_for(code: str) -> Path:
    if not (executable := _place_of(code)).exists():
        compiler(code)
    return executable


def _place_of(code: str) -> Path:
    cmdstan = find_cmdstan()
    os.environ.update(build_environment(cmdstan))  # CmdStanPy takes these in no other way.
    installed = (cmdstan / "makefile").stat().st_mtime_ns
    return programs() / hashlib.sha256(f"{cmdstan}\n{installed}\n{code}".encode()).hexdigest()
