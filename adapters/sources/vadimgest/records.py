"""Turns each type of vadimgest's records into messages. An idle poll does not load this."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import format_datetime
from typing import Any
from urllib.parse import unquote

from pydantic import Field, ValidationError

from adapters.sources.chat_words import chat_words
from adapters.sources.contract import Owner, Visit
from adapters.sources.items import Message, Person, digest, reveals_someone, safe_id
from adapters.sources.lines import RecordFields, unreadable
from adapters.sources.local import UnreadableItemError
from adapters.sources.moments import read_time_field
from adapters.sources.people import display_name, is_named, is_owner, read_person
from adapters.sources.telegram import LOGIN_CODES, message_key
from adapters.sources.vadimgest.authors import Authors

_URI = re.compile(r"[a-z][a-z\d+.-]{0,30}://[\w%:./~=+-]{1,200}", re.ASCII)

_JID = re.compile(r"(\d+)(?::\d+)?@(s\.whatsapp\.net|lid)")
_MENTION = re.compile(r"<@(\w+)(?:\|([^<>]*))?>|(?<!\w)@\+?(\w+)")
_SLACK_LINK = re.compile(r"<(?!@)([^<>|]+)(?:\|([^<>]*))?>")
_SLACK_WRITTEN = ("", "bot_message", "file_share", "me_message", "thread_broadcast")
_PICTURE_NOTES = re.compile(r"^\[Image(?:: | description\]| OCR\])", re.MULTILINE)

_HTML = re.compile(r"\s*<(?:!doctype|html|head|body|div|p|table|meta)\b", re.IGNORECASE)
_KEPT_HEADER = re.compile(r"(?!content-)[a-z\d-]+")
_SKIPPED_LABELS = {"DRAFT", "SPAM", "TRASH"}
_BULK_LABELS = {"CATEGORY_PROMOTIONS", "CATEGORY_SOCIAL"}


class RecordMeta(RecordFields):
    chat_id: str = ""
    chat_jid: str = ""
    chat_identifier: str = ""
    conversation_id: str = ""
    chat_type: str = ""
    is_group: bool | None = None
    chat_is_bot: bool = False
    message_id: str = ""
    sender_id: str = ""
    media_type: str = ""

    @property
    def in_group(self) -> bool | None:
        """Whether the chat is a group. None if the record does not say."""
        if self.chat_type:
            return self.chat_type not in ("dm", "private")
        return self.chat_jid.endswith("@g.us") if self.chat_jid else self.is_group


class VadimgestRecord(RecordFields):
    id: str
    source: str = Field("", alias="_source")
    ingested_at: str = Field("", alias="_ingested_at")
    source_uri: str = ""
    meta: RecordMeta = Field(default_factory=RecordMeta)


class ConversationRecord(VadimgestRecord):
    chat: str = ""
    folder: str = ""
    messages: list[Any]


class ConversationPost(RecordFields):
    ts: str
    sender: str = ""
    text: str = ""
    attachments: list[Any] = []


class TelegramRecord(VadimgestRecord):
    chat: str = ""
    folder: str = ""
    timestamp: str
    sender: str = ""
    text: str


class SlackRecord(VadimgestRecord):
    team_id: str = ""
    channel: str = ""
    channel_id: str
    channel_type: str = ""
    user_id: str = ""
    sender: str = ""
    subtype: str = ""
    text: str = ""
    ts: str
    files: list[Any] = []


class EmailRecord(VadimgestRecord):
    account: str = ""
    sender: str = Field(alias="from")
    to: str | list[str] = ""
    subject: str = ""
    date: str = ""
    internal_date: str = ""
    body: str = ""
    labels: list[str] = []
    thread_id: str = ""
    direction: str = ""
    rfc822_message_id: str = ""
    headers: dict[str, Any] = {}
    attachments: list[Any] = []


class AnnouncementRecord(VadimgestRecord):
    title: str = ""
    subject: str = ""
    repo: str = ""
    updated_at: str = ""


@dataclass(frozen=True, slots=True)
class _Room:
    thread: str
    name: str
    in_group: bool
    other: Person | None = None
    folder: str = ""
    bulk: bool = False
    is_own: bool = False
    """It is the owner's chat with themselves."""


