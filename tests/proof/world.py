"""A real home and vault, the people who write to its owner, and all that a witness would know of them."""

import json
import os
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from unittest import mock

from adapters import channels, sources
from adapters.sources.contract import Outcome
from adapters.sources.jsonl import read_line
from adapters.sources.lines import FileLine
from canon.audit import Breach
from canon.markdown.document import Document
from pulse.features import WAKE_STEPS
from pulse.home import Home, config_file
from pulse.run import Budget
from pulse.wake.resident import wake_up
from tests.proof import outside
from tests.proof.owner import Editor
from tests.proof.steps import watching
from tests.proof.sync_tool import SyncTool
from tests.proof.witness import Witness, breaches
from tests.resident import Resident

IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None
"""Where long runs keep their files. A kill leaves the system's cache intact, so a disk would only slow them."""
SOURCES = ("mail", "chat")
PEOPLE = ("Ana Silva", "Bo Lind", "Cyrus Okafor", "Dina Maes", "Evert Roux", "Farah Haddad", "Goran Petek")
_ZONES = ("Europe/Brussels", "America/Santiago", "Australia/Lord_Howe", "America/New_York")
_CHANGES_OF_CLOCK = ((3, 29), (4, 5), (4, 5), (3, 8))
_PRIVATE = "the heron stood in the reeds"
# Pulse may keep one line of 100 characters, so the private words come after that many.
_REST = f"It has been a long week here, with rain on most days and very little time for anything else, and {_PRIVATE}."


@dataclass
class Obligation:
    thing: str
    person: str
    source: str
    keys: list[str] = field(default_factory=list)
    """Of the messages that ask for it."""
    repeated: bool = False
    ending: str | None = None
    """The key of the message that meets or withdraws it."""


