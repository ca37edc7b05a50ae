"""What a check gives in Python, wherever it ran."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas
lazy from pandas import DataFrame

from qoicheck_core.base.errors import Problem
lazy from qoicheck.terminal import as_text
lazy from qoicheck_core.checks.registry import KINDS
lazy from qoicheck_core.report.html.rendering import for_notebook
lazy from qoicheck_store.views import Check

Destination = str | os.PathLike[str]
type ReadFile = Callable[[str, str, str], Iterable[bytes]]  # As `Checks.file`.


@dataclass(frozen=True)
class Plot:
    """A plot's image, which shows itself in a notebook."""

    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png


class Result:
    """A check as it stood when this was made. `check` has every field that the API gives."""

    def __init__(self, check: Check, read_file: ReadFile) -> None:
        self.check, self._read_file = check, read_file
        self.id, self.state, self.verdict = check.id, check.state, check.verdict

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def reason(self) -> str:
        check = self.check
        return check.result.reason if check.result else str(check.error or f"It is {check.state}.")

    @property
    def headline(self) -> str:
        """The answer in plain words."""
        result = self.check.result
        return (result and KINDS[self.check.kind].headline(result)) or self.reason

    def assert_passed(self) -> None:
        """Raises unless the check passed. On real data, a sound fit without findings does."""
        __tracebackhide__ = True
        result, kind = self.check.result, KINDS[self.check.kind]
        reasons = kind.objections(result) if result else [self.reason]
        if reasons:
            raise AssertionError(f"{' '.join(reasons)}\n\n{self}")

    @cached_property
    def comparisons(self) -> DataFrame:
        """The comparisons of a calibration, an agreement or an external check."""
        return self._of_result("comparisons")

    @cached_property
    def statistics(self) -> DataFrame:
        """The test statistics of a check on real data."""
        return self._of_result("statistics")

    @cached_property
    def ranks(self) -> DataFrame:
        return self._of_file("ranks")

    @cached_property
    def replicates(self) -> DataFrame:
        """Each fit's status and diagnostics."""
        return self._of_file("replicates")

    @cached_property
    def observations(self) -> DataFrame:
        """Each row's figures in a cross-validation."""
        return self._of_file("observations")

    def plot(self, name: str = "", *, only: str = "", file: Destination | None = None) -> Plot:
        """One of `check.plots`, by default the first. A `file` may be PNG, SVG or PDF."""
        name = name or next(iter(self.check.plots), "")
        if name not in self.check.plots:
            raise LookupError(f"This check's plots are: {', '.join(self.check.plots) or 'none'}.")
        if file:
            self._write(name + Path(file).suffix.lower(), Path(file), only)
        return Plot(b"".join(self._read_file(self.id, f"{name}.png", only)))

    def report(self, file: Destination) -> None:
        """Writes one self-contained HTML file."""
        self._write("report.html", Path(file))

    def save(self, folder: Destination, *, only: str = "", draws: bool = False) -> list[str]:
        """Writes what `qoicheck run --out` does, and gives the files' names."""
        check, folder = self.check, Path(folder)
        names = ["report.html", *(f"{table}.csv" for table in check.downloads), "replicates.json"]
        if draws:
            names.append("draws.jsonl")
        names += [f"{plot}.png" for plot in check.plots]  # Last, since `only` may match nothing.
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "check.json").write_text(check.model_dump_json(indent=1), "utf-8")
        for name in names:
            self._write(name, folder / name, only)
        return [*names, "check.json"]

    def __repr__(self) -> str:
        return as_text(self.check)

    def _repr_html_(self) -> str:
        return for_notebook(self.check, {n: self.plot(n).png for n in self.check.plots[:1]})

    def _write(self, name: str, file: Path, only: str = "") -> None:
        pieces = self._read_file(self.id, name, only)
        with file.open("wb") as stream:
            stream.writelines(pieces)

    def _of_result(self, key: str) -> DataFrame:
        if (rows := getattr(self.check.result, key, None)) is None:
            raise LookupError(f"This {self.check.kind} check ({self.state}) has no {key}.")
        return _frame([row.model_dump() for row in rows])

    def _of_file(self, key: str) -> DataFrame:
        return _frame(json.loads(b"".join(self._read_file(self.id, f"{key}.json", "")))[key])


class CouldNotRun(Exception):
    """The check ended without a result. `result` has its replicates and their errors."""

    def __init__(self, result: Result, problem: Problem | None) -> None:
        self.result, self.problems = result, [problem or Problem(message="It was cancelled.")]
        super().__init__(str(self.problems[0]))


def _frame(rows: list[dict[str, Any]]) -> DataFrame:
    is_nested = any(isinstance(cell, dict) for row in rows[:1000] for cell in row.values())
    return pandas.json_normalize(rows) if is_nested else pandas.DataFrame(rows)
