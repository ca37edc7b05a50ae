"""Python's objects as a definition: dicts, paths, NumPy arrays and data frames."""

import json
import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.definition.document import Document, within
from qoicheck_core.definition.markup import join_path
from qoicheck_core.definition.program import ProgramDocument
from qoicheck_core.definition.roles import is_program
lazy from qoicheck.programs import ProgramFiles, refuse_data, refuse_program

Source = str | os.PathLike[str] | Mapping[str, Any] | Document


def document_of(
    source: Source, fields: Mapping[str, Any], data_option: str = "`data=`"
) -> Document:
    """The source with `fields` replaced. Text of several lines is YAML, and other text a path.

    `data_option` is how the caller's user gives a program its data.
    """
    if isinstance(source, Document):
        return source
    if isinstance(source, Mapping):
        text, is_json = json.dumps(_json_fields(source)), True
    elif isinstance(source, str) and "\n" in source:
        text, is_json = source, False
    else:
        return _file_document(Path(source), fields, data_option)
    here, overrides = within(Path()), _json_fields(fields)
    return Document(text.encode(), here, name="definition", is_json=is_json, overrides=overrides)


def _file_document(file: Path, fields: Mapping[str, Any], data_option: str) -> Document:
    if is_program(file.name):
        includes = {name: str(file.parent / name) for name in ProgramFiles.read(file).includes}
        own = _json_fields(_data_as_observed(fields))
        return ProgramDocument(
            str(file), within(Path()), includes=includes, fields=own, data_option=data_option
        )
    try:
        return Document.from_path(file, _json_fields(fields))
    except DefinitionError:
        if "model" not in fields:
            refuse_data(file, data_option)
        raise


def _data_as_observed(given: Mapping[str, Any]) -> dict[str, Any]:
    """A program's fields. Its `data` are what CmdStanPy means by the word."""
    fields = dict(given)
    if (data := fields.pop("data", None)) is None:
        return fields
    if "observed" in fields:
        raise Place("data").error("Give a program either `data` or `observed`.")
    if isinstance(data, str | os.PathLike):
        data = Path(data)
    elif isinstance(data, Mapping):  # A data frame among the arrays is a matrix.
        data = {name: x.to_numpy() if hasattr(x, "columns") else x for name, x in data.items()}
    elif not hasattr(data, "columns"):
        raise Place("data").error("Expected a path, a dict of arrays or a data frame.")
    return fields | {"observed": data}


def _json_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    if hasattr(given.get("data"), "columns"):
        raise Place("data").error("Give a data frame as `observed`. `data` holds statements.")
    if isinstance(observed := given.get("observed"), os.PathLike):
        refuse_program(Path(observed))
    fields = {name: _to_json(value, name) for name, value in given.items()}
    if isinstance(data := fields.get("data"), dict) and list(data) != ["file"]:
        fields["data"] = "".join(f"{name} = {_literal(x)}\n" for name, x in data.items())
    return fields


def _literal(value: Any) -> str:
    if value is None or value != value:
        raise Place("data").error("It has a missing value. Give it, or remove its row.")
    if isinstance(value, list):
        return f"[{', '.join(json.dumps(x) if isinstance(x, str) else _literal(x) for x in value)}]"
    return str(int(value) if isinstance(value, bool) else value)


def _to_json(value: Any, path: str) -> Any:
    if isinstance(value, os.PathLike):
        return {"file": str(Path(value).absolute())}
    if hasattr(value, "write_csv"):  # Polars.
        return value.write_csv(null_value="NA")
    if hasattr(value, "columns"):  # pandas. An index without a name holds only row numbers.
        return value.to_csv(index=any(value.index.names), na_rep="NA")
    if str(getattr(value, "dtype", "")) == "datetime64[ns]":  # NumPy would list it as numbers.
        value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(k): _to_json(item, join_path(path, str(k))) for k, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [x if type(x) in (float, int) else _json_item(x, path) for x in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise Place(path).error(f"A definition cannot hold a {type(value).__name__}.")


def _json_item(value: Any, path: str) -> Any:
    """An item of a list. A date is its label, and pandas's NaT is missing."""
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00") if value == value else None
    return _to_json(value, path)
