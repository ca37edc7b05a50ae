"""Text to tokens. A line ends a statement unless a bracket is open."""

import re
from dataclasses import dataclass

from qoicheck_core.base.errors import Place

IDENTIFIER = r"[A-Za-z][A-Za-z0-9_]*"
BLANK = "???"  # What `qoicheck init` leaves to the user.

# What users of R, Stan and Python type from habit, and our spelling of it.
_HABITS = {
    BLANK: "Fill it in.",
    "<-": "Write `=` to assign. To compare with a negative number, write `< -` with a space.",
    "**": "Write `^` for a power.",
    "%*%": "Write `@` for the matrix product.",
    "%%": "Write `%` for the remainder.",
    "%in%": 'Write `x == "a" || x == "b"`.',
    "//": "A comment starts with `#`. Write `%/%` for whole-number division.",
    "'": "Write `transpose(m)`. Vectors have no orientation, and need no `'`.",
    '"': "This text has no closing quote.",
    "?": "Write `ifelse(condition, a, b)`.",
    "&": "Write `&&`, which works by element.",
    "|": "Write `||` for 'or', and `logpdf(x, normal(0, 1))` for a density.",
    "$": "Write `grid.name` for a name on a grid.",
    "{": "There are no blocks or loops. Write `[1, 2]` for an array, and work on whole vectors.",
}
_TOKEN = re.compile(
    rf"""(?P<space>\s+|\#.*|;\s*(?:\#.*)?$)
    |(?P<number>(?:[0-9]+(?:\.(?![*/^])[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{IDENTIFIER})
    |(?P<text>"[^"]*"|(?<![\w)\]])'[^']*')
    |(?P<habit><-|\?\?\?|%in%|\*\*|%\*%|%%|//)
    |(?P<symbol>%/%|\.[*/^]|[<>=!]=|&&|\|\||[-+*/^@%<>=!~:,.()\[\]])
    |(?P<other>.)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: str  # number, name, text, symbol or end
    text: str
    place: Place

    def __str__(self) -> str:
        return "the end of the line" if self.kind == "end" else f"`{self.text[:40]}`"


def tokenize(text: str, field: str) -> list[Token]:
    """The tokens, with one `end` after each statement."""
    tokens: list[Token] = []
    opened: list[Token] = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        for match in _TOKEN.finditer(line):
            kind, word = match.lastgroup, match.group()
            if kind == "space":
                continue
            place = Place(field, number, match.start() + 1, line)
            if kind in ("habit", "other"):
                raise place.error(f"Unexpected {word!r}. {_HABITS.get(word, '')}".strip())
            tokens.append(Token(str(kind), word, place))
            if word in ("(", "["):
                opened.append(tokens[-1])
            elif word in (")", "]") and opened:
                opened.pop()
        if not opened and tokens and tokens[-1].kind != "end":
            tokens.append(Token("end", "", Place(field, number, len(line.rstrip()) + 1, line)))
    if opened:
        raise opened[-1].place.error(f"This {opened[-1]} is never closed.")
    return tokens
