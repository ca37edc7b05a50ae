"""A first definition for a Stan program. It shows what is derived, and marks what cannot be."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.language.tokens import BLANK
from qoicheck_core.model.deriving.priors import is_improper
from qoicheck_core.model.deriving.showing import size_option
from qoicheck_core.model.deriving.sites import Sites
from qoicheck_core.model.deriving.statements import Deriver
from qoicheck_core.stan.program import Declaration, Program
from qoicheck_core.stan.translation import Translator, Untranslatable

_ROWS, _FEW = 100, 5
_QUANTITIES = """\
# To check a quantity of interest, describe its population as a grid, and claim that your formula
# agrees with the prediction there:
#
# grids:
#   population: {{rows: 5000}}     # `set: x = 1` replaces a covariate, and `unseen: g` the groups
# quantities:
#   formula: {blank}
#   simulated: mean(expected(population.{outcome}))
# compare:
#   - {{prior: simulated, posterior: formula}}
"""


def starter(file: str, source: str, includes: Mapping[str, str], observed: str = "") -> str:
    """`observed` is the name of the data's file. Without one, data are made up."""
    program = Program(source, "model", includes)
    lines = [
        f"# Read this, and fill in any {BLANK}.",
        f"name: {_quoted(PurePath(file).stem)}",
        f"model: {{file: {_quoted(file)}}}",
        *(["includes:"] if includes else []),
        *(f"  {_quoted(n)}: {{file: {_quoted(str(PurePath(file).parent / n))}}}" for n in includes),
    ]
    try:
        sites = Sites(program, ())
    except DefinitionError as error:
        return "\n".join([*lines, f"outcome: {BLANK}  # {error.problems[0].message}", ""])
    lines += [f"observed: {{file: {_quoted(observed)}}}"] if observed else _made_up_data(sites)
    lines += ["", *_derived(sites, has_data=bool(observed)), ""]
    return "\n".join(
        [*lines, _QUANTITIES.format(blank=BLANK, outcome=(sites.outcomes or ["y"])[0])]
    )


def _made_up_data(sites: Sites) -> list[str]:
    program = sites.code.program
    known = [d for name, d in program.data.items() if name not in sites.outcomes]
    return [
        "",
        "# These sizes and covariates are made up: make them like your study. Or give your real",
        "# data in their place, as in `observed: {file: data.csv}`.",
        "data: |",
        *(f"  {_made_up(declared, program, sites.counts)}" for declared in known),
    ]


def _derived(sites: Sites, *, has_data: bool) -> Iterator[str]:
    deriver, parameters = Deriver(sites, (), ()), [*sites.code.program.parameters]
    blanks = [] if sites.outcomes else [f"  {BLANK}  # No data are the variate of a density."]
    for name in sites.outcomes:
        try:
            deriver.outcome(name)
        except DefinitionError as error:
            [problem] = error.problems
            blanks.append(f"  {name} ~ {BLANK}  # Line {problem.line}: {problem.message}")
    try:
        deriver.all_priors(parameters)
    except DefinitionError as error:
        deriver.some_priors(parameters)
        yield f"# {error.problems[0].message}"
        if has_data:
            yield from ("kind: posterior_predictive", "")
        else:
            lacking = [name for name in parameters if is_improper(sites, name)]
            yield from ("prior: |", *(f"  {name} ~ {BLANK}" for name in lacking or parameters), "")
    yield from ("response: |", *blanks, "") if blanks else ()
    yield "# These are derived from the program. One that you write in `prior` or `response` wins."
    for block in ("data", "prior", "response"):
        own = [s.place.source for s in deriver.statements.values() if s.place.field == block]
        yield from (f"#   {text}" for text in (own[::-1] if block == "response" else own) if text)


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
