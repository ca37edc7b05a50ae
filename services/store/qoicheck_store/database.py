"""Connections, transactions and migrations."""

import fcntl
from contextlib import AbstractContextManager, closing
from importlib.resources import files
from sqlite3 import Connection as SQLiteConnection
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    Engine,
    MetaData,
    String,
    Table,
    create_engine,
    event,
    func,
    insert,
    inspect,
    make_url,
    select,
)
lazy from alembic import command, config

from qoicheck_core.base.errors import BadSetting
from qoicheck_store.tables import REVISION, metadata

_PRAGMAS = "journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"
_MIGRATION_LOCK = 0x716F69
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
# By default libpq waits hours for a server that has dropped off the network.
_POSTGRES = {
    "client_encoding": "utf8",
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    # Otherwise a process that is paused within a transaction keeps its locks until it resumes.
    "options": "-c idle_in_transaction_session_timeout=20s",
}
# The parameters would bring users' data into the logs.
_POOL: dict[str, Any] = {"pool_size": 15, "max_overflow": 0, "hide_parameters": True}


class Database:
    def __init__(self, url: str) -> None:
        parsed = make_url(url)
        if parsed.drivername in ("postgres", "postgresql"):
            parsed = parsed.set(drivername="postgresql+psycopg")
        if parsed.get_backend_name() == "sqlite":
            self.engine = _sqlite(create_engine(parsed, connect_args={"timeout": 60}, **_POOL))
            self._reader = self.engine
        else:
            self.engine = create_engine(parsed, pool_pre_ping=True, connect_args=_POSTGRES, **_POOL)
            self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._writer = self.engine.execution_options(writes=True)

    def reading(self) -> Connection:
        return self._reader.connect()

    def writing(self) -> AbstractContextManager[Connection]:
        """A connection within one transaction that writes."""
        return self._writer.begin()

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(select(1))

    def erase_deleted(self) -> None:
        """Empties SQLite's write-ahead log, which has deleted pages. Postgres vacuums itself."""
        if self.engine.dialect.name == "sqlite":
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def migrate(self) -> None:
        """Brings the schema up to date. Processes that start together take turns.

        Alembic is slow to import, so it is called only on a database that is behind.
        """
        with self.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if not inspect(connection).has_table(_VERSION.name):
                metadata.create_all(connection, checkfirst=False)
                _VERSION.create(connection)
                connection.execute(insert(_VERSION).values(version_num=REVISION))
            elif (found := connection.execute(select(_VERSION)).scalar_one()) > REVISION:
                raise BadSetting("A newer qoicheck has upgraded this database. Upgrade this one.")
            elif found < REVISION:
                upgrade(connection)


def upgrade(connection: Connection, revision: str = "head") -> None:
    settings = config.Config(attributes={"connection": connection})
    scripts = str(files("qoicheck_migrations")).replace("%", "%%")
    settings.set_main_option("script_location", scripts)
    command.upgrade(settings, revision)


def _sqlite(engine: Engine) -> Engine:
    @event.listens_for(engine, "connect")
    def configure(connection: SQLiteConnection, _: object) -> None:
        connection.isolation_level = None  # The driver would begin transactions late.
        # Switching to WAL fails at once, without waiting, if another process is switching too.
        with open(f"{engine.url.database}.lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another wrote. Locking first, it waits.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
