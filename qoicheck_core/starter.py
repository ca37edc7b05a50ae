"""A first definition for a Stan program. It copies what it can read, and marks the rest."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from qoicheck_core.errors import DefinitionError
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.univariate import Univariate
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.signatures import check_statement
from qoicheck_core.language.tokens import BLANK
from qoicheck_core.stan.program import Declaration, Program

_TARGET = r"(?P<name>\w+)\s*(?:\[(?P<index>[^\]]*)\])?\s*"
_DRAWN = (
    _TARGET + r"~\s*(?P<family>\w+)\s*\((?P<text>[^;]*)\)\s*(?:T\s*\[[^;]*\]\s*)?;",
    r"(?:target|lprior)\s*\+=\s*(?P<family>\w+)_lu?p[dm]f\s*\(\s*"
    + _TARGET
    + r"\|?(?P<text>[^;]*?)\)\s*(?:-[^;]*_lc?cdf[^;]*)?;",
)
_ASSIGNED = r"(?<![\w<,])" + _TARGET + r"(?P<more>[-+*/]?)=(?!=)(?P<text>[^;<>{}]*);"
_PLAIN = "int", "real", "vector", "row_vector", "matrix"
_ROWS, _FEW = 100, 5

_TEMPLATE = """\
# Read this and fill in any {blank}. Then:  qoicheck run FILE --out results
name: {name}
model: {{file: {file}}}
{includes}
# What is known when fitting. These sizes and covariates are made up: make them like your study.
# Or use your real table: `observed: {{file: data.csv}}` gives its columns by name, and `rows`.
data: |
{data}

# Draw each parameter from its prior. A line that was copied from the program shares any mistake
# in it, so write what you mean it to be.
prior: |
{prior}

# Draw the outcome. `@` is the matrix product.
response: |
{response}

# So far this checks that the parameters are recovered. To check a quantity of interest, describe
# its population as a grid, and claim that your formula agrees with the prediction there:
#
# grids:
#   population: {{rows: 5000}}     # `set:` replaces covariates, as in `set: x = 1`
# quantities:
#   formula: {blank}
#   simulated: mean(population.{outcome})
# compare:
#   - {{prior: simulated, posterior: formula}}

