"""The owner's work on sources: adding, changing, checking, accepting and looking into them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from adapters.sources.contract import Batch, Outcome, Settings
from adapters.sources.items import Event, Message, reference
from canon.store import Canon
from pulse.config import SOURCE_NAME, SourceEntry, explain
from pulse.errors import UsageError
from pulse.home import Home, config_file
from pulse.incidents import Failure
from pulse.judge.selector import JudgeSelector
from pulse.language.privacy import person_name
from pulse.run import Budget
from pulse.sources import SourceWalk, adapter_of, checked_settings, entry_named, secret_of, source_secret
from pulse.sources.state import SOURCES, forget_source, source_state
from pulse.wake.live_reader import LiveReader


def read_pairs(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise UsageError(f"{pair!r} is not a setting. Write KEY=VALUE, as in path={pair}.")
    return {key.strip().lower().replace("-", "_"): value for key, _, value in (pair.partition("=") for pair in pairs)}


def save_source(home: Home, name: str, typed: Mapping[str, object]) -> Settings:
    """Check a source's settings and write them. An empty value takes a setting off."""
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError(
            f"{name!r} cannot name a source. Use up to 40 letters, digits, dots and dashes, as in work-mail."
        )
    values = {key: value for key, value in typed.items() if value != ""}
    try:
        entry = SourceEntry.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None
    settings = checked_settings(entry)
    saved = {key: _as_saved(value, getattr(settings, key, getattr(entry, key))) for key, value in values.items()}
    # A private address is a secret like any other. One that `secret` points away from stays where the owner put it.
    hidden = None if entry.secret else adapter_of(entry.kind).secret_setting
    if hidden in saved:
        source_secret(home, name, None).store(str(saved.pop(hidden)))
    with config_file.editing(home.config_path) as config:
        config_file.put_table(config, "sources", name, {**saved, "kind": entry.kind})
    return settings


def _as_saved(typed: object, understood: object) -> object:
    if isinstance(understood, Path):
        return str(understood)  # Cron starts somewhere else, so paths are saved whole.
    return understood if isinstance(understood, int) else typed


def is_complete(typed: Mapping[str, object]) -> bool:
    try:
        checked_settings(SourceEntry.model_validate(typed))
    except UsageError:
        return False
    return True


def remove_source(home: Home, name: str) -> None:
    secret = secret_of(home, name)
    with config_file.editing(home.config_path) as settings:
        del settings["sources"][name]
    secret.remove()
    with home.open() as canon:
        forget_source(canon, name)


class Reach(NamedTuple):
    outcome: Outcome
    set_aside: tuple[str, ...] = ()
    """What the next batch could not read."""


def check_source(home: Home, canon: Canon, name: str) -> tuple[Reach, Failure | None]:
    """Try a source now, and acknowledge nothing. If it works, the next wake reads it whatever held it back."""
    config = home.config
    state = source_state(canon, name, entry_named(config, name).kind)
    reader = LiveReader(
        canon=canon,
        config=config,
        now=home.clock(),
        budget=Budget.starting_now(config.wake.soft_seconds, config.wake.hard_seconds),
        home=home,
        judges=JudgeSelector.without_model(home.clock()),
    )
    reader.survey({name: state})
    polled = reader.poll(name, state)
    if isinstance(polled, Failure):
        return Reach(polled.outcome), polled
    with canon.transaction():
        state = source_state(canon, name, state.kind)
        if state.incident:
            cured = state.incident.model_copy(update={"fingerprint": ""})
            canon.state.put(SOURCES, name, state.model_copy(update={"incident": cured, "due_at": home.clock()}))
    batch = polled[2]
    outcome = Outcome.SUCCESS if batch.messages or batch.events or batch.set_aside else Outcome.EMPTY
    return Reach(outcome, tuple(f"{item.place}: {item.cause}" for item in batch.set_aside)), None


def accept_account(home: Home, canon: Canon, name: str) -> None:
    """Take whatever account the source has now. The old one's checkpoint means nothing in it."""
    with canon.transaction():
        state = source_state(canon, name, entry_named(home.config, name).kind)
        if state.outcome is not Outcome.IDENTITY_MISMATCH:
            raise UsageError(f"The last wake found no other account in {name}, so there is nothing to accept.")
        canon.state.put(SOURCES, name, state.model_copy(update={"account": None, "cursor": None}))
        canon.receipts.clear_marks(name)


@dataclass
class Peek:
    items: list[dict[str, object]] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


def peek_into(home: Home, name: str, since: datetime) -> Peek:
    walk, found = SourceWalk.of(home, name, since), Peek()
    for batch in walk.batches():
        found.set_aside += [f"{item.place}: {item.cause}" for item in batch.set_aside]
        found.items += [_message(home, name, message) for message in _shown(batch, walk.source.settings, since)]
        found.items += [_event(home, event) for event in sorted(batch.events or (), key=lambda event: event.start)]
    return found


def _shown(batch: Batch, settings: Settings, since: datetime) -> Iterator[Message]:
    return (one for one in batch.messages if one.at >= since and not (one.from_pulse or settings.excludes(one)))


def _message(home: Home, name: str, message: Message) -> dict[str, object]:
    return {
        "at": message.at.astimezone(home.config.zone),
        "sender": message.sender.name or message.sender.handle,
        "from_owner": message.from_owner,
        "direct": message.direct,
        "bulk": message.bulk,
        "subject": message.subject,
        "text": message.text,
        "ref": reference(home.config.sources[name].kind, name, message),
    }


def _event(home: Home, event: Event) -> dict[str, object]:
    start, end = (moment.astimezone(home.config.zone) for moment in (event.start, event.end))
    people = [name for person in event.people if (name := person_name(person.name))]
    return {"at": start, "start": start, "end": end, "all_day": event.all_day, "text": event.title, "people": people}
