"""Finds wacli and its store, and asks it whose account the store is linked to."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from adapters.process import find_program, run_child
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.database.snapshot import read_store
from adapters.sources.local import reading
from adapters.sources.whatsapp.rows import WhatsAppRows, plain_jid
from adapters.sources.whatsapp.wacli_store import WacliStore

T = TypeVar("T")

_TRY_IT = "Run `wacli auth status` to see why."


@dataclass(frozen=True, slots=True)
class Wacli:
    database: Path
    program: str
    """A path, or a name to look for."""

    @classmethod
    def at(cls, path: Path | None, program: str) -> "Wacli":
        path = path or _default_store()
        return cls(path if path.suffix in (".db", ".sqlite") else path / "wacli.db", program)

    def read(self, timeout: float, query: Callable[[WhatsAppRows], T]) -> T:
        return read_store(self.database, "wacli store", timeout, lambda db: query(WacliStore(db)))

    def condition(self) -> str:
        """session.db is written for every message, so only its coming and going counts.

        Linking again keeps that file. It shows in the marker that wacli holds from a remote logout to the next login.
        """
        program = find_program(self.program)
        files = (self.database, self.database.with_name("session.db"), self.database.with_name("SESSION_REVOKED"))
        states = [_state(file, "st_ino") for file in files]
        return " ".join([*states, _state(program, "st_ino", "st_size", "st_mtime_ns") if program else "absent"])

    def account(self, timeout: float) -> str:
        with reading(self.database, "wacli store"):
            self.database.stat()
        program = find_program(self.program)
        if program is None:
            fix = "Install wacli, or set program= to where it is."
            raise SourceError(Outcome.TOOL_ABSENT, f"the program {self.program} was not found", fix)
        deadline = time.monotonic() + timeout
        # Ask twice, because a failed login is told to the owner at once and is then left alone.
        jid = _linked_jid(self._status(program, deadline)) or _linked_jid(self._status(program, deadline))
        if jid is None:
            raise SourceError(Outcome.AUTH_FAILED, "wacli is not linked to WhatsApp", "Run `wacli auth` to link it.")
        return jid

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


def _linked_jid(output: str) -> str | None:
    """None if wacli says that it is not linked."""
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
    classic = Path.home() / ".wacli"
    if sys.platform != "linux":
        return classic
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "wacli"
    return classic if os.access(classic, os.F_OK) and not os.access(state / "wacli.db", os.F_OK) else state


def _state(path: Path, *fields: str) -> str:
    try:
        stat = path.stat()
    except OSError:
        return "absent"
    return ":".join(str(value) for value in (os.access(path, os.R_OK), *(getattr(stat, field) for field in fields)))