def read_record(
    fields: dict[str, Any], visit: Visit, me: Sequence[str], authors: Authors
) -> Iterator[Message | UnreadableItemError]:
    """Yield a record's messages. Notes, browsing and the like hold none, nor does a mail's status."""
    chats = _ChatReader(visit.owner, me, authors)
    record: VadimgestRecord
    found: Sequence[Message | UnreadableItemError | None]
    match fields.get("type"):
        case "conversation":
            record = ConversationRecord.model_validate(fields)
            found = list(chats.conversation(record))
        case "message":
            record = TelegramRecord.model_validate(fields)
            found = [chats.telegram(record)]
        case "slack_message":
            record = SlackRecord.model_validate(fields)
            found = [chats.slack(record)]
        case "email":
            record = EmailRecord.model_validate(fields)
            found = [_read_email(record, visit.owner)]
        case "calendar_event" | "notification":
            record = AnnouncementRecord.model_validate(fields)
            found = [_announcement(record, visit)]
        case None:
            raise UnreadableItemError('"type" is missing')
        case _:
            return
    for number, item in enumerate(found, 1):
        if isinstance(item, Message):
            yield _referenced(item, record, number if len(found) > 1 else None)
        elif item:
            yield item


def _referenced(message: Message, record: VadimgestRecord, number: int | None) -> Message:
    """Give a message its id and reference. The messages of one conversation share a record, so each adds its number."""
    native_id = f"{record.source}:{record.id}"
    # `Message.hashed_id` could not tell a number at the end from the rest, so such an id stays as it was stored.
    own_id = digest(native_id) if number and reveals_someone(native_id) else safe_id(native_id, record.source)
    message = replace(message, id=f"{own_id}:{number}" if number else own_id)
    uri = record.source_uri
    scheme, _, place = unquote(uri).partition("://")
    service = place.partition("/")[0] if scheme == "vadimgest" else scheme
    if _URI.fullmatch(uri) and not reveals_someone(place, service):
        return replace(message, uri=f"{uri}#{number}" if number else uri)
    return message


