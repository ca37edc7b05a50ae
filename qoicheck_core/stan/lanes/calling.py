"""One of a program's own functions, as a function of the language."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from qoicheck_core.base.arrays import Array
from qoicheck_core.language.arrays import BadValue
from qoicheck_core.stan.lanes.machine import Functions, Machine, first_unknown
from qoicheck_core.stan.lanes.values import Value
from qoicheck_core.stan.syntax.types import Unsized


@dataclass(frozen=True, eq=False)
class Called:
    """A function of numbers is applied to each element of a vector."""

    functions: Functions
    name: str

    def __call__(self, values: Mapping[str, Array]) -> Array:
        arrays, overloads = [*values.values()], self.functions[self.name]
        if unknown := first_unknown(self.functions, *overloads):
            raise BadValue(
                f"`{self.name}` uses {unknown}, so only Stan can run it. Give its value a name in "
                "`transformed parameters` or `generated quantities`."
            )
        kinds = [Unsized("real", x.ndim - 1) for x in arrays]
        for function in reversed(overloads):
            declared = [Unsized.of(argument.type) for argument in function.arguments]
            if [kind.dimensions for kind in declared] == [x.ndim - 1 for x in arrays]:
                kinds = declared
        given = {str(i): Value(*pair) for i, pair in enumerate(zip(arrays, kinds, strict=True))}
        frame = replace(Machine(self.functions).start(given), sums=False)
        return frame.call(self.name, [*given.values()]).array
