"""The commands that help to write a definition."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from qoicheck.cli.options import DATA_OPTION, Data
from qoicheck.cli.status import Status, reporting_errors, stop
lazy from qoicheck.programs import ProgramFiles, refuse_data, refuse_program
lazy from qoicheck_core.definition import examples
lazy from qoicheck_core.definition.document import decoded, placed_in, read_path
lazy from qoicheck_core.definition.json_schema import definition_schema
lazy from qoicheck_core.language.tokens import BLANK
lazy from qoicheck_core.model.starter.template import starter

app = typer.Typer()


@app.command()
@reporting_errors()
def init(
    model: Annotated[Path, typer.Argument(metavar="MODEL.stan", exists=True, dir_okay=False)],
    data: Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default MODEL.yaml, beside it.")
    ] = None,
) -> None:
    """Write a starter definition for a Stan program."""
    refuse_data(model, DATA_OPTION)
    out, files, observed = out or model.with_suffix(".yaml"), ProgramFiles.read(model), ""
    if data:
        refuse_program(data)
        decoded(read_path(data), str(data))  # A file that `run` cannot read is refused now.
        observed = os.path.relpath(data, out.parent)
    with placed_in(str(model)):
        text = starter(os.path.relpath(model, out.parent), files.source, files.includes, observed)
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
