"""The parts of a request's body: a definition with its files, or a program with its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from qoicheck_core.base.errors import Place
from qoicheck_core.definition.document import Document, decoded
from qoicheck_core.definition.program import ProgramDocument
from qoicheck_core.definition.roles import is_data, is_program
from qoicheck_core.stan.includes import included

_OWN = "model", "data", "kind", "name"  # Of a program. Any other part is a file that it includes.


@dataclass(frozen=True)
class Parts:
    """`contents` and `filenames` are by the part's name. `is_json` is said of the definition."""

    contents: Mapping[str, bytes]
    is_json: bool
    filenames: Mapping[str, str] = field(default_factory=dict)

    def document(self) -> Document:
        if "definition" in self.contents:
            content = self.contents["definition"]
            return Document(content, self._read, name="definition", is_json=self.is_json)
        if "model" not in self.contents:
            raise Place("definition").error(
                "Send a definition as the part called `definition`, or a Stan program as `model`."
            )
        return self._program()

    def _program(self) -> Document:
        file = self.filenames.get("model", "")
        if is_data(file, self._text("model")) or is_program(self.filenames.get("data", "")):
            raise Place("model").error("Send the Stan program as `model`, and its data as `data`.")
        # The Windows rules take either slash for the end of a folder.
        fields: dict[str, object] = {"name": PureWindowsPath(file).stem or None}
        fields |= {key: self._text(key).strip() for key in ("kind", "name") if key in self.contents}
        fields |= {"observed": {"file": "data"}} if "data" in self.contents else {}
        return ProgramDocument(
            "model",
            self._read,
            includes={name: name for name in self._includes()},
            fields=fields,
            data_option="the part `data`",
        )

    def _includes(self) -> list[str]:
        """The other parts. An unread one is refused, lest its sender think that it counted."""
        others = [name for name in self.contents if name not in _OWN]
        wanted = {name for part in ("model", *others) for name in included(self._text(part))}
        for name in (name for name in others if name not in wanted):
            known = ", ".join(f"`{own}`" for own in _OWN)
            raise Place(name).error(
                f"This part is not used. Without a definition, the parts are {known} and the "
                "files that the program includes."
            )
        return others

    def _text(self, name: str) -> str:
        return decoded(self.contents[name], name)

    def _read(self, name: str) -> bytes:
        if name not in self.contents:
            raise OSError(f"send it as a multipart part called `{name}`")
        return self.contents[name]
