"""`kind: agreement`."""

from collections.abc import Sequence

from qoicheck_core.base.errors import Place
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.base.tables import Table, counted, is_named, number
from qoicheck_core.checks.agreement.fit import FitRunner, outline_of
from qoicheck_core.checks.agreement.records import Agreement, Stored
from qoicheck_core.checks.agreement.uploads import UploadedDraws
from qoicheck_core.checks.kind import EndedCheck, Kind, Runner, StoredCheck
from qoicheck_core.checks.ranks.answering import answered
from qoicheck_core.checks.ranks.plot_data import PairedPlotData
from qoicheck_core.checks.ranks.records import Comparison
from qoicheck_core.checks.ranks.tables import by_family, names_table
from qoicheck_core.checks.real_data.data import real_data_of
from qoicheck_core.checks.real_data.soundness import cautions, why_unreliable
from qoicheck_core.checks.real_data.tables import estimates_table
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.records.outline import Outline

_COLUMNS = "verdict", "first", "second", "distance", "at most", "difference", "relative"


class AgreementKind(Kind[Agreement]):
    result_type = Agreement
    unread_fields = ("replicates",)
    key = frozendict(
        {
            "first, second": "The `prior` and the `posterior` of a pair, both at the same draws.",
            "distance, at most": "Their typical gap in posterior SDs, without the noise of "
            "simulating a grid, and its upper limit.",
            "difference": "The second less the first, on average.",
            "relative": "The typical gap, as a share of the first.",
        }
    )

    def check_fields(self, definition: Definition) -> None:
        if definition.values is None:
            super().check_fields(definition)
            return
        for name in ("model", "quantities", "grids"):
            if getattr(definition, name):
                raise Place(name).error(
                    "`values` are compared as they are. Give only one of the two."
                )

    def validate(self, definition: Definition) -> Outline:
        if definition.values is not None:
            return UploadedDraws(definition).outline()
        return outline_of(real_data_of(definition))

    def open(self, definition: Definition, outline: Outline) -> Runner:
        if definition.values is not None:
            return UploadedDraws(definition)
        return FitRunner(real_data_of(definition), outline)

    def conclude(self, check: EndedCheck) -> Agreement:
        definition, outline, records, [(_, payload)] = check
        found, fits = Stored.from_bytes(payload).found, [("", record) for record in records]
        result = Agreement.of(
            definition,
            outline,
            records,
            **dict(found),
            verdict="undetermined",
            reason="",
            warnings=[*outline.warnings, *cautions(outline, fits)],
            sampler=outline.engine and Rules.for_real_data(definition.sampler).sampler,
        )
        return answered(
            result, outline, counted(found.draws, "draw"), why_unreliable(outline, fits)
        )

    def headline(self, result: Agreement) -> str:
        return result.headline or ""

    def tables(self, result: Agreement, names: str = "") -> list[Table]:
        kept = [e for e in result.estimates if is_named([e.name], e.element, names)]
        posteriors = [estimates_table("Posterior", kept)] if kept else []
        return [*names_table(result, names), *posteriors, *by_family(result, names, _COLUMNS, _row)]

    def fits_in_words(self, result: Agreement) -> str:
        source = f"one fit{result.engine_in_words()}" if result.engine else "another tool"
        return f"Compared at {result.draws:,} draws of {source}."

    def method(self, result: Agreement) -> str:
        return (
            "The two quantities of each pair were evaluated at the same posterior draws, with "
            "repeats to remove the noise of simulation. They differ if their gap is clear and over "
            f"{result.tolerance:g} posterior SDs."
        )

    def caveat(self, result: Agreement) -> str:
        if result.verdict == "fail" and not result.engine:
            return (
                "This takes the draws to be in one order. If a tool simulates, give several calls "
                "of it, or else its noise counts as a gap."
            )
        if result.verdict != "pass":
            return ""
        of_calls = (
            "" if result.engine else " Of repeated calls it compares the mean, not the spread."
        )
        return (
            "A pass holds where this posterior lies. It does not show that the sampler is right, "
            f"or that the model suits the data.{of_calls}"
        )

    def plots(self, result: Agreement | None) -> Sequence[str]:
        return ["paired"] if result else []

    def plot_data(self, check: StoredCheck[Agreement], names: str = "") -> PairedPlotData:
        if not check.result:
            raise NotFound("A check of agreement has its plot once it has succeeded.")
        [(_, payload)] = check.payloads
        both = zip(check.result.comparisons, Stored.from_bytes(payload).points, strict=True)
        points = [
            (c, a, b) for c, (a, b) in both if is_named([c.prior, c.posterior], c.element, names)
        ]
        if not points:
            raise NotFound("No comparison has that name on either side.")
        return PairedPlotData(check.name, check.result, points, "draw")


def _row(c: Comparison) -> tuple[str, ...]:
    if not (p := c.paired):
        return ("",) * 4
    distances = number(p.distance, ".2f"), number(p.distance_upper, ".2f")
    return *distances, number(p.difference, "+.2g"), number(p.relative, ".1%")


KIND = AgreementKind()
