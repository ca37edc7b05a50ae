"""The kinds of check, by the names that `definition/kinds.py` lists."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Union, get_args

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.checks.kind import Kind
from qoicheck_core.definition.fields import Definition
from qoicheck_core.definition.kinds import KindName
from qoicheck_core.definition.writing import Written, written
from qoicheck_core.records.conclusion import Conclusion
from qoicheck_core.records.outline import Outline

KINDS: frozendict[str, Kind[Any]] = frozendict(
    (name, import_module(f"{__package__}.{name}.kind").KIND) for name in get_args(KindName)
)
if TYPE_CHECKING:
    AnyResult = Conclusion
else:
    AnyResult = Union[*(kind.result_type for kind in KINDS.values())]


def validate(definition: Definition) -> Outline:
    """What a definition will do. Raises `DefinitionError` if it or an alternative is wrong."""
    kind = KINDS[definition.kind]
    kind.check_fields(definition)
    for name in definition.alternatives:
        try:
            kind.check_fields(definition.alternative(name))
        except DefinitionError as error:
            [problem] = error.problems
            raise Place(f"alternatives.{name}.{problem.field}").error(problem.message) from None
    return kind.validate(definition)


def as_written(definition: Definition) -> Written:
    """The definition as YAML and files, without the fields that its kind never reads."""
    return written(definition, KINDS[definition.kind].unread_fields)
