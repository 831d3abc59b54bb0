"""The settings in `config.toml`. One schema checks them, and writes the commented file."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from datetime import time, timedelta
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)

from adapters.models import ModelSettings
from adapters.sources.contract import LocalPath, Names, Owner
from canon.kinds import TYPES
from canon.markdown.headings import DEFAULT_HEADINGS, SectionHeadings, heading_key
from pulse.errors import UsageError

CONFIG_VERSION = 1
ENTRY_NAME = r"^[A-Za-z0-9][\w.-]{0,39}$"
JOURNAL_HEADING = "Running Notes / Considerations"
_MINUTES_IN = {"m": 1, "h": 60, "d": 1440}
T = TypeVar("T", bound=BaseModel)


def explain(error: ValidationError) -> str:
    """Return the first thing wrong with some settings, as a clause."""
    problems = error.errors()
    first = next((problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0])
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"`{key}` is not a setting"
    if first["type"] == "missing":
        return f"`{key}` is missing"
    if first["type"] == "value_error":
        cause = first["msg"].removeprefix("Value error, ")
        return f"`{key}`: {cause}" if key else cause
    return f"`{key}` cannot be {first['input']!r}: {first['msg'][0].lower()}{first['msg'][1:]}"


def find_entry(entries: Mapping[str, T], noun: str, name: str) -> T:
    """Return the source or channel with a name, or raise UsageError with the names that there are."""
    if name not in entries:
        known = f"Yours are {', '.join(entries)}." if entries else f"Add one with `pulse {noun} add`."
        raise UsageError(f"There is no {noun} named {name!r}. {known}")
    return entries[name]


def zone_name(typed: str) -> str:
    try:
        return ZoneInfo(typed).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        for name in available_timezones():
            if name.casefold() == typed.strip().replace(" ", "_").casefold():
                return name
    raise ValueError(f"{typed!r} is not a time zone; give one such as Europe/Brussels")


def duration(typed: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,5}) *(m|min|minute|h|hr|hour|d|day)s?", typed.strip().lower())
    if not match:
        raise ValueError(f"{typed!r} is not a length of time; write it as 30m, 6h or 1d")
    return timedelta(minutes=int(match[1]) * _MINUTES_IN[match[2][0]])


def _checked_duration(typed: str) -> str:
    duration(typed)
    return typed


def _address(typed: str) -> str:
    if not re.fullmatch(r"[^\s<>@]+@[^\s<>@]+|\+?[\d ()-]{6,}", typed):
        raise ValueError(f"{typed!r} is neither a mail address nor a phone number")
    return typed


def _secret_place(typed: str) -> str:
    if not re.fullmatch(r"keyring|(?:file|command|env):\S.*", typed):
        # What was typed may be the secret itself, so it is not repeated.
        raise ValueError("it says where a secret is: keyring, file:PATH, command:LINE or env:NAME")
    return typed


def _web_address(typed: str) -> str:
    if not typed:
        return ""
    from adapters.http import checked_address

    return checked_address(typed, instead_of_password="Take that out", plain_http=True)


def _command_line(typed: str) -> str:
    with suppress(ValueError):
        if "\0" not in typed and all(shlex.split(typed)[:1]):
            return typed
    raise ValueError("it is not a command line; check its quotes")


def _as_labels(types: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.lstrip("#").casefold() for name in types)


def _heading(typed: str) -> str:
    heading = typed.lstrip("# ")
    if not heading_key(heading) or re.search(r"[\x00-\x1f`<]|%%|\$\$|^\d{4}", heading):
        raise ValueError(f"{typed!r} cannot be a section's heading; give a few plain words, such as Status")
    return heading


TimeOfDay = Annotated[time, BeforeValidator(lambda typed: typed.zfill(5) if isinstance(typed, str) else typed)]
SecretPlace = Annotated[str, AfterValidator(_secret_place)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, str_strip_whitespace=True)


class OwnerSettings(Section):
    name: str = Field(min_length=1, description="Your name, as people write it")
    addresses: Annotated[Names, AfterValidator(lambda typed: tuple(map(_address, typed)))] = Field(
        (), description="Your mail addresses, by which mail to you and from you is told"
    )
    timezone: Annotated[str, AfterValidator(zone_name)] = Field(
        "Europe/Brussels", description="Briefs and due dates follow it"
    )


class VoiceSettings(Section):
    morning: TimeOfDay = Field(time(6), description="The first wake from this time sends the morning brief")
    evening: TimeOfDay = Field(time(20), description="The first wake from this time sends the evening wrap")
    weekends: bool = Field(True, description="Whether there are briefs on Saturday and Sunday")
    questions_per_day: int = Field(3, ge=0, description="At most this many questions about unclear asks")
    question_days: int = Field(7, ge=1, le=365, description="A question that has waited this long lapses")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.morning.tzinfo or self.evening.tzinfo or self.morning >= self.evening:
            raise ValueError("morning and evening are plain times such as 06:00, and morning comes first")
        return self


class WakeSettings(Section):
    soft_seconds: float = Field(420, ge=0, le=86400, description="After this a wake starts no new source or batch")
    hard_seconds: float = Field(480, ge=0, le=86400, description="After this it stops waiting for a source")
    watchdog_seconds: float = Field(600, ge=1, le=86400, description="After this the process is ended")
    poll_seconds: float = Field(60, gt=0, le=86400, description="A poll that takes longer is abandoned")
    stale_days: int = Field(
        14, ge=1, le=36500, description="A message this much older than the last read makes no Task"
    )
    critical_attempts: int = Field(3, ge=1, description="A passing failure is told after this many attempts...")
    critical_hours: float = Field(6, ge=0, le=8760, description="...and this many hours")
    recording_days: int = Field(90, ge=1, le=36500, description="How long a wake can be replayed")


class JudgeSettings(Section):
    kind: Annotated[str, AfterValidator(str.lower)] = Field(
        "embedded", description="Or a language model: openai, ollama, llama.cpp, lmstudio, anthropic, claude, codex"
    )
    model: str | None = None
    url: str | None = None
    program: str | None = None
    timeout: float | None = None
    secret: SecretPlace | None = None
    daily_calls: int = Field(200, ge=0, description="At most this many requests a day to a language model")
    fallback: Literal["embedded", "wait"] = Field(
        "embedded", description='Who judges while the model cannot. With "wait", nobody: the messages stay pending'
    )

    def for_model(self) -> ModelSettings:
        return ModelSettings.model_validate(self.model_dump(include=set(ModelSettings.model_fields), exclude_none=True))

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind != "embedded":
            try:
                self.for_model()
            except ValidationError as error:
                raise ValueError(explain(error)) from None
        return self


class PushSettings(Section):
    quiet_from: TimeOfDay = Field(time(22), description="From this time, channels hold notices and questions...")
    quiet_until: TimeOfDay = Field(time(6), description="...until this one. The same time twice means never")
    timeout_seconds: float = Field(15, gt=0, le=120, description="A channel that takes longer is abandoned")
    dead_man_url: Annotated[str, AfterValidator(_web_address)] = Field(
        "", description="Fetched after each completed wake, so that a monitor notices when they stop"
    )

    @model_validator(mode="after")
    def _on_the_owners_clock(self) -> Self:
        if self.quiet_from.tzinfo or self.quiet_until.tzinfo:
            raise ValueError("quiet_from and quiet_until are plain times such as 22:00")
        return self

    def is_quiet(self, clock: time) -> bool:
        if self.quiet_from <= self.quiet_until:
            return self.quiet_from <= clock < self.quiet_until
        return clock >= self.quiet_from or clock < self.quiet_until


class NoteSettings(Section):
    types: Annotated[Names, AfterValidator(_as_labels)] = Field(
        TYPES, description="A note with one of these as its type or a tag has State and a Log. * stands for any text"
    )
    silent_days: int = Field(14, ge=1, le=36500, description="A person is silent after this many days without contact")
    state_heading: Annotated[str, AfterValidator(_heading)] = Field(
        DEFAULT_HEADINGS.state, description="The heading above a note's facts. State is always read too"
    )
    log_heading: Annotated[str, AfterValidator(_heading)] = Field(
        DEFAULT_HEADINGS.log, description="The heading above its dated entries. Log is always read too"
    )

    @property
    def headings(self) -> SectionHeadings:
        return SectionHeadings(self.state_heading, self.log_heading)

    @model_validator(mode="after")
    def _tells_the_sections_apart(self) -> Self:
        if {"state", heading_key(self.state_heading)} & {"log", heading_key(self.log_heading)}:
            raise ValueError("state_heading and log_heading must differ, also from each other's default")
        return self


class HandSettings(Section):
    runner: Annotated[Literal["codex", "claude", "command"], BeforeValidator(lambda typed: str(typed).lower())] = Field(
        "codex", description="Who works on a Task that you approve: codex, claude or command"
    )
    command: Annotated[str, AfterValidator(_command_line)] = Field(
        "", description="The command line to run. For codex and claude, only if they are not found by name"
    )
    model: str | None = None
    environment: Names = Field((), description="Variables that the runner may see, such as its API key's")
    minutes: float = Field(25, gt=0, le=1440, description="A run that takes longer is ended")
    runs: int = Field(5, ge=1, le=1000, description="After this many runs on one approval, a hand is Blocked")

    @property
    def argv(self) -> tuple[str, ...]:
        words = tuple(shlex.split(self.command))
        return words if words or self.runner == "command" else (self.runner,)


class TendSettings(Section):
    in_progress: int = Field(3, ge=0, le=100, description="The board's In Progress lane is filled up to this many")
    archive_days: int = Field(7, ge=1, le=36500, description="A done Task is archived after this many days")
    fetch_links: bool = Field(False, description="Whether to fetch the links that you saved in the inbox")
    git: Literal["auto", "always", "never"] = Field(
        "auto", description='Whether to commit. "auto" keeps out of larger repositories and of cloud folders'
    )
    push: bool = Field(False, description="Whether to push each commit, if the repository has a remote")


class JournalSettings(Section):
    heading: str = Field(
        JOURNAL_HEADING, min_length=1, description="The heading of the section that `pulse segment` reads"
    )


class _AdapterEntry(Section):
    """A source or a channel. The keys that are not declared here are its adapter's, checked when it is opened."""

    model_config = ConfigDict(extra="allow")

    kind: Annotated[str, AfterValidator(str.lower)]

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def checked_settings(self, noun: str, model: type[T], keys: list[str], secret_keys: set[str]) -> T:
        """Return the adapter's settings as its `model`, or raise UsageError that lists the `keys` it has."""
        if typed := secret_keys & self.settings.keys():
            fix = f"`pulse {noun} login NAME` stores one."
            raise UsageError(f"`{min(typed)}` is a secret, so it cannot be a setting. {fix}")
        try:
            return model.model_validate(self.settings)
        except ValidationError as error:
            known = f"Its settings are {', '.join(keys)}." if keys else "It has none."
            raise UsageError(f"For a {noun} of kind {self.kind}, {explain(error)}. {known}") from None


