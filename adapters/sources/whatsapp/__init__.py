"""The `whatsapp` source: the store that wacli fills, or the WhatsApp app's own database."""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import field_validator

from adapters.process import find_program, run_child
from adapters.sources.chat_words import MENTIONED_NUMBER, chat_words
from adapters.sources.contract import (
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    LocalPath,
    Outcome,
    Owner,
    Settings,
    Source,
    SourceError,
    Visit,
)
from adapters.sources.database import RowCursor, as_text, columns, opening, read_store
from adapters.sources.items import Message, Person, digest, safe_id
from adapters.sources.local import Consent, UnreadableItemError, in_app_container, openable, reading, would_ask
from adapters.sources.people import display_name
from adapters.sources.whatsapp.stores import (
    HIDDEN_NUMBER,
    PHONE,
    AppStore,
    WacliStore,
    WhatsAppRow,
    WhatsAppRows,
    plain_jid,
)

T = TypeVar("T")

_TRY_IT = "Run `wacli auth status` to see why."

_APP_DATABASE = "ChatStorage.sqlite"
_APP_CONTAINER = "Library/Group Containers/group.net.whatsapp.WhatsApp.shared"
_APP_STORE = "WhatsApp database"
_PROBE_SECONDS = 1


class WhatsAppSettings(Settings):
    path: LocalPath | None = None
    """A wacli store or the app's ChatStorage.sqlite, as the file or its folder. By default, where wacli keeps its."""
    program: str = "wacli"

    @field_validator("program")
    @classmethod
    def _pin_if_a_path(cls, program: str) -> str:
        return os.path.abspath(os.path.expanduser(program)) if "/" in program else program  # noqa: PTH100, PTH111


@dataclass(frozen=True, slots=True)
class Wacli:
    """wacli's store, and the program that says whose account it is linked to."""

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


class WhatsAppApp:
    """The WhatsApp app's own database."""

    def __init__(self, database: Path) -> None:
        self.database = database
        self._consent = Consent(database)

    @classmethod
    def at(cls, path: Path) -> "WhatsAppApp | None":
        """Find the app's database at a path. A name decides where it can, since a look may raise a dialog."""
        if path.name.lower() == _APP_DATABASE.lower():
            return cls(path)
        is_container = in_app_container(path) or path.name.endswith(Path(_APP_CONTAINER).name)
        if is_container or os.access(path / _APP_DATABASE, os.F_OK):
            return cls(path / _APP_DATABASE)
        return cls(path) if _is_renamed_database(path) else None

    @staticmethod
    def usual_folder() -> Path | None:
        folder = Path.home() / _APP_CONTAINER
        signs = [folder / _APP_DATABASE]
        if would_ask(folder):
            signs = [root / "Applications/WhatsApp.app" for root in (Path("/"), Path.home())]
        return folder if any(os.access(sign, os.F_OK) for sign in signs) else None

    def condition(self) -> str:
        return "would ask" if would_ask(self.database) else openable(self.database)

    def read(self, timeout: float, query: Callable[[WhatsAppRows], T]) -> T:
        self._consent.wait(timeout)
        return read_store(self.database, _APP_STORE, timeout, lambda db: query(AppStore(db)))

    def account(self, timeout: float) -> str | None:
        """Return the owner's id, or None for a database taken out of a backup without the file that names them."""
        self._consent.wait(timeout)
        with opening(self.database, _APP_STORE):
            self.database.stat()
        keys = self.database.with_name("Axolotl.sqlite")
        return read_store(keys, _APP_STORE, timeout, _owner_jid) if os.access(keys, os.F_OK) else None


