"""What the result of every kind of check has."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from qoicheck_core.base.frozen import Frozen
from qoicheck_core.base.tables import listed
from qoicheck_core.base.versions import VERSIONS
from qoicheck_core.definition.fields import Definition, EngineName, Sampler
from qoicheck_core.records.density import Density
from qoicheck_core.records.outline import Outline, Unchecked
from qoicheck_core.records.replicates import Fits, Replicate

CheckVerdict = Literal["pass", "fail", "undetermined"]


class Conclusion(Frozen):
    """The verdict of a check, its reason, and how it was run. Each kind adds its figures."""

    verdict: CheckVerdict | None
    reason: str
    warnings: tuple[str, ...]
    unchecked: tuple[Unchecked, ...]
    density: Density | None = Field(default=None, description="The statements against the program")
    derived: dict[str, str] | None = Field(default=None, description="From the program, by name")
    fits: Fits
    engine: EngineName | None
    engine_version: str | None
    sampler: Sampler | None
    seed: int
    alpha: float
    qoicheck_version: str

    @classmethod
    def of(
        cls, definition: Definition, outline: Outline, records: Sequence[Replicate], **own: object
    ) -> Self:
        """A result with its `own` fields, and with the others as the check was run."""
        versions = sorted({record.engine_version for record in records if record.engine_version})
        gaps = [record.density for record in records if record.density]
        as_run = {
            "density": Density.of(gaps, definition.tolerance) if gaps else None,
            **definition.model_dump(include={"seed", "alpha"}),
            **outline.model_dump(include={"warnings", "unchecked", "engine", "derived"}),
            "fits": Fits.of(records),
            "engine_version": ", ".join(versions) or None,
            "sampler": outline.engine and definition.sampler,
            "qoicheck_version": VERSIONS["qoicheck"],
        }
        return cls.model_validate(as_run | own)

    @property
    def remarks(self) -> list[str]:
        """Sentences on what was derived, and on what was left unchecked."""
        densities = self.density.left_out_in_words if self.density and not self.derived else ""
        return [*filter(None, [self._derived_in_words, densities]), *map(str, self.unchecked)]

    @property
    def _derived_in_words(self) -> str:
        """A sentence on the names that are drawn as the program says. Empty if there are none."""
        drawn = [
            name for name, text in (self.derived or {}).items() if text.startswith(f"{name} ~")
        ]
        if not drawn:
            return ""
        sentence = f"Derived from the program: {listed(drawn, 8)}."
        if self.verdict == "pass":
            sentence += (
                " So a pass speaks of the computation and the claims, and cannot show a slip in "
                "the program itself."
            )
        return sentence

    def engine_in_words(self, on_rhat: str = "") -> str:
        """The end of a sentence on the fits. `on_rhat` is a remark on their diagnostics."""
        fits, words = self.fits, f", on {self.engine} {self.engine_version}"
        if fits.rhat and fits.ess_bulk and fits.ess_tail:
            least = min(fits.ess_bulk, fits.ess_tail)
            words += f". Worst R-hat {fits.rhat:.2f}, least ESS {least:.0f}"
            words += f", {fits.with_divergences} with divergences{on_rhat}"
        if self.sampler and self.sampler.method != "nuts":
            words += f" by {self.sampler.method}"
        return words if self.engine else ""