@dataclass(frozen=True, slots=True)
class _ChatReader:
    """Reads chat records. Each service tells in its own way who the owner is, and some hardly do."""

    owner: Owner
    me: Sequence[str]
    authors: Authors

    def conversation(self, record: ConversationRecord) -> Iterator[Message | UnreadableItemError]:
        room = self._room_of(record)
        seen = Counter[str]()
        is_live = False  # Once the owner appears under an id of their own, history has ended.
        for fields in record.messages:
            try:
                post = ConversationPost.model_validate(fields)
                message = self._post(record, room, post)
                is_live = is_live or message.from_owner
                if post.sender == record.meta.chat_jid != "":
                    message = self._with_true_author(message, room, post, is_live=is_live)
            except (UnreadableItemError, ValidationError) as error:
                yield unreadable(error)
            else:
                seen[message.key] += 1
                yield replace(message, key=digest(message.key, seen[message.key]))

    def telegram(self, record: TelegramRecord) -> Message | None:
        meta = record.meta
        if LOGIN_CODES in (meta.chat_id, meta.sender_id, record.id.partition("_")[0]):
            return None
        is_peer = meta.sender_id == meta.chat_id if meta.sender_id and meta.chat_id else record.sender == record.chat
        from_owner = not is_peer and (meta.in_group is False or self._is_me(record.sender, meta.sender_id))
        # By the id in me=, since anyone can take the owner's name.
        is_own = is_peer and is_named(meta.chat_id, [given.removeprefix("user") for given in self.me])
        from_owner = from_owner or is_own
        in_group = meta.in_group
        if in_group is None:
            in_group = meta.chat_id.startswith("-") or not (is_peer or from_owner or record.folder == "DM")
        other = _person(record.chat, f"telegram:user{meta.chat_id}" if meta.chat_id else "")
        bulk = meta.chat_is_bot or meta.chat_type == "channel"
        thread = digest("telegram", meta.chat_id or record.chat)
        room = _Room(thread, record.chat, in_group, other, record.folder, bulk, is_own)
        sender = _person(record.sender, f"telegram:user{meta.sender_id}" if meta.sender_id else "")
        at = read_time_field("timestamp", record.timestamp, self.owner.zone)
        # What vadimgest reads in a picture, it adds to the text.
        message = self._message(room, at, sender, from_owner, _PICTURE_NOTES.split(record.text)[0])
        chat_id, _, number = record.id.rpartition("_")
        key = message_key(meta.chat_id or chat_id, meta.message_id or number, message.text)
        return replace(message, key=key, has_attachment=bool(meta.media_type))

    def slack(self, record: SlackRecord) -> Message | None:
        if record.subtype not in _SLACK_WRITTEN:
            return None
        thread = digest("slack", record.team_id, record.channel_id)
        bulk = record.subtype == "bot_message" or record.user_id.startswith(("B", "USLACKBOT"))
        room = _Room(thread, record.channel, record.channel_type != "im", bulk=bulk)
        sender = _person(record.sender, f"slack:{record.user_id}" if record.user_id else "")
        text = html.unescape(_SLACK_LINK.sub(lambda link: link[2] or link[1], record.text))
        at = read_time_field("ts", record.ts, self.owner.zone)
        message = self._message(room, at, sender, self._is_me(record.sender, record.user_id), text)
        return replace(message, key=digest(thread, record.ts), has_attachment=bool(record.files))

    def _room_of(self, record: ConversationRecord) -> _Room:
        meta = record.meta
        handle = meta.chat_jid or meta.chat_identifier
        in_group = meta.in_group
        if in_group is None:
            senders = {str(post.get("sender")) for post in record.messages if isinstance(post, dict)}
            in_group = not all(sender in (record.chat, "Me") or self._is_me(sender) for sender in senders)
        thread = digest(record.source, handle or meta.conversation_id or record.chat)
        bulk = handle.endswith(("@newsletter", "@broadcast"))
        other = _person(record.chat, handle)
        is_own = not in_group and is_named(other.handle, (*self.me, *self.owner.addresses))
        return _Room(thread, record.chat, in_group, other, record.folder, bulk, is_own)

    def _post(self, record: ConversationRecord, room: _Room, post: ConversationPost) -> Message:
        sender = _person(post.sender)
        from_owner = post.sender in ("Me", "me")
        jid = _JID.fullmatch(post.sender)
        chat_jid = _JID.fullmatch(record.meta.chat_jid)
        is_other = post.sender == record.chat or bool(room.other and sender.handle == room.other.handle != "")
        if not is_other and record.source not in ("imessage", "signal"):
            # A chat of two has one other number. A hidden number beside a plain one could be either person's.
            second_number = bool(jid and chat_jid and jid[2] == chat_jid[2])
            from_owner = from_owner or second_number or self._is_me(post.sender, sender.handle)
        if is_other and room.other and not room.in_group:
            sender = room.other
        message = self._message(room, read_time_field("ts", post.ts, self.owner.zone), sender, from_owner, post.text)
        unsure = bool(chat_jid) and not (is_other or from_owner or sender.name)
        return replace(message, direct=message.direct and not unsure, has_attachment=bool(post.attachments))

    def _with_true_author(self, message: Message, room: _Room, post: ConversationPost, *, is_live: bool) -> Message:
        """Correct a message that bears its chat's id. Raises UnreadableItemError if it may be either person's."""
        may_be_history = self.authors.may_be_history(message.at)
        is_stale = message.at < self.authors.visit.stale_before
        if room.bulk or (is_stale and not may_be_history):  # It spares a question for each message of years.
            return message
        is_owners = self.authors.is_owners(post.sender, message.at, post.text)
        if is_owners:
            own = self._message(room, message.at, message.sender, True, post.text)
            return replace(own, has_attachment=message.has_attachment)
        if is_owners is None and not (room.in_group or is_live) and may_be_history:
            raise UnreadableItemError("vadimgest did not record who wrote it, and wacli's store does not say")
        return message

    def _message(self, room: _Room, at: datetime, sender: Person, from_owner: bool, text: str) -> Message:
        words = _MENTION.sub(self._mentioned, chat_words(text))
        key = digest(room.thread, at.timestamp(), from_owner, sender.handle or sender.name, words)
        return Message(
            id=key,
            key=key,
            thread=room.thread,
            at=at,
            medium="chat",
            sender=Person(self.owner.name) if from_owner else sender,
            text=words,
            to=(room.other,) if from_owner and room.other and not (room.in_group or room.is_own) else (),
            from_owner=from_owner,
            claims_owner=not from_owner and is_owner(sender, self.owner),
            to_self=from_owner and room.is_own,
            direct=not room.in_group or (not from_owner and f"@{self.owner.name}" in words),
            bulk=room.bulk,
            chat=display_name(room.name),
            folder=room.folder,
        )

    def _is_me(self, *written: str) -> bool:
        return any(is_named(name, (*self.me, self.owner.name, *self.owner.addresses)) for name in written)

    def _mentioned(self, mention: re.Match[str]) -> str:
        slack_id, label, word = mention.groups()
        if self._is_me(slack_id or word, mention[0]):
            return f"@{self.owner.name}"
        return f"@{label or 'someone'}" if slack_id or (word.isdecimal() and len(word) > 6) else mention[0]


