"""Test statistics, at the observed outcomes and at replicated ones (Gelman et al. 1996)."""

import warnings
from collections.abc import Iterator

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.checks.real_data.evidence import Evidence, StatisticDraws
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Estimate, Statistic
from qoicheck_core.language.arrays import shape_of
from qoicheck_core.language.categories import is_absent
from qoicheck_core.language.labels import element_names, labels_of
from qoicheck_core.language.parser import parse_expression
from qoicheck_core.language.syntax import Name, names_in
from qoicheck_core.model.graph import Varies, first_missing
from qoicheck_core.model.model import Model
from qoicheck_core.model.rounding import ties_by_terms
from qoicheck_core.model.validation.names import check_use
from qoicheck_core.records.outline import Unchecked
from qoicheck_core.statistics.ranks import thin

_ANY = "min({y})", "quantile({y}, 0.05)", "quantile({y}, 0.95)", "max({y})", "mean({y})", "sd({y})"
_SHAPE = "skewness({y})", "quantile({y}, 0.75) - quantile({y}, 0.25)"
_ZEROS = "mean({y} == 0)"
# Two replicates at one draw correlate at 0.5 in a statistic that the fit matches by construction.
_WEAK_CORRELATION = 0.42
_WEAK_DISTANCE = 0.2  # Of the p-value from 0.5.
_TWICE = 2000  # Draws.
_MOST_UNDEFINED = 0.5
_KEPT_NUMBERS = 500_000  # For the histograms.


def reads_outcome(model: Model, name: str) -> bool:
    found, pending = set(), [name]
    while pending:
        if (name := pending.pop()) not in found and name in model.statements:
            found.add(name)
            pending += [u.name for u in names_in(model.statements[name].expression) if not u.grid]
    return not found.isdisjoint(model.outcomes)


def usable_quantities(predictions: Predictions) -> tuple[list[Name], list[Unchecked]]:
    """The quantities that vary, and those that cannot be had. A part of others may be fixed."""
    model, usable, unchecked = predictions.model, [], []
    parts = model.parts()
    for use in map(predictions.model.use, model.quantities):
        check_use(model, use)
        node = predictions.replicated(use)
        if missing := first_missing(node):
            unchecked.append(Unchecked(name=use.name, reason=f"{missing.reason}."))
        elif node.varies >= Varies.BY_DRAW:
            usable.append(use)
        elif use.name not in parts:
            raise use.place.error(
                f"`{use}` reads neither an outcome nor a parameter, so it cannot vary. "
                f"The outcomes are: {', '.join(model.outcomes) or 'none'}."
            )
    return usable, unchecked


