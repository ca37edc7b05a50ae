"""What the routes are given to work with."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from qoicheck_store.database import Database
from qoicheck_worker.pool import Pool


@dataclass(frozen=True)
class Context:
    db: Database
    validators: Pool
    wake: Callable[[], None]
    token: str
    stopping: Callable[[], bool]
    # Requests wait here for a validator. Waiting in a thread, they would starve the other routes.
    turn_to_validate: asyncio.Semaphore


async def _context(request: Request) -> Context:
    return request.state.context


WithContext = Annotated[Context, Depends(_context)]
