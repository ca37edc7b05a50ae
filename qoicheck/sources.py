"""Python's objects as a definition: dicts, paths, NumPy arrays and data frames."""

import json
import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from qoicheck_core.base.errors import Place
from qoicheck_core.definition.document import Document, within
from qoicheck_core.definition.markup import join_path

Source = str | os.PathLike[str] | Mapping[str, Any] | Document


def document_of(source: Source, fields: Mapping[str, Any]) -> Document:
    """The source with `fields` replaced. Text of several lines is YAML, and other text a path."""
    if isinstance(source, Document):
        return source
    overrides = _json_fields(fields)
    if isinstance(source, Mapping):
        text, is_json = json.dumps(_json_fields(source)), True
    elif isinstance(source, str) and "\n" in source:
        text, is_json = source, False
    else:
        return Document.from_path(Path(source), overrides)
    here = within(Path())
    return Document(text.encode(), here, name="definition", is_json=is_json, overrides=overrides)


def _json_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    if hasattr(given.get("data"), "columns"):
        raise Place("data").error("Give a data frame as `observed`. `data` holds statements.")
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
