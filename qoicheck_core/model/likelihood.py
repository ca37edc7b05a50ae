"""The log-likelihood as a test quantity. It finds ignored data, which parameters' ranks do not.

See Modrák et al. (2023).
"""

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.ranks.records import LOG_LIKELIHOOD
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.signatures import log_density
from qoicheck_core.language.syntax import Call, Operation, Statement
from qoicheck_core.model.model import Model
from qoicheck_core.records.outline import Unchecked


def add_log_likelihood(names: Model, definition: Definition) -> list[Unchecked]:
    """Adds it to the namespace, or says why it cannot be had."""
    if not definition.is_fitted_by_stan and not all(
        _is_whole(names.model[n]) for n in names.outcomes
    ):
        reason = "Rejection sees the outcomes only after rounding."
        return [Unchecked(name=LOG_LIKELIHOOD, reason=reason)]
    if definition.log_lik is not None:
        terms = [names.parse(definition.log_lik, "log_lik")]
    elif LOG_LIKELIHOOD in names.statements:
        return []
    else:
        draws = [statement for statement in names.block("response") if statement.drawn]
        for statement in draws:  # A generated quantity of its name need not be a draw of it.
            output = names.outputs.get(statement.name)
            if output and output.block == "generated quantities":
                reason = f"`{statement.name}` is a latent draw. Give `log_lik` to check it."
                return [Unchecked(name=LOG_LIKELIHOOD, reason=reason)]
        densities = [log_density(statement) for statement in draws]
        terms = [density for density in densities if density]
        if not terms or len(terms) < len(draws):
            reason = "`response` does not give the outcome a density. Give `log_lik` to check it."
            return [Unchecked(name=LOG_LIKELIHOOD, reason=reason)]
    place = Place("log_lik")
    sums = Operation(place, "[]", tuple(Call(place, "sum", (term,)) for term in terms))
    names.add(Statement(place, LOG_LIKELIHOOD, Call(place, "sum", (sums,))))
    # A Stan variable of this name may be anything, such as one value for each observation.
    names.outputs.pop(LOG_LIKELIHOOD, None)
    return []


def _is_whole(statement: Statement) -> bool:
    """Whether it draws whole numbers."""
    name = getattr(statement.expression, "name", "") * statement.drawn
    law = getattr(DISTRIBUTIONS.get(name), "law", None)
    return hasattr(law, "pmf") or name.startswith(("categorical", "ordered", "multinomial"))
