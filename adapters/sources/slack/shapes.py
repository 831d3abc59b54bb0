"""The parts of Slack's replies that the `slack` source reads."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AliasPath, BeforeValidator, Field, model_validator

from adapters.sources.people import without_handles
from adapters.sources.web import Shape

SLACKBOT = "USLACKBOT"
ID_PATTERN = r"[A-Za-z0-9_-]{1,40}"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WRITTEN = ("", "bot_message", "file_share", "me_message", "reply_broadcast", "thread_broadcast")
_GROUP_NAME = re.compile(r"mpdm-(.+)-\d+")


def _whole_characters(value: object) -> object:
    """Drop half of an emoji, which is left where a text was cut short."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else value


Ts = Annotated[Decimal, Field(ge=0, lt=10**10)]
"""A message's time, which is also its name in a conversation. A Decimal keeps each digit, as a float would not."""
_Text = Annotated[str, BeforeValidator(_whole_characters)]


def moment_of(ts: Decimal) -> datetime:
    return _EPOCH + timedelta(microseconds=int(ts * 1_000_000))


def ts_of(moment: datetime) -> Decimal:
    return Decimal(max(int(moment.timestamp()), 0))


class SlackShape(Shape):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return {name: value for name, value in fields.items() if value is not None} if type(fields) is dict else fields


class Identity(SlackShape):
    """Whose token it is."""

    user_id: str
    team_id: str = ""
    bot_id: str = ""


class _Profile(SlackShape):
    real_name: _Text = ""
    display_name: _Text = ""
    email: _Text = ""


class SlackUser(SlackShape):
    name: _Text = ""
    real_name: _Text = ""
    team_id: str = ""
    is_bot: bool = False
    profile: _Profile = Field(default_factory=_Profile)

    @property
    def full_name(self) -> str:
        return self.real_name or self.profile.real_name or self.profile.display_name or self.name


class SlackConversation(SlackShape):
    """A channel, a direct message or a group direct message."""

    id: str = Field(pattern=f"^{ID_PATTERN}$")
    name: _Text = ""
    user: str = ""
    """The other person in a direct message."""
    is_im: bool = False
    is_mpim: bool = False
    is_archived: bool = False
    is_user_deleted: bool = False

    @property
    def is_channel(self) -> bool:
        return not (self.is_im or self.is_mpim)

    @property
    def is_closed(self) -> bool:
        """Whether nobody can write in it any more."""
        return self.is_archived or self.is_user_deleted

    @property
    def title(self) -> str:
        members = _GROUP_NAME.fullmatch(self.name)
        return without_handles(members[1].replace("--", ", ") if members else self.name)

    @property
    def place(self) -> str:
        """Where the owner finds it. It is stored, so it names no person."""
        return f"#{self.title}" if self.is_channel else f"the direct message {self.id}"


class _Attachment(SlackShape):
    is_share: bool = False


class Post(SlackShape):
    """A message as Slack has it."""

    ts: Ts
    user: str = ""
    text: _Text = ""
    subtype: str = ""
    bot_id: str = ""
    username: _Text = ""
    user_profile: _Profile | None = None
    thread_ts: Ts | None = None
    reply_count: int = 0
    latest_reply: Ts | None = None
    edited_ts: Ts | None = Field(None, validation_alias=AliasPath("edited", "ts"))
    files: Annotated[bool, BeforeValidator(bool)] = False
    attachments: tuple[_Attachment, ...] = ()

    @property
    def root(self) -> Decimal:
        """The message that begins its thread, or could begin one."""
        return self.thread_ts or self.ts

    @property
    def is_reply(self) -> bool:
        return self.root != self.ts

    @property
    def is_written(self) -> bool:
        """Whether someone wrote it. Slack also posts joins, new topics, calls and the places of deleted messages."""
        return self.subtype in _WRITTEN

    @property
    def is_automatic(self) -> bool:
        return self.subtype == "bot_message" or self.user in ("", SLACKBOT)

    @property
    def has_attachment(self) -> bool:
        """Whether it brings a file or a forwarded message. The preview of a link is neither."""
        return self.files or any(attachment.is_share for attachment in self.attachments)
