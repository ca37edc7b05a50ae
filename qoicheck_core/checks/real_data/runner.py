"""The fits of a check on real data. Each is a replicate, and leaves its `Evidence`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, OutOfRange, Problem
from qoicheck_core.checks.kind import Runner, Settings
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.evidence import Evidence
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.fitting.inferences import dry_run, open_inference
from qoicheck_core.fitting.prior_inference import PriorInference
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.stored import Fetch, StoredFit, stored_or_new
from qoicheck_core.language.arrays import is_text
from qoicheck_core.language.streams import stream
from qoicheck_core.model.density.comparing import Densities
from qoicheck_core.records.density import DensityGap
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput, Values
from qoicheck_core.records.replicates import Replicate
from qoicheck_core.stan.funnels import funnels


@dataclass(frozen=True)
class Part:
    """One fit: of all the rows, of a split, or of an alternative."""

    data: Callable[[], RealData]
    label: str = ""
    groups: Array | None = None  # Of every row, where groups are left out whole.
    changed_fields: Collection[str] | None = None  # Those that an alternative gives.


type Examine = Callable[[Predictions], Evidence]


def outline_of(whole: RealData, parts: Sequence[Part], examine: Examine) -> Outline:
    """The outline, after the first parts and each alternative have worked on a few rough draws."""
    dry_runs, tried = [], []
    for part in (p for i, p in enumerate(parts) if i < 2 or p.changed_fields is not None):
        with _placing_errors(part):
            data = part.data()
            dry_runs.append(dry_run(data.model, data.fitted))
            rough = dry_runs[-1].draws
            if rough and not any(np.isnan(x).any() for x in rough.values()):
                with suppress(OutOfRange):  # Without warm-up, the draws lie anywhere.
                    tried.append(examine(Predictions(data, rough, 0, is_fit=False)))
    evidence = tried[0] if tried else Evidence(draws=0)
    return Outline.of(
        whole.definition,
        engine=None if whole.from_prior else dry_runs[0].engine,
        warnings=tuple(dict.fromkeys(*run.warnings for run in dry_runs)),
        replicates=len(parts),
        derived=whole.model.derived_in_order,
        funnels=funnels(whole.model.program),
        quantities=tuple(dict.fromkeys(q.name for q in evidence.statistics + evidence.estimates)),
        unchecked=evidence.unchecked,
    )


@dataclass(frozen=True)
class PartRunner(Runner):
    whole: RealData
    parts: Sequence[Part]
    examine: Examine
    outline: Outline

    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        part = self.parts[number - 1]
        output = ReplicateOutput(Replicate(replicate=number, status="failed"))
        try:
            with _placing_errors(part):
                data = part.data()
                output = with_values(output, data)
                fit, output = fitted(data, self.outline, output, fetch)
                evidence = self.examine(predictions := Predictions(data, fit.draws, number))
        except DefinitionError as error:
            return output.changed(status="failed", error=error.problems[0])
        if part.groups is not None:
            groups = part.groups if data.held_rows is None else part.groups[data.held_rows]
            evidence = evidence.changed(rows=replace(evidence.rows, group=groups))
        if number == 1 and data.model.is_fitted_by_stan:
            output = output.changed(density=density_gap(predictions))
        evidence = evidence.changed(label=part.label, fingerprint=self.whole.fingerprint)
        return replace(output, scores=evidence.to_bytes())


def with_values(output: ReplicateOutput, data: RealData) -> ReplicateOutput:
    numbers = {name: x for name, x in data.fitted.items() if not is_text(x)}
    return replace(output, values=Values(numbers).to_bytes())


def fitted(
    data: RealData, outline: Outline, output: ReplicateOutput, fetch: Fetch
) -> tuple[StoredFit, ReplicateOutput]:
    """The fit, and the output that records it. It is the same for every kind that fits."""
    model, fallback = data.model, outline.fallback
    rules = Rules.for_real_data(data.definition.sampler)
    seed = int(stream(data.definition.seed, 0, "sampler").integers(1, 2**31))
    if not (engine := outline.engine):
        fit = PriorInference(model, rules.kept, rejecting=False).fit(data.fitted, seed)
    else:
        if data.is_alternative:
            engine = dry_run(model, data.fitted).engine
            engine = "cmdstan" if (engine, fallback) == ("stanli", "cmdstan") else engine
        inference = open_inference(model, engine, rules, rewrites=not fallback)
        with model.placing_rejections():
            fit, output = stored_or_new(inference, data.fitted, seed, None, output, fetch)
    trouble = fit.record.trouble
    return fit, output.changed(status="unconverged" if trouble else "checked", error=trouble)


def density_gap(predictions: Predictions) -> DensityGap:
    return Densities(predictions.model).gap(predictions.data.fitted, predictions.side)


@contextmanager
def _placing_errors(part: Part) -> Iterator[None]:
    """Says which part each problem raised within is of."""

    def placed(problem: Problem) -> Problem:
        if (problem.field or "").partition(".")[0] in (part.changed_fields or ()):
            return problem.changed(field=f"alternatives.{part.label}.{problem.field}")
        where = part.label if part.changed_fields is None else f"the alternative `{part.label}`"
        return problem.changed(message=f"In {where}: {problem.message}") if where else problem

    try:
        yield
    except DefinitionError as error:
        raise type(error)(*map(placed, error.problems)) from None
