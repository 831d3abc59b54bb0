"""Which of an IMAP account's folders are read, and what each says about the mail in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.imap import BlindSpot, FolderListing, ImapFolder, ImapSettings
from adapters.sources.mail.folders import is_discarded, is_named, is_sent, shown_name

_HOLDS_NO_MAIL = {b"\\noselect", b"\\nonexistent"}
_DISCARDED = {b"\\drafts", b"\\junk", b"\\trash"}
_PREFIX = re.compile(r"^(?:inbox|\[[^/]*\])/", re.IGNORECASE)
"""Some servers keep every folder below INBOX, and Gmail keeps its own below [Gmail]."""
_ARCHIVE = re.compile(
    r"(?:archi(?:ves?|ved|v|viert|vés|ef|vo|vados?|vio|wum)|gearchiveerd|arquiv(?:o|ados?)|arkiv|arkisto|архив)"
    r"(?:[ _-]?\d+)?"
)
_ALL_MAIL = re.compile(r"all mail|tous les messages|alle nachrichten|alle e-mail")


@dataclass(frozen=True, slots=True)
class FolderPlan:
    folders: Sequence[ImapFolder]
    """Every folder that Pulse may look in: Sent first, then the others that are polled."""
    unwanted: Sequence[ImapFolder]
    """Drafts, junk, trash and what the owner excluded."""
    blind_spots: Sequence[BlindSpot]


def plan_folders(listing: FolderListing, settings: ImapSettings, *, is_gmail: bool) -> FolderPlan:
    wanted: list[ImapFolder] = []
    unwanted: list[ImapFolder] = []
    for flags, separator, on_server in listing:
        lowered = {flag.lower() for flag in flags}
        if lowered & _HOLDS_NO_MAIL:
            continue
        path = on_server.replace(separator.decode(), "/") if separator else on_server
        name = unicodedata.normalize("NFC", path)
        discarded = bool(lowered & _DISCARDED) or is_discarded(name)
        folder = _folder(on_server, name, lowered, settings, discarded=discarded)
        if (discarded and not folder.polled) or is_named(settings.exclude_folders, name):
            unwanted.append(folder)
        else:
            wanted.append(folder)
    _check_named(settings, [folder.name for folder in wanted + unwanted])
    wanted.sort(key=lambda folder: (not folder.polled, not folder.sent, folder.shows_all, folder.name))
    return FolderPlan(wanted, unwanted, _blind_spots(wanted + unwanted, settings, is_gmail))


def _folder(on_server: str, name: str, flags: set[bytes], settings: ImapSettings, *, discarded: bool) -> ImapFolder:
    # Only the top level counts: "Shared/Ana/Sent" is not the owner's.
    top, _, below = _PREFIX.sub("", name).partition("/")
    # Also beside a flagged one, since each mail program may keep its own.
    the_sent = b"\\sent" in flags or is_named(settings.sent, name) or (not below and is_sent(top))
    shows_all = b"\\all" in flags or (not below and bool(_ALL_MAIL.fullmatch(top.lower())))
    archive = shows_all or b"\\archive" in flags or bool(_ARCHIVE.fullmatch(top.lower()))
    asked_for = is_named([pattern for pattern in settings.folders if not (discarded and "*" in pattern)], name)
    polled = name.upper() == "INBOX" or the_sent or asked_for or (archive and not discarded)
    return ImapFolder(on_server, name, polled, sent=the_sent or is_sent(top), shows_all=shows_all)


def _blind_spots(listed: Sequence[ImapFolder], settings: ImapSettings, is_gmail: bool) -> list[BlindSpot]:
    """Return what the server does not show. What the owner has excluded is not missed."""
    has_sent = any(folder.sent and folder.polled for folder in listed) or is_named(settings.exclude_folders, "Sent")
    has_all = any(folder.shows_all for folder in listed) or is_named(settings.exclude_folders, "All Mail")
    spots = []
    if not has_sent:
        spots.append(BlindSpot.SENT_IS_HIDDEN if is_gmail and has_all else BlindSpot.NO_SENT)
    if is_gmail and not has_all:
        spots.append(BlindSpot.NO_ALL_MAIL)
    return spots


def _check_named(settings: ImapSettings, names: list[str]) -> None:
    """Refuse a misspelt folder, which must not pass for a quiet one."""
    for key, patterns in (("sent", settings.sent), ("folders", settings.folders)):
        for pattern in patterns:
            if not any(is_named([pattern], name) for name in names):
                cause = f"the server has no folder “{shown_name(pattern)}”"
                raise SourceError(Outcome.TOOL_ABSENT, cause, f"Correct {key}= to the name in your mail program.")
