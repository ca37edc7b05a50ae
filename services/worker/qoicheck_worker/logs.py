"""Logs as one JSON object a line. What a call gives as `extra` becomes keys."""

import json
import logging
import os
from datetime import UTC, datetime

from sqlalchemy.exc import OperationalError

from qoicheck_core.base.errors import BadSetting

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message", "data"}


class _AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in _STANDARD},
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


def log_as_json() -> None:
    """Sends logs to stderr as JSON. The libraries say only their warnings."""
    level = (os.environ.get("QOICHECK_LOG_LEVEL") or "info").upper()
    if level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise BadSetting("QOICHECK_LOG_LEVEL must be debug, info, warning or error.")
    (handler := logging.StreamHandler()).setFormatter(_AsJson())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    for package in ("qoicheck_api", "qoicheck_worker"):
        logging.getLogger(package).setLevel(level)


def log_outage(error: OperationalError) -> None:
    cause = " ".join(str(error.orig).split())
    logging.getLogger(__name__).warning("The database is unreachable: %s", cause)
