"""A store that release 0.1.0 wrote opens whole. `reference/release-store.py` made it."""

import csv
import hashlib
import json
import lzma

import pytest
from sqlalchemy import MetaData, insert, select, text

from qoicheck_core.checks.registry import validate
from qoicheck_store import accounts, files, lifecycle, queries, tables
from qoicheck_store.database import Database, upgrade
from qoicheck_worker.local import local_workers
from qoicheck_worker.pool import Pool
from support import ROOT
from support.servers import until


def unpacked(suffix):
    return lzma.decompress((ROOT / f"tests/reference/release-store.{suffix}.xz").read_bytes())


RELEASE = json.loads(unpacked("json"))
IDS = {name: reported["check"]["id"] for name, reported in RELEASE["checks"].items()}


@pytest.fixture
def store(db, tmp_path):
    """The release's file, or on Postgres its rows in the release's schema, once migrated."""
    (path := tmp_path / "release.db").write_bytes(unpacked("db"))
    release = Database(f"sqlite:///{path}")
    if db.engine.dialect.name == "sqlite":
        db = release
    else:
        with release.reading() as source, db.writing() as connection:
            tables.metadata.drop_all(connection)
            connection.execute(text("DROP TABLE alembic_version"))
            upgrade(connection, "0003")
            (schema := MetaData()).reflect(source)
            for table in schema.sorted_tables:
                rows = [row._asdict() for row in source.execute(select(table))]
                if rows and table.name != "alembic_version":
                    connection.execute(insert(table), rows)
    with db.reading() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "0003"
    db.migrate()
    yield db
    release.engine.dispose()


def without_large_outputs(now, then):
    """`now`, without the keys that later versions added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_large_outputs(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_large_outputs, now, then, strict=True))
    return now


def file(db, id, name):
    return b"".join(files.read(db, id, name)).decode()


def rows(ranks):
    return ranks and list(csv.DictReader(ranks.splitlines()))


def reported(db, id):
    check = queries.check(db, id)
    replicates = [json.loads(line) for line in file(db, id, "draws.jsonl").splitlines()]
    for replicate in replicates:
        replicate["draws"] = {
            name: hashlib.sha256(json.dumps(x).encode()).hexdigest()
            for name, x in replicate["draws"].items()
        }
    return {
        "check": check.model_dump(mode="json"),
        "definition": queries.definition(db, id).model_dump(mode="json"),
        "plots": list(check.plots),
        "ranks": rows(file(db, id, "ranks.csv")) if "ranks" in check.downloads else None,
        "observations": json.loads(file(db, id, "observations.json"))
        if "observations" in check.downloads
        else None,
        "replicates": replicates,
    }


def finish(db, id):
    with Pool(1).running() as pool, local_workers(db, pool, only=id) as wake:
        wake()
        until(lambda: queries.summary(db, id).ended)
    return queries.check(db, id)


def again(db, id):
    definition = queries.definition(db, id)
    return finish(db, lifecycle.submit(db, definition, validate(definition)))


def fit_keys(db):
    with db.reading() as connection:
        return set(connection.scalars(select(tables.fits.c.key)))


def test_each_check_has_all_that_the_release_reported(store):
    assert IDS.keys() == {
        *("calibration", "prior_predictive", "posterior_predictive", "holdout"),
        *("cross_validation", "sensitivity", "external", "failed", "cancelled", "running"),
    }
    for name, then in RELEASE["checks"].items():
        then = then | {"ranks": rows(then["ranks"])}
        assert without_large_outputs(reported(store, IDS[name]), then) == then, name
    result = queries.check(store, IDS["calibration"]).result
    new = result.headline, result.populations, result.density, result.confirmation
    assert {*new, *(*(c.paired, c.decided_by) for c in result.comparisons)} == {None}
    assert accounts.user_of(store, accounts.hashed(RELEASE["token"])) == "ada"
    assert queries.page(store, "ada", queries.ListQuery(owner="ada")).total == 2


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", IDS)
def test_each_report_has_its_plots(store, name):
    report = file(store, IDS[name], "report.html")
    assert name in report
    assert report.count("data:image/png;base64,iVBOR") == len(RELEASE["checks"][name]["plots"])


def test_the_unfinished_check_starts_again_and_ends_as_a_fresh_one(store, tmp_path):
    id = IDS["running"]
    assert queries.summary(store, id).progress.done == 6
    resumed = finish(store, id)
    (empty := Database(f"sqlite:///{tmp_path / 'empty.db'}")).migrate()
    definition = queries.definition(store, id)
    fresh = finish(empty, lifecycle.submit(empty, definition, validate(definition)))
    assert (resumed.state, resumed.progress.done, resumed.progress.reused) == ("succeeded", 12, 0)
    assert resumed.result == fresh.result
    for name in ("ranks.csv", "draws.jsonl"):
        assert file(store, id, name) == file(empty, fresh.id, name)
    empty.engine.dispose()


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", ["calibration", "posterior_predictive"])
def test_a_definition_that_is_submitted_again_reuses_none_of_the_releases_fits(store, name):
    before = fit_keys(store)
    check = again(store, IDS[name])
    assert (check.state, check.progress.reused) == ("succeeded", 0)
    assert len(fit_keys(store) - before) >= check.progress.total
    assert again(store, IDS[name]).progress.reused == check.progress.total
