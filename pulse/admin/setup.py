"""Set-up and repair: creates a home and a vault, and is the only code that binds one to the other."""

import os
import re
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError

from canon.errors import BadInputError
from canon.kinds import RESIDENT_ID, TERMINAL, Kind, describe
from canon.markdown.document import Document
from canon.store import Canon, Change
from pulse.config import CONFIG_VERSION, Config, explain, zone_name
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, config_file, identity
from pulse.home.identity import CHIEF_PREFIXES, RESIDENT_PATH, ROLE_REF, TAKE_OVER, Registration, as_uuid
from pulse.home.starters import STARTERS

VAULT_FILES = (RESIDENT_PATH, *STARTERS)
_BINDING_NOTE = (
    "\nThis Task binds the vault to one Pulse and its conversation. If it is damaged, run `pulse register`.\n"
)


def host_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return zone_name(get_localzone_name() or "")
    except (LookupError, ValueError, OSError):
        return "Europe/Brussels"


def chosen_config(home: Home, vault: Path, owner: str, addresses: list[str], zone: str | None) -> Config:
    """Check the owner's choices, and write nothing yet."""
    person = {"name": owner, "addresses": addresses, "timezone": zone or host_zone()}
    try:
        config = Config.model_validate(
            {"version": CONFIG_VERSION, "vault": vault.expanduser().resolve(), "owner": person}
        )
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None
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
    """Run again on the same vault, it updates who the owner is and keeps every other setting."""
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
        document = _sound(canon, path, text)
        bound, refs = _binding(canon, document, text)
        resident = _choose_resident(home, bound, takeover)
        conversation = _choose_conversation(canon, refs, resident)
        home.keyed_hash("")  # Makes the key now, so that no wake has to.
        Registration(resident, identity.place_of(home)).save(home)
        before = canon.db.seq
        with canon.transaction():
            identity.remember_conversation(canon, conversation)
            record = canon.find(path)
            repaired = Change(
                path, record.revision if record else 0, _bound(document, resident, conversation, refs).text
            )
            starters = [Change(name, 0, starter) for name, starter in STARTERS.items() if not canon.find(name)]
            canon.commit([repaired, *starters], author="pulse", why="registered")
        canon.read_back(before)
        canon.vault.prove_writable()
        return resident, identity.prove(canon, resident)


def _sound(canon: Canon, path: str, text: str | None) -> Document | None:
    if text is None:
        return None
    try:
        identity.check_format(canon, text)
        document = Document(text)
        try:
            closed = describe(path, text, Kind.RESIDENT).fields["status"] in TERMINAL
        except BadInputError:
            closed = True
        document = document.with_fields({"status": "doing"}) if closed else document
        describe(path, document.text, Kind.RESIDENT)
    except BadInputError:
        return None
    return document


def _binding(canon: Canon, document: Document | None, text: str | None) -> tuple[str | None, list[str]]:
    """Whom the vault is bound to, and the Task's refs. Damage to the file does not free it for the taking."""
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
    else:
        # A copied home takes a new id, or the original would go on speaking too.
        kept = registration and registration.place == identity.place_of(home) and as_uuid(registration.id)
        resident = kept or str(uuid4())
    if bound not in (None, resident) and not takeover:
        raise IdentityError("Another resident keeps this vault.", TAKE_OVER)
    return resident


def _choose_conversation(canon: Canon, refs: list[str], resident: str) -> str:
    named = [chief for chief in identity.chief_refs(refs) if chief and chief != resident]
    proved = identity.proved_conversation(canon)
    return str(proved or next(iter(named), None) or uuid4())


def _bound(document: Document | None, resident: str, conversation: str, refs: list[str]) -> Document:
    if refs.count(ROLE_REF) != 1 or identity.chief_refs(refs) != [conversation]:
        others = [ref for ref in refs if not ref.startswith(("system-role:", *CHIEF_PREFIXES))]
        refs = [ROLE_REF, f"chief-of-staff:{conversation}", *others]
    binding = {"id": RESIDENT_ID, "active_thread_id": resident, "refs": refs}
    if document:
        return document.with_fields(binding)
    fields = {"id": RESIDENT_ID, "type": "task", "status": "doing", "next_actor": "agent", **binding}
    return Document.new({**fields, "vault_format": identity.VAULT_FORMAT}, "Resident Pulse").with_lines(_BINDING_NOTE)
