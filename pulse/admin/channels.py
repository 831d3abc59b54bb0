"""The owner's work on channels: adding, signing in, testing, removing and listening to them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from adapters.channels import ChannelError, Push, cursor_for_now
from adapters.channels.ntfy import NtfyChannel, NtfySettings
from canon.signals import OWNER_SAID
from canon.store import Canon
from pulse.admin.settings import entry_values, remove_entry, validated, write_entry
from pulse.channels.connection import (
    ChannelConnection,
    channel_state,
    checked_channel_settings,
    incident_text,
    record_success,
    sync_channel_list,
    update_channel,
)
from pulse.channels.rounds import channel_lock, collect_replies, push_pending
from pulse.config import ChannelEntry
from pulse.errors import PulseError, UsageError
from pulse.home import Home, why_paused
from pulse.home.identity import as_resident
from pulse.replies.answering import answer_pending

HOW_TO_SUBSCRIBE = "Subscribe to this topic in the ntfy app, and keep it to yourself:"
_TEST_TEXT = "This is a test. Pulse can reach you here."


@dataclass(frozen=True, slots=True)
class ChannelTest:
    name: str
    works: bool
    replies: bool = False
    cause: str | None = None
    """Why it does not work, or else why it takes no replies."""
    fix: str | None = None
    """What to do if it does not work, or else if the test was not shown."""

    @property
    def summary(self) -> str:
        if not self.works:
            return f"{self.name}: failed: {self.cause}. {self.fix}"
        replies = "You can reply there" if self.replies else f"No replies: {self.cause}"
        return f"{self.name}: sent. {replies}. {self.fix or ''}".strip()


def save_channel(home: Home, name: str, typed: Mapping[str, object]) -> Home:
    """Check a channel's settings and write them. Returns the home as it is then."""
    values = entry_values(name, typed, refusal="That cannot name a channel.", example="phone")
    entry = validated(ChannelEntry, values)
    settings = checked_channel_settings(entry)
    values |= settings.model_dump(mode="json", exclude_unset=True) | {"kind": entry.kind}
    previous = home.config.channels.get(name)
    with home.open() as canon:
        sync_channel_list(canon, home.config)  # One of this name may have been taken out of the file by hand.
        moved = previous is not None and previous.settings.get("url") != values.get("url")
        if isinstance(settings, NtfySettings):
            moved = _keep_topic(home, name, settings, renew="url" not in values)
            values["url"] = settings.server
        write_entry(home, "channels", name, values)
        changed = home.reloaded()
        sync_channel_list(canon, changed.config)
        if previous and moved:
            update_channel(canon, name, cursor=cursor_for_now())
    return changed


def subscription(home: Home, name: str) -> str | None:
    """Return the address to subscribe to, if the channel has one."""
    channel = ChannelConnection(home, name).open()
    return channel.address if isinstance(channel, NtfyChannel) else None


def topic_trouble(home: Home, name: str) -> str | None:
    """Return what is wrong with an ntfy channel's topic, and what to do about it. Nothing is sent."""
    connection = ChannelConnection(home, name)
    try:
        channel = connection.open()
        if not isinstance(channel, NtfyChannel):
            return None
        trouble = channel.exposure()
        if not connection.secret.awaits_login:  # It has a token, which is not read here: that could need a prompt.
            return None
    except ChannelError as error:
        trouble = error
    return f"{name}: {trouble.cause}. {trouble.fix}" if trouble else None


def remove_channel(home: Home, name: str) -> None:
    connection = ChannelConnection(home, name)
    remove_entry(home, "channels", name, connection.secret)
    connection.topic.remove()
    connection.heard_mark.unlink(missing_ok=True)
    with home.open() as canon:
        sync_channel_list(canon, home.reloaded().config)


def channel_lacks_login(home: Home, name: str) -> bool:
    connection = ChannelConnection(home, name)
    unpaired = connection.entry.kind == "telegram" and "chat_id" not in connection.entry.settings
    return unpaired or (connection.open().needs_secret and connection.secret.awaits_login)


