"""The result of a check on observed data, from the evidence of its fits."""

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version

import numpy as np

from qoicheck_core.base.tables import listed, p_text
from qoicheck_core.checks.cross_validation.elpd import Pointwise, k_limit
from qoicheck_core.checks.prior_predictive import overflows
from qoicheck_core.checks.real_data import findings as judging
from qoicheck_core.checks.real_data.records import (
    NOTABLE_SHIFT,
    Estimate,
    Findings,
    Influential,
    Range,
    Refitted,
    Shown,
)
from qoicheck_core.definition.fields import Definition, Kind
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.replicates import Fits, Replicate

_RHAT_LIMIT, _RHAT_ADVISED = 1.05, 1.01
_MANY_DIVERGENCES = 0.01  # Of the draws.
_MOST_INFLUENTIAL = 50


def conclude(
    definition: Definition,
    outline: Outline,
    replicates: Sequence[Replicate],
    shown: Sequence[Shown],
) -> Findings:
    first = shown[0][0]
    is_divided = definition.kind == "holdout" and len(shown) > 1
    statistics = judging.divided(shown, definition.seed) if is_divided else first.statistics
    fits = [(e.label, r) for (e, _), r in zip(shown, replicates, strict=True)]
    warnings = [*evidence.warnings for evidence, _ in shown]
    findings = Findings.model_validate(
        definition.model_dump(include={"kind", "seed", "alpha"})
        | first.model_dump(include={"ranges", "sensitivities", "unchecked", "draws"})
        | {
            "verdict": None,
            "reason": "",
            "warnings": [
                *dict.fromkeys([*outline.warnings, *warnings, *_cautions(definition, fits)])
            ],
            "statistics": judging.judged(statistics, definition.alpha, first.draws),
            "estimates": () if is_divided else first.estimates,
            "plots": (),
            "fits": Fits.of(replicates),
            "engine": outline.engine,
            "engine_version": replicates[0].engine_version,
            "sampler": outline.engine and Rules.for_real_data(definition.sampler).sampler,
            "qoicheck_version": version("qoicheck"),
        }
    )
    findings = _CONCLUSIONS[definition.kind](findings, shown)
    if unsound := list(_unsound(fits)):
        others = f" So are {len(unsound) - 1} more." * (len(unsound) > 1)
        reason = f"{unsound[0]}{others} Do not rely on these figures. Reparameterise the model, or "
        reason += "narrow its priors."
        return findings.changed(verdict="undetermined", reason=reason)
    return findings


def _unsound(fits: list[tuple[str, Replicate]]) -> Iterator[str]:
    for label, replicate in fits:
        which, found = f"The fit of {label}" if label else "The fit", replicate.diagnostics
        if replicate.error:
            yield f"{which} is unsound. {replicate.error.message}"
        elif found and (found.rhat or 1) > _RHAT_LIMIT:
            yield f"{which} is unsound: its chains disagree, with an R-hat of {found.rhat:.2f}."
        elif found and found.divergences > _MANY_DIVERGENCES * found.draws:
            yield f"{which} is unsound: {found.divergences} of {found.draws:,} draws diverged."


def _cautions(definition: Definition, fits: list[tuple[str, Replicate]]) -> Iterator[str]:
    found = [r.diagnostics for _, r in fits if r.diagnostics]
    if divergences := sum(d.divergences for d in found):
        yield f"{divergences} of the draws diverged, so part of the posterior may have been missed."
    if (rhat := max((d.rhat or 1 for d in found), default=1)) > _RHAT_ADVISED + 0.005:
        yield f"R-hat reaches {rhat:.2f}. More `sampler.draws` would lower it."
    if definition.sampler.method != "nuts" and definition.is_fitted_by_stan:
        yield f"The draws are from {definition.sampler.method}, whose convergence is not checked."


def _misfits(findings: Findings) -> str:
    tested = [s for s in findings.statistics if s.finding not in (None, "weak", "undefined")]
    ordered = sorted(tested, key=judging.severity)
    extreme, suspect = (
        [s.label for s in ordered if s.finding == f] for f in ("extreme", "suspect")
    )
    if extreme:
        return f"{len(extreme)} of {len(tested)} statistics are extreme: {listed(extreme)}."
    if not tested:
        return "No statistic could show a misfit. Add one that the model does not fit directly."
    doubt = f" {listed(suspect)} may be, or may be chance." * bool(suspect)
    return f"No statistic is extreme, of {len(tested)} tested.{doubt}"


def _outcome_plots(findings: Findings, shown: Sequence[Shown]) -> tuple[str, ...]:
    has = {key.partition("/")[2] for key in shown[0][1] if not key.startswith("statistics/")}
    if len(shown) > 1:
        return "p_values", "pit_ecdf"
    plots = ["density", "ecdf_overlay", "statistics", "intervals"]
    plots += ["rootogram"] * ("expected" in has)
    return *plots, *["pit_ecdf"] * ("pit" in has and findings.kind != "prior_predictive")


def _spread(found: Range) -> str:
    """A figure that is not finite is stored as None."""
    (low, high), share = found.interval_99, found.share_outside
    outside = "" if share is None else f", and {100 * share:.3g}% outside the plausible limits"
    if low is None and high is None and found.median is None:
        return f"Most of the simulated `{found.name}` are infinite or undefined{outside}."
    start = "-infinity" if low is None else f"{low:.3g}"
    end = "infinity" if high is None else f"{high:.3g}"
    return f"99% of the simulated `{found.name}` lie from {start} to {end}{outside}."


