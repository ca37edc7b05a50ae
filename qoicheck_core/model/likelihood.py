"""The likelihood that a model's `response` states."""

from dataclasses import replace

from qoicheck_core.base.errors import Place
from qoicheck_core.language.signatures import is_discrete, log_density
from qoicheck_core.language.syntax import Call, Derived, Expression, Operation, Statement
from qoicheck_core.model.model import Model
from qoicheck_core.records.outline import Unchecked

LOG_LIKELIHOOD = "log_likelihood"


def response_densities(model: Model) -> dict[str, Expression | None]:
    """The log density of each name that `response` draws. None where it has none.

    A derived indicator of censoring is left out, since its outcome's density covers it.
    """
    drawn = [(s, log_density(s)) for s in model.block("response") if s.drawn]
    return {s.name: found for s, found in drawn if found or not isinstance(s.expression, Derived)}


def with_log_likelihood(model: Model) -> Model:
    """A copy with the total as a test quantity, or with the reason why it goes unchecked.

    It finds ignored data, which parameters' ranks do not (Modrák et al. 2023).
    """

    def unchecked(reason: str) -> Model:
        return replace(model, unchecked=(Unchecked(name=LOG_LIKELIHOOD, reason=reason),))

    outcomes = (model.generative[name] for name in model.outcomes)
    if not model.is_fitted_by_stan and not all(map(_draws_whole_numbers, outcomes)):
        return unchecked("Rejection sees the outcomes only after rounding.")
    if model.definition.log_lik is not None:
        terms = [model.parse(model.definition.log_lik, "log_lik")]
    elif LOG_LIKELIHOOD in model.statements:
        return model
    else:
        densities, advice = response_densities(model), "Give `log_lik` to check it."
        for name in densities:  # A generated quantity of its name need not be a draw of it.
            if name in model.outputs and model.outputs[name].block == "generated quantities":
                return unchecked(f"`{name}` is a latent draw. {advice}")
        terms = [density for density in densities.values() if density]
        if not terms or len(terms) < len(densities):
            return unchecked(f"`response` does not give the outcome a density. {advice}")
    place = Place("log_lik")
    sums = Operation(place, "[]", tuple(Call(place, "sum", (term,)) for term in terms))
    model = model.with_statements([Statement(place, LOG_LIKELIHOOD, Call(place, "sum", (sums,)))])
    # A Stan variable of this name may be anything, such as one value for each observation.
    others = {name: output for name, output in model.outputs.items() if name != LOG_LIKELIHOOD}
    return replace(model, outputs=frozendict(others))


def _draws_whole_numbers(statement: Statement) -> bool:
    name = getattr(statement.expression, "name", "") if statement.drawn else ""
    is_categorical = name.startswith(("categorical", "ordered", "multinomial"))
    return is_categorical or is_discrete(statement.expression)
