"""The pairs that `compare` and `explore` list."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Family


def listed_pairs[T](
    definition: Definition, family: Family, resolve: Callable[[str, str], T]
) -> Iterator[tuple[T, T]]:
    """Each pair of a family, with its names as `resolve` reads them from a text and its field."""
    total = 0
    for number, entry in enumerate(getattr(definition, family), start=1):
        field = f"{family}[{number}]"
        total += len(entry.prior) * len(entry.posterior)
        if total > limits.COMPARISONS:
            raise Place(field).error(f"More than {limits.COMPARISONS:,} pairs are listed.")
        priors = [resolve(text, f"{field}.prior") for text in entry.prior]
        posteriors = [resolve(text, f"{field}.posterior") for text in entry.posterior]
        yield from product(priors, posteriors)


def check_comparisons(sizes: Sequence[tuple[str, Place, int]], replicates: int) -> None:
    """Refuses too many comparisons. `sizes` has each pair's name, place and elements."""
    room = min(limits.COMPARISONS, limits.RANKS // replicates)
    for name, place, size in sizes:
        if (room := room - size) < 0:
            raise place.error(
                f"Too many comparisons: `{name}` adds {size:,}. A check has at most "
                f"{limits.COMPARISONS:,}, and {limits.RANKS:,} ranks over all its replicates."
            )
