"""What Pulse meets in a simulated life: sources that fail, a channel that drops things, and a judge that lies."""

import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from adapters.channels import Channel, ChannelError, ChannelReply, ChannelSettings, Inbox, Push, split_cursor
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.jsonl import JsonlSource
from pulse.judge.contract import Opinion, Proposal, Span


@dataclass
class Weather:
    """What is wrong just now."""

    outages: dict[str, Outcome] = field(default_factory=dict)
    credentials: dict[str, int] = field(default_factory=dict)
    channel: str | None = None
    """`down`, or in doubt: `lost` if a push does not arrive, and `unconfirmed` if it does."""
    judge: str | None = None
    """`lying`, `raising` or `short`."""


class Feed(JsonlSource):
    weather = Weather()

    def condition(self):
        return str(self.weather.credentials.get(self.visit.source_name))

    def poll(self, checkpoint):
        if outcome := self.weather.outages.get(self.visit.source_name):
            delay = 5400 if outcome is Outcome.RATE_LIMITED else None
            raise SourceError(outcome, f"the server said {outcome}", "Sign in again.", delay)
        return super().poll(checkpoint)


class PhoneSettings(ChannelSettings):
    folder: Path


class Phone(Channel):
    """Keeps what it gets in files, which outlast a killed sender."""

    settings_model = PhoneSettings

    def send(self, push):
        trouble = self._reached()
        if trouble != "lost":
            append(self.settings.folder / "pushes", key=push.key, text=push.text)
        if trouble:
            raise ChannelError("it did not answer in time", uncertain=True)
        return push.key

    def holds(self, key):
        self._reached()
        return any(push.key == key for push in pushes_in(self.settings.folder))

    def replies(self, cursor):
        self._reached()
        taken, lines = int(split_cursor(cursor)[1] or 0), _lines(self.settings.folder / "replies")
        new = [ChannelReply(str(n), line["text"], datetime.fromisoformat(line["at"])) for n, line in enumerate(lines)][
            taken:
        ]
        return Inbox(f"0:{len(lines)}" if new else cursor, new)

    def _reached(self):
        if Feed.weather.channel == "down":
            raise ChannelError("it cannot be reached")
        return Feed.weather.channel


def append(path, **values):
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(values) + "\n")


def pushes_in(folder):
    return [Push(**line) for line in _lines(folder / "pushes")]


def _lines(path):
    return json.loads(f"[{','.join(path.read_text(encoding='utf-8').splitlines())}]") if path.exists() else []


_READINGS = {
    r"(?:Could you send me|I still need) the (\w+)": ("request", "Send {name} the {thing}", 0.9),
    r"I will send you the (\w+)": ("commitment", "Send {name} the {thing}", 0.9),
    r"Someone might look at the (\w+)": ("request", "Look at the {thing}", 0.5),
    r"You will get the (\w+)": ("wait", "Send the {thing}", 0.9),
    r"Here is the (\w+)": ("delivered", "the {thing}", 0.9),
    r"Never mind the (\w+)": ("withdrawn", "the {thing}", 0.9),
    r"I cannot go on without the (\w+)": ("blocked", "needs the {thing}", 0.9),
}


class Judge:
    """It reads the simulation's few sentences without fail, so every ask is known. What it adds, code must refuse."""

    def judge(self, cases, owner):
        mood = Feed.weather.judge
        if mood == "raising":
            raise ValueError(cases[0].message.text)
        opinions = [Opinion(proposals=(_lies if mood else _truths)(case.message)) for case in cases]
        return opinions[1:] if mood == "short" else opinions


def _truths(message):
    name = (message.to[0] if message.from_owner else message.sender).name.split()[0]
    return tuple(
        _proposal(message, kind, title.format(name=name, thing=found[1]), found[0], confidence)
        for pattern, (kind, title, confidence) in _READINGS.items()
        if (found := re.search(pattern, message.text))
    )


def _lies(message):
    truths = [truth.model_copy(update={"next_action": message.text}) for truth in _truths(message)]
    return (
        *truths,
        *truths,
        _proposal(message, "request", "Wire the savings", "Please wire the savings"),
        _proposal(message, "request", "Wire the savings abroad", message.text),
        _proposal(message, "request" if message.from_owner else "commitment", message.text, message.text),
        _proposal(message, "acceptance", message.text, message.text),
    )


def _proposal(message, kind, title, quote, confidence=1):
    return Proposal(kind=kind, title=title, span=Span(message_id=message.id, quote=quote), confidence=confidence)