def examine_statistics(predictions: Predictions, *, defaults: bool) -> Evidence:
    """The user's statistics and estimates. `defaults` stand in if there is no statistic."""
    model = predictions.model
    quantities, unchecked = usable_quantities(predictions)
    uses = [use for use in quantities if reads_outcome(model, use.name)]
    others = [use for use in quantities if use not in uses]
    uses = uses or list(_defaults(predictions) if defaults else ())
    replicated = {use: predictions.replicated(use) for use in (*uses, *others)}
    observed = {use: predictions.observed(use) for use in uses if model.observed_as}
    for use, node in list(observed.items()):
        if missing := first_missing(node):
            unchecked.append(Unchecked(name=use.name, reason=f"{missing.reason}."))
            uses.remove(use)
            del observed[use]
    nodes = {node: use for group in (replicated, observed) for use, node in group.items()}
    may_be_weak = not (predictions.data.from_prior or predictions.data.held_out)
    values = predictions.whole(nodes, _TWICE * may_be_weak)

    statistics, columns, tied_shares = [], [], []
    for use in uses:
        first, again = values[replicated[use]][0], values[replicated[use]][-1]
        real = values[observed[use]][0] if observed else np.full(first.shape, np.nan)
        if observed and (real.shape, labels_of(real)) != (first.shape, labels_of(first)):
            raise use.place.error(f"`{use}` has other elements for the replicated outcomes.")
        flat = [np.asarray(x).reshape(len(x), -1) for x in (real, first, again)]
        terms = [(predictions.side, group[use]) for group in (replicated, observed) if group]
        tied = ties_by_terms(flat[0], flat[1], terms)
        is_empty = is_absent(first).reshape(len(first), -1).all(axis=0)
        for i, estimate in enumerate(estimates(use.name, first)):
            if is_empty[i]:
                continue
            tied_shares.append(tied[:, i].mean())
            a, b, c = (x[:, i] for x in flat)
            statistic = Statistic(**dict(estimate))
            if observed:
                statistic = _judged(statistic, a, b, c, tied[:, i], may_be_weak)
            statistics.append(statistic)
            columns.append((a, b))
    kept = thin(
        predictions.count, min(predictions.count, _KEPT_NUMBERS // (len(columns) or 1), 1000)
    )
    both: Array = np.array(columns).reshape(len(columns), 2, predictions.count)
    found = (e for use in others for e in estimates(use.name, values[replicated[use]][0]))
    return Evidence(
        draws=predictions.count,
        statistics=tuple(statistics),
        estimates=tuple(found),
        unchecked=tuple(unchecked),
        statistic_draws=StatisticDraws(
            both[:, 0, kept].T, both[:, 1, kept].T, np.array(tied_shares)
        ),
    )


def estimates(name: str, draws: Array) -> list[Estimate]:
    """An estimate for each element, over the draws where it is defined."""
    flat = np.asarray(draws).reshape(len(draws), -1)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        means, sds = np.nanmean(flat, axis=0), np.nanstd(flat, axis=0, ddof=1)
        low, middle, high = np.nanquantile(flat, [0.05, 0.5, 0.95], axis=0, method="nearest")
    return [
        Estimate(
            name=name,
            element=element or None,
            mean=means[i],
            sd=sds[i],
            median=middle[i],
            interval_90=(low[i], high[i]),
        )
        for i, element in enumerate(element_names(shape_of(draws), labels_of(draws)))
    ]


def _defaults(predictions: Predictions) -> Iterator[Name]:
    """The default statistics of each outcome, chosen by its values."""
    for name in predictions.model.outcomes:
        simulated = predictions.first(predictions.outcome(name)[1])
        both = np.append(simulated, predictions.data.values.get(name, []))
        statement = predictions.model.generative[name]
        is_count = bool(((both == np.floor(both)) & (both >= 0)).all())
        is_binary = getattr(statement.expression, "name", "").startswith("bernoulli")
        texts = ("mean({y})",) if is_binary else (*_ANY, *_SHAPE, *([_ZEROS] if is_count else []))
        for text in texts if shape_of(simulated) else ("({y})",):
            text = text.format(y=name)
            yield predictions.binder.define(text, parse_expression(text, "quantities"))


def _judged(
    statistic: Statistic,
    observed: Array,
    replicated: Array,
    again: Array,
    tied: Array,
    may_be_weak: bool,
) -> Statistic:
    defined = ~(np.isnan(observed) | np.isnan(replicated))
    if 1 - defined.mean() > _MOST_UNDEFINED:
        where = "the observed data" if np.isnan(observed).all() else "most replicated data sets"
        return statistic.changed(finding="undefined", summary=f"It is NaN for {where}.")
    tied = tied[defined]
    above = float((((replicated > observed)[defined] & ~tied) + tied / 2).sum())
    p = _p_value(above, len(tied))
    with np.errstate(all="ignore"):
        first, second = ((x[: len(again)] - observed[: len(again)]) for x in (replicated, again))
        finite = np.isfinite(first + second)
        alike = finite.sum() > 2 and np.corrcoef(first[finite], second[finite])[0, 1]
        value = observed[0] if (observed == observed[0]).all() else observed[defined].mean()
    weak = tied.all() or (
        may_be_weak and alike > _WEAK_CORRELATION and abs(p - 0.5) < _WEAK_DISTANCE
    )
    note = f"It is NaN in {1 - defined.mean():.1%} of the draws, which are left out."
    return Statistic.model_validate(
        dict(statistic)
        | {"observed": value, "p_value": p, "finding": "weak" if weak else "ok"}
        | {"beyond_all": above in (0, len(tied)), "summary": "" if defined.all() else note}
    )


def _p_value(above: float, total: int) -> float:
    """The share above. The observed data count in the nearer tail, which is (b + 1) / (S + 1)."""
    tail = min((min(above, total - above) + 1) / (total + 1), 0.5)
    return tail if 2 * above < total else 1 - tail
