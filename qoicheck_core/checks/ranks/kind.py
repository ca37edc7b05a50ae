"""A kind of check whose replicates each give `Scores`: how it concludes and is shown."""

from collections.abc import Mapping, Sequence

from qoicheck_core.base.errors import Problem
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.base.tables import Table, counted
from qoicheck_core.checks.kind import EndedCheck, Kind, Payloads, StoredCheck
from qoicheck_core.checks.ranks import trouble
from qoicheck_core.checks.ranks.conclusion import conclude
from qoicheck_core.checks.ranks.confirming import is_marginal
from qoicheck_core.checks.ranks.plot_data import RankPlotData
from qoicheck_core.checks.ranks.records import FIRST_FITS, SECOND_LOOKS, Result
from qoicheck_core.checks.ranks.series import collect, stored_series
from qoicheck_core.checks.ranks.so_far import clear_gaps
from qoicheck_core.checks.ranks.tables import KEY, tables
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Replicate

_ALARMING_RHAT = 1.05


class RanksKind(Kind[Result]):
    result_type = Result
    failures_to_judge = SECOND_LOOKS
    key = KEY
    live_plot = "ecdf_diff"

    def likely_fits(self, definition: Definition) -> int | None:
        return definition.replicates

    def reason_to_stop(self, outline: Outline, failures: Sequence[Replicate]) -> Problem | None:
        first = [record for record in failures if record.replicate <= FIRST_FITS]
        all_failed = len(first) == min(outline.replicates, FIRST_FITS)
        return trouble.stopped_early(outline, first) if all_failed else None

    def last_needed(
        self, outline: Outline, failures: Sequence[Replicate], unscored: Sequence[int], total: int
    ) -> int:
        return trouble.last_needed(outline, failures, unscored, total)

    def gaps_so_far(
        self, outline: Outline, records: Sequence[Replicate], payloads: Payloads
    ) -> list[str]:
        return clear_gaps(outline, records, collect(outline.pairs, payloads))

    def conclude(self, check: EndedCheck) -> Result:
        definition, outline, records, payloads = check
        return conclude(definition, outline, records, collect(outline.pairs, payloads))

    def goes_on_to(self, check: EndedCheck, result: Result) -> int | None:
        is_sound = not trouble.why_unranked(check.outline, check.records)
        goes_on = is_sound and is_marginal(check.outline, result)
        return check.outline.replicates_to_confirm if goes_on else None

    def headline(self, result: Result) -> str:
        return result.headline or ""

    def tables(self, result: Result, names: str = "") -> list[Table]:
        return tables(result, names)

    def fits_in_words(self, result: Result) -> str:
        fits, remark = result.fits, ""
        if not result.engine:
            return f"{fits.ranked} replicates ranked, among {result.max_rank} draws each."
        if (fits.rhat or 1) > _ALARMING_RHAT:
            remark = ". Among many short chains such R-hats arise by chance: the ESS is the test"
        return f"{counted(fits.ranked, 'fit')} ranked{result.engine_in_words(remark)}."

    def caveat(self, result: Result) -> str:
        if result.verdict != "pass":
            return ""
        return (
            "A pass holds for data simulated from your prior, and a small error can escape "
            f"{result.fits.ranked:,} replicates. It does not show that the model suits your real "
            "data."
        )

    def downloads(self, result: Result | None) -> Mapping[str, str]:
        return {"ranks": "The ranks"}

    def plots(self, result: Result | None) -> Sequence[str]:
        paired = ["paired"] if result and any(c.paired for c in result.comparisons) else []
        ranks = "ecdf_diff", "ecdf", "histogram", "matrix", "coverage", "recovery"
        return (*paired, *ranks) if result and result.populations else (*ranks, *paired)

    def plot_data(self, check: StoredCheck[Result], names: str = "") -> RankPlotData:
        series = stored_series(check.outline, check.payloads)
        data = RankPlotData(check.name, check.outline, series, check.result, names)
        if data.series and data.is_empty:
            raise NotFound("No comparison has that name on either side.")
        return data
