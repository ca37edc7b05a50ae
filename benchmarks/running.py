"""Runs `qoicheck` from an empty store, and times it."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from qoicheck_core.definition.fields import Definition
from qoicheck_core.stan.toolchain import find_cmdstan


@dataclass(frozen=True)
class Run:
    seconds: float
    result: dict[str, Any]
    megabytes: tuple[int, int]  # The peaks of the command and of a fit process, where watched.


@contextmanager
def empty_home() -> Iterator[dict[str, str]]:
    """Yields the environment. Everyone gets one BLAS thread, and Python's usual bytecode cache."""
    dropped = ("QOICHECK", "PYTHONDONTWRITEBYTECODE")
    others = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    with TemporaryDirectory() as home:
        ours = {"CMDSTAN": str(find_cmdstan()), "QOICHECK_HOME": home, "OPENBLAS_NUM_THREADS": "1"}
        yield others | ours


def run(definition: Definition, *, watch_memory: bool = False) -> Run:
    with empty_home() as environment:
        file = Path(environment["QOICHECK_HOME"], "check.json")
        file.write_text(definition.model_dump_json())
        command = [sys.executable, "-m", "qoicheck", "run", str(file), "--json"]
        start = time.perf_counter()
        with (output := file.with_name("result.json")).open("w") as stream:
            process = psutil.Popen(command, env=environment, stdout=stream)
            peaks = _peaks(process) if watch_memory else (0, 0)
            process.communicate()
        return Run(time.perf_counter() - start, json.loads(output.read_text())["result"], peaks)


def _peaks(process: psutil.Popen) -> tuple[int, int]:
    own = child = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            child = max([child, *(fit.memory_info().rss for fit in process.children())])
        time.sleep(0.05)
    return own >> 20, child >> 20


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
