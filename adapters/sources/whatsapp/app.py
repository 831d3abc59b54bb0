"""The WhatsApp app: where its database is, and whose account that holds."""

import os
import plistlib
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from xml.parsers.expat import ExpatError

from adapters.sources.contract import SourceError
from adapters.sources.database import as_text, columns, opening, read_store
from adapters.sources.local import Consent, in_app_container, openable, would_ask
from adapters.sources.whatsapp.stores import HIDDEN_NUMBER, PHONE, AppStore, WhatsAppRows, plain_jid

T = TypeVar("T")

_APP_DATABASE = "ChatStorage.sqlite"
_APP_CONTAINER = "Library/Group Containers/group.net.whatsapp.WhatsApp.shared"
_APP_STORE = "WhatsApp database"
_PROBE_SECONDS = 1
_PREFERENCES = "Library/Preferences/group.net.whatsapp.WhatsApp.shared.plist"
_OWN_KEYS = {"OwnJabberID": PHONE, "LastOwnJabberID": PHONE, "lid": HIDDEN_NUMBER}
_ENDLESS_DATE = re.compile(rb"\x33[\xc2-\xc4].{7}|\x33[\x42-\x44](?![ -~]{7}).{7}", re.DOTALL)
"""In a binary property list, a date thousands of years away."""
_ROWS_ASKED = 1000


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
        """Return the owner's id, or None if neither the app's other files nor a message names them."""
        self._consent.wait(timeout)
        with opening(self.database, _APP_STORE):
            self.database.stat()
        # The first messages stay the first, so their addressee does not change from wake to wake.
        jids = self._named_jids(timeout) or self._addressed_jids(timeout, "asc")
        return next(iter(jids), None)

    def own_jids(self, timeout: float) -> set[str]:
        """Return every id of the owner's that the app knows, the hidden number among them."""
        return {*self._named_jids(timeout), *self._addressed_jids(timeout, "desc")}

    def _addressed_jids(self, timeout: float, order: str) -> list[str]:
        return read_store(self.database, _APP_STORE, timeout, lambda db: _addressees(db, order))

    def _named_jids(self, timeout: float) -> list[str]:
        """Return the ids in the account table, which can be empty, and then those in the app's preferences."""
        keys = self.database.with_name("Axolotl.sqlite")
        jids = read_store(keys, _APP_STORE, timeout, _accounts) if os.access(keys, os.F_OK) else []
        with suppress(OSError, ValueError, ExpatError):
            match _load_preferences((self.database.parent / _PREFERENCES).read_bytes()):
                case dict(preferences):
                    users = {key: plain_jid(str(preferences.get(key, ""))).partition("@")[0] for key in _OWN_KEYS}
                    jids += [user + _OWN_KEYS[key] for key, user in users.items() if user.isdecimal()]
        return jids


def _accounts(db: sqlite3.Connection) -> list[str]:
    """Read the account from Axolotl.sqlite. The rest of that file is keys, and is left alone."""
    found = []
    for column in ("zuserjidstring", "zaccountjidstring"):
        if column in columns(db, "zwazmdaccount"):
            written = db.execute(f"select {as_text(column)} from zwazmdaccount")
            found += sorted({plain_jid(jid) for (jid,) in written if jid})
    return found


def _addressees(db: sqlite3.Connection, order: str) -> list[str]:
    """Return whom the first or last messages came to, with phone numbers before hidden ones."""
    if "ztojid" not in columns(db, "zwamessage"):
        return []
    rows = f"select ztojid, zisfromme from zwamessage order by z_pk {order} limit {_ROWS_ASKED}"
    written = db.execute(f"select distinct {as_text('ztojid')} from ({rows}) where not zisfromme")
    jids = sorted({plain_jid(jid) for (jid,) in written})
    return [jid for kind in (PHONE, HIDDEN_NUMBER) for jid in jids if jid.endswith(kind)]


def _load_preferences(raw: bytes) -> object:
    try:
        return plistlib.loads(raw)
    except ValueError:  # The app stores dates that Python cannot hold, which fail the whole file.
        return plistlib.loads(_ENDLESS_DATE.sub(b"\x33" + bytes(8), raw))


def _is_renamed_database(path: Path) -> bool:
    """Whether it is the app's database under another name, as a phone's backup names each file by a hash."""
    with suppress(SourceError, OSError):
        if path.name != "wacli.db" and path.is_file():
            return read_store(path, _APP_STORE, _PROBE_SECONDS, lambda db: bool(columns(db, "zwamessage")))
    return False
