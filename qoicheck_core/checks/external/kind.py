"""`kind: external`."""

from qoicheck_core.base.errors import Place
from qoicheck_core.checks.external.runner import UploadedRanks
from qoicheck_core.checks.kind import Runner
from qoicheck_core.checks.ranks.kind import RanksKind
from qoicheck_core.definition.fields import Definition
from qoicheck_core.records.outline import Outline


class External(RanksKind):
    def check_fields(self, definition: Definition) -> None:
        if definition.values is None:
            raise Place("values").error("This field is required.")
        for name in ("quantities", "grids", "discard_if"):
            if getattr(definition, name):
                raise Place(name).error("An external check ranks its `values` as they are given.")

    def validate(self, definition: Definition) -> Outline:
        return UploadedRanks(definition).outline()

    def open(self, definition: Definition, outline: Outline) -> Runner:
        return UploadedRanks(definition)


KIND = External()
