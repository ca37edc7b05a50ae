"""Runs a check through the store and the worker's loop, with its fits in this process.

There a test can patch them and sees their warnings. `tests/worker/` has the real fit process.
"""

import secrets
from functools import cache
from unittest.mock import patch

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.base.home import home
from qoicheck_core.checks.registry import KINDS, validate
from qoicheck_core.fitting.stored import StoredFit
from qoicheck_store import fits, lifecycle, queries
from qoicheck_store.database import Database
from qoicheck_worker.pool import Pool
from qoicheck_worker.work import Worker


@cache
def _database():
    database = Database(f"sqlite:///{home() / 'loop.db'}")
    database.migrate()
    return database


class _Unconfined:
    def __init__(self):
        self.outputs, self._runners = {}, {}

    def fit(self, job, number, tick):
        self.outputs[number] = self._runner(job).run(number, job.settings, _fetch(job))
        return self.outputs[number]

    def confirm(self, job, number, tick):
        self._runner(job).confirm(number, job.settings, _fetch(job))

    def _runner(self, job):
        if (key := job.outline.model_dump_json()) not in self._runners:
            self._runners[key] = KINDS[job.outline.kind].open(job.definition, job.outline)
        return self._runners[key]


def _fetch(job):
    return lambda key, _: job.fetch(key)


class Ended:
    """A check that has run. Checks of one `owner` share their fits."""

    def __init__(self, definition, owner=None, *, may_fail=False):
        self.owner, db, process = owner or secrets.token_hex(8), _database(), _Unconfined()
        self.id = lifecycle.submit(db, definition, validate(definition), self.owner)
        with patch("qoicheck_worker.pool.FitProcess", lambda: process):
            Worker(db, Pool(1), wake=lambda: None, only=self.id).drain()
        self.check, self.outline = queries.check(db, self.id), queries.outline(db, self.id)
        if self.check.error and not may_fail:
            raise DefinitionError(self.check.error)
        self.result, self.records = self.check.result, queries.records(db, self.id)
        self.outputs = [process.outputs[record.replicate] for record in self.records]
        self.new_fits = [key for output in self.outputs for key in output.new_fits]

    @property
    def stored(self):
        return queries.stored(_database(), self.id)

    def detail(self, number):
        return queries.replicate(_database(), self.id, number)

    def draws(self, number=1):
        key = self.outputs[number - 1].fit_key
        return StoredFit.from_bytes(fits.fetch(_database(), self.owner, key)).draws
