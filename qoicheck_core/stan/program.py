"""What a Stan program declares. stanli has no call for this, and CmdStan may be absent."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import stanli

from qoicheck_core.errors import DefinitionError, Place
from qoicheck_core.stan.includes import expanded

_TOKEN = re.compile(r'"[^"\n]*"|\w+|%/%|\S')
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_SQUARE = ("cov_matrix", "corr_matrix", "cholesky_factor_corr", "cholesky_factor_cov")
_TYPE = re.compile(
    r"int|real|complex|tuple|simplex|(positive_)?ordered|cholesky_factor_(corr|cov)"
    r"|(row_|unit_|sum_to_zero_|complex_|complex_row_)?vector"
    r"|(cov_|corr_|sum_to_zero_|complex_|row_stochastic_|column_stochastic_)?matrix"
)


@dataclass(frozen=True)
class Declaration:
    name: str
    block: str
    type: str
    sizes: tuple[str, ...]  # One Stan expression for each dimension, those of `array` first.
    constraints: tuple[str, ...]  # Such as `lower=0`.
    place: Place

    @property
    def numeric(self) -> bool:
        """Whether the language has values of this type."""
        return self.type != "tuple" and not self.type.startswith("complex")


@dataclass(frozen=True)
class Distribution:
    name: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"


@dataclass(frozen=True)
class _Item:
    """A token, or a bracketed group with its `parts`."""

    text: str
    start: int
    end: int
    parts: tuple[_Item, ...] = ()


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
        self._blocks = dict(self._find_blocks())
        self._declarations = [
            declared
            for block, item in self._blocks.items()
            for statement in _split(item.parts, ";", also_after="{")
            for declared in self._declared_by(statement, block)
        ]

    @cached_property
    def data(self) -> dict[str, Declaration]:
        return self._in("data")

    @cached_property
    def parameters(self) -> dict[str, Declaration]:
        return self._in("parameters")

    @cached_property
    def outputs(self) -> dict[str, Declaration]:
        """What a fit gives that the language can read."""
        written = self._in("parameters", "transformed parameters", "generated quantities")
        return {name: declared for name, declared in written.items() if declared.numeric}

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        """Of each name with one plain statement `name ~ d(...)` at the top of the model block."""
        block, found = self._blocks.get("model"), []
        for items in _split(block.parts if block else (), ";", also_after="{"):
            if [item.text for item in items[1:4:2]] == ["~", "("]:
                arguments = tuple(self._listed(items[3].parts))
                found.append((items[0].text, Distribution(items[2].text, arguments)))
        counts = Counter(name for name, _ in found)
        return {name: distribution for name, distribution in found if counts[name] == 1}

    @cached_property
    def can_resume(self) -> bool:
        """Whether a run can go on from another's last draw, under a new seed."""
        block = self._blocks.get("transformed data")
        random = block and re.search(r"_rng\s*\(", self.code[block.start : block.end])
        return not random and all(declared.numeric for declared in self.parameters.values())

    @cached_property
    def fingerprint(self) -> str:
        """The same whatever its comments and layout."""
        return hashlib.sha256(" ".join(self.code.split()).encode()).hexdigest()

    def place(self, offset: int) -> Place:
        line = self.code.count("\n", 0, offset) + 1
        return self.at(line, offset - self.code.rfind("\n", 0, offset))

    def at(self, line: int, column: int | None = None) -> Place:
        return replace(self._lines[min(line, len(self._lines)) - 1].place, column=column)

    def _in(self, *blocks: str) -> dict[str, Declaration]:
        return {d.name: d for d in self._declarations if d.block in blocks}

    def _syntax_error(self, error: Exception) -> DefinitionError:
        raw = error.object if isinstance(error, UnicodeDecodeError) else None
        report = raw.decode(errors="replace") if raw else str(error)
        where = re.search(r"line (\d+), column (\d+)", report)
        place = self.at(int(where[1]), int(where[2]) + 1) if where else Place(self.field)
        message = " ".join(re.split(r"-{20,}\n", report)[-1].split())
        if re.fullmatch(r"\S+\.stan", self.code.strip()):
            message = f"To read the program from a file, write `{{file: {self.code.strip()}}}`."
        return place.error(message)

    def _find_blocks(self) -> Iterator[tuple[str, _Item]]:
        words: list[str] = []
        for item in _nest(_TOKEN.finditer(self.code)):
            if item.text != "{":
                words.append(item.text)
                continue
            yield " ".join(words), item
            words = []

    def _declared_by(self, items: list[_Item], block: str) -> Iterator[Declaration]:
        """Reads `array[...] type<...>[...] name = value, name`, and skips other statements."""
        sizes: list[str] = []
        if items and items[0].text == "array":
            sizes, items = self._listed(items[1].parts), items[2:]
        if not items or not _TYPE.fullmatch(kind := items[0].text):
            return
        items = items[1:]
        constraints: list[str] = []
        if items[0].text == "<":
            end = [item.text for item in items].index(">")
            constraints, items = self._listed(items[1:end]), items[end + 1 :]
        if items[0].text in _CLOSING:
            own = self._listed(items[0].parts) if items[0].text == "[" else []
            sizes += own * 2 if kind in _SQUARE and len(own) == 1 else own
            items = items[1:]
        for name, *_ in _split(items, ","):
            place = self.place(name.start)
            yield Declaration(name.text, block, kind, tuple(sizes), tuple(constraints), place)

    def _listed(self, items: Sequence[_Item]) -> list[str]:
        parts = _split(items, ",")
        return [" ".join(self.code[part[0].start : part[-1].end].split()) for part in parts]


def _nest(tokens: Iterator[re.Match[str]]) -> list[_Item]:
    open_groups: list[tuple[re.Match[str], list[_Item]]] = []
    items: list[_Item] = []
    for token in tokens:
        if token.group() in _CLOSING:
            open_groups.append((token, items))
            items = []
        elif token.group() in _CLOSING.values():
            (opening, items), parts = open_groups.pop(), tuple(items)
            items.append(_Item(opening.group(), opening.start(), token.end(), parts))
        else:
            items.append(_Item(token.group(), *token.span()))
    return items


def _split(items: Sequence[_Item], separator: str, also_after: str = "") -> list[list[_Item]]:
    """A `{...}` ends a statement too, unless it is an array on the right of `=`."""
    parts: list[list[_Item]] = [[]]
    assigning = False
    for item in items:
        if item.text == separator or (item.text == also_after and not assigning):
            parts.append([])
            assigning = False
        else:
            parts[-1].append(item)
            assigning |= item.text == "="
    return [part for part in parts if part]
