"""wacli: where its store is, and whose account that is linked to."""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from adapters.process import find_program, run_child
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.database import as_text, columns, read_store
from adapters.sources.local import reading
from adapters.sources.whatsapp.stores import WacliStore, WhatsAppRows, plain_jid

T = TypeVar("T")

_TRY_IT = "Run `wacli auth status` to see why."


@dataclass(frozen=True, slots=True)
class Wacli:
    """wacli's store, and the program that says whose account it is linked to."""

    database: Path
    program: str
    """A path, or a name to look for."""

    @classmethod
    def at(cls, path: Path | None, program: str) -> "Wacli":
        path = path or _default_store()
        if not os.access(path / "wacli.db", os.F_OK):  # It may be the folder above the named accounts.
            path = _default_account(path) or path
        return cls(path if path.suffix in (".db", ".sqlite") else path / "wacli.db", program)

    def read(self, timeout: float, query: Callable[[WhatsAppRows], T]) -> T:
        return read_store(self.database, "wacli store", timeout, lambda db: query(WacliStore(db)))

    def condition(self) -> str:
        """Describe the store and the program. session.db changes with every message, so only its presence counts.

        Linking again keeps that file. It shows in the marker that wacli holds from a remote logout to the next login.
        """
        program = find_program(self.program)
        files = (self.database, self.database.with_name("session.db"), self.database.with_name("SESSION_REVOKED"))
        states = [_file_state(file, "st_ino") for file in files]
        states.append(_file_state(program, "st_ino", "st_size", "st_mtime_ns") if program else "absent")
        return " ".join(states)

    def account(self, timeout: float) -> str:
        with reading(self.database, "wacli store"):
            self.database.stat()
        program = find_program(self.program)
        if program is None:
            fix = "Install wacli, or set program= to where it is."
            raise SourceError(Outcome.TOOL_ABSENT, f"the program {self.program} was not found", fix)
        deadline = time.monotonic() + timeout
        # Ask twice, because a failed login is told to the owner at once and is then left alone.
        jid = _jid_in_status(self._status(program, deadline)) or _jid_in_status(self._status(program, deadline))
        if jid is None:
            raise SourceError(Outcome.AUTH_FAILED, "wacli is not linked to WhatsApp", "Run `wacli auth` to link it.")
        return jid

    def own_jids(self, timeout: float) -> set[str]:
        """Return the hidden number by which groups mention the owner. wacli keeps it out of its messages."""
        session = self.database.with_name("session.db")
        if not os.access(session, os.R_OK):
            return set()
        return read_store(session, "wacli session", timeout, _hidden_numbers)

    def _status(self, program: Path, deadline: float) -> str:
        store = str(self.database.parent)
        words = [str(program), "auth", "status", "--json", "--store", store]
        environment = {**os.environ, "WACLI_READONLY": "1", "WACLI_STORE_DIR": store}
        try:
            return run_child(words, deadline - time.monotonic(), environment=environment).stdout
        except TimeoutError:
            raise SourceError(Outcome.PROVIDER_FAILED, "wacli did not answer in time", _TRY_IT) from None
        except OSError as error:
            cause = f"{program} cannot be run ({error.strerror})"
            raise SourceError(Outcome.TOOL_ABSENT, cause, "Install wacli again.") from None


def _hidden_numbers(db: sqlite3.Connection) -> set[str]:
    """Read one column of session.db. The rest of that file is keys, and is left alone."""
    try:
        if "lid" not in columns(db, "whatsmeow_device"):
            return set()
        return {lid for (lid,) in db.execute(f"select {as_text('lid')} from whatsmeow_device") if lid}
    except sqlite3.OperationalError:
        raise  # A lock passes, and a mention that was missed would not come again.
    except sqlite3.DatabaseError:
        return set()


def _jid_in_status(output: str) -> str | None:
    """Return the linked account, or None if wacli says that it is not linked."""
    reply = None
    with suppress(ValueError):
        reply = json.loads(output)
    match reply:
        case {"success": True, "data": {"authenticated": False}}:
            return None
        case {"success": True, "data": {"authenticated": True, "linked_jid": str(jid)}} if jid:
            return plain_jid(jid)
        case {"success": True, "data": {"authenticated": True}}:
            raise SourceError(Outcome.TOOL_ABSENT, "this wacli is too old to name its account", "Upgrade wacli.")
    raise SourceError(Outcome.PROVIDER_FAILED, "wacli could not report its status", _TRY_IT)


def _default_store() -> Path:
    if chosen := os.environ.get("WACLI_STORE_DIR"):
        return Path(chosen).expanduser().absolute()
    base = _base_folder()
    return _default_account(base) or base


def _default_account(base: Path) -> Path | None:
    """Return the store of the named account that wacli uses by default, if it has one."""
    config = base / "config.yaml"
    if not os.access(config, os.F_OK):
        return None
    import yaml

    # Every value stays a text, since an account may be named 2024 or no.
    with suppress(OSError, yaml.YAMLError):
        match yaml.load(config.read_bytes(), yaml.BaseLoader):
            case {"default_account": str(name), "accounts": dict(accounts)} if name in accounts:
                store = accounts[name].get("store") if isinstance(accounts[name], dict) else None
                return base / os.path.expanduser(str(store or f"accounts/{name}"))  # noqa: PTH111
    return None


def _base_folder() -> Path:
    classic = Path.home() / ".wacli"
    if sys.platform != "linux":
        return classic
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "wacli"
    in_use = any(os.access(state / name, os.F_OK) for name in ("wacli.db", "config.yaml"))
    return classic if os.access(classic, os.F_OK) and not in_use else state


def _file_state(path: Path, *fields: str) -> str:
    try:
        stat = path.stat()
    except OSError:
        return "absent"
    return ":".join(str(value) for value in (os.access(path, os.R_OK), *(getattr(stat, field) for field in fields)))