class WhatsAppSource(Source[WhatsAppSettings]):
    settings_model = WhatsAppSettings
    first = critical = mirror = True

    def __init__(self, settings: WhatsAppSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._chosen: Wacli | WhatsAppApp | None = None
        self._last_rowid: int | None = None
        self._account: str | None = None
        self._polled: dict[str, WhatsAppRow] = {}

    @classmethod
    def discover(cls) -> list[dict[str, str]]:
        database = Wacli.at(None, "wacli").database
        folders = (database.parent if os.access(database, os.F_OK) else None, WhatsAppApp.usual_folder())
        return [{"path": str(folder)} for folder in folders if folder]

    def condition(self) -> str:
        return self._store.condition()

    def freeze(self) -> None:
        self._last_rowid = self._read(lambda reader: reader.store.last_rowid())

    def account(self) -> str | None:
        self._account = self._store.account(self.visit.timeout) or ""
        return self._account or None

    def poll(self, checkpoint: Checkpoint) -> Batch:
        if self._last_rowid is None:
            self.freeze()
        start = RowCursor.load(checkpoint.cursor)
        since = self.visit.stale_before
        return self._read(lambda reader: reader.store.batch(start, self._last_rowid or 0, since, reader.poll))

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._read(lambda reader: reader.context(message))

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        found = self._read(lambda reader: reader.messages(reader.store.find(message_id)))
        return found[0] if found else None

    def _read(self, query: Callable[["_WhatsAppReader"], T]) -> T:
        def run(store: WhatsAppRows) -> T:
            return query(_WhatsAppReader(store, self.visit.owner, self._linked_jid, self._polled))

        return self._store.read(self.visit.timeout, run)

    @property
    def _store(self) -> Wacli | WhatsAppApp:
        """The store, chosen on first use: a look at the disk can hang, and only calls are given a deadline."""
        if self._chosen is None:
            path = self.settings.path
            self._chosen = (WhatsAppApp.at(path) if path else None) or Wacli.at(path, self.settings.program)
        return self._chosen

    def _linked_jid(self) -> str:
        """Return the account, which a wake has proved by now. A look at the store alone also works without it."""
        if self._account is None:
            self._account = ""
            with suppress(SourceError):
                self.account()
        return self._account


class _WhatsAppReader:
    """Turns the rows of one snapshot into messages. `polled` outlasts it, and spares a search for a message's row."""

    def __init__(
        self, store: WhatsAppRows, owner: Owner, linked_jid: Callable[[], str], polled: dict[str, WhatsAppRow]
    ) -> None:
        self.store = store
        self._owner = owner
        self._linked_jid = linked_jid
        self._polled = polled
        self._name_of = cache(store.name_of)
        self._own_users = cache(lambda chat: {_user(jid) for jid in (linked_jid(), *store.my_jids_in(chat))})

    def poll(self, row: WhatsAppRow) -> Message:
        if not row.is_dated:
            raise UnreadableItemError("it has no valid time")
        message = self._message(row)
        self._polled[message.key] = row
        return message

    def context(self, message: Message) -> list[Message]:
        rows = [self._polled[message.key]] if message.key in self._polled else self.store.find(message.id)
        return self.messages(self.store.before(rows[0], CONTEXT_SIZE)[::-1]) if rows else []

    def messages(self, rows: list[WhatsAppRow]) -> list[Message]:
        return [self._message(row) for row in rows if row.is_dated]

    def _message(self, row: WhatsAppRow) -> Message:
        in_group = row.chat_jid.endswith("@g.us")
        bulk = row.chat_jid.endswith(("@newsletter", "@broadcast"))
        one_to_one = not in_group and not bulk
        chat = self._person(row.chat_jid, row.chat_name, row.sender_name if one_to_one and not row.from_me else "")
        sender = chat if one_to_one else self._person(row.sender_jid, row.sender_name)
        # Audio has no caption: what stands there is wacli's placeholder.
        words = "" if row.is_forwarded or row.media_type == "audio" else chat_words(row.text or row.media_caption)
        return Message(
            id=safe_id(row.msg_id),
            # Not the chat or the sender: wacli renames both when it learns the number behind a hidden one.
            # Not the time: the device that sends a message dates it by its own clock.
            key=digest("whatsapp", row.msg_id, bool(row.from_me), words),
            thread=digest("whatsapp", row.chat_jid),
            at=datetime.fromtimestamp(row.ts, UTC),
            medium="chat",
            sender=Person(self._owner.name) if row.from_me else sender,
            text=MENTIONED_NUMBER.sub(lambda mention: f"@{self._mentioned(row, mention[1])}", words),
            to=(chat,) if row.from_me and one_to_one and row.chat_jid != self._linked_jid() else (),
            from_owner=bool(row.from_me),
            direct=one_to_one or (in_group and not row.from_me and self._addresses_owner(row, words)),
            bulk=bulk,
            has_attachment=bool(row.media_type),
            chat=chat.name,
        )

    def _person(self, jid: str, *written: str) -> Person:
        jid = plain_jid(jid)
        name = self._name_of(jid) or next(filter(None, map(display_name, written)), "")
        return Person(name, f"+{_user(jid)}" if jid.endswith(PHONE) else jid)

    def _addresses_owner(self, row: WhatsAppRow, words: str) -> bool:
        if row.quoted_msg_id and self.store.is_from_me(row.chat_jid, row.quoted_msg_id):
            return True
        users = {_user(row.quoted_sender_jid), *MENTIONED_NUMBER.findall(words)} - {""}
        return bool(users and users & self._own_users(row.chat_jid))

    def _mentioned(self, row: WhatsAppRow, user: str) -> str:
        if user in self._own_users(row.chat_jid):
            return self._owner.name
        return self._name_of(user + PHONE) or self._name_of(user + HIDDEN_NUMBER) or "someone"


def _user(jid: str) -> str:
    return plain_jid(jid).partition("@")[0]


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
    classic = Path.home() / ".wacli"
    if sys.platform != "linux":
        return classic
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "wacli"
    return classic if os.access(classic, os.F_OK) and not os.access(state / "wacli.db", os.F_OK) else state


def _file_state(path: Path, *fields: str) -> str:
    try:
        stat = path.stat()
    except OSError:
        return "absent"
    return ":".join(str(value) for value in (os.access(path, os.R_OK), *(getattr(stat, field) for field in fields)))


def _owner_jid(db: sqlite3.Connection) -> str | None:
    """Read the account from Axolotl.sqlite. The rest of that file is keys, and is left alone."""
    for column in ("zuserjidstring", "zaccountjidstring"):
        if column in columns(db, "zwazmdaccount"):
            written = db.execute(f"select {as_text(column)} from zwazmdaccount")
            if jids := {plain_jid(jid) for (jid,) in written if jid}:
                return min(jids)
    return None


def _is_renamed_database(path: Path) -> bool:
    """Whether it is the app's database under another name, as a phone's backup names each file by a hash."""
    with suppress(SourceError, OSError):
        if path.name != "wacli.db" and path.is_file():
            return read_store(path, _APP_STORE, _PROBE_SECONDS, lambda db: bool(columns(db, "zwamessage")))
    return False
