"""What the judge would get from a source, read from its start and kept nowhere."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from adapters.sources.contract import Batch, Settings
from adapters.sources.items import Event, Message, reference
from pulse.home import Home
from pulse.privacy import person_name
from pulse.sources.trial import SourceWalk


@dataclass
class Peek:
    items: list[dict[str, object]] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)


def peek(home: Home, name: str, since: datetime) -> Peek:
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