def log_in_channel(home: Home, name: str, ask_secret: Callable[[str], str], tell: Callable[[str], None]) -> Home:
    """Store a channel's secret and pair with the owner's chat. Returns the home as it is then."""
    connection = ChannelConnection(home, name)
    try:
        secret_name = connection.open().secret_name
        if not secret_name:
            raise UsageError(f"A channel of kind {connection.entry.kind} needs no login.")
        was_listening = connection.listens
        if (connection.entry.secret or "").startswith(("env:", "command:")) and channel_lacks_login(home, name):
            secret = connection.secret_value
        else:
            secret = ask_secret(secret_name)
            connection.secret.store(secret)
        with channel_lock(home, home.config.push.timeout_seconds):
            paired = connection.open(secret).pair(tell)
    except ChannelError as error:
        raise PulseError(f"{name} was not signed in: {error.cause}. {error.fix}") from None
    if not was_listening:  # What was written before may have been written by anyone.
        with home.open() as canon:
            update_channel(canon, name, cursor=cursor_for_now())
    return save_channel(home, name, connection.entry.model_dump(exclude_none=True) | paired) if paired else home


def try_channel(home: Home, name: str) -> ChannelTest:
    """Send a push that is no part of the conversation. If it works, the channel's incident is over."""
    connection = ChannelConnection(home, name)
    with home.open() as canon, channel_lock(home, home.config.push.timeout_seconds):
        try:
            connection.call(lambda channel: channel.send(Push(os.urandom(8).hex(), _TEST_TEXT)))
            record_success(canon, name, "send")
            reason = connection.call(lambda channel: channel.why_no_replies())
            hint = connection.open().if_not_shown()
            if not reason:
                cursor = channel_state(canon, name).cursor
                connection.call(lambda channel: channel.replies(cursor))
                update_channel(canon, name, ignored=None)
        except ChannelError as error:
            return ChannelTest(name, False, cause=error.cause, fix=error.fix)
        record_success(canon, name, "hear")
    return ChannelTest(name, True, replies=not reason, cause=reason, fix=hint)


def channel_findings(home: Home, canon: Canon) -> Iterator[tuple[Literal["problem", "advice"], str]]:
    """Yield a severity and a message for each thing that is wrong with a channel. Nothing is sent."""
    if not home.config.channels:
        yield "advice", "There are no channels, so Pulse speaks only in `pulse chat`. `pulse channel add` adds one."
    for name, entry in home.config.channels.items():
        try:
            settings = checked_channel_settings(entry)
        except UsageError as error:
            yield "problem", f"{name} in {home.config_path}: {error}"
            continue
        state = channel_state(canon, name)
        if isinstance(settings, NtfySettings) and settings.topic:
            yield "advice", f"The topic of {name} is in config.toml. `pulse channel set {name}` makes it a secret."
        if topic := topic_trouble(home, name):
            yield "problem", topic
        elif channel_lacks_login(home, name):
            yield "problem", f"{name} is not signed in. Run `pulse channel login {name}`."
        else:
            yield from (("problem", incident_text(name, *trouble)) for trouble in state.incidents.items())
        if state.ignored:
            yield "advice", f"What was written on {name} was ignored: {state.ignored}."


def listen_once(home: Home) -> list[str]:
    """Collect replies, answer them, and return the answers. Raises IdentityError unless this is the resident."""
    if why_paused(home):
        return []
    with as_resident(home) as canon:
        collect_replies(home, canon)
        answers = answer_pending(home) if canon.signals.pending_of(OWNER_SAID) else []
        push_pending(home.reloaded() if answers else home, canon)  # A reply may have changed the settings.
    return answers


def listening_troubles(home: Home) -> list[str]:
    """Return what may keep a reply from being answered."""
    if pause := why_paused(home):
        return [pause]
    with home.open() as canon:
        return [message for _, message in channel_findings(home, canon)]


def _keep_topic(home: Home, name: str, settings: NtfySettings, *, renew: bool) -> bool:
    """Store the topic that was typed, or else make one up unless this server has one. Return whether it is new."""
    before = ""
    if name in home.config.channels and not renew:
        with suppress(ChannelError):
            before = subscription(home, name) or ""
    if settings.topic:
        address = settings.url
    elif settings.serves(before):
        address = before
    else:
        address = settings.new_address()
    ChannelConnection(home, name).topic.store(address)
    return address != before
