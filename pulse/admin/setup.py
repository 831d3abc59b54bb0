"""Set-up and repair: creates a home and a vault, and is the only code that binds one to the other."""

import logging
import os
import re
from pathlib import Path
from uuid import uuid4

from canon.errors import BadInputError
from canon.history import OWNER
from canon.kinds import DIRECTION, RESIDENT_ID, TERMINAL, Kind, describe
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.text import escape
from pulse.admin.settings import validated
from pulse.config import CONFIG_VERSION, Config, zone_name
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, config_file, identity
from pulse.home.identity import CHIEF_PREFIXES, RESIDENT_PATH, ROLE_REF, TAKE_OVER, Registration, as_uuid
from pulse.home.starters import STARTERS

log = logging.getLogger(__name__)
VAULT_FILES = (RESIDENT_PATH, *STARTERS)
_BINDING_NOTE = (
    "\nThis Task binds the vault to one Pulse and its conversation. If it is damaged, run `pulse register`.\n"
)


def host_zone() -> str:
    """Return the name of this machine's time zone, or a default if it has none."""
    from tzlocal import get_localzone_name

    try:
        return zone_name(get_localzone_name() or "")
    except (LookupError, ValueError, OSError):
        return "Europe/Brussels"


def chosen_config(home: Home, vault: Path, owner: str, addresses: list[str], zone: str | None) -> Config:
    """Return the configuration that the owner's choices make, once they are checked. Nothing is written."""
    person = {"name": owner, "addresses": addresses, "timezone": zone or host_zone()}
    config = validated(Config, {"version": CONFIG_VERSION, "vault": vault.expanduser().resolve(), "owner": person})
    if config.vault.exists() and not config.vault.is_dir():
        raise UsageError(f"{config.vault} is a file. Give a folder for --vault.")
    if home.path.resolve().is_relative_to(config.vault):
        raise UsageError(
            f"The home, {home.path}, would lie inside the vault, where sync tools corrupt its database. "
            "Choose another folder for --vault, or set PULSE_HOME."
        )
    if home.config_path.exists() and home.config.vault.resolve() != config.vault:
        raise UsageError(
            f"This home already keeps {home.config.vault}. If that vault has moved, run `pulse config set vault DIR`. "
            "For a second vault, set PULSE_HOME to a new folder."
        )
    return config


def create_home(home: Home, config: Config) -> Home:
    """Create the home and the vault. Run again, it updates who the owner is and keeps every other setting."""
    home.path.mkdir(parents=True, exist_ok=True)
    home.path.chmod(0o700)
    if home.config_path.exists():
        with config_file.editing(home.config_path) as settings:
            settings["owner"].update(config.owner.model_dump(mode="json"))
    else:
        config.vault.mkdir(parents=True, exist_ok=True)
        config_file.create(home.config_path, config)
    (home.path / "wake.lock").touch()
    return home.reloaded()


def register(home: Home, canon: Canon, *, takeover: bool = False) -> tuple[str, str]:
    """Bind this home to the vault, prove it, and return the resident's and the conversation's ids."""
    with canon.db.lock():
        canon.sync()
        path, text = identity.resident_file(canon)
        document = _usable_resident_task(canon, path, text)
        bound, refs = _read_binding(canon, document, text)
        resident = _choose_resident(home, bound, takeover)
        conversation = _choose_conversation(canon, refs, resident)
        home.keyed_hash("")  # Makes the key now, so that no wake has to.
        Registration(resident, identity.place_of(home)).save(home)
        before = canon.db.seq
        with canon.transaction():
            identity.remember_conversation(canon, conversation)
            record = canon.find(path)
            bound_text = _with_binding(document, resident, conversation, refs).text
            repaired = Change(path, record.revision if record else 0, bound_text)
            starters = [Change(name, 0, starter) for name, starter in STARTERS.items() if not canon.find(name)]
            canon.commit([repaired, *starters], author="pulse", why="registered")
        canon.read_back(before)
        canon.vault.prove_writable()
        log.info("registered as the resident (takeover: %s)", takeover)
        return resident, identity.prove(canon, resident)


def add_goal(home: Home, goal: str, *, why: str) -> None:
    """Add a goal for this week to the vault's Direction."""
    with home.open() as canon:
        canon.edit(canon.get(DIRECTION), lambda doc: doc.with_bullet("This week", escape(goal)), author=OWNER, why=why)


def _usable_resident_task(canon: Canon, path: str, text: str | None) -> Document | None:
    """Return the resident Task, opened again if it was closed. None if it is gone or must be written anew."""
    if text is None:
        return None
    try:
        identity.check_format(canon, text)
        document = Document(text)
        try:
            closed = describe(path, text, Kind.RESIDENT).fields["status"] in TERMINAL
        except BadInputError:  # It may be only the status that is wrong.
            closed = True
        if closed:
            document = document.with_fields({"status": "doing"})
        describe(path, document.text, Kind.RESIDENT)
    except BadInputError:
        return None
    return document


def _read_binding(canon: Canon, document: Document | None, text: str | None) -> tuple[str | None, list[str]]:
    """Return whom the vault is bound to, and the Task's refs. Damage to the file does not free it for the taking."""
    if document:
        fields = describe(RESIDENT_PATH, document.text, Kind.RESIDENT).fields
        return as_uuid(fields.get("active_thread_id")), fields.get("refs", [])
    record = canon.records.named(Kind.RESIDENT, RESIDENT_ID)
    remembered = record.fields if record else {}
    legible = re.search(r"active_thread_id\W+([0-9a-fA-F-]{36})", text or "")
    refs = re.findall(r"chief-of-staff:[0-9a-fA-F-]{36}", text or "") or remembered.get("refs", [])
    return as_uuid(legible[1] if legible else remembered.get("active_thread_id")), refs


def _choose_resident(home: Home, bound: str | None, takeover: bool) -> str:
    registration = Registration.of(home)
    if not takeover:
        identity.prove_place(home)
    if "PULSE_RESIDENT_ID" in os.environ:
        resident = identity.resident_id(home)
    elif registration and registration.place == identity.place_of(home):
        resident = as_uuid(registration.id) or str(uuid4())
    else:  # A copied home takes a new id too, or the original would go on speaking.
        resident = str(uuid4())
    if bound not in (None, resident) and not takeover:
        raise IdentityError("Another resident keeps this vault.", TAKE_OVER)
    return resident


def _choose_conversation(canon: Canon, refs: list[str], resident: str) -> str:
    named = [chief for chief in identity.chief_refs(refs) if chief and chief != resident]
    proved = identity.proved_conversation(canon)
    return str(proved or next(iter(named), None) or uuid4())


def _with_binding(document: Document | None, resident: str, conversation: str, refs: list[str]) -> Document:
    if refs.count(ROLE_REF) != 1 or identity.chief_refs(refs) != [conversation]:
        others = [ref for ref in refs if not ref.startswith(("system-role:", *CHIEF_PREFIXES))]
        refs = [ROLE_REF, f"chief-of-staff:{conversation}", *others]
    binding = {"id": RESIDENT_ID, "active_thread_id": resident, "refs": refs}
    if document:
        return document.with_fields(binding)
    fields = {"id": RESIDENT_ID, "type": "task", "status": "doing", "next_actor": "agent", **binding}
    return Document.new({**fields, "vault_format": identity.VAULT_FORMAT}, "Resident Pulse").with_lines(_BINDING_NOTE)
