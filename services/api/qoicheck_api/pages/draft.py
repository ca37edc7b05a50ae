"""A check in the making: the text of its definition, and its files."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import get_args

from qoicheck_core.base.errors import DefinitionError, Problem
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.fields import Definition
from qoicheck_core.definition.kinds import KindName
from qoicheck_core.definition.roles import is_data, is_program
from qoicheck_core.stan.includes import included

DEFINITION = "definition"
KINDS: tuple[str, ...] = get_args(KindName)
_KIND = re.compile(r"""^kind:[ \t]*["']?(\w*)["']?""", re.MULTILINE)
_FIRST_FIELD = re.compile(r"^(?=\w)|\Z", re.MULTILINE)


@dataclass
class Draft:
    """`starter` is the fingerprint of the text, as it was when it was written for the visitor."""

    text: str = ""
    files: dict[str, str] = field(default_factory=dict)
    shared: bool = False
    starter: str = ""

    @property
    def is_json(self) -> bool:
        return self.text.lstrip().startswith("{")

    @property
    def kind(self) -> str:
        """The kind that the text names, or else the default."""
        found = _KIND.search(self.text)
        return found[1].lower() if found else str(Definition.model_fields["kind"].default)

    @property
    def is_unwritten(self) -> bool:
        """Whether its visitor has written nothing but the kind, so a starter may replace it."""
        return not self._without_kind() or self.starter == self._fingerprint()

    def choose(self, kind: str) -> None:
        """Writes the kind into the text, which is what is stored."""
        if kind in KINDS and not self.is_json:
            line = f"kind: {kind}"
            if _KIND.search(self.text):
                self.text = _KIND.sub(line, self.text, count=1)
            else:
                self.text = _FIRST_FIELD.sub(f"{line}\n", self.text, count=1)

    def start_from(self, starter: str) -> None:
        """Replaces the text, and keeps a kind that it named."""
        kind, self.text = self.kind if _KIND.search(self.text) else "", starter
        self.choose(kind)
        self.starter = self._fingerprint()

    def program(self) -> tuple[str, dict[str, str]] | None:
        """The name of the first program that no other includes, and the texts to include."""
        programs = [name for name in self.files if is_program(name)]
        wanted = (name for program in programs for name in included(self.files[program]))
        includes = {n: self.files[basename(n)] for n in wanted if basename(n) in self.files}
        main = (name for name in programs if name not in map(basename, includes))
        return next(((name, includes) for name in main), None)

    def data_file(self) -> str:
        """The name of the first file of data, if there is one."""
        return next((name for name, text in self.files.items() if is_data(name, text)), "")

    def document(self) -> Document:
        """The draft, parsed. An unread file is refused, lest its user think it was checked."""
        read: dict[str, str] = {}

        def read_file(name: str) -> bytes:
            if basename(name) not in self.files:
                raise OSError("add it under Files")
            if read.setdefault(basename(name), name) != name:
                raise OSError(f"uploads have no folders, so it would be `{read[basename(name)]}`")
            return self.files[basename(name)].encode()

        if not self._without_kind():
            raise DefinitionError(Problem(message="Choose an example, or add your Stan program."))
        document = Document(self.text.encode(), read_file, name=DEFINITION, is_json=self.is_json)
        for name in sorted(self.files.keys() - read.keys()):
            advice = f"Write `{{file: {name}}}` where it belongs, or remove it."
            raise DefinitionError(Problem(message=f"`{name}` is not used. {advice}", file=name))
        return document

    def _without_kind(self) -> str:
        return re.sub(r"\n+", "\n", _KIND.sub("", self.text)).strip()

    def _fingerprint(self) -> str:
        return hashlib.sha256(self._without_kind().encode()).hexdigest()


def basename(name: str) -> str:
    """A file's name without its folder, as a browser gives it."""
    return re.split(r"[/\\]", name)[-1]
