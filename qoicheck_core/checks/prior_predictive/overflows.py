"""What overflowed in the simulated data sets: counted as they are drawn, and told in sentences."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.tables import listed
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.language.signatures import is_discrete

_MOST_COUNT = 2**31 - 1
_WORDS = "is infinite", "is undefined", f"passes {_MOST_COUNT:,}, where Stan's integers end,"


class Tally:
    """For each outcome and way to overflow, the number of data sets in which it did."""

    def __init__(self, predictions: Predictions) -> None:
        self._predictions = predictions
        self._datasets = Counter[tuple[str, str]]()

    def add(self, name: str, x: Array) -> None:
        """Counts in `x`, which has a row for each data set of the outcome `name`."""
        model = self._predictions.model
        is_whole = name in model.program.data and model.program.data[name].type.base == "int"
        is_count = is_whole or is_discrete(model.generative[name].expression)
        most = _MOST_COUNT if is_count else np.finfo(float).max
        if not -most <= x.min() <= x.max() <= most:
            self._count(name, np.isinf(x), np.isnan(x), np.isfinite(x) & (np.abs(x) > most))

    def clauses(self) -> Iterator[str]:
        """A clause for each overflow, of the prior's names and distributions' parameters too."""
        predictions = self._predictions
        for name, x in predictions.draws.items():
            self._count(name, np.isinf(x), np.isnan(x))
        for (name, words), count in (+self._datasets).items():
            yield f"`{name}` {words} in {100 * count / predictions.count:.3g}% of the data sets"
        if limits := sorted(f"`{name}`" for name in predictions.overflow.parameters):
            yield f"Stan would refuse some values of a distribution's {listed(limits)}"

    def _count(self, name: str, *masks: Array) -> None:
        for words, mask in zip(_WORDS, masks, strict=False):
            self._datasets[name, words] += int(mask.reshape(len(mask), -1).any(axis=1).sum())