replicates: 100
"""


def starter(file: str, source: str, includes: Mapping[str, str]) -> str:
    program = Program(source, "model", includes)
    found = _Statements(program)
    modelled = {*found.drawn, *re.findall(r"_lu?p[dm]f\s*\(\s*(\w+)", program.code)}
    outcomes = [name for name in program.data if name in modelled]
    known = [d for name, d in program.data.items() if name not in outcomes]
    lengths = {size for name in outcomes for size in program.data[name].sizes[:1]}
    blocks = {
        "data": [_known(declared, program, lengths) for declared in known],
        "prior": [*found.drawing(d) for d in program.parameters.values()],
        "response": [line for name in outcomes for line in found.drawing(program.data[name])],
    }
    named = "".join(
        f"  {_quoted(name)}: {{file: {_quoted(str(PurePath(file).parent / name))}}}\n"
        for name in includes
    )
    return _TEMPLATE.format(
        blank=BLANK,
        name=_quoted(PurePath(file).stem),
        file=_quoted(file),
        includes=named and f"includes:\n{named}",
        outcome=(outcomes or ["y"])[0],
        **{
            block: "\n".join(f"  {line}" for line in lines or [_NONE[block]])
            for block, lines in blocks.items()
        },
    )


_NOT_FOUND = {
    "parameters": "No prior was found. It needs a proper one, in Stan too.",
    "data": "If it needs a latent draw, give `log_lik` too.",
}
_NONE = {
    "data": "# The program needs nothing else.",
    "prior": "# The program has no parameters.",
    "response": f"{BLANK}  # Move the outcome here from `data`, and draw it with `~`.",
}


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"\w[\w./-]*", text) else json.dumps(text, ensure_ascii=False)


def _size(sizes: tuple[str, ...]) -> list[str]:
    return [f"size=[{', '.join(sizes)}]" if sizes[1:] else f"size={sizes[0]}"] if sizes else []


def _bounds(declared: Declaration) -> dict[str, str]:
    pairs = (constraint.partition("=")[::2] for constraint in declared.constraints)
    return {k.strip(): value.strip() for k, value in pairs if k.strip() in ("lower", "upper")}


def _known(declared: Declaration, program: Program, lengths: set[str]) -> str:
    name, bounds, size = declared.name, _bounds(declared), _size(declared.sizes)
    sizes = {s for d in (*program.data.values(), *program.parameters.values()) for s in d.sizes}
    if name in sizes:
        return f"{name} = {_ROWS if name in lengths else _FEW}"
    if size and declared.type == "int" and len(bounds) == 2:
        return f"{name} ~ discrete_range({bounds['lower']}, {bounds['upper']}, {size[0]})"
    if size and declared.type in _PLAIN[1:]:
        return f"{name} ~ normal({', '.join(['0, 1', *size, *map('='.join, bounds.items())])})"
    return f"{name} = {BLANK}  # {(declared.place.source or '').strip()}"


class _Statements:
    """A loop over single elements reads as one statement on the whole."""

    def __init__(self, program: Program) -> None:
        self._program = program
        code = re.split(r"generated\s+quantities", program.code)[0]
        self._loops = set(re.findall(r"for\s*\(\s*(\w+)\s+in\s+1\s*:", code))
        self.drawn: dict[str, list[re.Match[str]]] = defaultdict(list)
        self._assigned: dict[str, list[re.Match[str]]] = defaultdict(list)
        for pattern in (*_DRAWN, _ASSIGNED):
            for match in re.finditer(r"\b" + pattern, code):
                (self._assigned if pattern == _ASSIGNED else self.drawn)[match["name"]].append(
                    match
                )

    def drawing(self, declared: Declaration) -> Iterator[str]:
        """Its statement, after those of the computed names that it reads."""
        name, matches = declared.name, self.drawn.get(declared.name, [])
        if not matches:
            yield f"{name} ~ {BLANK}  # {_NOT_FOUND[declared.block]}"
            return
        family, arguments = matches[0]["family"], self._whole(matches[0])
        yield from self._computed(arguments)
        if is_single := isinstance(DISTRIBUTIONS.get(family), Univariate):
            bounds = _bounds(declared) if declared.block == "parameters" else {}
            options = [*_size(declared.sizes), *map("=".join, bounds.items())]
        elif family.startswith("lkj"):
            arguments, options = f"{declared.sizes[-1]}, {arguments}", _size(declared.sizes[:-2])
        else:
            options = _size(declared.sizes[:-1])
        text = f"{family}({', '.join(filter(None, [arguments, *options]))})"
        yield self._checked(name, "~", text, matches, not is_single or declared.type in _PLAIN)

    def _computed(self, text: str) -> Iterator[str]:
        for name in re.findall(r"\b[A-Za-z]\w*\b(?!\s*\()", text):
            if matches := self._assigned.pop(name, None):
                yield from self._computed(value := self._whole(matches[0]))
                yield self._checked(name, "=", value, matches, not matches[0]["more"])

    def _whole(self, match: re.Match[str]) -> str:
        text = " ".join(match["text"].split())
        if match["index"] in self._loops:
            text = text.replace(f"[{match['index']}]", "")
        for name in (n for n, declared in self._program.data.items() if declared.type == "matrix"):
            text = re.sub(rf"\b{name}\s*\*", f"{name} @", text)
        return text

    def _checked(
        self, name: str, sign: str, text: str, matches: list[re.Match[str]], is_apt: bool
    ) -> str:
        line, loops = f"{name} {sign} {text}", self._loops & set(re.findall(r"\w+", text))
        if is_apt and not (matches[1:] or loops) and matches[0]["index"] in (None, *self._loops):
            try:
                check_statement(*parse_statements(line, "starter"))
                return line
            except DefinitionError:
                pass
        return f"{name} {sign} {BLANK}  # Stan has: {' '.join(matches[0].group().split())}"
