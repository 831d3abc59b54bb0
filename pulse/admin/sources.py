"""The owner's work on sources: adding, signing in, checking, accepting and looking into them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from adapters.sources.contract import Batch, Dialogue, Outcome, Settings, SourceError
from adapters.sources.imap import BlindSpot, blind_spots_in
from adapters.sources.items import Event, Message, reference
from canon.state import Frozen, Space
from canon.store import Canon
from pulse import sources
from pulse.admin.settings import entry_values, remove_entry, validated, write_entry
from pulse.config import SourceEntry
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.incidents import Failure
from pulse.judge.selector import JudgeSelector
from pulse.language.privacy import person_name
from pulse.run import Budget
from pulse.sources.state import SOURCES, forget_source, source_state
from pulse.wake.live_reader import LiveReader


class CheckedFolders(Frozen):
    """What `pulse source check` found missing. It counts until a wake moves the cursor, which then says it."""

    cursor: str | None
    blind_spots: tuple[BlindSpot, ...]


_CHECKED = Space("checked-folders", CheckedFolders)


@dataclass(frozen=True, slots=True)
class SourceCheck:
    name: str
    outcome: Outcome
    set_aside: list[str]
    """What the next batch could not read."""
    cause: str | None = None
    fix: str | None = None
    missing: list[str] = field(default_factory=list)
    """Sentences on each folder that Pulse needs and the source does not show."""

    @property
    def works(self) -> bool:
        return self.cause is None


def save_source(home: Home, name: str, typed: Mapping[str, object]) -> Settings:
    """Check a source's settings, write them, and return them."""
    values = entry_values(name, typed, refusal=f"{name!r} cannot name a source.", example="work-mail")
    entry = validated(SourceEntry, values)
    settings = sources.checked_settings(entry)
    saved = {key: _as_saved(value, getattr(settings, key, getattr(entry, key))) for key, value in values.items()}
    # A private address is a secret like any other. One that `secret` points away from stays where the owner put it.
    private = sources.adapter_of(entry.kind).secret_setting
    if private in saved and not entry.secret:
        sources.source_secret(home, name, None).store(str(saved.pop(private)))
    write_entry(home, "sources", name, {**saved, "kind": entry.kind})
    return settings


def is_complete(typed: Mapping[str, object]) -> bool:
    """Whether a source's settings need nothing more."""
    try:
        sources.checked_settings(SourceEntry.model_validate(typed))
    except UsageError:
        return False
    return True


def remove_source(home: Home, name: str) -> None:
    remove_entry(home, "sources", name, sources.secret_of(home, name))
    with home.open() as canon:
        forget_source(canon, name)
        canon.state.put(_CHECKED, name, None)


def source_lacks_login(home: Home, name: str) -> bool:
    entry = home.config.sources[name]
    if entry.kind == "ics" and entry.settings.keys() & {"path", "url"}:  # A calendar that is open to all.
        return False
    return bool(sources.adapter_of(entry.kind).secret_name) and sources.secret_of(home, name).awaits_login


def log_in_source(home: Home, name: str, ask_secret: Callable[[str], str], tell: Callable[[str], None]) -> None:
    import webbrowser

    entry = sources.entry_named(home.config, name)
    source = sources.open_source(entry, sources.visit_for(home.config, name, home.clock(), None, home))
    if source.secret_name is None:
        raise UsageError(f"A source of kind {entry.kind} needs no login.")
    try:
        source.login(Dialogue(tell=tell, ask_secret=ask_secret, open_browser=webbrowser.open))
    except SourceError as error:
        raise PulseError(f"{name} was not signed in: {error.cause}. {error.fix}") from None


def check_source(home: Home, canon: Canon, name: str) -> SourceCheck:
    """Try a source now, and acknowledge nothing. If it works, the next wake reads it whatever held it back."""
    config = home.config
    state = source_state(canon, name, sources.entry_named(config, name).kind)
    reader = LiveReader(
        canon=canon,
        config=config,
        now=home.clock(),
        budget=Budget.starting_now(config.wake.soft_seconds, config.wake.hard_seconds),
        home=home,
        judges=JudgeSelector.without_model(home.clock()),
    )
    reader.open_sources({name: state})
    polled = reader.poll(name, state)
    if isinstance(polled, Failure):
        return SourceCheck(name, polled.outcome, [], polled.cause, polled.fix)
    _, _, batch = polled
    spots = blind_spots_in(batch.cursor)
    with canon.transaction():
        state = source_state(canon, name, state.kind)
        is_news = spots != blind_spots_in(state.cursor)
        canon.state.put(
            _CHECKED, name, CheckedFolders(cursor=state.cursor, blind_spots=tuple(spots)) if is_news else None
        )
        if state.incident:  # A fingerprint that differs ends the back-off.
            incident = state.incident.model_copy(update={"fingerprint": ""})
            canon.state.put(SOURCES, name, state.model_copy(update={"incident": incident, "due_at": home.clock()}))
    outcome = Outcome.SUCCESS if batch.messages or batch.events or batch.set_aside else Outcome.EMPTY
    return SourceCheck(name, outcome, _unreadable(batch), missing=[spot.explanation for spot in spots])


def blind_spots(home: Home, canon: Canon, name: str) -> Sequence[BlindSpot]:
    """Return what a source did not show when it was last read or checked."""
    cursor = source_state(canon, name, home.config.sources[name].kind).cursor
    checked = canon.state.get(_CHECKED, name)
    return checked.blind_spots if checked and checked.cursor == cursor else blind_spots_in(cursor)


def accept_account(home: Home, canon: Canon, name: str) -> None:
    """Take whatever account the source has now. The old one's checkpoint means nothing in it."""
    with canon.transaction():
        state = source_state(canon, name, sources.entry_named(home.config, name).kind)
        if state.outcome is not Outcome.IDENTITY_MISMATCH:
            raise UsageError(f"The last wake found no other account in {name}, so there is nothing to accept.")
        canon.state.put(SOURCES, name, state.model_copy(update={"account": None, "cursor": None}))
        canon.receipts.clear_marks(name)


def peek_into(home: Home, name: str, since: datetime) -> tuple[list[dict[str, object]], list[str]]:
    """Return the messages and events that the judge would get, and what was set aside. Nothing is stored."""
    walk = sources.SourceWalk.of(home, name, since)
    items, set_aside = [], []
    for batch in walk.batches():
        set_aside += _unreadable(batch)
        for message in batch.messages:
            if message.at >= since and not message.from_pulse and not walk.source.settings.excludes(message):
                items.append(_message_json(home, name, message))
        events = [event for event in batch.events or () if not event.newer]
        items += [_event_json(home, event) for event in sorted(events, key=lambda event: event.start)]
    return items, set_aside


def _as_saved(typed: object, understood: object) -> object:
    if isinstance(understood, Path):
        return str(understood)  # Cron starts somewhere else, so paths are saved whole.
    return understood if isinstance(understood, int) else typed


def _unreadable(batch: Batch) -> list[str]:
    return [f"{item.place}: {item.cause}" for item in batch.set_aside]


def _message_json(home: Home, name: str, message: Message) -> dict[str, object]:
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


def _event_json(home: Home, event: Event) -> dict[str, object]:
    start, end = (moment.astimezone(home.config.zone) for moment in (event.start, event.end))
    people = list(filter(None, (person_name(person.name) for person in event.people)))
    return {"at": start, "start": start, "end": end, "all_day": event.all_day, "text": event.title, "people": people}
