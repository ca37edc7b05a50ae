"""In place of `prior`: a Stan program that draws everything, or uploaded data sets."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.definition.fields import Definition
from qoicheck_core.inputs.datasets import FIELD, Datasets
from qoicheck_core.inputs.stan_json import unboxed
from qoicheck_core.model.model import Supply
from qoicheck_core.stan.data import stan_data, to_json
from qoicheck_core.stan.engine import Engine
from qoicheck_core.stan.engines import open_engine
from qoicheck_core.stan.program import Program
from qoicheck_core.stan.stanli_engine import Unsupported
from qoicheck_core.stan.witness.interpreted import simulated


class Simulator:
    """A Stan program that draws everything.

    It runs on stanli's interpreter if it can, so that both engines fit the same data sets.
    """

    def __init__(self, definition: Definition) -> None:
        self.program = program = Program(definition.simulator, "simulator", definition.includes)
        self.may_compile = True
        for declared in program.parameters.values():
            raise declared.place.error(
                "A simulator has no parameters. Draw this in `generated quantities`, with `_rng`."
            )
        if not program.outputs:
            raise Place("simulator").error("It has no `generated quantities`, so it gives nothing.")
        gives = {name: declared.place for name, declared in program.outputs.items()}
        self.supply = Supply(gives, takes=tuple(program.data))

    @cached_property
    def _cmdstan(self) -> Engine:
        return open_engine("cmdstan", self.program)

    def values(self, inputs: Mapping[str, Array], seed: int) -> dict[str, Array]:
        """Raises `Unsupported` if it needs CmdStan and may not compile."""
        data = to_json(stan_data(self.program, inputs))
        try:
            sample = simulated(self.program, data, seed)
        except Unsupported:
            if not self.may_compile:
                raise
            sample = self._cmdstan.given(data, seed).generate(seed)
        if np.isnan(sample.draws).all():  # Neither engine says more.
            raise Place("simulator").error("Its `generated quantities` raised an error.")
        return sample.named(self.program, 1)


class Uploads:
    def __init__(self, text: str, program: Program) -> None:
        self._datasets = Datasets(text)
        self._declared = program.data | program.outputs
        gives = dict.fromkeys(self._datasets.names, Place(FIELD))
        self.supply = Supply(gives, known=tuple(self._datasets.known))

    def __len__(self) -> int:
        return len(self._datasets)

    def values(self, number: int) -> dict[str, Array]:
        return {
            name: unboxed(self._datasets.value(number, name), self._declared.get(name))[np.newaxis]
            for name in self.supply.gives
        }
