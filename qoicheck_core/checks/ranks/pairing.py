"""The pairs that `compare` and `explore` list."""

from collections.abc import Callable, Iterator
from itertools import product

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Family


def listed_pairs[T](
    definition: Definition, family: Family, resolve: Callable[[str, str], T]
) -> Iterator[tuple[T, T]]:
    """`resolve` is given each name and its field."""
    total = 0
    for number, entry in enumerate(getattr(definition, family), start=1):
        field = f"{family}[{number}]"
        total += len(entry.prior) * len(entry.posterior)
        if total > limits.COMPARISONS:
            raise Place(field).error(f"More than {limits.COMPARISONS:,} pairs are listed.")
        priors = [resolve(text, f"{field}.prior") for text in entry.prior]
        posteriors = [resolve(text, f"{field}.posterior") for text in entry.posterior]
        yield from product(priors, posteriors)
