"""The kinds of check, as their stored replicates are turned into results, tables and plots."""

from collections.abc import Iterable, Sequence

from qoicheck_core.base.tables import Table
from qoicheck_core.checks.ranks import conclusion as calibration
from qoicheck_core.checks.ranks import tables as comparisons
from qoicheck_core.checks.ranks.records import Result
from qoicheck_core.checks.ranks.series import collect
from qoicheck_core.checks.real_data import conclusion as observed
from qoicheck_core.checks.real_data import tables as findings
from qoicheck_core.checks.real_data.findings import objections
from qoicheck_core.checks.real_data.records import Evidence, Findings, Shown
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import unpack_with
from qoicheck_core.records.replicates import Replicate

_ALARMING_RHAT = 1.05

AnyResult = Result | Findings
type Stored = Iterable[tuple[int, bytes]]  # Each replicate's number, and its scores or evidence.


def shown(stored: Stored) -> list[Shown]:
    return [unpack_with(Evidence, payload) for _, payload in sorted(stored)]


def conclude(
    definition: Definition, outline: Outline, replicates: Sequence[Replicate], stored: Stored
) -> AnyResult:
    if definition.on_observed_data:
        return observed.conclude(definition, outline, replicates, shown(stored))
    return calibration.conclude(definition, outline, replicates, collect(outline.pairs, stored))


def tables(result: AnyResult, names: str = "") -> list[Table]:
    if isinstance(result, Findings):
        return findings.tables(result, names)
    return comparisons.tables(result, names)


def has_misfit(findings: AnyResult) -> bool:
    """Whether a comparison fails, or a check on real data has findings."""
    if isinstance(findings, Findings):
        return bool(objections(findings))
    return any(comparison.verdict == "fail" for comparison in findings.comparisons)


def fits_in_words(result: AnyResult, reused: int) -> str:
    fits, on_data = result.fits, isinstance(result, Findings)
    if not result.sampler:
        if isinstance(result, Findings):
            return f"{result.draws:,} draws from the prior."
        return f"{fits.ranked} replicates ranked, among {result.max_rank} draws each."
    count = fits.ranked + fits.unconverged * on_data
    line = f"{count} fit{'s' * (count != 1)}"
    line += f" of {result.draws:,} draws" if isinstance(result, Findings) else " ranked"
    line += f", on {result.engine} {result.engine_version}"
    if fits.rhat and fits.ess_bulk and fits.ess_tail:
        line += f". Worst R-hat {fits.rhat:.2f}, least ESS {min(fits.ess_bulk, fits.ess_tail):.0f}"
        line += f", {fits.with_divergences} with divergences"
        if not on_data and fits.rhat > _ALARMING_RHAT:
            line += ". Among many short chains such R-hats arise by chance: the ESS is the test"
    line += f" by {result.sampler.method}" * (result.sampler.method != "nuts")
    return (
        f"{line}."
        + f" {reused} came from the fit store." * bool(reused)
        + f" {fits.discarded} data sets were discarded." * bool(fits.discarded)
    )
