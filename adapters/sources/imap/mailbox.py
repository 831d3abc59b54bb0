"""Reads an IMAP account's mail in one wake: the next batch, the context of replies, and one mail again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.message import Message as MimeHeaders
from email.parser import BytesHeaderParser
from functools import cached_property
from typing import Any

from adapters.sources.contract import BATCH_SIZE, Batch, Outcome, Owner, SetAside, SourceError, Visit
from adapters.sources.imap import ImapFolder, Position, Positions, dump_cursor
from adapters.sources.imap.folders import FolderPlan
from adapters.sources.imap.searches import day_after, day_before
from adapters.sources.imap.session import RETRIED, FetchReply, Session, section
from adapters.sources.imap.summaries import WHOLE_BYTES, MailSummary, SummaryCache
from adapters.sources.imap.threads import ImapThreads
from adapters.sources.items import Message
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import HEAD_BYTES, check_mime
from adapters.sources.mail.body import CALENDAR_BYTES, STUB_BYTES
from adapters.sources.mail.folders import shown_name
from adapters.sources.mail.parse import Mail, parse_mail

_LOAD_BYTES = 512 * 1024
_REFUSED = "the server would not give it"
_MESSAGE_ID = re.compile(r"[\da-f]{16}([\da-f]{1,8})")
"""An id is the mail's key and then its date, by which it is found in whatever folder it has been moved to."""

_LOOKAHEAD = 1000
"""Of each folder, this many unread mails are put in order at a time, which bounds a poll's work and the cursor."""

_OPENING_BYTES = 8192
"""This much of the body goes into the key of a mail that has no Message-ID."""
_TEXT_BYTES = {"text/plain": 1024 * 1024, "text/html": 1024 * 1024, "text/calendar": CALENDAR_BYTES}
"""Enough for more than MAX_TEXT_CHARS once decoded, so that a text that is cut gets its mark."""
_ALL_TEXT_BYTES = 2 * 1024 * 1024
_STUB_BYTES = 2 * STUB_BYTES
"""A plain part up to this size may be a stub, so its HTML is needed too. A server counts two bytes for a line end."""
_ITEMS_PER_COMMAND = 100

_Downloaded = Mail | SetAside | None
"""None for a mail that is gone, or that is not to be read in that folder."""


