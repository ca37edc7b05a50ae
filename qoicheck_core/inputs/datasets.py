"""Data sets that were simulated elsewhere, each with its true values."""

from typing import Any

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.markup import is_json
from qoicheck_core.inputs.stan_json import as_array, entries

FIELD = "datasets"
# The first of each is ours, as a replicate is downloaded. The second is that of R's SBC package.
_DATA = ("data", "generated")
_TRUE = ("true_values", "variables", "parameters", "truth", "true", "prior")
_FORM = (
    'Expected a JSON list of data sets, each as {"data": {...}, "true_values": {...}} '
    "or as one object with all the names."
)


class Datasets:
    """`known` are the names that the first one lists as data."""

    def __init__(self, text: str) -> None:
        if not is_json(text):
            raise Place(FIELD).error(f"{_FORM} To read a file, write `{{file: NAME}}`.")
        self._all = [_flattened(e, n) for n, e in enumerate(entries(text, FIELD), start=1)]
        if not self._all:
            raise Place(FIELD).error("There are no data sets in it.")
        first, self.known = self._all[0]
        self.names = list(first)
        for number, (values, _) in enumerate(self._all, start=1):
            if odd := sorted(values.keys() ^ first.keys()):
                raise Place(FIELD).error(
                    f"Only one of the data sets 1 and {number} has `{odd[0]}`."
                )

    def __len__(self) -> int:
        return len(self._all)

    def value(self, number: int, name: str) -> Array:
        subject = f"In data set {number}, `{name}`"
        return as_array(self._all[number - 1][0][name], subject, Place(FIELD))


def _flattened(entry: Any, number: int) -> tuple[dict[str, Any], list[str]]:
    if not isinstance(entry, dict):
        raise Place(FIELD).error(f"Data set {number} is not an object. {_FORM}")
    data, true = (
        next((entry[key] for key in keys if isinstance(entry.get(key), dict)), None)
        for keys in (_DATA, _TRUE)
    )
    if data is None and true is None:
        return entry, []
    if data is None or true is None:
        raise Place(FIELD).error(f"Data set {number} lacks one of its two parts. {_FORM}")
    return true | data, list(data)
