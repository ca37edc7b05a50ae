"""The commands that help to write a definition."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from qoicheck.cli.status import Status, reporting_errors, stop
lazy from qoicheck_core.definition import examples
lazy from qoicheck_core.definition.document import decoded, placed_in
lazy from qoicheck_core.definition.json_schema import definition_schema
lazy from qoicheck_core.language.tokens import BLANK
lazy from qoicheck_core.model.starter.template import starter
lazy from qoicheck_core.stan.includes import included

app = typer.Typer()


@app.command()
@reporting_errors()
def init(
    model: Annotated[Path, typer.Argument(metavar="MODEL.stan", exists=True, dir_okay=False)],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default MODEL.yaml, beside it.")
    ] = None,
) -> None:
    """Write a starter definition for a Stan program."""
    out, source = out or model.with_suffix(".yaml"), decoded(model.read_bytes(), str(model))
    includes, pending = {}, included(source)
    while pending:
        if (name := pending.pop()) not in includes and (file := model.parent / name).is_file():
            includes[name] = decoded(file.read_bytes(), str(file))
            pending += included(includes[name])
    with placed_in(str(model)):
        text = starter(os.path.relpath(model, out.parent), source, includes)
    _write_new({out: text})
    blanks = sum(BLANK in line.partition("#")[0] for line in text.splitlines())
    fill_in = f", and fill in its {blanks} {BLANK}" if blanks else ""
    typer.echo(f"Wrote {out}. Read it{fill_in}. Then:\n  qoicheck run {out} --out results")


@app.command()
@reporting_errors()
def example(name: Annotated[str, typer.Argument(metavar="[NAME]")] = "") -> None:
    """Copy an example into this folder, or list them."""
    if not name:
        for known, title in examples.titles().items():
            typer.echo(f"{known:24}{title}")
        return
    found = examples.example(name := name.removesuffix(".yaml"))
    files = {f"{name}.yaml": found.text, **found.files}
    _write_new({Path(file): text for file, text in files.items()})
    typer.echo(f"Wrote {', '.join(files)}. Then:\n  qoicheck run {name}.yaml --out results")


@app.command()
@reporting_errors()
def schema() -> None:
    """Print the JSON Schema of a definition, for editors."""
    typer.echo(json.dumps(definition_schema(), indent=1))


def _write_new(files: Mapping[Path, str]) -> None:
    for file, text in files.items():
        if file.exists() and file.read_bytes() != text.encode():
            stop(f"{file} exists, and was left as it is. Move it first.", Status.BAD_INPUT)
    for file, text in files.items():
        file.write_bytes(text.encode())
