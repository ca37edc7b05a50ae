"""The examples that come with the package."""

from functools import cache
from importlib.resources import files

from qoicheck_core.base.errors import DefinitionError, Problem
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.writing import Written

_FOLDER = files("qoicheck_examples")


@cache
def titles() -> dict[str, str]:
    """Each example's title, by its name."""
    found = sorted(file.name for file in _FOLDER.iterdir() if file.name.endswith(".yaml"))
    return {name.removesuffix(".yaml"): _read(name)[1] for name in found}


def example(name: str) -> Written:
    if name not in titles():
        raise DefinitionError(Problem(message=f"The examples are {', '.join(titles())}."))
    return _read(f"{name}.yaml")[0]


def _read(file: str) -> tuple[Written, str]:
    used: dict[str, str] = {}

    def read_file(name: str) -> bytes:
        return used.setdefault(name, (_FOLDER / name).read_text("utf-8")).encode()

    content = (_FOLDER / file).read_bytes()
    title = Document(content, read_file, name=file, is_json=False).definition.name
    return Written(text=content.decode(), files=used), title
