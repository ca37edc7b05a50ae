"""The pairs that `compare` and `explore` list."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place, suggestion
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.arrays import BadValue, describe, real, shape_of
from qoicheck_core.language.labels import common_labels
from qoicheck_core.language.marks import Labels
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.model import Model
from qoicheck_core.model.validation.names import check_use
from qoicheck_core.records.outline import Family, Pair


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


def named(model: Model, text: str, field: str) -> Name:
    """The name that one side of a listed pair has."""
    name = model.parse(text, field)
    if not isinstance(name, Name):
        raise Place(field).error("Expected a name. Give the expression one in `quantities`.")
    check_use(model, name := Name(Place(field), name.name, name.grid))
    return name


def common_elements(pair: Pair, place: Place, true: Array, draws: Array) -> Labels | None:
    """The labels that the two sides share, if any. It refuses sides that do not match."""
    if shape_of(true) != shape_of(draws):
        lacks_size = true.ndim == 1 and pair.family == "automatic"
        raise place.error(
            f"`{pair.prior}` is {describe(shape_of(true))} on the prior side, but "
            f"`{pair.posterior}` is {describe(shape_of(draws))} on the posterior side."
            + (" `size=` draws a vector." if lacks_size else "")
        )
    try:
        return common_labels([real(true), real(draws)])
    except BadValue as error:
        raise place.error(f"`{pair.prior}` against `{pair.posterior}`: {error}") from None


def among_values(names: Collection[str], name: str, field: str) -> str:
    """The name, if `values` has an entry for it."""
    if name not in names:
        raise Place(field).error(f"`values` has no entry `{name}`.{suggestion(name, names)}")
    return name
