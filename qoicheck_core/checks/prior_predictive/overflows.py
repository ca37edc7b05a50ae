"""What overflowed in the simulated data sets: counted as they are drawn, and told in sentences."""

from collections.abc import Iterator

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import listed
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Shown
from qoicheck_core.language.distributions.univariate import UNIVARIATE

_MOST_COUNT = 2**31 - 1
_WORDS = {
    "infinite": "is infinite",
    "undefined": "is undefined",
    "uncountable": f"passes {_MOST_COUNT:,}, where Stan's integers end,",
}


class Tally:
    """Of one outcome. Its arrays are keyed `overflow/KIND/NAME`, and absent if all is well."""

    def __init__(self, predictions: Predictions, name: str) -> None:
        self._predictions, self._name = predictions, name
        family = UNIVARIATE.get(getattr(predictions.names.model[name].expression, "name", ""))
        self._most = _MOST_COUNT if family and family.is_discrete else np.finfo(float).max
        self._datasets = dict.fromkeys(_WORDS, 0)

    def add(self, x: Array) -> None:
        """`x` has a row for each data set."""
        if not -self._most <= x.min() <= x.max() <= self._most:
            masks = np.isinf(x), np.isnan(x), np.isfinite(x) & (np.abs(x) > self._most)
            for kind, mask in zip(_WORDS, masks, strict=True):
                self._datasets[kind] += int(mask.any(axis=1).sum())

    def arrays(self) -> dict[str, Array]:
        """Shares of the data sets, for the prior's names too, and which parameters overflowed."""
        predictions = self._predictions
        if predictions.setting.definition.kind != "prior_predictive":
            return {}
        counts = {f"{kind}/{self._name}": n for kind, n in self._datasets.items()}
        for name, x in predictions.draws.items():
            for kind, mask in (("infinite", np.isinf(x)), ("undefined", np.isnan(x))):
                counts[f"{kind}/{name}"] = int(mask.reshape(len(x), -1).any(axis=1).sum())
        shares = {
            f"overflow/{k}": np.array([n / predictions.count]) for k, n in counts.items() if n
        }
        return shares | {
            f"overflow/limit/{x}": np.empty(0) for x in predictions.overflow.parameters
        }


def sentences(shown: Shown) -> Iterator[str]:
    found = {tuple(key.split("/")[2:]): x for key, x in shown[1].items() if "/overflow/" in key}
    clauses = [
        f"`{name}` {_WORDS[kind]} in {100 * share[0]:.3g}% of the data sets"
        for (kind, name), share in found.items()
        if kind in _WORDS
    ]
    if limits := sorted(f"`{name}`" for kind, name in found if kind == "limit"):
        clauses.append(f"Stan would refuse some values of a distribution's {listed(limits)}")
    if clauses:
        yield f"The prior is so wide that numbers overflow: {'; '.join(clauses)}."
        yield "Narrow it."