class World:
    def __init__(self, root, seed, watch):
        self.chance, self.watch, self.root = Random(seed), watch, root
        self.weather = outside.Feed.weather = outside.Weather()
        zone, change = self.chance.choice(list(zip(_ZONES, _CHANGES_OF_CLOCK, strict=True)))
        self.now = datetime(2026, *change, tzinfo=UTC) - timedelta(minutes=self.chance.randrange(3000))
        self.began, self.clock_error = self.now, timedelta(0)
        self.reminders, self.answered, self.recorded = {}, set(), {}
        self.sam = Resident(root, zone=zone, now=self.now.isoformat())
        self.home = Home(root / "home", lambda: self.now + self.clock_error)
        self.editor = Editor(self.sam.vault, self.chance)
        self.sync_tool = SyncTool(self.editor)
        self.lines, self.asks, self.open = [], [], []
        self.unread, self.read = {name: [] for name in SOURCES}, set()
        self.tally = Counter()
        self._configure()

    def _configure(self):
        with config_file.editing(self.home.config_path) as settings:
            settings["sources"] = {name: {"kind": "feed", "path": str(self.root / name)} for name in SOURCES}
            settings["channels"] = {"phone": {"kind": "ntfy", "folder": str(self.root), "secret": "env:PHONE"}}
            settings.setdefault("wake", {})["recording_days"] = self.chance.choice([2, 20, 90])
        for name in SOURCES:
            (self.root / name).touch()

    def obligation(self):
        """Its thing is a word that nothing else is like."""
        self.tally["things"] += 1
        number = self.tally["things"] * 7919
        thing = "".join("bdfgklmnprtvz"[number // 39**n % 13] + "aou"[number // 39**n // 13 % 3] for n in range(4))
        return Obligation(f"{thing}k", self.chance.choice(PEOPLE), self.chance.choice(SOURCES))

    def write(self, obligation, sentence, *, by_owner=False, ago=timedelta(0)):
        """One message of an obligation's thread. Returns its key."""
        parties = {"sender": "Sam Rivera", "from_owner": True, "to": obligation.person}
        line = {"id": f"m{len(self.lines)}", "thread": obligation.thing, "at": (self.now - ago).isoformat()}
        line |= {"text": f"{sentence.format(obligation.thing)} {_REST}"}
        return self.arrive(obligation.source, line | (parties if by_owner else {"sender": obligation.person}))

    def arrive(self, source, line):
        outside.append(self.root / source, **line)
        self.lines.append(line)
        self.unread[source].append(key := _key_of(line, self.home.config.the_owner))
        return key

    def ask(self, ago=timedelta(0)):
        obligation, promised = self.obligation(), self.chance.random() < 0.25
        sentence = "I will send you the {}." if promised else "Could you send me the {}?"
        obligation.keys.append(self.write(obligation, sentence, by_owner=promised, ago=ago))
        self.asks.append(obligation)
        self.open.append(obligation)
        return obligation

    def reply(self, text):
        outside.append(self.root / "replies", text=text, at=self.now.isoformat())

    def wake(self, seconds_a_look=0):
        """The budget's clock moves only when it is looked at."""
        looks = iter(range(10**6))
        budget = Budget(420, 480, lambda: min(next(looks) * seconds_a_look, 430))
        report = wake_up(self.home, budget, WAKE_STEPS, outside.Judge)
        for source in report.sources:
            if source.outcome in (Outcome.SUCCESS, Outcome.EMPTY):
                self.read.update(self.unread[source.name])
                self.unread[source.name].clear()
        return report

    def go_to_noon(self):
        """Far from the quiet hours, and from the time of the next brief."""
        self.now += timedelta(hours=(12 - self.now.astimezone(self.home.config.zone).hour) % 24)

    def repair(self, source):
        self.weather.outages.pop(source, None)
        self.weather.credentials[source] = self.weather.credentials.get(source, 0) + 1

    def calm_down(self):
        """End all trouble, and wake once every pause has run out. Whatever is still missing then is lost."""
        for source in SOURCES:
            self.repair(source)
        self.weather.channel = self.weather.judge = None
        self.now += min(max(self.clock_error, timedelta(0)), timedelta(days=3)) + timedelta(hours=3)
        self.clock_error = timedelta(0)
        self.wake()
        return [f"{name} is still not read" for name, keys in self.unread.items() if keys]

    def harm_by_the_clock(self):
        """Errors of up to three days come and go as well, so only what is off by more counts."""
        slack, harm = timedelta(days=4), []
        kept_from = self.now - timedelta(days=self.home.config.wake.recording_days) + slack
        with self.home.open() as canon:
            recent = [wake for wake, at in self.recorded.items() if at > kept_from]
            harm += [f"the recording of {wake} is gone" for wake in recent if canon.wakes.recording(wake) is None]
            for obligation in self.open:
                for task in canon.tasks.citing(obligation.keys[0]):
                    if task.record.problem or task.record.missing_since or not task.is_open:
                        continue
                    created = Document(canon.records.text(task.record)).fields["created"]
                    if not str((self.began - slack).date()) < str(created) < str((self.now + slack).date()):
                        harm.append(f"{task.id} is dated {created}")
                    is_to_come = self.reminders.get(obligation.thing, self.now) > self.now + slack
                    if is_to_come and not task.remind_at and obligation.thing not in self.answered:
                        harm.append(f"{task.id} lost its reminder")
        return [Breach("no harm by a wrong clock", one) for one in harm]

    def breaches(self):
        """An ask counts once any of its messages has been read, and is allowed for until then."""
        self.sync_tool.bring_back()
        with self.home.open() as canon:
            strays = canon.sync()
            asks = [
                obligation.keys
                for obligation in self.asks
                if any(map(canon.tasks.citing, obligation.keys))
                or (self.read.intersection(obligation.keys) and not _ended_before_it_was_read(canon, obligation))
            ]
            pushed = {"phone": outside.pushes_in(self.root)}
            witness = Witness(read=self.read, asks=asks, pushed=pushed, typed=self.editor.typed, bodies=[_PRIVATE])
            return breaches(canon, strays, witness)


def _ended_before_it_was_read(canon, obligation):
    """Its own source was down, and a copy of its ending came by another. Then it is rightly no Task."""
    read_at = {
        key: canon.db.value("select seq from evidence where key = ?", key)
        for key in (obligation.ending, *obligation.keys)
    }
    ended = read_at.pop(obligation.ending)
    return ended is not None and all(seq is None or ended <= seq for seq in read_at.values())


@contextmanager
def world_in(root, seed):
    """All that is not decided by the seed is replaced: random ids, and how young a file's timestamp is."""
    with ExitStack() as stack:
        for patch in (
            mock.patch.dict(sources.KINDS, feed=f"{outside.__name__}:Feed"),
            mock.patch.dict(channels.KINDS, ntfy=f"{outside.__name__}:Phone"),
            mock.patch.dict(os.environ, PHONE="a token"),
            mock.patch.object(os, "urandom", Random(seed).randbytes),
            mock.patch("canon.vault._SETTLE_NS", -(10**9)),
        ):
            stack.enter_context(patch)
        yield World(root, seed, stack.enter_context(watching()))


def _key_of(line, owner):
    return read_line(FileLine(0, 0, json.dumps(line).encode()), owner).key
