"""A first definition for a Stan program. It copies what it can say exactly, and marks the rest."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath

from qoicheck_core.language.tokens import BLANK
from qoicheck_core.model.starter.copying import Copier, size_option
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.translation import Translator, Untranslatable

_ROWS, _FEW = 100, 5
_NONE = {
    "data": "# The program needs nothing else.",
    "prior": "# The program has no parameters.",
    "response": f"{BLANK}  # Move the outcome here from `data`, and draw it with `~`.",
}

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
    copier = Copier(program)
    outcomes = [program.data[name] for name in copier.outcomes]
    known = [declared for declared in program.data.values() if declared not in outcomes]
    lengths = {*outcome.sizes[:1] for outcome in outcomes}
    blocks = {
        "data": [_made_up(declared, program, lengths) for declared in known],
        "prior": [*copier.drawing(declared) for declared in program.parameters.values()],
        "response": [*copier.drawing(outcome) for outcome in outcomes],
    }
    blocks["response" if outcomes else "prior"] += copier.left_over()
    named = "".join(
        f"  {_quoted(name)}: {{file: {_quoted(str(PurePath(file).parent / name))}}}\n"
        for name in includes
    )
    return _TEMPLATE.format(
        blank=BLANK,
        name=_quoted(PurePath(file).stem),
        file=_quoted(file),
        includes=named and f"includes:\n{named}",
        outcome=(copier.outcomes or ["y"])[0],
        **{
            block: "\n".join(f"  {line}" for line in lines or [_NONE[block]])
            for block, lines in blocks.items()
        },
    )


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"\w[\w./-]*", text) else json.dumps(text, ensure_ascii=False)


def _made_up(declared: Declaration, program: Program, lengths: set[str]) -> str:
    """A statement for data that are no outcome."""
    name, kind, translator = declared.name, declared.type, Translator(program.scope)
    blank = f"{name} = {BLANK}  # {(declared.place.source or '').strip()}"
    if any(name in other.sizes for other in (*program.data.values(), *program.parameters.values())):
        return f"{name} = {_ROWS if name in lengths else _FEW}"
    try:
        size = size_option(kind.shape, translator)
        bounds = {side: translator.text(bound) for side, bound in kind.bounds.items()}
    except Untranslatable:
        return blank
    if size and kind.base == "int" and len(bounds) == 2:
        return f"{name} ~ discrete_range({bounds['lower']}, {bounds['upper']}, {size[0]})"
    if size and kind.base in ("real", "vector", "row_vector", "matrix"):
        return f"{name} ~ normal({', '.join(['0, 1', *size, *map('='.join, bounds.items())])})"
    return blank
