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

from qoicheck_core.calibration.comparisons import severity
from qoicheck_core.calibration.records import Comparison, Outline, Result, Unchecked
from qoicheck_core.errors import Problem
from qoicheck_core.plots.subject import is_named
from qoicheck_store.views import Progress

_MOST_ROWS = 40
_MOST_PASSES = 10
_MOST_SUMMARIES = 5
_STYLES = {"pass": "green", "suspect": "yellow", "fail": "bold red"}
_STYLES |= dict.fromkeys(["undetermined", "noisy"], "magenta")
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
    action = f"fit {outline.replicates:,} data sets on {outline.engine}"
    action = action if outline.engine else f"rank {outline.replicates:,} replicates"
    console.print(f"The definition is valid. It will {action}.")
    titles = {"compare": "Claims", "automatic": "Automatic claims", "explore": "Explored"}
    for family, title in titles.items():
        pairs = [pair for pair in outline.pairs if pair.family == family]
        labels = [" vs ".join(dict.fromkeys([p.prior, p.posterior])) for p in pairs[:_MOST_PASSES]]
        more = f", and {len(pairs) - len(labels)} more" * (len(pairs) > len(labels))
        if pairs:
            console.print(f"{title}: {', '.join(labels)}{more}")
    if outline.from_stan:
        console.print(f"Taken from Stan on the posterior side: {', '.join(outline.from_stan)}")
    _print_unchecked(console, outline.unchecked)
    _print_warnings(console, outline.warnings)


def print_result(name: str, result: Result, reused: int, names: str) -> None:
    console = _console()
    console.print(name, style="bold")
    ordered = sorted(
        (c for c in result.comparisons if not names or is_named(c, names)), key=severity
    )
    if not ordered:
        console.print("\nNo comparison has that name on either side.")
    for title, claim in (("Claims", True), ("Explored (these do not decide the verdict)", False)):
        if comparisons := [c for c in ordered if c.claim == claim]:
            console.print(f"\n{title}")
            _print_table(console, comparisons, _MOST_ROWS if names else _MOST_PASSES)
            _print_summaries(console, comparisons)
    console.print()
    _print_unchecked(console, result.unchecked)
    console.print(_fits(result, reused))
    _print_warnings(console, result.warnings)
    verdict = result.verdict.upper(), f"bold {_STYLES[result.verdict]}"
    console.print(Text.assemble("\n", verdict, ". ", _plain(result.reason)))


def _print_unchecked(console: Console, unchecked: Sequence[Unchecked]) -> None:
    for entry in unchecked:
        console.print(f"Not checked: {entry.name}. {entry.reason}")


def _print_warnings(console: Console, warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.print(Text.assemble(("Warning: ", "yellow"), _plain(warning)))


def _fits(result: Result, reused: int) -> str:
    fits = result.fits
    if not result.sampler:
        return f"{fits.ranked} replicates ranked, among {result.max_rank} draws each."
    line = f"{fits.ranked} fits ranked, on {result.engine} {result.engine_version}"
    if fits.rhat and fits.ess_bulk and fits.ess_tail:
        line += f". Worst R-hat {fits.rhat:.2f}, least ESS {min(fits.ess_bulk, fits.ess_tail):.0f}"
        line += f", {fits.with_divergences} with divergences"
    line += f" by {result.sampler.method}" * (result.sampler.method != "nuts")
    return (
        f"{line}."
        + f" {reused} came from the fit store." * bool(reused)
        + f" {fits.discarded} data sets were discarded." * bool(fits.discarded)
    )


def _print_summaries(console: Console, comparisons: Sequence[Comparison]) -> None:
    """Of the worst element of each of the worst pairs."""
    worst: dict[tuple[str, str], Comparison] = {}
    for c in comparisons:
        if c.verdict not in ("pass", "constant") and (
            c.verdict != "suspect" or c.family != "automatic"
        ):
            worst.setdefault((c.prior, c.posterior), c)
    if worst:
        console.print()
    for c in list(worst.values())[:_MOST_SUMMARIES]:
        console.print(Text.assemble((f"{_plain(c.label)}: ", "bold"), c.summary))


def _figures(c: Comparison, *, wide: bool) -> dict[str, str]:
    low, high = c.bias_interval or (None, None)
    noise = c.noise_share and [c.noise_share.prior, c.noise_share.posterior]
    figures = {
        "p": "<0.001" if c.p_value is not None and c.p_value < 0.001 else _number(c.p_value, ".3f"),
        "bias": _number(c.bias, "+.2g"),
        "±": "" if low is None or high is None else f"{(high - low) / 2:.2g}",
        "spread": _number(c.spread, ".2f"),
        "in 90%": _number(c.coverage_90, ".0%"),
        "gap": _number(c.ecdf_gap, ".2f"),
        "band": _number(c.detectable_gap, ".2f"),
        "noise": "/".join(_number(x, ".0%") for x in noise)
        if noise and any((x or 0) >= 0.005 for x in noise)
        else "",
    }
    return figures if wide else {title: figures[title] for title in ("p", "bias", "spread")}


def _print_table(console: Console, comparisons: Sequence[Comparison], most_passes: int) -> None:
    """All that the user claimed, and of the rest the worst."""
    unasked = [c for c in comparisons if c.family == "automatic"]
    trouble = sum(c.verdict not in ("pass", "constant") for c in unasked)
    hidden = set(unasked[max(trouble, most_passes) :])
    shown = [c for c in comparisons if c not in hidden][:_MOST_ROWS]
    figures = [_figures(c, wide=console.width >= _WIDE) for c in shown]
    titles = [title for title in figures[0] if any(row[title] for row in figures)]
    table = Table(
        Column("verdict", no_wrap=True),
        Column("prior side", overflow="fold"),
        Column("posterior side", overflow="fold"),
        *(Column(title, justify="right", no_wrap=True) for title in titles),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for c, row in zip(shown, figures, strict=True):
        index = _plain(f"[{c.element}]") if c.element else ""
        verdict = Text(c.verdict, _STYLES.get(c.verdict, "dim"))
        verdict.append(f", {c.diagnosis.removeprefix('too_')}" if c.diagnosis else "")
        table.add_row(verdict, c.prior + index, c.posterior + index, *(row[t] for t in titles))
    console.print(table)
    rest = Counter(c.verdict for c in comparisons) - Counter(c.verdict for c in shown)
    if rest:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in rest.items())
        console.print(f"and {rest.total()} more: {counts}. --json lists them all.", style="dim")


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)
