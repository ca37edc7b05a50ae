"""A check on observed data, as a list of fits: of all the rows, a split or an alternative."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from qoicheck_core.base.errors import DefinitionError, OutOfRange, Place, Problem
from qoicheck_core.checks.real_data.agreement import disagreement
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.examining import EXAMINERS
from qoicheck_core.checks.real_data.holding_out import holding_out
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.splits import Split, fold_splits, groups_of, holdout_splits
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.inferences import dry_run, open_inference
from qoicheck_core.fitting.prior_inference import PriorInference
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.stored import Fetch, StoredFit, stored_or_new
from qoicheck_core.language.arrays import is_text
from qoicheck_core.language.streams import stream
from qoicheck_core.records.diagnostics import Tuning
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput, Values, pack, pack_with
from qoicheck_core.records.replicates import Replicate


@dataclass(frozen=True)
class _Part:
    split: Split | None = None
    alternative: str | None = None

    @property
    def label(self) -> str:
        return self.split.label if self.split else self.alternative or ""


class Observed:
    def __init__(self, definition: Definition, outline: Outline | None = None) -> None:
        self._definition, self._outline = definition, outline
        self._whole = RealData.of(definition)
        self._parts = [_Part()]
        if definition.kind == "holdout":
            self._parts = [_Part(split) for split in holdout_splits(self._whole)]
        elif definition.kind == "cross_validation" and (definition.folds or definition.folds_by):
            self._parts += [_Part(split) for split in fold_splits(self._whole)]
        elif definition.kind == "sensitivity":
            self._parts += [_Part(alternative=name) for name in definition.alternatives]

    def outline(self) -> Outline:
        """Tries each alternative and the first split on a few rough draws."""
        dry_runs, tried = [], []
        for part in (p for i, p in enumerate(self._parts) if i < 2 or p.alternative):
            with self._placing(part):
                setting = self._setting(part)
                dry_runs.append(dry_run(setting.definition, setting.names, setting.data))
                rough = dry_runs[-1].draws
                if rough and not any(np.isnan(x).any() for x in rough.values()):
                    with suppress(OutOfRange):  # Without warm-up, the draws lie anywhere.
                        predictions = Predictions(setting, rough, 0, is_fit=False)
                        tried.append(EXAMINERS[self._definition.kind](predictions)[0])
        evidence = tried[0] if tried else None
        tested = (*evidence.statistics, *evidence.estimates) if evidence else ()
        return Outline.of(
            self._definition,
            engine=None if self._definition.kind == "prior_predictive" else dry_runs[0].engine,
            warnings=tuple(dict.fromkeys(*run.warnings for run in dry_runs)),
            replicates=len(self._parts),
            quantities=tuple(dict.fromkeys(q.name for q in tested)),
            unchecked=evidence.unchecked if evidence else (),
        )

    def run(self, number: int, _: Tuning | None, fetch: Fetch) -> ReplicateOutput:
        part = self._parts[number - 1]
        outcome = ReplicateOutput(Replicate(replicate=number, status="failed"))
        try:
            with self._placing(part):
                setting = self._setting(part)
                numbers = {name: x for name, x in setting.data.items() if not is_text(x)}
                outcome = replace(outcome, values=Values(numbers).to_bytes())
                fit, outcome = self._fit(setting, part, outcome, fetch)
                predictions = Predictions(setting, fit.draws, number)
                evidence, arrays = EXAMINERS[self._definition.kind](predictions)
        except DefinitionError as error:
            return outcome.changed(error=error.problems[0])
        if (groups := groups_of(self._whole)) is not None:
            held = setting.held_rows
            arrays["rows/group"] = groups if held is None else groups[held]
        if number == 1 and self._definition.is_fitted_by_stan:
            warnings = *disagreement(setting, fit.draws), *evidence.warnings
            evidence = evidence.changed(warnings=warnings)
        evidence = evidence.changed(label=part.label, fingerprint=self._whole.fingerprint)
        return replace(outcome, scores=pack_with(evidence, arrays)).changed(
            status="unconverged" if fit.record.trouble else "checked", error=fit.record.trouble
        )

    def _setting(self, part: _Part) -> RealData:
        if part.split:
            return holding_out(self._whole, part.split)
        if part.alternative is None:
            return self._whole
        setting = RealData.of(self._definition.alternative(part.alternative))
        setting.is_alternative = True
        own, other = (
            (s.names.program.fingerprint, pack(s.data), s.definition.sampler)
            if s.definition.is_fitted_by_stan
            else s
            for s in (self._whole, setting)
        )
        if own == other and "prior" in self._definition.alternatives[part.alternative]:
            raise Place("prior").error(
                "The Stan program and its data are the same, so the fit would be too. Change the "
                "prior in `model`, or in the `data` that the program reads it from."
            )
        return setting

    def _fit(
        self, setting: RealData, part: _Part, outcome: ReplicateOutput, fetch: Fetch
    ) -> tuple[StoredFit, ReplicateOutput]:
        """Nothing here depends on the kind, so one fit serves them all."""
        definition, names = setting.definition, setting.names
        rules = Rules.for_real_data(definition.sampler)
        seed = int(stream(definition.seed, 0, "sampler").integers(1, 2**31))
        if not (outline := self._outline) or not (engine := outline.engine):
            prior = PriorInference(definition, names, rules.kept, rejecting=False)
            return prior.fit(setting.data, seed), outcome
        if part.alternative:
            engine = dry_run(definition, names, setting.data).engine
            engine = "cmdstan" if (engine, outline.fallback) == ("stanli", "cmdstan") else engine
        inference = open_inference(definition, names, engine, rules, rewrites=not outline.fallback)
        with names.placing_rejections():
            return stored_or_new(inference, setting.data, seed, None, outcome, fetch)

    @contextmanager
    def _placing(self, part: _Part) -> Iterator[None]:
        def placed(problem: Problem) -> Problem:
            field = (problem.field or "").partition(".")[0]
            if part.alternative and field in self._definition.alternatives[part.alternative]:
                return problem.changed(field=f"alternatives.{part.alternative}.{problem.field}")
            where = f"the alternative `{part.label}`" if part.alternative else part.label
            return problem.changed(message=f"In {where}: " * bool(where) + problem.message)

        try:
            yield
        except DefinitionError as error:
            raise type(error)(*map(placed, error.problems)) from None
