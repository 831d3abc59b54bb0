"""The owner's work on channels: adding, signing in, testing, removing and listening to them."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import ValidationError

from adapters.channels import ChannelError, Push, cursor_for_now
from canon.signals import OWNER_SAID
from canon.store import Canon
from pulse.channels.connection import (
    ChannelConnection,
    channel_state,
    checked_channel_settings,
    record_success,
    sync_channel_list,
    trouble_text,
    update_channel,
)
from pulse.channels.rounds import channel_lock, collect_replies, push_pending
from pulse.config import SOURCE_NAME, ChannelEntry, explain
from pulse.errors import PulseError, UsageError
from pulse.home import Home, config_file, paused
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


def save_channel(home: Home, name: str, typed: Mapping[str, object]) -> Home:
    """Check a channel's settings and write them. An empty value takes a setting off. Returns the home as it is now."""
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError("That cannot name a channel. Use up to 40 letters, digits, dots and dashes, as in phone.")
    values = {key: value for key, value in typed.items() if value != ""}
    try:
        entry = ChannelEntry.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None
    values |= checked_channel_settings(entry).model_dump(mode="json", exclude_unset=True) | {"kind": entry.kind}
    with home.open() as canon:
        sync_channel_list(canon, home.config)  # One of this name may have been taken out of the file by hand.
        with config_file.editing(home.config_path) as config:
            config_file.put_table(config, "channels", name, values)
        changed = home.reloaded()
        sync_channel_list(canon, changed.config)
        if name in home.config.channels and ChannelConnection(home, name).entry.settings.get("url") != values.get(
            "url"
        ):
            update_channel(canon, name, cursor=cursor_for_now())
    return changed


def remove_channel(home: Home, name: str) -> None:
    secret = ChannelConnection(home, name).secret
    with config_file.editing(home.config_path) as config:
        del config["channels"][name]
    secret.remove()
    with home.open() as canon:
        sync_channel_list(canon, home.reloaded().config)


def lacks_login(home: Home, name: str) -> bool:
    line = ChannelConnection(home, name)
    unpaired = line.entry.kind == "telegram" and "chat_id" not in line.entry.settings
    return unpaired or (line.open().needs_secret and line.secret.awaits_login)


def log_in_channel(home: Home, name: str, ask_secret: Callable[[str], str], tell: Callable[[str], None]) -> Home:
    line = ChannelConnection(home, name)
    try:
        if not (secret_name := line.open().secret_name):
            raise UsageError(f"A channel of kind {line.entry.kind} needs no login.")
        was_listening = line.listens
        if (line.entry.secret or "").startswith(("env:", "command:")) and lacks_login(home, name):
            secret = line.secret_value
        else:
            line.secret.store(secret := ask_secret(secret_name))
        with channel_lock(home, home.config.push.timeout_seconds):
            found = line.open(secret).pair(tell)
    except ChannelError as error:
        raise PulseError(f"{name} was not signed in: {error.cause}. {error.fix}") from None
    if not was_listening:  # What was written before may have been written by anyone.
        with home.open() as canon:
            update_channel(canon, name, cursor=cursor_for_now())
    return save_channel(home, name, line.entry.model_dump(exclude_none=True) | found) if found else home


def try_channel(home: Home, name: str) -> ChannelTest:
    """Send a push that is no part of the conversation. If it works, the channel's incident is over."""
    line, push = ChannelConnection(home, name), Push(os.urandom(8).hex(), _TEST_TEXT)
    with home.open() as canon, channel_lock(home, home.config.push.timeout_seconds):
        try:
            line.call(lambda channel: channel.send(push))
            record_success(canon, name, "send")
            if not (reason := line.call(lambda channel: channel.why_no_replies())):
                cursor = channel_state(canon, name).cursor
                line.call(lambda channel: channel.replies(cursor))
                update_channel(canon, name, ignored=None)
        except ChannelError as error:
            return ChannelTest(name, False, cause=error.cause, fix=error.fix)
        record_success(canon, name, "hear")
    return ChannelTest(name, True, replies=not reason, cause=reason)


def channel_findings(home: Home, canon: Canon) -> Iterator[tuple[Literal["problem", "advice"], str]]:
    """For `pulse doctor`: a severity and a message. Nothing is sent."""
    if not home.config.channels:
        yield "advice", "There are no channels, so Pulse speaks only in `pulse chat`. `pulse channel add` adds one."
    for name, entry in home.config.channels.items():
        try:
            checked_channel_settings(entry)
        except UsageError as error:
            yield "problem", f"{name} in {home.config_path}: {error}"
            continue
        standing = channel_state(canon, name)
        if lacks_login(home, name):
            yield "problem", f"{name} is not signed in. Run `pulse channel login {name}`."
        else:
            yield from (("problem", trouble_text(name, *trouble)) for trouble in standing.incidents.items())
        if standing.ignored:
            yield "advice", f"What was written on {name} was ignored: {standing.ignored}."


def listen_once(home: Home) -> list[str]:
    """The answers given. Raises IdentityError unless this is the resident."""
    if paused(home):
        return []
    with as_resident(home) as canon:
        collect_replies(home, canon)
        answers = answer_pending(home) if canon.signals.pending_of(OWNER_SAID) else []
        push_pending(home, canon)
    return answers


def troubles(home: Home) -> list[str]:
    """What may keep a reply from being answered."""
    if pause := paused(home):
        return [pause]
    with home.open() as canon:
        return [message for _, message in channel_findings(home, canon)]
