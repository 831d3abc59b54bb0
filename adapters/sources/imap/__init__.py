"""What Pulse knows of an IMAP account: its settings, the folders that are read, and how far each has been read.

The client and the mail parser are loaded only by the calls in `source` that need them.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from adapters.sources.contract import AnyCase, LocalPath, Names, Outcome, Settings, SourceError
from adapters.sources.items import digest
from adapters.sources.mail.folders import is_discarded, is_named, is_sent, shown_name

MICROSOFT_HINT = "Outlook.com and Microsoft 365 take no password over IMAP: use the kind outlook-mail"

_MICROSOFT_HOST = re.compile(r".+\.(?:office365|office|outlook)\.com")
_HOST_NAME = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63}){0,20}")
_PLAIN_PORT = 143
_TLS_PORT = 993

FolderListing = Sequence[tuple[Sequence[bytes], bytes | None, str]]
"""The flags, separator and name of each folder."""

_HOLDS_NO_MAIL = {b"\\noselect", b"\\nonexistent"}
_DISCARDED = {b"\\drafts", b"\\junk", b"\\trash"}
_ARCHIVES = {b"\\all", b"\\archive"}
_PREFIX = re.compile(r"^(?:inbox|\[[^/]*\])/", re.IGNORECASE)
"""Some servers keep every folder below INBOX, and Gmail keeps its own below [Gmail]."""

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
    """Read besides Inbox and Sent."""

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
    archive: bool
    """Where the earlier mail of a thread may have gone."""
    shows_all: bool
    """It repeats the mail of every other folder, drafts included."""


class Position(NamedTuple):
    """Every mail below `next_uid` has been delivered or passed over, except those that are `waiting`."""

    validity: int
    next_uid: int = 1
    waiting: tuple[int, ...] = ()
    """Held back for a later batch, because UIDs do not follow dates and older mail goes first."""


Positions = dict[ImapFolder, Position]


def choose_folders(listing: FolderListing, settings: ImapSettings) -> list[ImapFolder]:
    """Return every folder that Pulse may look in: Sent first, then the others that are polled, then archives."""
    listed = list(_selectable(listing))
    _check_named(settings, [name for _, name, _ in listed])
    sent_is_flagged = any(b"\\sent" in flags for _, _, flags in listed)
    folders = []
    for on_server, name, flags in listed:
        # Only the top level counts: "Shared/Ana/Sent" is not the owner's.
        top, _, below = _PREFIX.sub("", name).partition("/")
        the_sent = b"\\sent" in flags or is_named(settings.sent, name)
        the_sent = the_sent or (not sent_is_flagged and not below and is_sent(top))
        discarded = bool(flags & _DISCARDED) or is_discarded(name)
        asked_for = is_named([pattern for pattern in settings.folders if not (discarded and "*" in pattern)], name)
        polled = name.upper() == "INBOX" or the_sent or asked_for
        if (discarded and not polled) or is_named(settings.exclude_folders, name):
            continue
        archive = bool(flags & _ARCHIVES) or (not below and top.lower() in ("archive", "archives"))
        sent = the_sent or is_sent(top)
        folders.append(ImapFolder(on_server, name, polled, sent, archive, shows_all=b"\\all" in flags))
    return sorted(folders, key=lambda folder: (not folder.polled, not folder.sent, not folder.archive, folder.name))


def dump_cursor(positions: Positions) -> str:
    return ";".join(
        " ".join([digest(folder.on_server), *(f"{number:x}" for number in (at.validity, at.next_uid, *at.waiting))])
        for folder, at in positions.items()
    )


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


def _selectable(listing: FolderListing) -> Iterator[tuple[str, str, set[bytes]]]:
    for flags, separator, on_server in listing:
        name = on_server.replace(separator.decode(), "/") if separator else on_server
        lowered = {flag.lower() for flag in flags}
        if not lowered & _HOLDS_NO_MAIL:
            yield on_server, unicodedata.normalize("NFC", name), lowered


def _check_named(settings: ImapSettings, names: list[str]) -> None:
    """Refuse a misspelt folder, which must not pass for a quiet one."""
    for key, patterns in (("sent", settings.sent), ("folders", settings.folders)):
        for pattern in patterns:
            if not any(is_named([pattern], name) for name in names):
                cause = f"the server has no folder “{shown_name(pattern)}”"
                raise SourceError(Outcome.TOOL_ABSENT, cause, f"Correct {key}= to the name in your mail program.")
