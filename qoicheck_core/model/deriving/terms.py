"""The terms that a statement adds to the target, and the densities among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qoicheck_core.stan.syntax import densities, tree
from qoicheck_core.stan.syntax.tree import Binary, Call, Expression, Literal

_DENSITIES = "lpdf", "lupdf", "lpmf", "lupmf"
TAILS = "lcdf", "lccdf"


@dataclass(frozen=True)
class Density:
    """One distribution at a variate, `weight` times. `censored` is the term, if that is a tail."""

    variate: Expression
    family: str
    arguments: tuple[Expression, ...]
    lower: Expression | None = None
    upper: Expression | None = None
    weight: Expression | None = None
    censored: Expression | None = None
    is_lower_open: bool = False

    @property
    def reads(self) -> tuple[Expression, ...]:
        """All but the variate."""
        parts = *self.arguments, self.lower, self.upper, self.weight
        return tuple(part for part in parts if part)


def terms_of(statement: tree.Tilde | tree.Increment) -> list[Density | Expression]:
    """A normalising tail is taken into the density that it truncates."""
    if isinstance(statement, tree.Tilde):
        call = statement.distribution
        found = Density(
            statement.variate, call.name, call.arguments, statement.lower, statement.upper
        )
        return [_without_glm(found)]
    return _terms(statement.value)


def _terms(value: Expression) -> list[Density | Expression]:
    found: list[Density | Expression] = []
    for sign, part in _summands(value, 1):
        earlier = [i for i, term in enumerate(found) if isinstance(term, Density)]
        for i in earlier if sign < 0 else ():
            if truncated := _truncated(found[i], part):  # type: ignore[arg-type]
                found[i] = truncated
                break
        else:
            found.append(
                (sign > 0 and _density(part)) or (part if sign > 0 else tree.Unary("-", part))
            )
    return [_without_glm(term) if isinstance(term, Density) else term for term in found]


def _summands(value: Expression, sign: int) -> Iterator[tuple[int, Expression]]:
    match value:
        case Binary("+" | "-" as symbol, left, right):
            yield from (*_summands(left, sign), *_summands(right, -sign if symbol == "-" else sign))
        case tree.Unary("-", operand):
            yield from _summands(operand, -sign)
        case _:
            yield sign, value


def _density(part: Expression) -> Density | None:
    match part:
        case Binary("*", left, right):
            for weight, term in ((left, right), (right, left)):
                match [] if has_density(weight) else _terms(term):
                    case [Density(weight=None) as found]:
                        return replace(found, weight=weight)
        case Call("log_diff_exp", (Call() as upper, Call() as lower)):
            if (tail := _density(lower)) and tail.censored and upper.name == lower.name:
                return replace(tail, censored=part)
        case Call(_, (variate, *arguments)):
            family, suffix = densities.family_of(part)
            if suffix in (*_DENSITIES, *TAILS):
                censored = part if suffix in TAILS else None
                return Density(variate, family, tuple(arguments), censored=censored)
    return None


def _truncated(density: Density, normaliser: Expression) -> Density | None:
    """The density within the bounds of a tail that is subtracted, once or for each element."""

    def end(call: Expression, suffix: str) -> Expression | None:
        is_tail = isinstance(call, Call) and call.name == f"{density.family}_{suffix}"
        parts = call.arguments if isinstance(call, Call) and is_tail else ()
        return parts[0] if parts and parts[1:] == density.arguments else None

    if density.lower or density.upper or density.weight:
        return None
    match normaliser:
        case Binary("*", count, tail) if not has_density(count):
            return _truncated(density, tail)
        case Call("log_diff_exp", (above, below)):
            lower, upper = end(below, "lcdf"), end(above, "lcdf")
            is_found = bool(lower and upper)
        case _:
            lower, upper = end(normaliser, "lccdf"), end(normaliser, "lcdf")
            is_found = bool(lower or upper)
    return replace(density, lower=lower, upper=upper, is_lower_open=True) if is_found else None


def has_density(*nodes: tree.Node) -> bool:
    return any(densities.family_of(call)[0] for call in tree.calls_in(*nodes))


def _without_glm(density: Density) -> Density:
    """The same density, with its linear predictor written out."""

    def predictor(x: Expression, alpha: Expression, beta: Expression) -> Expression:
        return Binary("+", alpha, Binary("*", x, beta))

    arguments: tuple[Expression, ...]
    match density.family, density.arguments:
        case "binomial_logit_glm", (trials, x, alpha, beta):
            arguments = trials, predictor(x, alpha, beta)
        case "ordered_logistic_glm", (x, beta, cuts):
            arguments = Binary("*", x, beta), cuts
        case "categorical_logit_glm", (x, alpha, beta):
            rows = Call("rep_matrix", (tree.Unary("'", alpha), Call("rows", (x,))))
            arguments = (predictor(x, rows, beta),)
        case family, (x, alpha, beta, *rest) if family.endswith("_glm"):
            arguments = predictor(x, alpha, beta), *rest
        case _:
            return density
    family = density.family.removesuffix("_glm").removesuffix("_id")
    return replace(density, family=family, arguments=arguments)


def subject(variate: Expression) -> str | None:
    """The variable that the variate is all or part of, as it stands."""
    match variate:
        case tree.Variable(name):
            return name
        case tree.Indexed(whole) | tree.Unary("'", whole):
            return subject(whole)
        case Call(
            "to_vector"
            | "to_row_vector"
            | "to_array_1d"
            | "col"
            | "row"
            | "segment"
            | "head"
            | "tail",
            (whole, *_),
        ):
            return subject(whole)
    return None


def is_zero(node: Expression) -> bool:
    return isinstance(node, Literal) and not node.text.strip("0.")
