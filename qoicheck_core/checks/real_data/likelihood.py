"""The log-likelihood of each observation, at each draw."""

from collections.abc import Iterator

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import OutOfRange, Place
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.language.arrays import real
from qoicheck_core.language.syntax import Derived, Law
from qoicheck_core.model.graph import Given, Node, Varies, first_missing
from qoicheck_core.model.likelihood import response_densities
from qoicheck_core.model.validation.names import checked

LOG_LIK = "log_lik"
_PLACE = Place(LOG_LIK)


class Likelihood:
    """The log-likelihood, by `log_lik`, or Stan's output of that name, or else `response`.

    Stan's is for the fitted rows, so it cannot serve where a check `refits`. If it is `joint`, its
    terms sum to the whole, weights and all, and need not be one for each observation.
    """

    def __init__(self, predictions: Predictions, *, refits: bool, joint: bool = False) -> None:
        self._predictions = predictions
        model, text = predictions.model, predictions.data.definition.log_lik
        self.warnings: tuple[str, ...] = ()
        self.weights: Array | None = None  # How many times each observation counts, if not once.
        if text is not None:
            expression = checked(model, text, LOG_LIK)
            self._nodes = [
                predictions.observed(predictions.binder.define("the log_lik", expression))
            ]
        elif LOG_LIK in predictions.draws and not refits:
            self._nodes = [Given(LOG_LIK, Varies.BY_DRAW)]
        else:
            self._nodes = _of_response(predictions, joint=joint)
            self.weights = None if joint else self._weights()
            if LOG_LIK in model.program.outputs and not refits:
                self.warnings = (
                    "Stan's `log_lik` is too large to keep, so it is computed from `response`.",
                )
        self.size = self._by_row([predictions.first(node) for node in self._nodes]).shape[1]

    def batches(self, *also: Node) -> Iterator[tuple[range, Array, list[Array]]]:
        """The log-likelihood, draw by observation, with the values of `also` at those draws."""
        for within, values in self._predictions.batches([*self._nodes, *also]):
            log_lik = self._by_row([values[node][0] for node in self._nodes])
            if not np.isfinite(log_lik).all():
                draw, row = np.argwhere(~np.isfinite(log_lik))[0]
                held = self._predictions.data.held_rows
                raise _PLACE.error(
                    f"The log-likelihood of row {1 + (row if held is None else held[row])} is "
                    f"{log_lik[draw, row]}. Check that the model can give that outcome.",
                    OutOfRange,
                )
            yield within, log_lik, [values[node][0] for node in also]

    def _weights(self) -> Array | None:
        predictions, each = self._predictions, []
        for name in predictions.model.observed_as:
            own = predictions.model.generative[name].expression
            if isinstance(own, Derived) and isinstance(own.law, Law):
                weights = own.reading(own.law.weights, predictions.model.use(name))
                use = predictions.binder.define(f"weights of {name}", weights)
                each.append(np.asarray(predictions.first(predictions.observed(use)))[0])
        if all((weights == 1).all() for weights in each):
            return None
        if not all(np.array_equal(weights, each[0]) for weights in each) or len(each) < len(
            self._nodes
        ):
            raise _PLACE.error("The outcomes have different weights, so give it yourself.")
        return each[0]

    def _by_row(self, terms: list[Array]) -> Array:
        """The terms summed by observation. Outcomes of one length share their rows."""
        rows = [
            np.asarray(real(x)).reshape(len(x), x.shape[1] if x.ndim > 1 else 1, -1) for x in terms
        ]
        sums = [x[..., 0] if x.shape[2] == 1 else x.sum(axis=2) for x in rows]
        if len({x.shape for x in sums}) > 1 or sums[0].shape[1] == 1:
            return np.concatenate(sums, axis=1)
        return sum(sums[1:], sums[0])


def _of_response(predictions: Predictions, *, joint: bool) -> list[Node]:
    """The log density of each outcome, by its statement in `response`."""
    nodes, densities = [], response_densities(model := predictions.model)
    advice = "Give `log_lik`, an expression for the log-likelihood of each observation."
    for name in predictions.model.observed_as:
        statement = predictions.model.generative[name]
        if not (density := densities.get(name)):
            raise statement.place.error(f"`{name}` has no density here. {advice}")
        if (
            isinstance(own := statement.expression, Derived)
            and isinstance(own.law, Law)
            and not joint
        ):
            density = own.reading(own.law.pointwise, model.use(name))
        label = f"{'joint ' * joint}density of {name}"
        nodes.append(predictions.observed(predictions.binder.define(label, density)))
        latent = densities.keys() - {
            *predictions.model.observed_as,
            *predictions.model.program.parameters,
        }
        for other in sorted(latent & predictions.model.needed_by([name])):
            raise statement.place.error(f"`{name}` needs the latent draw `{other}`. {advice}")
        if missing := first_missing(nodes[-1]):
            raise missing.use.place.error(f"{missing.reason}. {advice}")
    if not nodes:
        raise Place("response").error(f"No observed outcome has a `~` statement. {advice}")
    return nodes
