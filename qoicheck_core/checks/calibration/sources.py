"""Where true values and data sets come from: `prior`, a simulator, or an upload."""

from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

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

SOURCES = "prior", "simulator", "datasets"  # The fields, of which a definition gives one.


class Source(Protocol):
    """A source of data sets. What it does not supply is drawn by the definition's statements."""

    field: str
    supply: Supply
    size: int  # How many data sets it has, or 0 if it makes as many as are wanted.

    def values(self, number: int, inputs: Mapping[str, Array], seed: int) -> dict[str, Array]:
        """The names that it supplies for one data set, given the `inputs` that it takes."""
        ...


def source_of(definition: Definition, program: Program, *, may_compile: bool) -> Source:
    if definition.simulator:
        return Simulator(definition, may_compile=may_compile)
    return Prior() if definition.datasets is None else Uploads(definition.datasets, program)


class Prior:
    """The statements of `prior`, which need nothing supplied."""

    field, supply, size = "prior", Supply(), 0

    def values(self, number: int, inputs: Mapping[str, Array], seed: int) -> dict[str, Array]:
        return {}


class Simulator:
    """A Stan program that draws everything.

    It runs on stanli's interpreter if it can, so that both engines fit the same data sets.
    """

    field, size = "simulator", 0

    def __init__(self, definition: Definition, *, may_compile: bool) -> None:
        self.program = program = Program(definition.simulator, "simulator", definition.includes)
        self._may_compile = may_compile
        for declared in program.parameters.values():
            raise declared.place.error(
                "A simulator has no parameters. Draw this in `generated quantities`, with `_rng`."
            )
        if not program.outputs:
            raise Place("simulator").error("It has no `generated quantities`, so it gives nothing.")
        gives = {name: declared.place for name, declared in program.outputs.items()}
        self.supply = Supply(gives, takes=program.data)

    @cached_property
    def _cmdstan(self) -> Engine:
        return open_engine("cmdstan", self.program)

    def values(self, number: int, inputs: Mapping[str, Array], seed: int) -> dict[str, Array]:
        """Runs it once. Raises `Unsupported` if it needs CmdStan and may not compile."""
        data = to_json(stan_data(self.program, inputs))
        try:
            sample = simulated(self.program, data, seed)
        except Unsupported:
            if not self._may_compile:
                raise
            sample = self._cmdstan.given(data, seed).generate(seed)
        if np.isnan(sample.draws).all():  # Neither engine says more.
            raise Place("simulator").error("Its `generated quantities` raised an error.")
        return sample.named(self.program, 1)


class Uploads:
    """Data sets that other software simulated."""

    field = FIELD

    def __init__(self, text: str, program: Program) -> None:
        self._datasets = Datasets(text)
        self._declared = program.data | program.outputs
        gives = dict.fromkeys(self._datasets.names, Place(FIELD))
        self.supply = Supply(gives, known=tuple(self._datasets.known))
        self.size = len(self._datasets)

    def values(self, number: int, inputs: Mapping[str, Array], seed: int) -> dict[str, Array]:
        return {
            name: unboxed(self._datasets.value(number, name), self._declared.get(name))[np.newaxis]
            for name in self.supply.gives
        }
