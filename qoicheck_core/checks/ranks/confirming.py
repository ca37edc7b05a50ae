"""A marginal failure gets more replicates, and then a stricter level (docs/method.md)."""

from collections.abc import Callable

from qoicheck_core.base import limits
from qoicheck_core.checks.ranks.records import Confirmation, Result
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline

CERTAIN = 1 / 25  # Of `alpha`: a lower p fails at once.
_STRICTER = 10
_TIMES = 4


def replicates_to_confirm(
    definition: Definition, replicates: int, exist: Callable[[int], bool]
) -> int | None:
    """How many there are in all once the check goes on. None if it may not, or has no more."""
    wanted = _TIMES * replicates
    return wanted if definition.confirm and wanted <= limits.REPLICATES and exist(wanted) else None


def confirmation(outline: Outline, replicates: int) -> Confirmation | None:
    """How a check with so many replicates went on, if it did."""
    if replicates <= outline.replicates:
        return None
    level = outline.alpha / _STRICTER
    return Confirmation(after=outline.replicates, replicates=replicates, alpha=level)


def is_marginal(outline: Outline, result: Result) -> bool:
    """Whether only ranks speak against it, and chance could explain them."""
    room = limits.RANKS // max(len(result.comparisons), 1)
    if result.confirmation or not 0 < (outline.replicates_to_confirm or 0) <= room:
        return False
    against = [c for c in result.comparisons if c.claim and c.verdict in ("fail", "noisy")]
    is_plain = any(c.decided_by == "paired" for c in against)
    if is_plain or (result.density and result.density.verdict == "differ"):
        return False
    return min((c.p_adjusted or 0 for c in against), default=0) >= CERTAIN * outline.alpha
