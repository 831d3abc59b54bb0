"""The `signal` source: a file to which the owner appends signal-cli's JSON output.

Pulse never runs signal-cli: receiving sends receipts, and takes the messages off the server.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from math import inf
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from adapters.sources.chat_words import chat_words
from adapters.sources.contract import AnyCase, Batch, Checkpoint, PathSettings, Source, Visit
from adapters.sources.items import Message, Person, digest
from adapters.sources.lines import MAX_LINE_BYTES, Feed, FileLine, LineFile, RecordFields
from adapters.sources.local import UnreadableItemError
from adapters.sources.people import display_name, is_owner

Milliseconds = Annotated[int, Field(gt=10**12, lt=10**13)]

_MessageName = tuple[str, int]
"""A message's author and time."""

_HISTORY_BYTES = 8_000_000
_ACCOUNT_BYTES = (16_000, 2 * MAX_LINE_BYTES)
_SHORTEST_TIMER = {"all": -inf, "long": 24 * 3600, "none": inf}


class _SignalFields(RecordFields):
    model_config = ConfigDict(alias_generator=to_camel)


class SignalGroup(_SignalFields):
    group_id: str
    group_name: str = ""


class SignalMention(_SignalFields):
    uuid: str = ""
    number: str = ""
    start: int
    length: int


class SignalQuote(_SignalFields):
    author_uuid: str = ""
    author_number: str = ""
    author: str = ""


class RemoteDelete(_SignalFields):
    timestamp: int


class DataMessage(_SignalFields):
    timestamp: Milliseconds | None = None
    message: str = ""
    group_info: SignalGroup | None = None
    mentions: list[SignalMention] = []
    quote: SignalQuote | None = None
    reaction: Any = None
    remote_delete: RemoteDelete | None = None
    attachments: list[Any] = []
    expires_in_seconds: int = 0
    view_once: bool = False


class SignalEdit(_SignalFields):
    target_sent_timestamp: int
    data_message: DataMessage


class SentMessage(DataMessage):
    destination_uuid: str = ""
    destination_number: str = ""
    destination: str = ""
    edit_message: SignalEdit | None = None


class SyncMessage(_SignalFields):
    sent_message: SentMessage | None = None


class Envelope(_SignalFields):
    account: str = ""
    source_uuid: str = ""
    source_number: str = ""
    source: str = ""
    source_name: str = ""
    timestamp: Milliseconds
    data_message: DataMessage | None = None
    edit_message: SignalEdit | None = None
    sync_message: SyncMessage | None = None

    @property
    def author(self) -> str:
        return self.source_uuid or self.source_number or self.source

    @property
    def sent(self) -> SentMessage | None:
        return self.sync_message.sent_message if self.sync_message else None

    @property
    def edit(self) -> SignalEdit | None:
        return self.sent.edit_message if self.sent else self.edit_message

    @property
    def data(self) -> DataMessage | None:
        return self.edit.data_message if self.edit else self.sent or self.data_message

    @property
    def sent_at(self) -> int:
        """The time by which, with the author, other messages refer to this one."""
        return self.data.timestamp if self.data and self.data.timestamp else self.timestamp


class SignalHistory:
    """What other lines of signal-cli's output tell about a message: whom it is to, and whether it still stands."""

    def __init__(self, envelopes: Iterable[Envelope]) -> None:
        self._own: set[str] = set()
        self.names: dict[str, str] = {}
        """Of people and of groups, by their id."""
        self._uuids: dict[str, str] = {}
        self._originals: dict[_MessageName, _MessageName] = {}
        self._latest: dict[_MessageName, int] = {}
        self._deleted: set[_MessageName] = set()
        for envelope in envelopes:
            self._learn_people(envelope)
            self._learn_changes(envelope)

    def is_own(self, envelope: Envelope, *handles: str) -> bool:
        return any(handle and (handle == envelope.account or handle in self._own) for handle in handles)

    def person(self, *handles: str) -> Person:
        """Return the person with the first handle that is not empty."""
        handle = next(filter(None, handles), "")
        handle = self._uuids.get(handle, handle)
        return Person(self.names.get(handle, ""), handle)

    def original(self, author: str, sent_at: int) -> _MessageName:
        """Return the first version of a message. An edit or a deletion may refer to that, or to an earlier edit."""
        return self._originals.get((author, sent_at), (author, sent_at))

    def stands(self, envelope: Envelope) -> bool:
        original = self.original(envelope.author, envelope.sent_at)
        return original not in self._deleted and envelope.sent_at >= self._latest.get(original, 0)

    def _learn_people(self, envelope: Envelope) -> None:
        if envelope.sync_message and envelope.account in ("", envelope.source_number or envelope.account):
            self._own |= {envelope.author, envelope.source_number}
        if envelope.source_uuid and envelope.source_number:
            self._uuids[envelope.source_number] = envelope.source_uuid
        if envelope.source_name:
            self.names[envelope.author] = display_name(envelope.source_name)
        group = envelope.data.group_info if envelope.data else None
        if group and group.group_name:
            self.names[group.group_id] = display_name(group.group_name)

    def _learn_changes(self, envelope: Envelope) -> None:
        # By author, so that nobody can change or delete another's message.
        if envelope.edit:
            original = self.original(envelope.author, envelope.edit.target_sent_timestamp)
            self._originals[envelope.author, envelope.sent_at] = original
            self._latest[original] = max(envelope.sent_at, self._latest.get(original, 0))
        elif envelope.data and envelope.data.remote_delete:
            self._deleted.add(self.original(envelope.author, envelope.data.remote_delete.timestamp))


