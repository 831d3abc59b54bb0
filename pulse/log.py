"""The log in the home, and `--verbose`. Neither holds a message's words.

So a call to the log gives only counts, outcomes, digests, and the names of sources and channels: no title, no Task's
id, no person, and no exception's text.
"""

import logging
import os
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

LOG_NAME = "pulse.log"
_MAX_BYTES = 250_000
_PACKAGES = ("pulse", "canon", "adapters")


def start_logging(home: Path | None, *, verbose: bool) -> None:
    """Write notable events to the home's log. With `verbose`, print those and every step on standard error too."""
    logging.raiseExceptions = False  # A missing home or a full disk is for the command to report.
    file: logging.Handler = logging.NullHandler()
    if home:
        file = _PrivateFile(home / LOG_NAME, maxBytes=_MAX_BYTES, backupCount=1, delay=True)
    file.setLevel(logging.INFO)
    handlers: list[logging.Handler] = [file, logging.StreamHandler()] if verbose else [file]
    for handler in handlers:
        handler.setFormatter(_FramesOnly("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for logger in map(logging.getLogger, _PACKAGES):
        for earlier in logger.handlers:
            earlier.close()
        logger.handlers = handlers
        logger.propagate = False  # A library's handler would print an exception's text.
        logger.setLevel(logging.DEBUG if verbose else logging.INFO)


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8")


class _FramesOnly(logging.Formatter):
    """Shows where an exception was raised, and of what type. Its text may quote a message or a secret."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        record = logging.makeLogRecord({**vars(record), "exc_info": None, "exc_text": None})
        lines = [super().format(record)]
        while error and len(lines) < 200:  # Exceptions can be chained in a ring.
            lines.append(f"  {type(error).__module__}.{type(error).__qualname__}")
            for frame in traceback.extract_tb(error.__traceback__):
                lines.append(f"    {frame.filename}:{frame.lineno} in {frame.name}")
            error = error.__cause__ or error.__context__
        return "\n".join(lines)
