"""The JSON Schema of a definition as it is written, for editors."""

from typing import Any

from qoicheck_core.definition.fields import Definition

_FILE = {
    "type": "object",
    "description": "The text of this file, relative to the definition",
    "properties": {"file": {"type": "string"}},
    "required": ["file"],
    "additionalProperties": False,
}


def definition_schema() -> dict[str, Any]:
    schema = _as_written(Definition.model_json_schema())
    schema["$defs"]["File"] = _FILE
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _as_written(node: Any) -> Any:
    """A file may stand for any text, and YAML reads a text such as `1` as a number."""
    if isinstance(node, list):
        return [*map(_as_written, node)]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "string" and not node.keys() & {"enum", "const"}:
        others = {key: value for key, value in node.items() if key != "type"}
        return {"anyOf": [{"type": ["string", "number"]}, {"$ref": "#/$defs/File"}], **others}
    return {key: value if key == "default" else _as_written(value) for key, value in node.items()}