class SignalSettings(PathSettings):
    disappearing: Annotated[Literal["all", "long", "none"], AnyCase] = "long"
    """Which disappearing messages are read. A timer of weeks is tidiness, and one of minutes asks for no record."""


class SignalSource(Source[SignalSettings]):
    settings_model = SignalSettings
    mirror = True

    def __init__(self, settings: SignalSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._feed = Feed(LineFile(settings.path), self._messages)

    def freeze(self) -> None:
        self._feed.file.freeze()

    def account(self) -> str | None:
        return self._account

    def poll(self, checkpoint: Checkpoint) -> Batch:
        return self._feed.poll(checkpoint.cursor, self.visit.stale_before)

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return self._feed.context(message)

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        return next(self._feed.find(message_id), None)

    @cached_property
    def _account(self) -> str | None:
        """The account of the newest line that names one."""
        lines = (line for length in _ACCOUNT_BYTES for line in reversed(list(self._feed.file.last(length))))
        return next((envelope.account for envelope in _readable(lines) if envelope.account), None)

    @cached_property
    def _history(self) -> SignalHistory:
        envelopes = _readable(self._feed.file.last(_HISTORY_BYTES))
        return SignalHistory(envelope for envelope in envelopes if envelope.account in ("", self._account))

    def _messages(self, line: FileLine) -> Iterator[Message]:
        for envelope in _envelopes_in(line):
            data = envelope.data
            if not data or data.reaction or not (data.message or data.attachments):
                continue
            if envelope.account not in ("", self._account):
                raise UnreadableItemError("it is another account's. Give each account a file of its own")
            if not envelope.author:
                raise UnreadableItemError("it names no sender")
            if self._history.stands(envelope):
                yield self._message(envelope, data)

    def _message(self, envelope: Envelope, data: DataMessage) -> Message:
        history = self._history
        sent = envelope.sent
        from_owner = history.is_own(envelope, envelope.author, envelope.source_number)
        author = history.person(envelope.author)
        author = Person(author.name or display_name(envelope.source_name), author.handle)
        other = history.person(sent.destination_uuid, sent.destination_number, sent.destination) if sent else author
        group = data.group_info or (sent.group_info if sent else None)
        chat = other.name
        if group:
            chat = history.names.get(group.group_id) or display_name(group.group_name)
        return Message(
            id=digest("signal", *history.original(envelope.author, envelope.sent_at)),
            key=digest("signal", envelope.author, envelope.sent_at),
            thread=digest("signal", group.group_id if group else other.handle),
            at=datetime.fromtimestamp(envelope.sent_at / 1000, UTC),
            medium="chat",
            sender=Person(self.visit.owner.name) if from_owner else author,
            text=self._words(envelope, data) if self._may_be_read(data) else "",
            to=(other,) if from_owner and not group and not history.is_own(envelope, other.handle) else (),
            from_owner=from_owner,
            claims_owner=not from_owner and is_owner(author, self.visit.owner),
            to_self=from_owner and not group and history.is_own(envelope, other.handle),
            direct=not group or (not from_owner and self._addresses_owner(envelope, data)),
            has_attachment=bool(data.attachments),
            chat=chat,
        )

    def _may_be_read(self, data: DataMessage) -> bool:
        timer = data.expires_in_seconds
        return not data.view_once and (not timer or timer >= _SHORTEST_TIMER[self.settings.disappearing])

    def _addresses_owner(self, envelope: Envelope, data: DataMessage) -> bool:
        handles = [handle for mention in data.mentions for handle in (mention.uuid, mention.number)]
        if data.quote:
            handles += data.quote.author_uuid, data.quote.author_number, data.quote.author
        return self._history.is_own(envelope, *handles)

    def _words(self, envelope: Envelope, data: DataMessage) -> str:
        """Return the text with a name for each mention's placeholder, whose place is counted in UTF-16 units."""
        units = data.message.encode("utf-16-le", "replace")
        for mention in sorted(data.mentions, key=lambda mention: -mention.start):
            own = self._history.is_own(envelope, mention.uuid, mention.number)
            name = self.visit.owner.name if own else self._history.person(mention.uuid, mention.number).name
            written = f"@{name or 'someone'}".encode("utf-16-le", "replace")
            units = units[: 2 * mention.start] + written + units[2 * (mention.start + mention.length) :]
        return chat_words(units.decode("utf-16-le", "replace"))


def _envelopes_in(line: FileLine) -> Iterator[Envelope]:
    inner = record = line.record()
    # JSON-RPC wraps the same object in `params`, in `params.result` for a subscription, or lists it in `result`.
    for wrapper in ("params", "result"):
        if isinstance(inner.get(wrapper), dict):
            inner = inner[wrapper]
    received = inner["result"] if isinstance(inner.get("result"), list) else [inner]
    for item in received:
        if isinstance(item, dict) and item.get("exception"):
            raise UnreadableItemError("signal-cli could not decrypt it")
        if isinstance(item, dict) and isinstance(item.get("envelope"), dict):
            yield Envelope.model_validate(item["envelope"] | {"account": item.get("account")})
        elif "jsonrpc" not in record:
            raise UnreadableItemError('it has no "envelope"')


def _readable(lines: Iterable[FileLine]) -> Iterator[Envelope]:
    for line in lines:
        with suppress(UnreadableItemError, ValidationError):  # A broken line is counted when it is polled.
            yield from _envelopes_in(line)
