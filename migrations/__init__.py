"""Alembic migrations, installed as the package `qoicheck_migrations`."""
