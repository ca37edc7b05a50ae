"""What the command line shows. Users' text is never read as markup."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from qoicheck_core.base import tables
from qoicheck_core.base.errors import Problem
from qoicheck_core.base.tables import tone
from qoicheck_core.checks.cross_validation.ranking import Ranking
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.records.conclusion import Conclusion
from qoicheck_core.records.outline import Outline
from qoicheck_store.views import Check, CheckPage, CheckSummary

_MOST_ROWS = 40
_MOST_PASSES = 10
_LITERAL: dict[str, Any] = {
    "markup": False,
    "highlight": False,
    "emoji": False,
    "force_jupyter": False,
}
_STYLES = {"good": "green", "doubt": "yellow", "bad": "bold red", "open": "magenta", "plain": "dim"}
_WIDE = 130  # Columns of a terminal that has room for all the figures.


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, **_LITERAL)
    if not console.is_terminal:
        console.width, console.soft_wrap = 250, True
    return console


def plain(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def print_problems(problems: Iterable[Problem]) -> None:
    console = _console(stderr=True)
    for problem in problems:
        where = ":".join(str(part) for part in (problem.file, problem.file_line) if part)
        text = plain(f"{where}: {problem}" if where else str(problem))
        console.print(Text.assemble(("Error: ", "bold red"), text), soft_wrap=True)
        if problem.source:
            caret = "\n    " + "^".rjust(problem.column) if problem.column else ""
            console.print(f"    {plain(problem.source)}{caret}", soft_wrap=True)


def print_outline(outline: Outline) -> None:
    console = _console()
    console.print(plain("\n".join(outline.in_words)))
    _print_warnings(console, outline.warnings)


def print_check(check: Check, names: str = "", console: Console | None = None) -> None:
    console, result = console or _console(), check.result
    console.print(check.name, style="bold")
    if not result:
        ended = f"{check.progress.done:,} of {check.progress.total:,} fits have ended"
        console.print(plain(f"{check.state.capitalize()}: {ended}. {check.error or ''}".strip()))
        return
    if headline := KINDS[check.kind].headline(result):
        console.print(f"\n{plain(headline)}", style="bold")
    if not (found := KINDS[check.kind].tables(result, names)):
        console.print("\nNothing has that name.")
    for table in found:
        _print_table(console, table)
    console.print()
    for line in filter(None, [*result.remarks, check.fits_in_words]):
        console.print(plain(line))
    _print_ending(console, result)


def as_text(check: Check) -> str:
    console = Console(file=(text := io.StringIO()), width=_WIDE, soft_wrap=True, **_LITERAL)
    print_check(check, console=console)
    return text.getvalue().rstrip()


def print_page(page: CheckPage) -> None:
    rows = [*map(_listed, page.checks)]
    title = f"{len(rows):,} of {page.total:,} checks"
    columns = "outcome", "id", "name", "kind", "owner", "submitted", "fits"
    if rows:
        table = tables.Table(title, columns, rows, 5, details=("kind", "owner", "submitted"))
        _print_table(_console(), table, most=len(rows))
    else:
        _console().print("There are no such checks.")


def _listed(check: CheckSummary) -> tables.Row:
    outcome = check.verdict or check.state
    owner = f"{check.owner} (shared)" if check.shared else check.owner
    submitted = f"{check.created_at.astimezone():%Y-%m-%d %H:%M}"
    fits = f"{check.progress.done}/{check.progress.total}"
    return tables.Row((outcome, check.id, check.name, check.kind, owner, submitted, fits), outcome)


def print_ranking(ranking: Ranking) -> None:
    _print_table(console := _console(), ranking.table())
    _print_ending(console, ranking)


def _print_ending(console: Console, result: Conclusion | Ranking) -> None:
    _print_warnings(console, result.warnings)
    word = f"{result.verdict.upper()}. " if result.verdict else ""
    style = f"bold {_STYLES[tone(result.verdict)]}"
    console.print(Text.assemble("\n", (word, style), plain(result.reason)))


def _print_warnings(console: Console, warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.print(Text.assemble(("Warning: ", "yellow"), plain(warning)))


def _print_table(console: Console, table: tables.Table, most: int = _MOST_ROWS) -> None:
    if table.brief:
        most = min(most, max(len(table.trouble()), _MOST_PASSES))
    shown = table.rows[:most]
    left_out = table.details if console.width < _WIDE else ()
    kept = [i for i in table.used() if table.columns[i] not in left_out]
    columns = [
        Column(
            table.columns[i],
            overflow="fold",
            no_wrap=table.columns[i] == "id" or (i == 0 and bool(shown[0].finding)),
        )
        if i < table.labels
        else Column(table.columns[i], justify="right", no_wrap=True)
        for i in kept
    ]
    grid = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for row in shown:
        style = _STYLES[row.tone] if row.finding else ""
        grid.add_row(*(Text(plain(row.cells[i]), "" if i else style) for i in kept))
    console.print(f"\n{table.title}", grid)
    if rest := Counter(row.finding for row in table.rows[len(shown) :]):
        counts = ", ".join(f"{count} {finding}" for finding, count in rest.items() if finding)
        more = f"{rest.total()} more: {counts}" if counts else f"{rest.total()} more"
        console.print(f"and {more}. --json lists them all.", style="dim")
    if explained := table.to_explain():
        console.print()
    for row in explained:
        console.print(Text.assemble((f"{plain(row.label)}: ", "bold"), plain(row.summary)))
