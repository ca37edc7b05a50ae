"""A Stan program that stanc accepts: its tree, what it declares, and the places in its text."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import stanli

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.stan.includes import expanded
from qoicheck_core.stan.syntax import dependence, tree
from qoicheck_core.stan.syntax.parsing import parse
from qoicheck_core.stan.syntax.printing import printed
from qoicheck_core.stan.syntax.types import Scope

_OUTPUT_BLOCKS = "parameters", "transformed parameters", "generated quantities"


@dataclass(frozen=True)
class Declaration:
    """A variable of one of the program's blocks."""

    name: str
    block: str
    type: tree.Type
    place: Place
    scope: Scope = field(default=Scope({}, {}), compare=False)  # For its sizes and bounds.

    @cached_property
    def sizes(self) -> tuple[str, ...]:
        """The text of each dimension's size, those of `array` first."""
        return tuple(map(printed, self.type.shape))

    @property
    def numeric(self) -> bool:
        """Whether the language has values of this type."""
        return not self.type.base.startswith(("tuple", "complex"))


class Program:
    """A program that Stan's own compiler accepts."""

    def __init__(
        self, source: str, field: str = "model", includes: Mapping[str, str] | None = None
    ) -> None:
        self.field = field
        self._lines = expanded(source, field, includes or {})
        self.code = "\n".join(line.code for line in self._lines)
        if control := re.search(r"[\x00-\x08\x0e-\x1f]", self.code):
            raise self.place(control.start()).error("Unexpected control character.")
        try:
            self.mir: str = stanli.stan_to_mir(self.code)
        except (RuntimeError, UnicodeDecodeError) as error:
            raise self._syntax_error(error) from None
        self.tree = parse(self.code)
        self.scope = Scope.of(self.tree)

    @cached_property
    def data(self) -> dict[str, Declaration]:
        return self._in("data")

    @cached_property
    def parameters(self) -> dict[str, Declaration]:
        return self._in("parameters")

    @cached_property
    def outputs(self) -> dict[str, Declaration]:
        """What a fit gives that the language can read."""
        return {name: d for name, d in self._in(*_OUTPUT_BLOCKS).items() if d.numeric}

    @cached_property
    def random_outputs(self) -> set[str]:
        """The generated quantities that may depend on that block's random numbers."""
        sources = dependence.sources(self.tree.generated_quantities)
        return {n for n in self.outputs if dependence.CHANCE in dependence.behind([n], sources)}

    @cached_property
    def constrained_transforms(self) -> list[Declaration]:
        """The transformed parameters whose constraints can reject a draw."""
        declared = self._in("transformed parameters").values()
        return [d for d in declared if d.type.bounds or d.type.base != d.type.unconstrained]

    @cached_property
    def solves_differential_equations(self) -> bool:
        called = (call.name for call in tree.calls_in(self.tree))
        return any(name.startswith(("ode_", "integrate_ode", "dae")) for name in called)

    @cached_property
    def can_resume(self) -> bool:
        """Whether a run can go on from another's last draw, under a new seed."""
        is_random = dependence.CHANCE in dependence.reads(self.tree.transformed_data)
        return not is_random and all(declared.numeric for declared in self.parameters.values())

    @cached_property
    def fingerprint(self) -> str:
        """The same whatever its comments and layout."""
        return hashlib.sha256(" ".join(self.code.split()).encode()).hexdigest()

    def generating(self, wanted: Collection[str]) -> Program | None:
        """The program with only the generated quantities that the wanted ones need, if fewer."""
        block = self.tree.generated_quantities
        if (fewer := dependence.sliced(block, wanted)) == block:
            return None
        code = self.code[: block.at] + f"generated quantities {printed(fewer)}"
        program = Program(code, self.field)
        kept = self._lines[: self.code.count("\n", 0, block.at) + 1]
        program._lines = kept  # So the block's new lines all stand for its first.
        return program

    def without_bounds(self, names: Collection[str]) -> Program:
        """The program with no bounds on those data. Every place in it stays where it is."""
        code = self.code
        for declared in tree.declared_in(self.tree.data):
            if declared.name in names and (constraints := declared.type.constraints):
                start = self.code.rindex("<", 0, constraints[0].at)
                end = self.code.index(">", constraints[-1].value.at) + 1
                code = code[:start] + re.sub(r"\S", " ", code[start:end]) + code[end:]
        if code == self.code:
            return self
        program = Program(code, self.field)
        program._lines = self._lines
        return program

    def place(self, offset: int) -> Place:
        line = self.code.count("\n", 0, offset) + 1
        return self.at(line, offset - self.code.rfind("\n", 0, offset))

    def at(self, line: int, column: int | None = None) -> Place:
        return replace(self._lines[min(line, len(self._lines)) - 1].place, column=column)

    def _in(self, *blocks: str) -> dict[str, Declaration]:
        return {
            d.name: Declaration(d.name, block, d.type, self.place(d.at), self.scope)
            for block in blocks
            for d in tree.declared_in(self.tree.blocks[block])
        }

    def _syntax_error(self, error: Exception) -> DefinitionError:
        raw = error.object if isinstance(error, UnicodeDecodeError) else None
        report = raw.decode(errors="replace") if raw else str(error)
        where = re.search(r"line (\d+), column (\d+)", report)
        place = self.at(int(where[1]), int(where[2]) + 1) if where else Place(self.field)
        message = " ".join(re.split(r"-{20,}\n", report)[-1].split())
        if re.fullmatch(r"\S+\.stan", self.code.strip()):
            message = f"To read the program from a file, write `{{file: {self.code.strip()}}}`."
        return place.error(message)
