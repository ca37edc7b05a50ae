"""Runs `qoicheck` from an empty store, and times it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qoicheck_core.definition import Definition
from qoicheck_core.stan.toolchain import find_cmdstan


@dataclass(frozen=True)
class Run:
    seconds: float
    result: dict[str, Any]


@contextmanager
def empty_home() -> Iterator[dict[str, str]]:
    """Yields the environment. Everyone gets one BLAS thread, and Python's usual bytecode cache."""
    dropped = ("QOICHECK", "PYTHONDONTWRITEBYTECODE")
    others = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    with TemporaryDirectory() as home:
        ours = {"CMDSTAN": str(find_cmdstan()), "QOICHECK_HOME": home, "OPENBLAS_NUM_THREADS": "1"}
        yield others | ours


def run(definition: Definition, **settings: str) -> Run:
    with empty_home() as environment:
        file = Path(environment["QOICHECK_HOME"], "check.json")
        file.write_text(definition.model_dump_json())
        command = [sys.executable, "-m", "qoicheck", "run", str(file), "--json"]
        start = time.perf_counter()
        done = subprocess.run(command, env=environment | settings, stdout=subprocess.PIPE)
        return Run(time.perf_counter() - start, json.loads(done.stdout)["result"])


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
