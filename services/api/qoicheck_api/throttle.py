"""Keeps one user from taking the server. All of it runs on the event loop, so needs no lock."""

import math
import time
from asyncio import Semaphore
from collections import defaultdict

from fastapi import HTTPException

from qoicheck_core.base import limits


class Rates:
    """A token bucket for each user, which holds a minute's requests."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = defaultdict(float)

    def count(self, user: str) -> None:
        now = time.monotonic()
        full_at = max(self._full_at[user], now) + 60 / limits.REQUESTS_A_MINUTE
        if (excess := full_at - now - 60) > 1e-6:
            detail = f"You may make {limits.REQUESTS_A_MINUTE:,} requests a minute."
            raise HTTPException(429, detail, {"Retry-After": str(math.ceil(excess))})
        self._full_at[user] = full_at


class Turns:
    """The queues for submissions. Waiting in a thread, they would starve the other routes.

    A user's turn comes before the body is read, so it also bounds the memory that bodies take.
    """

    def __init__(self, validators: int) -> None:
        self.to_validate = Semaphore(validators)
        self.of_user: dict[str, Semaphore] = defaultdict(lambda: Semaphore(validators // 2))
