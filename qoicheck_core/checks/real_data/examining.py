"""What each kind of check takes from one fit."""

from collections.abc import Callable

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.cross_validation import pointwise
from qoicheck_core.checks.real_data import outcomes
from qoicheck_core.checks.real_data.agreement import refuse_other_priors
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Evidence, Shown
from qoicheck_core.checks.real_data.statistics import examine_statistics
from qoicheck_core.checks.sensitivity import scaling
from qoicheck_core.definition.fields import Kind


def _statistics(predictions: Predictions, *, defaults: bool) -> Shown:
    tested = examine_statistics(predictions, defaults=defaults)
    evidence = Evidence(
        draws=predictions.count,
        statistics=tested.statistics,
        estimates=tested.estimates,
        unchecked=tested.unchecked,
    )
    return evidence, {f"statistics/{key}": x for key, x in tested.arrays.items()}


def _predictive(predictions: Predictions) -> Shown:
    names, kind = predictions.names, predictions.setting.definition.kind
    if not names.observed_as and kind != "prior_predictive":
        raise Place("response").error(
            f"`kind: {kind}` needs an outcome: a name that `response` draws, and that `observed` "
            "or `data` gives too."
        )
    evidence, arrays = _statistics(predictions, defaults=True)
    for name in names.outcomes:
        arrays |= {f"{name}/{k}": x for k, x in outcomes.outcome_arrays(predictions, name).items()}
    return evidence.changed(outcomes=tuple(names.outcomes)), arrays


def _prior_predictive(predictions: Predictions) -> Shown:
    evidence, arrays = _predictive(predictions)
    return evidence.changed(ranges=tuple(outcomes.ranges(predictions))), arrays


def _cross_validation(predictions: Predictions) -> Shown:
    definition = predictions.setting.definition
    refits = bool(definition.folds or definition.folds_by)
    likelihood = Likelihood(predictions, refits=refits)
    evidence = Evidence(draws=predictions.count)
    if not predictions.setting.held_out:
        evidence, _ = _statistics(predictions, defaults=False)
    estimate = (
        pointwise.predictive_density
        if refits or not predictions.is_fit
        else pointwise.leave_one_out
    )
    arrays = {f"rows/{key}": x for key, x in estimate(predictions, likelihood).items()}
    return evidence.changed(warnings=likelihood.warnings), arrays


def _sensitivity(predictions: Predictions) -> Shown:
    """An alternative is only estimated."""
    found, definition = scaling.targets(predictions), predictions.setting.definition
    evidence = Evidence(draws=predictions.count, estimates=found.estimates)
    if predictions.setting.is_alternative:
        return evidence, {}
    refuse_other_priors(predictions.names)
    prior, each, unchecked = scaling.log_priors(predictions)
    absent = (
        "Power-scaling needs the prior's log density: statements in `prior` for the program's "
        "parameters, or `lprior` in the program. An improper flat prior has nothing to scale."
    )
    if prior is None and not definition.alternatives:
        raise Place("prior").error(absent)
    statistics = _statistics(predictions, defaults=False)[0].statistics
    evidence = evidence.changed(statistics=statistics, unchecked=(*found.unchecked, *unchecked))
    if prior is None:
        return evidence.changed(warnings=(absent,)), {}
    likelihood = Likelihood(predictions, refits=False)
    scaled = scaling.sensitivities(found, prior, each, likelihood) if predictions.is_fit else []
    return evidence.changed(sensitivities=tuple(scaled), warnings=likelihood.warnings), {}


EXAMINERS: dict[Kind, Callable[[Predictions], Shown]] = {
    "prior_predictive": _prior_predictive,
    "posterior_predictive": _predictive,
    "holdout": _predictive,
    "cross_validation": _cross_validation,
    "sensitivity": _sensitivity,
}
