"""What the routes are given to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from qoicheck_api.throttle import Rates, Turns
from qoicheck_store.database import Database
from qoicheck_worker.broker import Broker
from qoicheck_worker.pool import Pool


@dataclass(frozen=True)
class Context:
    db: Database
    validators: Pool
    broker: Broker | None
    wake: Callable[[], None]
    first_token_hash: str
    stopping: Callable[[], bool]
    turns: Turns
    rates: Rates = field(default_factory=Rates)


async def _context(request: Request) -> Context:
    return request.state.context


WithContext = Annotated[Context, Depends(_context)]
