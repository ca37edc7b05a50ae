"""The log-likelihood as a test quantity. It finds ignored data, which parameters' ranks do not.

See Modrák et al. (2023).
"""

from qoicheck_core.calibration.records import LOG_LIKELIHOOD, Unchecked
from qoicheck_core.errors import Place
from qoicheck_core.language.signatures import has_density
from qoicheck_core.language.syntax import Call, Expression, Name, Operation, Statement
from qoicheck_core.namespace import Namespace


def add_log_likelihood(names: Namespace, log_lik: str | None) -> list[Unchecked]:
    """Adds it to the namespace, or says why it cannot be had."""
    if log_lik is not None:
        terms = [names.parse(log_lik, "log_lik")]
    elif LOG_LIKELIHOOD in names.statements:
        return []
    else:
        draws = [statement for statement in names.block("response") if statement.drawn]
        for statement in draws:  # A generated quantity of its name need not be a draw of it.
            output = names.outputs.get(statement.name)
            if output and output.block == "generated quantities":
                reason = f"`{statement.name}` is a latent draw. Give `log_lik` to check it."
                return [Unchecked(name=LOG_LIKELIHOOD, reason=reason)]
        densities = [_density(statement) for statement in draws]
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


def _density(statement: Statement) -> Expression | None:
    distribution = statement.expression
    if not isinstance(distribution, Call) or not has_density(distribution.name):
        return None
    return Call(statement.place, "logpdf", (Name(statement.place, statement.name), distribution))
