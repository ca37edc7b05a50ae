"""The sizes that a table implies: its number of rows, and of the groups in a column."""

import unicodedata
from dataclasses import replace

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.inputs.columns import column_of
from qoicheck_core.language.arrays import is_text
from qoicheck_core.language.labels import factorize
from qoicheck_core.language.parser import parse_statements
from qoicheck_core.language.syntax import Column, Statement
from qoicheck_core.model.deriving.unseen import indexed_sizes
from qoicheck_core.model.model import Model
from qoicheck_core.stan.syntax.types import INT, Unsized


def with_sizes(model: Model) -> Model:
    """A copy with each size that nothing gives, if a column of `observed` settles it."""
    program = model.program
    lacking = [
        n
        for n, d in program.data.items()
        if Unsized.of(d.type) == INT and n not in model.generative
    ]
    if not (lacking and model.observed and model.observed.rows):
        return model
    columns = {n: s for n, s in model.observed.statements.items() if n in program.data}
    texts: dict[str, str] = {}
    coded: dict[str, Statement] = {}
    for size in lacking:
        indices = [name for name in columns if size in indexed_sizes(program, name)]
        if any(program.data[name].sizes[:1] == (size,) for name in columns):
            texts[size] = f"{size} = rows"
        elif indices:
            texts[size] = (
                f"{size} = max([{', '.join(indices)}])"
                if indices[1:]
                else f"{size} = max({indices[0]})"
            )
            coded |= _coded([columns[name] for name in indices if name in model.generative])
    added = {
        s.name: replace(s, place=replace(s.place, line=None))
        for s in parse_statements("\n".join(texts.values()), "data")
    }
    shown = {name: f"{name} = codes({name})" for name in coded} | texts
    return replace(model.with_generative(added | coded), derived=model.derived | shown)


def _coded(indices: list[Statement]) -> dict[str, Statement]:
    """Columns of labels that index one set of groups, with those numbered in sorted order."""
    labels = [column_of(statement) for statement in indices]
    if not (labels and all(map(is_text, labels))):
        return {}
    _refuse_near_twins(indices[0], np.unique(np.concatenate(labels)))
    codes = np.split(factorize(np.concatenate(labels))[1] + 1.0, len(labels))
    return {
        statement.name: replace(statement, expression=Column(statement.place, own.copy))
        for statement, own in zip(indices, codes, strict=True)
    }


def _refuse_near_twins(index: Statement, labels: Array) -> None:
    seen: dict[str, str] = {}
    for label in map(str, labels):
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (twin := seen.setdefault(plain, label)) != label:
            raise index.place.error(
                f"`{index.name}` has both `{twin[:40]}` and `{label[:40]}`. Spell them alike if "
                "they are one group, and otherwise number the groups."
            )