def _person(written: str, handle: str = "") -> Person:
    """Read a person. A WhatsApp id becomes the number that other sources know them by."""
    if jid := _JID.fullmatch(handle or written):
        return Person(display_name(written), f"{jid[1]}@lid" if jid[2] == "lid" else f"+{jid[1]}")
    return read_person("" if written == "Unknown" else written, handle)


def _announcement(record: AnnouncementRecord, visit: Visit) -> Message:
    """Return a notice as bulk. It is not written again when it moves or is cancelled, so no agenda can rest on it."""
    written = record.updated_at or record.ingested_at
    key = digest("vadimgest", record.source, record.id)
    return Message(
        id=key,
        key=key,
        thread=key,
        at=read_time_field("updated_at", written, visit.owner.zone) if written else visit.now,
        medium="chat",
        sender=Person(record.repo or record.source),
        text=(record.title or record.subject)[:1000],
        direct=False,
        bulk=True,
    )


def _read_email(record: EmailRecord, owner: Owner) -> Message | None:
    from adapters.sources.mail.parse import parse_mail

    if _SKIPPED_LABELS.intersection(record.labels):
        return None
    try:
        at = read_time_field("date", record.date, owner.zone)
    except UnreadableItemError:
        # When it was collected says little of a mail that has a date of its own: it may be years old.
        at = read_time_field("date", record.internal_date or record.date or record.ingested_at, owner.zone)
    sent = record.direction == "sent"
    message = parse_mail(_raw_email(record, at), owner=owner.also_at(record.account), arrived=at, sent=sent).message
    return replace(
        message,
        thread=digest("gmail", record.thread_id) if record.thread_id else message.thread,
        bulk=message.bulk or (not sent and bool(_BULK_LABELS.intersection(record.labels))),
        has_attachment=bool(record.attachments),
    )


def _raw_email(record: EmailRecord, at: datetime) -> bytes:
    """Put a mail back together, so that it is read by the same rules as any other."""
    headers = {name.lower(): value for name, value in record.headers.items() if _KEPT_HEADER.fullmatch(name.lower())}
    headers |= {
        "from": record.sender,
        "to": record.to or headers.get("to", record.account),
        "subject": record.subject,
        "date": format_datetime(at),
        "message-id": record.rfc822_message_id or headers.get("message-id") or f"<{digest(record.id)}@vadimgest>",
        # It came by a server, so its From header alone does not show that the owner wrote it.
        "received": "by vadimgest",
        "content-type": f"text/{'html' if _HTML.match(record.body) else 'plain'}; charset=utf-8",
    }
    lines = [
        f"{name}: {' '.join(str(value).split())}\n"
        for name, values in headers.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    return f"{''.join(lines)}\n{record.body}".encode(errors="replace")
