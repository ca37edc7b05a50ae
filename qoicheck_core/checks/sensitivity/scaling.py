"""How much each quantity moves when the prior or the likelihood is raised to a power near 1."""

from dataclasses import dataclass

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import OutOfRange, Place
from qoicheck_core.checks.real_data.likelihood import Likelihood
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import THRESHOLD, Estimate, Sensitivity
from qoicheck_core.checks.real_data.statistics import estimates, usable_quantities
from qoicheck_core.checks.sensitivity.priors import LPRIOR, top_level_priors
from qoicheck_core.language.arrays import size_of
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.graph import Varies, first_missing
from qoicheck_core.records.outline import Unchecked
from qoicheck_core.statistics.importance import sensitivity_to

_MOST_ELEMENTS = 100  # Of a parameter that nobody asked about.


@dataclass(frozen=True)
class Targets:
    """The user's quantities, then the parameters. `draws` has a row for each of `estimates`."""

    estimates: tuple[Estimate, ...]
    draws: Array
    unchecked: tuple[Unchecked, ...]


def targets(predictions: Predictions) -> Targets:
    """What is tested. A statistic of the outcomes alone never varies, so its replicate does."""
    model, use = predictions.model, predictions.model.use
    uses, unchecked = usable_quantities(predictions)
    stated = [name for name in model.of_prior() if name in predictions.draws]
    unstated = [n for n in model.program.parameters if not (stated and model.outputs[n].sizes)]
    for name in dict.fromkeys([*stated, *(n for n in unstated if n in predictions.draws)]):
        if size_of(predictions.draws[name]) > _MOST_ELEMENTS:
            reason = f"It has over {_MOST_ELEMENTS} elements. List it in `quantities`."
            if name not in model.quantities:
                unchecked.append(Unchecked(name=name, reason=reason))
        elif name not in (*model.quantities, LPRIOR):
            uses.append(use(name))
    nodes = {}
    for quantity in uses:
        node = predictions.observed(quantity)
        is_fixed = first_missing(node) or node.varies < Varies.BY_DRAW
        nodes[predictions.replicated(quantity) if is_fixed else node] = quantity
    values = {nodes[node].name: x for node, [x, *_] in predictions.whole(nodes).items()}
    rows = [np.asarray(x).reshape(len(x), -1).T for x in values.values()]
    return Targets(
        tuple(*estimates(name, x) for name, x in values.items()),
        np.concatenate([np.empty((0, predictions.count)), *rows]),
        tuple(unchecked),
    )


def log_priors(predictions: Predictions) -> tuple[Array | None, dict[str, Array], list[Unchecked]]:
    """All the top-level priors together, and each alone. None if there are none."""
    nodes, unchecked = top_level_priors(predictions)
    found = predictions.whole({node: Name(Place("prior"), name) for name, node in nodes.items()})
    each = {name: np.asarray(found[node][0]) for name, node in nodes.items()}
    for name, values in each.items():
        if not np.isfinite(values).all():
            raise predictions.model.use(name).place.error(
                f"The fit has draws of `{name}` that this prior rules out. "
                "`prior` must say what the Stan program does.",
                OutOfRange,
            )
    if (given := each.pop(LPRIOR, None)) is None:
        return (np.sum(list(each.values()), axis=0) if each else None), each, unchecked
    given = given.reshape(len(given), -1)
    if not each and given.shape[1] > 1:
        each = {f"{LPRIOR}[{i + 1}]": part for i, part in enumerate(given.T)}
    return given.sum(axis=1), each, unchecked


def sensitivities(
    found: Targets, prior: Array, each: dict[str, Array], likelihood: Likelihood
) -> list[Sensitivity]:
    log_lik = np.concatenate([values.sum(axis=1) for _, values, _ in likelihood.batches()])
    to_prior, to_likelihood = (
        sensitivity_to(component, found.draws) for component in (prior, log_lik)
    )
    to_each = {name: sensitivity_to(component, found.draws) for name, component in each.items()}
    return [
        Sensitivity(
            name=estimate.name,
            element=estimate.element,
            prior=to_prior[i],
            likelihood=to_likelihood[i],
            priors={name: values[i] for name, values in to_each.items()},
            sensitive_to=tuple(name for name, values in to_each.items() if values[i] >= THRESHOLD),
            diagnosis=None
            if not to_prior[i] >= THRESHOLD
            else "conflict"
            if to_likelihood[i] >= THRESHOLD
            else "strong_prior",
        )
        for i, estimate in enumerate(found.estimates)
    ]
