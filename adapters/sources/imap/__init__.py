"""What Pulse knows of an IMAP account: its settings, its folders, and how far each has been read.

The client and the mail parser are loaded only by the calls in `source` that need them.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from adapters.sources.contract import AnyCase, LocalPath, Names, Settings
from adapters.sources.items import digest

MICROSOFT_HINT = "Outlook.com and Microsoft 365 take no password over IMAP: use the kind outlook-mail"

_MICROSOFT_HOST = re.compile(r".+\.(?:office365|office|outlook)\.com")
_HOST_NAME = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63}){0,20}")
_PLAIN_PORT = 143
_TLS_PORT = 993

FolderListing = Sequence[tuple[Sequence[bytes], bytes | None, str]]
"""The flags, separator and name of each folder."""

_PROVIDER_HOSTS = {"gmail": "imap.gmail.com", "icloud": "imap.mail.me.com", "fastmail": "imap.fastmail.com"}
_PROVIDER_DOMAINS = re.compile(
    r"(?P<gmail>(?:gmail|googlemail)\.com)|(?P<icloud>(?:icloud|me|mac)\.com)|"
    r"(?P<fastmail>fastmail(?:\.com?)?\.[a-z]{2,3})|(?P<microsoft>(?:outlook|hotmail|live|msn)(?:\.com?)?\.[a-z]{2,3})"
)
_PASSWORD_HINTS = {
    "gmail": "Gmail needs an app password, from myaccount.google.com/apppasswords",
    "icloud": "iCloud needs an app-specific password, from Sign-In and Security at account.apple.com",
    "fastmail": "Fastmail needs an app password, from Privacy & Security in its settings",
    "microsoft": MICROSOFT_HINT,
}


class ImapSettings(Settings):
    user: str
    host: Annotated[str, AnyCase] = ""
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    preset: Annotated[Literal["gmail", "icloud", "fastmail"] | None, AnyCase] = None
    security: Annotated[Literal["tls", "starttls", "plain"] | None, AnyCase] = None
    ca_file: LocalPath | None = None
    sent: Names = ()
    """Folders of the owner's sent mail, besides the one that is found."""
    folders: Names = ()
    """Read besides Inbox, Sent and the archive."""

    @field_validator("user")
    @classmethod
    def _is_one_line(cls, user: str) -> str:
        user = user.strip()
        if not user or not user.isprintable():
            raise ValueError("it must be your login name, which is usually your address")
        return user

    @field_validator("host")
    @classmethod
    def _is_only_a_host(cls, host: str) -> str:
        host = host.strip("[]").removesuffix(".")
        if not (_HOST_NAME.fullmatch(host) or _address(host)):
            raise ValueError("it must be the server's name alone, as in imap.example.org, with any port in port=")
        return host

    @model_validator(mode="after")
    def _names_a_safe_server(self) -> Self:
        if _MICROSOFT_HOST.fullmatch(self.host) or (self._provider == "microsoft" and not self.server):
            raise ValueError(MICROSOFT_HINT)
        if not self.server:
            raise ValueError("`host` is missing: name your IMAP server, or set preset= to gmail, icloud or fastmail")
        address = _address(self.server)
        if self.security == "plain" and not (address and address.is_loopback):
            raise ValueError("security=plain would expose your password, so it needs a host such as 127.0.0.1")
        return self

    @property
    def server(self) -> str:
        if self.host == "localhost" and self.security == "plain":
            return "127.0.0.1"  # A name could be made to lead off this machine.
        return self.host or _PROVIDER_HOSTS.get(self._provider, "")

    @property
    def protection(self) -> str:
        return self.security or ("starttls" if self.port == _PLAIN_PORT else "tls")

    @property
    def server_port(self) -> int:
        return self.port or (_TLS_PORT if self.protection == "tls" else _PLAIN_PORT)

    @property
    def is_gmail(self) -> bool:
        return self._provider == "gmail"

    @property
    def password_hint(self) -> str | None:
        return _PASSWORD_HINTS.get(self._provider)

    @property
    def _provider(self) -> str:
        """The provider that the preset, the host or the user's domain names, or ""."""
        by_host = next((name for name, host in _PROVIDER_HOSTS.items() if host == self.host), "")
        domain = _PROVIDER_DOMAINS.fullmatch(self.user.partition("@")[2].lower())
        return self.preset or by_host or (str(domain.lastgroup) if domain else "")


@dataclass(frozen=True, slots=True)
class ImapFolder:
    on_server: str
    name: str
    """Its path, as in "Work/Clients", whatever the server's separator."""
    polled: bool
    sent: bool
    shows_all: bool
    """It repeats the mail of every other folder, drafts included."""


class BlindSpot(StrEnum):
    """A folder that Pulse needs and the server does not list. The cursor names each, for `pulse doctor` to find."""

    NO_SENT = "no-sent"
    SENT_IS_HIDDEN = "sent-is-hidden"
    NO_ALL_MAIL = "no-all-mail"

    @property
    def loses_mail(self) -> bool:
        return self is not BlindSpot.SENT_IS_HIDDEN

    @property
    def explanation(self) -> str:
        """Sentences that say what is not read, and what to do."""
        in_gmail = "In Gmail, turn on “Show in IMAP” for it under Settings > Labels."
        if self is BlindSpot.NO_ALL_MAIL:
            return f"Gmail does not show All Mail, so mail that you archive before a wake is not read. {in_gmail}"
        if self is BlindSpot.SENT_IS_HIDDEN:
            return f"Gmail shows no Sent folder, so your own mail is known only by its label in All Mail. {in_gmail}"
        return (
            "The server shows no Sent folder, so your promises and answers are not read. Name it with sent=, "
            f"or set exclude_folders=Sent if you send nothing from there. {in_gmail}"
        )


class Position(NamedTuple):
    """Every mail below `next_uid` has been delivered or passed over, except those that are `waiting`."""

    validity: int
    next_uid: int = 0
    """0 for a folder that has not been read yet."""
    waiting: tuple[int, ...] = ()
    """Held back for a later batch, because UIDs do not follow dates and older mail goes first."""


Positions = dict[ImapFolder, Position]


def dump_cursor(positions: Positions, blind_spots: Sequence[BlindSpot]) -> str:
    entries = [
        " ".join([digest(folder.on_server), *(f"{number:x}" for number in (at.validity, at.next_uid, *at.waiting))])
        for folder, at in positions.items()
    ]
    return ";".join([*entries, *blind_spots])


def blind_spots_in(cursor: str | None) -> list[BlindSpot]:
    entries = (cursor or "").split(";")
    return [spot for spot in BlindSpot if spot in entries]


def load_cursor(cursor: str | None, ends: Positions) -> Positions:
    """Return where to start in each folder. One that is new, renumbered or restored to an earlier state starts over."""
    written = {name: numbers for name, _, numbers in (entry.partition(" ") for entry in (cursor or "").split(";"))}
    starts = {folder: Position(end.validity) for folder, end in ends.items()}
    for folder, end in ends.items():
        numbers = written.get(digest(folder.on_server), "").split()
        with suppress(ValueError):
            validity, next_uid, *waiting = (int(number, 16) for number in numbers)
            if validity == end.validity and next_uid <= end.next_uid:
                starts[folder] = Position(validity, next_uid, tuple(waiting))
    return starts


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
