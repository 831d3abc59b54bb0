"""The `jsonl` source: one message a line, appended by any other tool. It is also the format of fixtures."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from adapters.sources.chat_words import chat_words
from adapters.sources.contract import AnyCase, Batch, Checkpoint, Owner, PathSettings, Source, Visit
from adapters.sources.items import Message, Person, cut_text, digest, safe_id
from adapters.sources.lines import Feed, FileLine, LineFile
from adapters.sources.local import UnreadableItemError
from adapters.sources.moments import read_time_field
from adapters.sources.people import display_name, has_owners_address, is_owner, read_person

_REPLY_PREFIXES = re.compile(r"(?:\s*(?:re|fwd?|aw|wg|tr|sv|antw)(?:\[\d+\])?\s*:)*", re.IGNORECASE)
_PROBLEMS = {
    "missing": "is missing",
    "string_type": "is not text",
    "bool_type": "is not true or false",
    "bool_parsing": "is not true or false",
    "literal_error": 'is not "mail" or "chat"',
    "list_type": "is not a name or a list of names",
}


class JsonlFields(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    id: str
    at: str
    sender: str
    text: str
    thread: str = ""
    medium: Annotated[Literal["mail", "chat"] | None, AnyCase] = None
    subject: str = ""
    to: list[str] = []
    address: str = ""
    reply_to: str = ""
    chat: str = ""
    from_owner: bool = False
    direct: bool = True
    bulk: bool = False
    attachment: Any = False
    """True, or a file's name."""

    @field_validator("to", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        # A comma parts addresses, but it may also stand inside one name: "Silva, Ana".
        if isinstance(value, str) and value.count("@") > 1:
            from email.utils import getaddresses

            return [f"{name} <{address}>" for name, address in getaddresses([value]) if address] or [value]
        return [value] if isinstance(value, str | int) else value

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: object) -> object:
        """Drop null and "", which exporters write for what they do not know. Only a text may really be empty."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None and (value != "" or key == "text")}


def _cause(error: ValidationError) -> str:
    problems = error.errors(include_input=False, include_url=False)
    if problems[0]["type"] == "json_invalid":
        return "it is not valid JSON"
    if not problems[0]["loc"]:
        return "it is not a JSON object"
    causes = (f'"{problem["loc"][0]}" {_PROBLEMS.get(problem["type"], "is not valid")}' for problem in problems)
    return ", ".join(dict.fromkeys(causes))


class JsonlSource(Source[PathSettings]):
    settings_model = PathSettings

    def __init__(self, settings: PathSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._feed = Feed(LineFile(settings.path), lambda line: [read_line(line, visit.owner)], keeps_copies=True)

    def freeze(self) -> None:
        self._feed.file.freeze()

    def poll(self, checkpoint: Checkpoint) -> Batch:
        batch = self._feed.poll(checkpoint.cursor)
        return replace(batch, messages=[with_own_words(message) for message in batch.messages])

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        return [with_own_words(earlier) for earlier in self._feed.context(message)]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        found = list(self._feed.find(message_id))
        return with_own_words(found[-1]) if found else None  # The last line with an id corrects the others.


def read_line(line: FileLine, owner: Owner) -> Message:
    """Return the message on a line, with its text as it was written. Raises UnreadableItemError."""
    try:
        fields = JsonlFields.model_validate_json(line.text())
    except ValidationError as error:
        raise UnreadableItemError(_cause(error)) from None
    at = read_time_field("at", fields.at, owner.zone)
    sender = read_person(fields.sender, fields.address)
    medium = fields.medium or ("mail" if fields.subject else "chat")
    addressees = tuple(person for person in map(read_person, fields.to) if not is_owner(person, owner))
    to_self = fields.from_owner and fields.direct and bool(fields.to) and _are_all_owner(fields.to, owner)
    if to_self:
        addressees = ()
    to_a_group = not fields.direct and (fields.from_owner or medium == "chat")
    # The group, if `to` names one, else whoever is not the owner.
    other_side = addressees if fields.from_owner or (to_a_group and addressees) else (sender,)
    thread = _thread(fields, medium, other_side)
    key = digest(thread, at.timestamp(), sender.name or sender.handle, fields.text)
    if not fields.from_owner:
        from adapters.sources.relays import behind_relay  # An idle poll need not compile its patterns.

        sender = behind_relay(sender, sender.name, read_person(fields.reply_to).handle)
    chat = ""
    if fields.chat:
        chat = display_name(fields.chat)
    elif to_a_group or medium == "chat":
        named = addressees if to_a_group else other_side
        chat = ", ".join(person.name for person in named if person.name)
    return Message(
        id=safe_id(fields.id),
        key=key,
        thread=thread,
        at=at,
        medium=medium,
        sender=sender,
        text=cut_text(fields.text),
        subject=fields.subject[:1000],
        to=() if to_a_group else addressees,
        from_owner=fields.from_owner,
        claims_owner=not fields.from_owner and is_owner(sender, owner),
        to_self=to_self,
        direct=fields.direct,
        bulk=fields.bulk,
        has_attachment=bool(fields.attachment),
        chat=chat,
    )


def with_own_words(message: Message) -> Message:
    """Cut the text down to the sender's own words. That costs the most, so it is done only for what is handed out."""
    if message.medium == "chat":
        return replace(message, text=chat_words(message.text))
    from adapters.sources.mail.own_words import own_words

    return replace(message, text=own_words(message.text))


def _are_all_owner(written: list[str], owner: Owner) -> bool:
    """Whether each is the owner. An address counts before a name, which a namesake has too."""
    people = map(read_person, written)
    return all(
        has_owners_address(one, owner) if "@" in one.handle and owner.addresses else is_owner(one, owner)
        for one in people
    )


def _thread(fields: JsonlFields, medium: str, other_side: tuple[Person, ...]) -> str:
    if fields.thread:
        return digest("thread", fields.thread)
    whom = fields.chat or ", ".join(sorted(person.name or person.handle for person in other_side))
    topic = _REPLY_PREFIXES.sub("", fields.subject[:1000], count=1) if medium == "mail" else ""
    return digest(medium, whom.casefold(), *topic.casefold().split())