class ChannelEntry(_AdapterEntry):
    secret: SecretPlace | None = None

    @model_serializer(mode="wrap", when_used="json")
    def _without_topic(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Keep an ntfy topic that is written in the url out of every listing."""
        values: dict[str, Any] = dump(self)
        if self.kind == "ntfy" and "url" in values:
            values["url"] = re.sub(r"(?<![:/])/.*", "", str(values["url"]))
        return values


class SourceEntry(_AdapterEntry):
    every: Annotated[str, AfterValidator(_checked_duration)] | None = None
    mirror: bool | None = None
    secret: SecretPlace | None = None


class Config(Section):
    version: int = Field(CONFIG_VERSION, description="The format of this file")
    vault: LocalPath = Field(description="The folder of Markdown")
    owner: OwnerSettings
    voice: VoiceSettings = Field(default_factory=VoiceSettings.model_construct)
    wake: WakeSettings = Field(default_factory=WakeSettings.model_construct)
    judge: JudgeSettings = Field(default_factory=JudgeSettings.model_construct)
    push: PushSettings = Field(default_factory=PushSettings.model_construct)
    notes: NoteSettings = Field(default_factory=NoteSettings.model_construct)
    hands: HandSettings = Field(default_factory=HandSettings.model_construct)
    tend: TendSettings = Field(default_factory=TendSettings.model_construct)
    journal: JournalSettings = Field(default_factory=JournalSettings.model_construct)
    channels: dict[Annotated[str, Field(pattern=ENTRY_NAME)], ChannelEntry] = {}
    sources: dict[Annotated[str, Field(pattern=ENTRY_NAME)], SourceEntry] = {}

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.owner.timezone)

    @property
    def the_owner(self) -> Owner:
        return Owner(self.owner.name, frozenset(address.lower() for address in self.owner.addresses), self.zone)

    def secret_places(self) -> dict[str, str]:
        """Return each `secret` setting, by the words that name its source, channel or model to the owner."""
        places = {name: entry.secret for name, entry in self.sources.items()}
        places |= {f"the channel {name}": entry.secret for name, entry in self.channels.items()}
        places["the model"] = self.judge.secret
        return {name: place for name, place in places.items() if place}
