"""The owner's work on channels: adding, signing in, testing, removing and listening to them."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from adapters.channels import ChannelError, Push, cursor_for_now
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

_TEST_TEXT = "This is a test. Pulse can reach you here."


@dataclass(frozen=True, slots=True)
class ChannelTest:
    name: str
    works: bool
    replies: bool = False
    cause: str | None = None
    """Why it does not work, or else why it takes no replies."""
    fix: str | None = None

    @property
    def summary(self) -> str:
        if not self.works:
            return f"{self.name}: failed: {self.cause}. {self.fix}"
        replies = "You can reply there" if self.replies else f"No replies: {self.cause}"
        return f"{self.name}: sent. {replies}."


def save_channel(home: Home, name: str, typed: Mapping[str, object]) -> Home:
    """Check a channel's settings and write them. Returns the home as it is then."""
    values = entry_values(name, typed, refusal="That cannot name a channel.", example="phone")
    entry = validated(ChannelEntry, values)
    values |= checked_channel_settings(entry).model_dump(mode="json", exclude_unset=True) | {"kind": entry.kind}
    previous = home.config.channels.get(name)
    with home.open() as canon:
        sync_channel_list(canon, home.config)  # One of this name may have been taken out of the file by hand.
        write_entry(home, "channels", name, values)
        changed = home.reloaded()
        sync_channel_list(canon, changed.config)
        if previous and previous.settings.get("url") != values.get("url"):
            update_channel(canon, name, cursor=cursor_for_now())
    return changed


def remove_channel(home: Home, name: str) -> None:
    remove_entry(home, "channels", name, ChannelConnection(home, name).secret)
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
            if not reason:
                cursor = channel_state(canon, name).cursor
                connection.call(lambda channel: channel.replies(cursor))
                update_channel(canon, name, ignored=None)
        except ChannelError as error:
            return ChannelTest(name, False, cause=error.cause, fix=error.fix)
        record_success(canon, name, "hear")
    return ChannelTest(name, True, replies=not reason, cause=reason)


def channel_findings(home: Home, canon: Canon) -> Iterator[tuple[Literal["problem", "advice"], str]]:
    """Yield a severity and a message for each thing that is wrong with a channel. Nothing is sent."""
    if not home.config.channels:
        yield "advice", "There are no channels, so Pulse speaks only in `pulse chat`. `pulse channel add` adds one."
    for name, entry in home.config.channels.items():
        try:
            checked_channel_settings(entry)
        except UsageError as error:
            yield "problem", f"{name} in {home.config_path}: {error}"
            continue
        state = channel_state(canon, name)
        if channel_lacks_login(home, name):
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
        push_pending(home, canon)
    return answers


def listening_troubles(home: Home) -> list[str]:
    """Return what may keep a reply from being answered."""
    if pause := why_paused(home):
        return [pause]
    with home.open() as canon:
        return [message for _, message in channel_findings(home, canon)]
