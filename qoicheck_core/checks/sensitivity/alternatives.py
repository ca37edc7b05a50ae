"""Alternative definitions: their data, and how far each moves the estimates."""

from collections.abc import Sequence

from qoicheck_core.base.errors import Place
from qoicheck_core.base.tables import Row, Table, number
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.records import Estimate, Refitted
from qoicheck_core.checks.real_data.tables import estimate_cells
from qoicheck_core.model.compiling import real_data_model
from qoicheck_core.records.payloads import pack

NOTABLE_SHIFT = 0.5  # Of a mean, in posterior SDs.


def alternative_data(whole: RealData, name: str) -> RealData:
    """The alternative's model and data. It refuses a `prior` that no fit would see."""
    data = RealData(real_data_model(whole.definition.alternative(name)), is_alternative=True)
    own, other = (
        (d.model.program.fingerprint, pack(d.fitted), d.definition.sampler)
        if d.model.is_fitted_by_stan
        else d
        for d in (whole, data)
    )
    if own == other and "prior" in whole.definition.alternatives[name]:
        raise Place("prior").error(
            "The Stan program and its data are the same, so the fit would be too. Change the "
            "prior in `model`, or in the `data` that the program reads it from."
        )
    return data


def refitted(evidence: Sequence[Evidence]) -> tuple[Refitted, ...]:
    """The estimates of every fit, with their shifts. Empty without an alternative."""
    own = {estimate.label: estimate for estimate in evidence[0].estimates}
    return tuple(
        _shifted(estimate, fit.label if i else None, own.get(estimate.label))
        for i, fit in enumerate(evidence if len(evidence) > 1 else ())
        for estimate in fit.estimates
    )


def largest_shift_in_words(refits: Sequence[Refitted]) -> str:
    if not (shifted := [refit for refit in refits if refit.alternative]):
        return ""
    moved = max(shifted, key=lambda refit: abs(refit.shift or 0))
    size = abs(moved.shift or 0)
    return (
        f"The alternatives {'matter' if size >= NOTABLE_SHIFT else 'agree'}: the largest shift is "
        f"{size:.2g} posterior SDs, of {moved.label} under `{moved.alternative}`."
    )


def alternatives_table(refits: Sequence[Refitted]) -> Table:
    order = {label: i for i, label in enumerate(dict.fromkeys(r.label for r in refits))}
    rows = [
        Row((r.label, r.alternative or "(as defined)", *estimate_cells(r), number(r.shift, "+.2f")))
        for r in sorted(refits, key=lambda r: order[r.label])
    ]
    columns = "name", "under", "mean", "SD", "90% interval", "shift in SDs"
    return Table("Alternatives", columns, rows, labels=2)


def _shifted(estimate: Estimate, alternative: str | None, own: Estimate | None) -> Refitted:
    shift = None
    if own and own.sd and own.mean is not None and estimate.mean is not None:
        shift = (estimate.mean - own.mean) / own.sd
    return Refitted(**dict(estimate), alternative=alternative, shift=shift)
