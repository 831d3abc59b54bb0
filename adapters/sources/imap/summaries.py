"""What is known of each mail before it is downloaded, and which of All Mail's are to be read there."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from adapters.sources.contract import Visit
from adapters.sources.imap import BlindSpot, ImapFolder
from adapters.sources.imap.folders import FolderPlan
from adapters.sources.imap.searches import alternatives, day_before, header_terms
from adapters.sources.imap.session import FetchReply, Session, section
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail.folders import folder_name, is_named
from adapters.sources.mail.headers import Headers

_SUMMARY_HEADERS = "BODY.PEEK[HEADER.FIELDS (FROM DATE MESSAGE-ID REFERENCES IN-REPLY-TO RECEIVED)]"
_GMAIL_ITEMS = ("X-GM-LABELS", "X-GM-THRID")
_LAST_YEAR = 2037
"""Servers cannot be relied on to search for a later date."""

WHOLE_BYTES = 96 * 1024
"""A mail up to this size comes whole, which is quicker than asking for its parts."""


@dataclass(frozen=True, slots=True, kw_only=True)
class MailSummary:
    """The little of a mail that places it in time and in its thread, had without downloading it."""

    folder: ImapFolder
    uid: int
    size: int | None = field(compare=False)
    arrived: datetime = field(compare=False)
    at: datetime = field(compare=False)
    """Its date, else its arrival."""
    received: datetime | None = field(default=None, compare=False)
    """When a server took delivery of it, if one says so. Unlike its arrival, that outlasts a copy."""
    sent: bool = field(compare=False)
    """The server vouches that the owner sent it."""
    labels: tuple[str, ...] | None = field(default=None, compare=False)
    """Gmail's. None on any other server."""
    gmail_thread: int | None = field(default=None, compare=False)
    name: str = field(default="", compare=False)
    """Its Message-ID."""
    ancestors: tuple[str, ...] = field(default=(), compare=False)
    """The Message-IDs that it refers to: the root of its thread first, and its parent last."""

    @property
    def comes_whole(self) -> bool:
        return self.size is not None and self.size <= WHOLE_BYTES

    @property
    def identity(self) -> object:
        """What the copies of one mail share."""
        return (self.name, self.at) if self.name else self

    @property
    def order(self) -> tuple[datetime, int, bool, bool, int]:
        """Its place in time. Copying a mailbox resets arrivals, so the date leads, unless it lies in the future."""
        return min(self.at, self.arrived), len(self.ancestors), not self.sent, self.folder.shows_all, self.uid


class SummaryCache:
    """Fetches each summary once in a wake."""

    def __init__(self, visit: Visit, plan: FolderPlan, excluded: Sequence[str]) -> None:
        self._visit = visit
        self._excluded = excluded
        self._sent_is_hidden = BlindSpot.SENT_IS_HIDDEN in plan.blind_spots
        self._overruling = [*(folder for folder in plan.folders if folder.sent and folder.polled), *plan.unwanted]
        """The folders whose mail is not read from All Mail: it is read there, as the owner's, or not at all."""
        self._known: dict[tuple[ImapFolder, int], MailSummary] = {}

    def at(self, session: Session, folder: ImapFolder, uids: Sequence[int]) -> list[MailSummary]:
        """Return the summaries of these mails. One that is gone, or is not to be read in this folder, is left out."""
        found = self._fetch(session, folder, uids)
        if not folder.shows_all:
            return found
        elsewhere = self._overruled(session, [mail for mail in found if mail.labels is None])
        return [mail for mail in found if mail.identity not in elsewhere and not self._has_overruling_label(mail)]

    def _has_overruling_label(self, mail: MailSummary) -> bool:
        """Whether Gmail also has it in Sent, Drafts or an excluded folder. Its drafts have no \\Draft flag."""
        labels = mail.labels or ()
        if "\\Draft" in labels or ("\\Sent" in labels and not mail.sent):
            return True
        return any(is_named(self._excluded, label.replace("\\Inbox", "INBOX")) for label in labels)

    def _overruled(self, session: Session, mails: Sequence[MailSummary]) -> set[object]:
        """Return the identities of those that also lie in an overruling folder, on a server that has no labels."""
        if not mails:
            return set()
        terms = sorted({term for mail in mails if mail.name for term in header_terms(mail.name, "Message-ID")})
        since = day_before(min(mail.order[0] for mail in mails))
        found: set[object] = set()
        for folder in self._overruling:
            for criteria in alternatives(terms):
                uids = session.search(folder, "SINCE", since, *criteria)
                found.update(copy.identity for copy in self._fetch(session, folder, uids))
        return found

    def _fetch(self, session: Session, folder: ImapFolder, uids: Sequence[int]) -> list[MailSummary]:
        items = ("INTERNALDATE", "RFC822.SIZE", *(_GMAIL_ITEMS if session.is_gmail else ()), _SUMMARY_HEADERS)
        new = [uid for uid in uids if (folder, uid) not in self._known]
        for uid, reply in session.fetch(folder, new, items).items():
            self._known[folder, uid] = self._read(folder, uid, reply)
        return [self._known[folder, uid] for uid in uids if (folder, uid) in self._known]

    def _read(self, folder: ImapFolder, uid: int, reply: FetchReply) -> MailSummary:
        arrived = (reply.get(b"INTERNALDATE") or self._visit.now).astimezone(UTC)
        labels = _labels(reply)
        summary = MailSummary(
            folder=folder,
            uid=uid,
            size=reply.get(b"RFC822.SIZE"),
            arrived=arrived,
            at=arrived,
            sent=folder.sent or (self._sent_is_hidden and "\\Sent" in (labels or ())),
            labels=labels,
            gmail_thread=reply.get(b"X-GM-THRID"),
        )
        try:
            headers = Headers(section(reply, "HEADER"))
        except UnreadableItemError:
            return summary  # Its download reports what is wrong.
        date = headers.date(self._visit.owner.zone)
        return replace(
            summary,
            at=date if date and date.year <= _LAST_YEAR else arrived,
            received=headers.received_at(self._visit.owner.zone),
            name=next(iter(headers.message_ids("message-id")), ""),
            ancestors=tuple(dict.fromkeys([*headers.message_ids("references"), *headers.message_ids("in-reply-to")])),
        )


def _labels(reply: FetchReply) -> tuple[str, ...] | None:
    if b"X-GM-LABELS" not in reply:
        return None
    # The client turns a label of digits into a number.
    written = (one.decode(errors="replace") if isinstance(one, bytes) else str(one) for one in reply[b"X-GM-LABELS"])
    return tuple(folder_name([label]) for label in written)
