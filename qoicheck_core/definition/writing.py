"""A definition as people would write it: YAML without the defaults, and its data as files."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import yaml

from qoicheck_core.base.frozen import Frozen
from qoicheck_core.definition.fields import TABLES, Definition
from qoicheck_core.definition.markup import is_json


class Written(Frozen):
    text: str
    files: dict[str, str]


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Several lines as a literal block, which can keep no tab and no space at a line's end."""
        if "\n" not in data:
            return super().represent_str(data)
        lines = (line.expandtabs(4).rstrip() for line in re.split(r"\r\n?|\n", data.rstrip()))
        return self.represent_scalar("tag:yaml.org,2002:str", "\n".join(lines) + "\n", "|")

    def represent_list(self, data: Iterable[Any]) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)


_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(str, _Dumper.represent_str)


def written(definition: Definition, unread: Collection[str] = ()) -> Written:
    """The definition as YAML and files, without the `unread` fields."""
    files: dict[str, str] = {}

    def with_files(value: Any, path: tuple[str, ...]) -> Any:
        if not _holds_data(path):
            if not isinstance(value, dict):
                return value
            return {key: with_files(item, (*path, key)) for key, item in value.items()}
        text = value if isinstance(value, str) else json.dumps(value)
        name = re.sub(r"[^\w-]", "_", "-".join(path), flags=re.ASCII)
        name += "_" * sum(known.startswith(name) for known in files)
        files[name := f"{name}.{'json' if is_json(text) else 'csv'}"] = text
        return {"file": name}

    fields = definition.model_dump(mode="json", exclude_defaults=True, exclude=set(unread))
    fields["seed"] = definition.seed
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 10**6}
    return Written(text=yaml.dump(with_files(fields, ()), Dumper=_Dumper, **options), files=files)


def _holds_data(path: tuple[str, ...]) -> bool:
    match path[2:] if path[:1] == ("alternatives",) else path:
        case (field,):
            return field in TABLES
        case ("holdout", "table") | ("grids", _, "table"):
            return True
    return False
