"""What the command line shows. Users' text is never read as markup."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from qoicheck_core import results, tables
from qoicheck_core.calibration.tables import DETAILS
from qoicheck_core.errors import Problem
from qoicheck_core.observed.elpd import Ranking
from qoicheck_core.observed.tables import ranking_table
from qoicheck_core.records import Outline, Unchecked
from qoicheck_core.results import AnyResult
from qoicheck_core.tables import listed, tone
from qoicheck_store.views import Progress

_MOST_ROWS = 40
_MOST_PASSES = 10
_MOST_SUMMARIES = 5
_STYLES = {"good": "green", "doubt": "yellow", "bad": "bold red", "open": "magenta", "plain": "dim"}
_WIDE = 130  # Columns of a terminal that has room for all the figures.


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width, console.soft_wrap = 250, True
    return console


def _plain(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    console = _console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Validating", total=None)

        def show(progress: Progress) -> None:
            text = f"Fitting ({progress.failed} not ranked)" if progress.failed else "Fitting"
            bar.update(task, description=text, total=progress.total, completed=progress.done)

        yield show


def print_problems(problems: Iterable[Problem]) -> None:
    console = _console(stderr=True)
    for problem in problems:
        where = ":".join(str(part) for part in (problem.file, problem.file_line) if part)
        text = _plain(f"{where}: {problem}" if where else str(problem))
        console.print(Text.assemble(("Error: ", "bold red"), text), soft_wrap=True)
        if problem.source:
            caret = "\n    " + "^".rjust(problem.column) if problem.column else ""
            console.print(f"    {_plain(problem.source)}{caret}", soft_wrap=True)


def print_outline(outline: Outline) -> None:
    console = _console()
    action = (
        f"fit {outline.replicates:,} data set{'s' * (outline.replicates > 1)} on {outline.engine}"
    )
    if not outline.engine:
        action = (
            f"rank {outline.replicates:,} replicates" if outline.pairs else "draw from the prior"
        )
    console.print(f"The definition is valid. It will {action}.")
    titles = {"compare": "Claims", "automatic": "Automatic claims", "explore": "Explored"}
    for family, title in titles.items():
        pairs = [pair for pair in outline.pairs if pair.family == family]
        labels = [" vs ".join(dict.fromkeys([pair.prior, pair.posterior])) for pair in pairs]
        if pairs:
            console.print(f"{title}: {listed(labels, _MOST_PASSES)}")
    if outline.quantities and not outline.pairs:
        console.print(f"Quantities: {listed(outline.quantities, _MOST_PASSES)}")
    if outline.from_stan:
        console.print(f"Taken from Stan on the posterior side: {', '.join(outline.from_stan)}")
    _print_unchecked(console, outline.unchecked)
    _print_warnings(console, outline.warnings)


def print_result(name: str, result: AnyResult, reused: int, names: str) -> None:
    console = _console()
    console.print(name, style="bold")
    if not (found := results.tables(result, names)):
        console.print("\nNothing has that name.")
    for table in found:
        _print_table(console, table, brief=not names and table.title == "Automatic claims")
    console.print()
    _print_unchecked(console, result.unchecked)
    console.print(results.fits_in_words(result, reused))
    _print_ending(console, result)


def print_ranking(ranking: Ranking) -> None:
    _print_table(console := _console(), ranking_table(ranking), brief=False)
    _print_ending(console, ranking)


def _print_ending(console: Console, result: AnyResult | Ranking) -> None:
    _print_warnings(console, result.warnings)
    word = f"{result.verdict.upper()}. " if result.verdict else ""
    style = f"bold {_STYLES[tone(result.verdict)]}"
    console.print(Text.assemble("\n", (word, style), _plain(result.reason)))


def _print_unchecked(console: Console, unchecked: Sequence[Unchecked]) -> None:
    for entry in unchecked:
        console.print(f"Not checked: {entry.name}. {entry.reason}")


def _print_warnings(console: Console, warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.print(Text.assemble(("Warning: ", "yellow"), _plain(warning)))


def _print_table(console: Console, table: tables.Table, *, brief: bool) -> None:
    """If `brief`, it shows few of the rows that are in order."""
    trouble = [row for row in table.rows if row.tone not in ("good", "plain")]
    shown = table.rows[: min(max(len(trouble), _MOST_PASSES) if brief else _MOST_ROWS, _MOST_ROWS)]
    kept = [i for i in table.used() if console.width >= _WIDE or table.columns[i] not in DETAILS]
    columns = [
        Column(table.columns[i], overflow="fold", no_wrap=i == 0 and bool(shown[0].finding))
        if i < table.labels
        else Column(table.columns[i], justify="right", no_wrap=True)
        for i in kept
    ]
    grid = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for row in shown:
        style = _STYLES[row.tone] if row.finding else ""
        grid.add_row(*(Text(_plain(row.cells[i]), "" if i else style) for i in kept))
    console.print(f"\n{table.title}", grid)
    if rest := Counter(row.finding for row in table.rows[len(shown) :]):
        counts = ", ".join(f"{count} {finding}" for finding, count in rest.items() if finding)
        more = f"and {rest.total()} more{': ' * bool(counts)}{counts}. --json lists them all."
        console.print(more, style="dim")
    worst = {row.subject.partition("[")[0]: row for row in reversed(trouble) if row.subject}
    for i, row in enumerate([row for row in trouble if row in worst.values()][:_MOST_SUMMARIES]):
        console.print(
            Text.assemble("\n" * (i == 0), (f"{_plain(row.subject)}: ", "bold"), row.summary)
        )
