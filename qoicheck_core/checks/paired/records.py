"""What a paired comparison finds."""

from typing import Literal

from pydantic import Field

from qoicheck_core.base.frozen import Finite, Frozen

type Populations = tuple[tuple[str, ...], ...]


class Paired(Frozen):
    """The posterior side against the prior side at the same draws, without simulation noise."""

    verdict: Literal["same", "differ", "unclear"]
    distance: Finite = Field(description="The root mean square gap, in posterior SDs")
    distance_upper: Finite = Field(description="With 3 standard errors added under the root")
    difference: Finite = Field(description="The mean of (posterior side - prior side)")
    relative: Finite = Field(description="The root mean square gap over that of the prior side")
    in_words: str = Field(description="Such as `13% lower than`. Empty unless they `differ`")
