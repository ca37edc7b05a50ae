"""The base of every record that is sent or stored as JSON."""

import math
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

Finite = Annotated[
    float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)
]


class Frozen(BaseModel):
    """A value that crosses a process, the database or HTTP as JSON."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    def changed(self, **fields: object) -> Self:
        if unknown := fields.keys() - self.__dict__.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(unknown)}.")
        return self.model_copy(update=fields)
