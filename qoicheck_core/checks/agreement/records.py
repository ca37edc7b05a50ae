"""What a check of agreement finds, and its bytes in the database."""

from dataclasses import dataclass

from pydantic import Field

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.frozen import Frozen
from qoicheck_core.checks.ranks.records import Answer, Comparison
from qoicheck_core.checks.real_data.records import Estimate
from qoicheck_core.records.payloads import pack_with, unpack_with


class Agreement(Answer):
    """The result of a check of agreement."""

    estimates: tuple[Estimate, ...] = Field(description="The posterior of each compared name")
    draws: int = Field(description="At which the sides were compared")


class Found(Frozen):
    comparisons: tuple[Comparison, ...]
    estimates: tuple[Estimate, ...]
    draws: int


@dataclass(frozen=True)
class Stored:
    """What was found, with both sides of each comparison at some draws, for the plot."""

    found: Found
    points: Array  # By comparison, side and draw.

    def to_bytes(self) -> bytes:
        return pack_with(self.found, {"points": self.points})

    @classmethod
    def from_bytes(cls, stored: bytes) -> Stored:
        found, arrays = unpack_with(Found, stored)
        return cls(found, arrays["points"])
