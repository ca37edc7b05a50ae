"""The record of checks and of their work, on Postgres or SQLite."""