def _prior_predictive(findings: Findings, shown: Sequence[Shown]) -> Findings:
    sentences = [*map(_spread, findings.ranges), *overflows.sentences(shown[0])]
    if any(s.finding == "extreme" for s in findings.statistics):
        sentences.append(f"The prior does not expect the observed data. {_misfits(findings)}")
    return findings.changed(reason=" ".join(sentences), plots=_outcome_plots(findings, shown))


def _predictive(findings: Findings, shown: Sequence[Shown]) -> Findings:
    reason = _misfits(findings)
    if findings.kind == "posterior_predictive":
        reason += " These p-values are conservative, since the data serve twice. Those of "
        reason += "`kind: holdout` are not."
    return findings.changed(reason=reason, plots=_outcome_plots(findings, shown))


def _cross_validation(findings: Findings, shown: Sequence[Shown]) -> Findings:
    found, folds = Pointwise.of(shown), len(shown) - 1
    elpd, error = float(found.elpd.sum()), found.standard_error(found.elpd)
    how = f"{folds}-fold cross-validation" if folds else "PSIS-LOO"
    fields: dict[str, object] = {
        "elpd": elpd,
        "elpd_se": error,
        "p_loo": found.lpd.sum() - elpd,
        "reason": f"By {how}, `elpd` is {elpd:.1f} (SE {error:.1f}) for {len(found.elpd):,} rows.",
        "plots": ["pareto_k"] * (not folds) + ["pit_ecdf"] * (not np.isnan(found.pit).any()),
    }
    if not np.isnan(found.pit).any():
        fields["pit_p_value"] = p = judging.uniformity(judging.one_of_each(found.pit, found.group))
        miscalibrated = f" The PIT values suggest miscalibrated predictions (p {p_text(p)})."
        fields["reason"] = f"{fields['reason']}{miscalibrated * (p < findings.alpha)}"
    if not folds:
        order, limit = np.argsort(-found.pareto_k, kind="stable"), k_limit(findings.draws)
        high = order[: int((found.pareto_k > limit).sum())]
        top = order[: min(max(len(high), 5), _MOST_INFLUENTIAL)].tolist()
        fields["max_pareto_k"] = found.pareto_k.max()
        fields["influential"] = [Influential(row=i + 1, pareto_k=found.pareto_k[i]) for i in top]
        if high.size:
            fields["warnings"] = (
                *findings.warnings,
                f"Pareto k is above {limit:.2g} in {len(high):,} of the rows "
                f"({listed([str(i + 1) for i in high.tolist()])}), so their `elpd` is unreliable. "
                "Give `folds` to refit.",
            )
    return Findings.model_validate(dict(findings) | fields)


def _sensitivity(findings: Findings, shown: Sequence[Shown]) -> Findings:
    sentences = []
    for diagnosis, words in (
        ("conflict", "The prior and the data conflict on"),
        ("strong_prior", "The prior, more than the data, decides"),
    ):
        flagged = [s for s in findings.sensitivities if s.diagnosis == diagnosis]
        priors = [*dict.fromkeys(f"`{name}`" for s in flagged for name in s.sensitive_to)]
        blame = f" Look at the prior of {listed(priors)}." * bool(priors)
        sentences += [f"{words} {listed([s.label for s in flagged])}.{blame}"] * bool(flagged)
    if findings.sensitivities and not sentences:
        sentences = [f"Nothing is sensitive to the prior, of {len(findings.sensitivities)} tested."]
    own = {estimate.label: estimate for estimate in shown[0][0].estimates}
    refitted = [
        _refitted(estimate, evidence.label if i else None, own.get(estimate.label))
        for i, (evidence, _) in enumerate(shown if len(shown) > 1 else ())
        for estimate in evidence.estimates
    ]
    if moved := max(
        (r for r in refitted if r.alternative), key=lambda r: abs(r.shift or 0), default=None
    ):
        size = abs(moved.shift or 0)
        start = "The alternatives matter" if size >= NOTABLE_SHIFT else "The alternatives agree"
        sentences.append(
            f"{start}: the largest shift is {size:.2g} posterior SDs, of {moved.label} under "
            f"`{moved.alternative}`."
        )
    plots = ["sensitivity"] * bool(findings.sensitivities) + ["alternatives"] * bool(refitted)
    return findings.changed(
        reason=" ".join(sentences), alternatives=tuple(refitted), plots=tuple(plots)
    )


def _refitted(estimate: Estimate, alternative: str | None, own: Estimate | None) -> Refitted:
    shift = None
    if own and own.sd and own.mean is not None and estimate.mean is not None:
        shift = (estimate.mean - own.mean) / own.sd
    return Refitted(**dict(estimate), alternative=alternative, shift=shift)


_CONCLUSIONS: dict[Kind, Callable[[Findings, Sequence[Shown]], Findings]] = {
    "prior_predictive": _prior_predictive,
    "posterior_predictive": _predictive,
    "holdout": _predictive,
    "cross_validation": _cross_validation,
    "sensitivity": _sensitivity,
}
