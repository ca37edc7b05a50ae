"""The queue's guarantees, on SQLite and on Postgres."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text, update

from qoicheck_core.errors import Problem
from qoicheck_core.fitting.plain import plain_tuning
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.payloads import Outcome
from qoicheck_core.records import Replicate
from qoicheck_store import leases, lifecycle, queries, tables
from qoicheck_store.database import Database, upgrade
from support.checks import define, outline_of


def submit(db, replicates, waits_for_pilots=False):
    definition = define(replicates=replicates)
    check_id = lifecycle.submit(db, definition, outline_of(definition))
    if not waits_for_pilots:
        with db.writing() as connection:
            tuning = plain_tuning(Rules(definition.sampler, 99)).model_dump_json()
            connection.execute(update(tables.checks).values(tuning=tuning))
    return check_id


def ranked(lease):
    records = [Replicate(replicate=n, status="ranked") for n in lease.numbers]
    return [Outcome(r, b"s", b"v", key := str(r.replicate), None, {key: b"f"}) for r in records]


def failed(lease):
    error = Problem(message="No.", field="model", line=3)
    return [Outcome(Replicate(replicate=n, status="failed", error=error)) for n in lease.numbers]


def test_the_migrations_give_the_declared_tables(db):
    """A new database is made from the tables, so this one is emptied and built up again."""
    with db.writing() as connection:
        tables.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        upgrade(connection, "0001")
    db.migrate()
    with db.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == tables.REVISION


def test_the_rest_wait_until_the_pilots_have_chosen(db):
    check_id = submit(db, 9, waits_for_pilots=True)
    pilots = [leases.claim(db, check_id, 9) for _ in range(4)]
    assert [lease.numbers for lease in pilots] == [(1,), (2,), (3,), (4,)]
    for lease in reversed(pilots):
        assert (leases.has_work(db), leases.claim(db, check_id, 9)) == (False, None)
        leases.settle(db, lease, ranked(lease))
    rest = leases.claim(db, check_id, 9)
    assert (rest.numbers, rest.tuning.recipe) == ((5, 6, 7, 8, 9), "stan")


def test_connections_that_open_a_new_sqlite_store_together_all_succeed(tmp_path):
    def journal_mode(path):
        db = Database(f"sqlite:///{path}")
        together.wait()
        with db.reading() as connection:
            return connection.exec_driver_sql("PRAGMA journal_mode").scalar()

    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as threads:
        for attempt in range(50):
            assert set(threads.map(journal_mode, [tmp_path / f"{attempt}.db"] * 4)) == {"wal"}


def test_workers_that_race_fit_each_replicate_once(db):
    check_id = submit(db, 300)

    def work(_):
        numbers = []
        while lease := leases.claim(db, check_id, 3):
            assert leases.renew(db, lease)
            leases.settle(db, lease, ranked(lease))
            numbers += lease.numbers
        return numbers

    with ThreadPoolExecutor(6) as threads:
        claimed = [number for numbers in threads.map(work, range(6)) for number in numbers]
        concluders = list(threads.map(lambda _: leases.claim_conclusion(db), range(6)))
    assert sorted(claimed) == list(range(1, 301))
    assert queries.summary(db, check_id).progress.done == 300
    assert [found for found in concluders if found] == [check_id]


def test_a_result_commits_only_under_its_lease(db):
    check_id = submit(db, 1)
    stalled = leases.claim(db, check_id, 1, seconds=-1)
    leases.expire(db)
    current = leases.claim(db, check_id, 1)
    leases.expire(db)
    assert not leases.renew(db, stalled)
    leases.settle(db, stalled, failed(stalled))
    assert queries.records(db, check_id) == []
    leases.settle(db, current, ranked(current))
    leases.settle(db, current, failed(current))
    assert [record.status for record in queries.records(db, check_id)] == ["ranked"]
    assert queries.summary(db, check_id).progress.done == 1


def test_what_a_lease_did_not_finish_returns_to_the_queue(db):
    check_id = submit(db, 5)
    lease = leases.claim(db, check_id, 5)
    leases.settle(db, lease, ranked(lease)[:2])
    assert leases.claim(db, check_id, 5).numbers == (3, 4, 5)


def test_a_replicate_that_keeps_losing_its_worker_is_given_up_alone(db):
    check_id = submit(db, 3)
    for _ in range(leases.MOST_LOST):
        assert 1 in leases.claim(db, check_id, 3, seconds=-1).numbers
        leases.expire(db)
    [record] = queries.records(db, check_id)
    assert (record.replicate, record.status) == (1, "failed")
    assert leases.claim(db, check_id, 3).numbers == (2,)


@pytest.mark.parametrize(("failures", "state"), [(9, "running"), (10, "failed")])
def test_a_check_stops_only_if_all_of_its_first_ten_fail(db, failures, state):
    check_id = submit(db, 50)
    lease = leases.claim(db, check_id, 10)
    leases.settle(db, lease, failed(lease)[:failures] + ranked(lease)[failures:])
    assert queries.summary(db, check_id).state == state
    assert leases.has_work(db) == (state == "running")


def test_the_check_with_the_fewest_workers_goes_first(db):
    long, short = submit(db, 50), submit(db, 5)
    leases.claim(db, long, 1)
    assert list(leases.waiting_checks(db)) == [short, long]
    assert list(leases.waiting_checks(db, only=long)) == [long]


def test_deleting_a_check_leaves_no_row_and_ends_its_leases(db):
    check_id = submit(db, 4)
    first, second = leases.claim(db, check_id, 2), leases.claim(db, check_id, 2)
    leases.settle(db, first, ranked(first))
    lifecycle.remove(db, check_id)
    assert not leases.renew(db, second)
    leases.settle(db, second, ranked(second))
    with db.reading() as connection:
        for table in tables.metadata.tables.values():
            assert connection.scalar(select(func.count()).select_from(table)) == 0


def test_a_check_outlives_the_connection_that_stored_it(db):
    check_id = submit(db, 2)
    other = Database(db.engine.url.render_as_string(hide_password=False))
    other.migrate()
    assert queries.definition(other, check_id) == define(replicates=2)
    other.engine.dispose()
