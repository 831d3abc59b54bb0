"""The two proofs: that this run is the vault's resident, and that the conversation is its Chief of Staff."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import UUID

from canon.errors import BadInputError, StorageError
from canon.kinds import RESIDENT_ID, TERMINAL, Kind, as_list, describe
from canon.markdown.document import Document
from canon.state import Space
from canon.store import Canon
from pulse.errors import IdentityError
from pulse.home import Home
from pulse.home.config_file import write_private

RESIDENT_PATH = f"tasks/{RESIDENT_ID}.md"
ROLE_REF = "system-role:resident-pulse"
CHIEF_PREFIXES = ("chief-of-staff:", "codex-chief-of-staff:")
VAULT_FORMAT = 1
CONVERSATIONS = Space("conversation", bool)
"""The ids of the conversations that this home has had."""
RESIDENT = Space("resident", str)

_REPAIR = "Run `pulse register` to repair it."
TAKE_OVER = "To make this host the resident, run `pulse register --takeover`."


@dataclass(frozen=True, slots=True)
class Registration:
    """What `pulse register` leaves in the home."""

    id: str
    place: str
    version: int = 1

    @classmethod
    def of(cls, home: Home) -> "Registration | None":
        try:
            return cls(**json.loads(home.registration_path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def save(self, home: Home) -> None:
        write_private(home.registration_path, json.dumps(asdict(self)))


def as_uuid(text: object) -> str | None:
    try:
        return str(UUID(str(text).strip()))
    except ValueError:
        return None


def place_of(home: Home) -> str:
    """Return a digest of this machine and this folder. A copy of the home has another."""
    return hashlib.sha256(_machine_id() + os.fsencode(home.path.resolve())).hexdigest()[:32]


def resident_id(home: Home) -> str:
    """Return the id that this run claims: PULSE_RESIDENT_ID, or else the home's registration."""
    chosen = os.environ.get("PULSE_RESIDENT_ID")
    if chosen is not None:
        if found := as_uuid(chosen):
            return found
        raise IdentityError(f"PULSE_RESIDENT_ID is {chosen!r}, which is not a UUID.", "Correct it, or unset it.")
    registration = Registration.of(home)
    if registration and (found := as_uuid(registration.id)):
        return found
    raise IdentityError("This home is not registered.", "Run `pulse register`.")


def prove_place(home: Home) -> None:
    """Raise IdentityError if the home was moved or copied since it was registered."""
    registration = Registration.of(home)
    if registration and registration.place != place_of(home):
        raise IdentityError("This home was registered on another machine or in another folder.", TAKE_OVER)


def prove(canon: Canon, resident: str) -> str:
    """Check the resident Task's file, and return the Chief of Staff conversation's id. Writes nothing to the vault."""
    path, text = resident_file(canon)
    if text is None:
        raise IdentityError(f"The resident Task, {path}, is missing.", _REPAIR)
    try:
        check_format(canon, text)
        fields = describe(path, text, Kind.RESIDENT).fields
    except BadInputError as error:
        raise IdentityError(f"{path} cannot be read: {error}.", _REPAIR) from None
    refs = as_list(fields.get("refs"))
    bound = as_uuid(fields.get("active_thread_id"))
    chiefs = chief_refs(refs)
    if bound and bound != resident:
        fix = f"If that is as it should be, stop waking this one. {TAKE_OVER}"
        raise IdentityError("Another resident keeps this vault.", fix)
    if bound is None:
        raise IdentityError(f"{path} names no resident in `active_thread_id`.", _REPAIR)
    if fields["status"] in TERMINAL:
        raise IdentityError(f"{path} is marked {fields['status']}.", _REPAIR)
    if refs.count(ROLE_REF) != 1:
        raise IdentityError(f"{path} must have exactly one ref `{ROLE_REF}`.", _REPAIR)
    if len(chiefs) != 1 or chiefs[0] in (None, resident):
        cause = f"{path} must have exactly one ref `chief-of-staff:<uuid>`, with a UUID of its own."
        raise IdentityError(cause, _REPAIR)
    if not canon.state.get(CONVERSATIONS, str(chiefs[0])):
        raise IdentityError(f"{path} names a Chief of Staff conversation that this home does not have.", _REPAIR)
    return str(chiefs[0])


@contextmanager
def as_resident(home: Home) -> Iterator[Canon]:
    """Open the home's canon, once both identities are proved."""
    resident = resident_id(home)
    with home.open() as canon:
        prove_place(home)
        prove(canon, resident)
        yield canon


def proved_conversation(canon: Canon) -> str | None:
    """Return the id of the conversation that this home last registered with."""
    return canon.state.get(RESIDENT, "conversation")


def remember_conversation(canon: Canon, conversation: str) -> None:
    canon.state.put(CONVERSATIONS, conversation, True)
    canon.state.put(RESIDENT, "conversation", conversation)


def chief_refs(refs: list[str]) -> list[str | None]:
    """Return the UUID of each Chief of Staff ref, or None for one that holds none."""
    return [as_uuid(ref.partition(":")[2]) for ref in refs if ref.startswith(CHIEF_PREFIXES)]


def resident_file(canon: Canon) -> tuple[str, str | None]:
    """Return the resident Task's path and the text in that file, which is None if it is missing."""
    for looked_again in (False, True):
        record = canon.records.named(Kind.RESIDENT, RESIDENT_ID)
        path = record.path if record else RESIDENT_PATH
        content = canon.vault.read(path)
        if content is not None:
            return path, content.decode(errors="replace")
        if not looked_again:
            canon.scan()  # It may have been renamed, or the whole vault may be gone.
    return path, None


def check_format(canon: Canon, resident_text: str) -> None:
    declared = str(Document(resident_text).fields.get("vault_format"))
    if declared.isdecimal() and int(declared) > VAULT_FORMAT:
        raise StorageError(f"The vault at {canon.vault.root} has format {declared}, from a newer Pulse. Upgrade Pulse.")


def _machine_id() -> bytes:
    if sys.platform == "darwin":
        import ctypes

        # A Mac's host name changes with the network, so ask gethostuuid(3).
        uuid = ctypes.create_string_buffer(16)
        wait = (ctypes.c_long * 2)(5, 0)
        ctypes.CDLL(None).gethostuuid(uuid, wait)
        return uuid.raw
    path = Path("/etc/machine-id")
    machine_id = path.read_bytes().strip() if path.exists() else b""
    return machine_id or os.uname().nodename.encode()
