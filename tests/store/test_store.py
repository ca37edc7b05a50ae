"""The queue's guarantees, on SQLite and on Postgres."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, func, insert, select, text, update

from qoicheck_core.base.errors import Problem
from qoicheck_core.checks.calibration.replicate import Choices
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate
from qoicheck_store import leases, lifecycle, queries, tables, turns
from qoicheck_store.database import Database, upgrade
from support.checks import define, outline_of


def submit(db, replicates, waits_for_pilots=False, **options):
    kind = "calibration" if waits_for_pilots else "external"
    definition = define(replicates=replicates, kind=kind)
    return lifecycle.submit(db, definition, outline_of(definition), **options)


def claim(db, check_id, most, seconds=30):
    return leases.claim(db, check_id, most, seconds)


def ranked(lease):
    records = [Replicate(replicate=n, status="ranked") for n in lease.numbers]
    return [
        ReplicateOutput(r, b"s", b"v", key := str(r.replicate), None, {key: b"f"}) for r in records
    ]


def failed(lease):
    error = Problem(message="No.", field="model", line=3)
    return [
        ReplicateOutput(Replicate(replicate=n, status="failed", error=error)) for n in lease.numbers
    ]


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
    pilots = [claim(db, check_id, 9) for _ in range(4)]
    assert [lease.numbers for lease in pilots] == [(1,), (2,), (3,), (4,)]
    for lease in reversed(pilots):
        assert (turns.has_work(db), claim(db, check_id, 9)) == (False, None)
        leases.settle(db, lease, ranked(lease))
    rest = claim(db, check_id, 9)
    assert (rest.numbers, Choices.model_validate_json(rest.settings).tuning.recipe) == (
        (5, 6, 7, 8, 9),
        "stan",
    )


def test_a_check_stays_with_other_versions_while_they_serve_it_and_then_starts_again(db):
    check_id = submit(db, 9, waits_for_pilots=True)
    for most in (1, 1, 1, 1, 2):
        leases.settle(db, lease := claim(db, check_id, most), ranked(lease))
    theirs = claim(db, check_id, 1)

    def change(table, **values):
        with db.writing() as connection:
            connection.execute(update(table).values(values))

    change(tables.checks, drawn_with="numpy 1.0")
    assert claim(db, check_id, 9) is None
    change(tables.checks, served_at=0)
    assert claim(db, check_id, 9) is None  # Their lease still holds.
    change(tables.replicates, leased_until=1)
    again = claim(db, check_id, 9)
    leases.settle(db, theirs, ranked(theirs))
    assert (again.numbers, again.settings) == ((1,), None)
    rest = [claim(db, check_id, 9) for _ in range(4)]
    assert [lease and lease.numbers for lease in rest] == [(2,), (3,), (4,), None]
    assert (queries.summary(db, check_id).progress.done, queries.records(db, check_id)) == (0, [])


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
        while lease := claim(db, check_id, 3):
            assert leases.renew(db, lease)
            leases.settle(db, lease, ranked(lease))
            numbers += lease.numbers
        return numbers

    with ThreadPoolExecutor(6) as threads:
        claimed = [number for numbers in threads.map(work, range(6)) for number in numbers]
        concluders = list(threads.map(lambda _: leases.claim_conclusion(db, 30), range(6)))
    assert sorted(claimed) == list(range(1, 301))
    assert queries.summary(db, check_id).progress.done == 300
    assert [found.check_id for found in concluders if found] == [check_id]


def test_a_result_commits_only_under_its_lease(db):
    check_id = submit(db, 1)
    stalled = claim(db, check_id, 1, seconds=-1)
    leases.expire(db)
    current = claim(db, check_id, 1)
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
    lease = claim(db, check_id, 5)
    leases.settle(db, lease, ranked(lease)[:2])
    assert claim(db, check_id, 5).numbers == (3, 4, 5)


def test_a_replicate_that_keeps_losing_its_worker_is_given_up_alone(db):
    check_id = submit(db, 3)
    for _ in range(leases.MOST_LOST):
        assert 1 in claim(db, check_id, 3, seconds=-1).numbers
        leases.expire(db)
    [record] = queries.records(db, check_id)
    assert (record.replicate, record.status) == (1, "failed")
    assert claim(db, check_id, 3).numbers == (2,)


@pytest.mark.parametrize(("failures", "state"), [(9, "running"), (10, "failed")])
def test_a_check_stops_only_if_all_of_its_first_ten_fail(db, failures, state):
    check_id = submit(db, 50)
    lease = claim(db, check_id, 10)
    leases.settle(db, lease, failed(lease)[:failures] + ranked(lease)[failures:])
    assert queries.summary(db, check_id).state == state
    assert turns.has_work(db) == (state == "running")


def test_the_check_with_the_fewest_workers_goes_first(db):
    long, short = submit(db, 50), submit(db, 5)
    claim(db, long, 1)
    assert list(turns.next_checks(db)) == [short, long]
    assert list(turns.next_checks(db, only=long)) == [long]


def test_deleting_a_check_leaves_no_row_and_ends_its_leases(db):
    check_id = submit(db, 4)
    first, second = claim(db, check_id, 2), claim(db, check_id, 2)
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
    assert queries.definition(other, check_id) == define(replicates=2, kind="external")
    other.engine.dispose()


def test_users_take_turns_however_many_checks_each_has(db):
    many, [one] = (
        [submit(db, 50, owner=name) for _ in range(n)] for name, n in (("a", 5), ("b", 1))
    )
    served = [claim(db, next(turns.next_checks(db)), 1) for _ in range(6)]
    assert Counter(lease.owner for lease in served) == {"a": 3, "b": 3}
    assert [lease.check_id for lease in served if lease.owner == "a"] == many[:3]
    assert list(turns.next_checks(db, idle_checks=True)) == many[3:]
    for lease in served:
        if lease.owner == "b":
            leases.settle(db, lease, [])
    assert list(turns.next_checks(db, idle_checks=True, idle_users=True)) == [one]


def test_submissions_that_race_with_one_key_make_one_check(db):
    with ThreadPoolExecutor(6) as threads:
        [first] = set(threads.map(lambda _: submit(db, 5, key="k"), range(6)))
    assert submit(db, 5, key="k", owner="other") != first


def test_a_check_from_before_there_were_users_keeps_its_definition_and_ranks(db):
    definition = define(replicates=1)
    with db.writing() as connection:
        tables.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        upgrade(connection, "0002")
        old = MetaData()
        old.reflect(connection)
        counts = dict.fromkeys(["created_at", "total", "done", "failed"], 1)
        texts = {"definition": definition.model_dump_json(), "outline": "{}", "name": "n"}
        row = {"id": "a", "kind": "calibration", "state": "cancelled", **counts, **texts}
        connection.execute(insert(old.tables["checks"]), row)
        row = {"check_id": "a", "number": 1, "state": "done", "lost": 0, "scores": b"s"}
        connection.execute(insert(old.tables["replicates"]), row)
    db.migrate()
    assert queries.seen_by(db, "default", "a").owner == "default"
    assert (queries.definition(db, "a"), list(queries.payloads(db, "a"))) == (
        definition,
        [(1, b"s")],
    )