@dataclass
class _OutlinePart:
    number: str
    size: int = 0
    children: list["_OutlinePart"] = field(default_factory=list)
    header: bytes = b""
    content: bytes = b""

    @cached_property
    def mime(self) -> MimeHeaders:
        return BytesHeaderParser().parsebytes(self.header)

    def descendants(self) -> Iterator["_OutlinePart"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def as_bytes(self) -> bytes:
        if not self.children:
            return self.header + self.content
        line = b"\r\n--" + self.mime.get_boundary("").encode(errors="replace")
        return self.header + b"".join(line + b"\r\n" + child.as_bytes() for child in self.children) + line + b"--\r\n"


class ImapMailbox:
    def __init__(self, visit: Visit, plan: FolderPlan, excluded: Sequence[str]) -> None:
        self._visit = visit
        self._plan = plan
        self._summaries = SummaryCache(visit, plan, excluded)
        self._downloads = _DownloadCache(visit.owner)
        self._threads = ImapThreads(self._summaries)
        self.origins: dict[str, MailSummary] = {}
        """Where each message that was handed out lies, by its id."""

    def batch(self, session: Session, starts: Positions, ends: Positions, marks: Mapping[str, str]) -> Batch:
        ahead = {folder: self._look_ahead(session, folder, starts[folder], ends[folder]) for folder in ends}
        unread = sorted((mail for found, _ in ahead.values() for mail in found), key=lambda mail: mail.order)
        # A folder whose lookahead was mostly stale may yet hold mail older than the other folders' next.
        in_view = all(len(found) >= BATCH_SIZE or reach == ends[key].next_uid for key, (found, reach) in ahead.items())
        read: dict[MailSummary, _Downloaded] = {}
        for load in _in_loads(unread[:BATCH_SIZE] if in_view else []):
            read |= self._downloads.of(session, load)
            if session.half_spent:
                break
        if read and all(isinstance(item, SetAside) and item.cause == _REFUSED for item in read.values()):
            # The fault may be the server's, and transient. A mail is given up only when its neighbour can be had.
            raise SourceError(Outcome.PROVIDER_FAILED, "the server would not give any of the new mail", RETRIED)
        positions = {
            folder: Position(ends[folder].validity, reach, tuple(mail.uid for mail in found if mail not in read))
            for folder, (found, reach) in ahead.items()
        }
        messages, new_marks = self._unseen(read, marks)
        return Batch(
            cursor=dump_cursor(positions, self._plan.blind_spots),
            marks=new_marks,
            messages=messages,
            set_aside=[item for item in read.values() if isinstance(item, SetAside)],
            more=positions != ends,
        )

    def contexts(self, session: Session, ids: Sequence[str]) -> dict[str, list[Message]]:
        replies = {message_id: self.origins[message_id] for message_id in ids}
        searched = [folder for folder in self._plan.folders if folder.polled]
        self._threads.complete(session, searched, list(replies.values()))
        earlier = {message_id: self._threads.before(reply) for message_id, reply in replies.items()}
        read = self._downloads.of(session, [summary for summaries in earlier.values() for summary in summaries])
        return {message_id: _once_each(summaries, read) for message_id, summaries in earlier.items()}

    def find(self, session: Session, message_id: str, marks: Mapping[str, str]) -> Message | None:
        if not (written := _MESSAGE_ID.fullmatch(message_id)):
            return None
        at = datetime.fromtimestamp(int(written[1], 16), UTC)
        # Arrival times are indexed, so they are tried first. Dates outlast a move to another server.
        for since, before in (("SINCE", "BEFORE"), ("SENTSINCE", "SENTBEFORE")):
            for folder in self._plan.folders:
                uids = session.search(folder, since, day_before(at), before, day_after(at))
                same_second = [summary for summary in self._summaries.at(session, folder, uids) if summary.at == at]
                for summary, mail in self._downloads.of(session, same_second).items():
                    if isinstance(mail, Mail) and mail.message.id == message_id:
                        self.origins[message_id] = summary
                        thread = marks.get(mail.message.key, "").partition(" ")[2]
                        return replace(mail.message, thread=thread or mail.message.thread)
        return None

    def _look_ahead(
        self, session: Session, folder: ImapFolder, start: Position, end: Position
    ) -> tuple[list[MailSummary], int]:
        """Return the folder's next unread mail that is not stale, and the UID before which there is no other."""
        uids = list(start.waiting)
        first = max(start.next_uid, 1)
        # A folder that is new to an old source may hold months of mail that the owner has long dealt with.
        since = self._visit.stale_before if start.next_uid else self._visit.list_from
        if first < end.next_uid:
            # Never "n:*", which matches the last mail even when that lies below n.
            span = f"{first}:{end.next_uid - 1}"
            uids += session.search(folder, "UID", span, "SINCE", day_before(since))
        reach = uids[_LOOKAHEAD] if len(uids) > _LOOKAHEAD else end.next_uid
        summaries = self._summaries.at(session, folder, uids[:_LOOKAHEAD])
        fresh = [summary for summary in summaries if (summary.received or summary.at) >= self._visit.stale_before]
        self._threads.add_new(fresh)
        return fresh, reach

    def _unseen(
        self, read: Mapping[MailSummary, object], marks: Mapping[str, str]
    ) -> tuple[list[Message], dict[str, str]]:
        """Return the messages that no earlier batch held under another UID, and marks of their link and thread."""
        mails = {summary: mail for summary, mail in read.items() if isinstance(mail, Mail)}
        thread_of = dict(mark.partition(" ")[::2] for mark in marks.values()) if mails else {}
        messages: list[Message] = []
        new_marks: dict[str, str] = {}
        for summary, mail in mails.items():
            message = mail.message
            if message.key not in marks and message.key not in new_marks:
                # A reply that names only its parent joins the parent's thread.
                thread = thread_of[mail.link] = thread_of.get(message.thread, message.thread)
                new_marks[message.key] = f"{mail.link} {thread}"
                messages.append(replace(message, thread=thread))
                self.origins[message.id] = summary
        return messages, new_marks


class _DownloadCache:
    """Downloads each mail once in a wake."""

    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._done: dict[MailSummary, _Downloaded] = {}

    def of(self, session: Session, summaries: list[MailSummary]) -> dict[MailSummary, _Downloaded]:
        new: defaultdict[ImapFolder, list[MailSummary]] = defaultdict(list)
        for summary in dict.fromkeys(summaries):
            if summary not in self._done:
                new[summary.folder].append(summary)
        for folder, wanted in new.items():
            whole = [summary.uid for summary in wanted if summary.comes_whole]
            replies = session.fetch(folder, whole, [f"BODY.PEEK[]<0.{2 * WHOLE_BYTES}>"])
            for summary in wanted:
                self._done[summary] = self._read(session, summary, replies.get(summary.uid))
        return {summary: self._done[summary] for summary in summaries}

    def _read(self, session: Session, summary: MailSummary, reply: FetchReply | None) -> _Downloaded:
        try:
            if summary.comes_whole:
                mail = self._parse(section(_checked(reply), "]"), summary)
            else:
                mail = self._large(session, summary)
        except FileNotFoundError:
            return None
        except UnreadableItemError as error:
            arrived = f"{summary.arrived:%d %b %Y at %H:%M} UTC"
            return SetAside(f"the mail that reached {shown_name(summary.folder.name)} on {arrived}", str(error))
        # It may be a draft, or scheduled. What the owner really sent is also in Sent, or labelled so.
        return None if summary.folder.shows_all and mail.message.from_owner and not summary.sent else mail

    def _large(self, session: Session, summary: MailSummary) -> Mail:
        start, outline = _download_outline(session, summary)
        mail = self._parse(start, summary, with_text=False)  # The real start gives the key that any other source would.
        words = self._parse(outline, summary).message
        message = replace(mail.message, text=words.text, has_attachment=words.has_attachment, bulk=words.bulk)
        return replace(mail, message=message)

    def _parse(self, raw: bytes, summary: MailSummary, *, with_text: bool = True) -> Mail:
        folder = summary.folder.name
        mail = parse_mail(
            raw, owner=self._owner, arrived=summary.arrived, sent=summary.sent, folder=folder, with_text=with_text
        )
        seconds = max(int(summary.at.timestamp()), 0)
        return replace(mail, message=replace(mail.message, id=f"{mail.message.key}{seconds:x}"))


def _in_loads(summaries: Iterable[MailSummary]) -> Iterator[list[MailSummary]]:
    """Yield runs of mail that each take a short time to download, even on a slow line."""
    load: list[MailSummary] = []
    size = 0
    for summary in summaries:
        load.append(summary)
        size += summary.size if summary.size and summary.comes_whole else _LOAD_BYTES
        if size >= _LOAD_BYTES:
            yield load
            load = []
            size = 0
    if load:
        yield load


def _once_each(summaries: Sequence[MailSummary], read: Mapping[MailSummary, object]) -> list[Message]:
    """Keep one copy of each mail. Of one in Sent and, delivered back, in the inbox, that is the one in Sent."""
    found: dict[object, Message] = {}
    for summary in summaries:
        mail = read[summary]
        if isinstance(mail, Mail) and (summary.identity not in found or mail.message.from_owner):
            found[summary.identity] = mail.message
    return list(found.values())


def _download_outline(session: Session, summary: MailSummary) -> tuple[bytes, bytes]:
    """Return the start of a large mail, and its MIME headers with only the parts that hold words or a calendar."""
    first = ["BODYSTRUCTURE", f"BODY.PEEK[HEADER]<0.{HEAD_BYTES}>", f"BODY.PEEK[TEXT]<0.{_OPENING_BYTES}>"]
    try:
        reply = _fetch_items(session, summary, first)
        root = _part_tree(reply[b"BODYSTRUCTURE"], ())
    except (LookupError, TypeError, ValueError, RecursionError):
        raise UnreadableItemError("the server could not describe its parts") from None
    root.header = section(reply, "HEADER")
    start = root.header + section(reply, "TEXT")
    parts = list(root.descendants())
    check_mime(parts=len(parts))
    reply = _fetch_items(session, summary, [f"BODY.PEEK[{part.number}.MIME]" for part in parts])
    for part in parts:
        part.header = section(reply, f"{part.number}.MIME]")
    calendars = [part for part in (root, *parts) if part.mime.get_content_type() == "text/calendar"]
    _download_contents(session, summary, [*_with_words(root), *calendars])
    return start, root.as_bytes()


def _part_tree(structure: Any, path: tuple[int, ...]) -> _OutlinePart:
    check_mime(depth=len(path))
    number = ".".join(map(str, path)) or "1"
    if not structure.is_multipart:
        return _OutlinePart(number, size=int(structure[6]))
    return _OutlinePart(number, children=[_part_tree(child, (*path, n)) for n, child in enumerate(structure[0], 1)])


def _with_words(part: _OutlinePart) -> Iterator[_OutlinePart]:
    mime = part.mime
    if mime.get_content_disposition() == "attachment":
        return
    if not part.children and mime.get_content_type() in ("text/plain", "text/html") and not mime.get_filename():
        yield part
    plain = [child for child in part.children if child.mime.get_content_type() == "text/plain"]
    trusted = [child for child in plain if child.size > _STUB_BYTES]
    for child in trusted[:1] if trusted and mime.get_content_subtype() == "alternative" else part.children:
        yield from _with_words(child)


def _download_contents(session: Session, summary: MailSummary, parts: list[_OutlinePart]) -> None:
    left = _ALL_TEXT_BYTES
    items = []
    for part in parts:
        if length := min(_TEXT_BYTES[part.mime.get_content_type()], left):
            items.append(f"BODY.PEEK[{part.number}]<0.{length}>")
            left -= min(length, part.size)
    reply = _fetch_items(session, summary, items)
    for part in parts:
        content = section(reply, f"{part.number}]")
        # Base64 that is cut in mid-line may not decode.
        is_cut = len(content) < part.size and "base64" in str(part.mime["content-transfer-encoding"]).lower()
        part.content = content.rpartition(b"\n")[0] if is_cut else content


def _fetch_items(session: Session, summary: MailSummary, items: Sequence[str]) -> FetchReply:
    whole: FetchReply = {}
    for start in range(0, len(items), _ITEMS_PER_COMMAND):
        replies = session.fetch(summary.folder, [summary.uid], items[start : start + _ITEMS_PER_COMMAND])
        whole |= _checked(replies.get(summary.uid))
    return whole


def _checked(reply: FetchReply | None) -> FetchReply:
    """Return a mail's reply. Raises FileNotFoundError if it is gone, and UnreadableItemError if it was refused."""
    if reply is None:
        raise FileNotFoundError
    if not reply:
        raise UnreadableItemError(_REFUSED)
    return reply
