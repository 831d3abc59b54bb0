"""A seeded life: between and during real wakes, everything happens that can."""

import sqlite3
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from unittest import mock

from adapters.sources.contract import Outcome
from canon.errors import StorageError
from canon.kinds import describe
from canon.markdown.document import read_entries
from pulse.errors import UsageError
from pulse.wake.replay import recorded_wake, replay
from tests.proof.steps import Crash, crash, stop_at
from tests.proof.world import PEOPLE, SOURCES, world_in

_OUTAGES = (Outcome.AUTH_FAILED, Outcome.PROVIDER_FAILED, Outcome.RATE_LIMITED, Outcome.TOOL_ABSENT)
_WAKES_PER_AUDIT = 250
_WAKES_PER_SYNC_CHECK = 25
_SMALL_CLOCK_ERROR = timedelta(days=3)
_EVENTS = {}


@dataclass
class Report:
    seed: int
    tally: Counter = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)


def live(root, seed, length, *, pace=1, replays=2):
    """`pace` multiplies how often things happen. Each audit replays so many wakes, the eventful ones first."""
    with world_in(root, seed) as world, _short_cuts(world):
        life = Simulation(world, pace)
        try:
            failures = life.run(length, replays)
        except Exception:
            failures = [traceback.format_exc(-4)]
        world.tally["days"] = (world.now - world.began).days
        return Report(seed, world.tally, [f"by wake {world.tally['wakes']}: {failure}" for failure in failures])


class _KeptOpen(sqlite3.Connection):
    def close(self):
        self.rollback()


@contextmanager
def _short_cuts(world):
    """They save time and change no decision: no thread to walk away from, and nothing parsed twice, SQL included."""
    connect, path = sqlite3.connect, world.home.database_path
    kept = connect(path, isolation_level=None, factory=_KeptOpen, cached_statements=500)
    with (
        mock.patch("pulse.wake.live_reader.call_with_timeout", lambda _, call: call()),
        mock.patch("pulse.channels.connection.call_with_timeout", lambda _, call: call()),
        mock.patch("pulse.home.identity.describe", lru_cache(describe)),
        mock.patch("canon.markdown.document.read_entries", lru_cache(read_entries)),
        mock.patch("sqlite3.connect", lambda to, *more, **named: kept if to == path else connect(to, *more, **named)),
    ):
        yield
    sqlite3.Connection.close(kept)


def event(share_of_wakes):
    def register(method):
        _EVENTS[method.__name__] = share_of_wakes
        return method

    return register


class Simulation:
    def __init__(self, world, pace):
        self.world, self.chance, self.weather, self.pace = world, world.chance, world.weather, pace
        self.has_jumped, self.failures = False, []
        self.finished = []
        """Since the last audit, each wake's id and how much happened in it."""

    def run(self, length, replays):
        for number in range(1, length + 1):
            self.half_an_hour()
            if number % _WAKES_PER_AUDIT == 0 and number < length and (failures := self.audit(replays)):
                return failures
        return self.world.calm_down() + self.audit(replays)

    def half_an_hour(self):
        self.world.now += timedelta(minutes=30, seconds=self.chance.randint(-5, 5))
        for name, share in _EVENTS.items():
            if self._happens(name, share):
                getattr(self, name)()
        self._wake()

    def audit(self, replays):
        failures = list(map(str, self.failures + self.world.breaches()))
        self.chance.shuffle(self.finished)
        with self.world.home.open() as canon:
            kept = [pair for pair in self.finished if canon.wakes.recording(pair[0])]
            for wake_id, _ in sorted(kept, key=lambda pair: -pair[1])[:replays]:
                with suppress(UsageError):  # It was forgotten, or taken back.
                    failures += [f"replay of {wake_id}: {one}" for one in replay(recorded_wake(canon, wake_id))[:1]]
                    self.world.tally["replays"] += 1
        self.finished.clear()
        return failures

    def _happens(self, name, share):
        happens = self.chance.random() < share * self.pace
        self.world.tally[name] += happens
        return happens

    def _wake(self):
        world, watch = self.world, self.world.watch
        busy = 1 + 5 * any(world.unread.values())  # Trouble is worth most where there is work to disturb.
        world.tally["wakes"] += 1
        self.has_jumped = self.has_jumped or abs(world.clock_error) > _SMALL_CLOCK_ERROR
        if self._happens("crash", 0.01 * busy):
            watch.before_step = stop_at(self.chance.randrange(8 + 2 * busy), crash)
        edits = world.tally["edit_in_a_wake"]
        if self._happens("wake_with_the_editor_open", 0.01 * busy):
            watch.before_read = self._edit_meanwhile
        try:
            report = world.wake(200 if self._happens("slow_wake", 0.01) else 0)
            eventful = bool(report.created or report.updated) + (world.tally["edit_in_a_wake"] > edits)
            self.finished.append((report.id, eventful))
            self._check_the_clock(report)
            if world.sync_tool.reopened or world.tally["wakes"] % _WAKES_PER_SYNC_CHECK == 0:
                with world.home.open() as canon:
                    self.failures += world.sync_tool.breaches(canon)
        except Crash:
            world.tally["crashed"] += 1
        finally:
            watch.before_step = watch.before_read = None

    def _check_the_clock(self, report):
        """Once a wake is back on the true time after a large jump, nothing of that jump may be left."""
        world = self.world
        if report.at == world.now:
            world.recorded[report.id] = report.at
            if self.has_jumped:
                self.failures += world.harm_by_the_clock()
            self.has_jumped = False

    def _edit_meanwhile(self, path):
        """Mostly of the very file that Pulse is about to read."""
        world = self.world
        if self.chance.random() < 0.08:
            world.tally["edit_in_a_wake"] += 1
            stop, world.watch.before_step = world.watch.before_step, None
            world.editor.edit(path if self.chance.random() < 0.8 else None)
            world.watch.before_step = stop

    def _open_obligation(self):
        return self.chance.choice(self.world.open or [None]) or self.world.ask()

    @event(0.025)
    def ask(self):
        self.world.ask()

    @event(0.005)
    def late_message(self):
        self.world.ask(ago=timedelta(hours=self.chance.randrange(120)))

    @event(0.002)
    def very_late_message(self):
        """From any time since the life began."""
        self.world.ask(ago=(self.world.now - self.world.began) * self.chance.random())

    @event(0.01)
    def duplicate(self):
        line = self.chance.choice(self.world.lines or [None])
        if line:
            renumbered = {"id": f"m{len(self.world.lines)}"} if self.chance.random() < 0.5 else {}
            self.world.arrive(self.chance.choice(SOURCES), line | renumbered)

    @event(0.01)
    def asked_again(self):
        obligation = self._open_obligation()
        obligation.repeated = True
        obligation.keys.append(self.world.write(obligation, "I still need the {}."))

    @event(0.03)
    def other_message(self):
        said = ["Lovely {}.", "Someone might look at the {}.", "You will get the {}.", "I cannot go on without the {}."]
        self.world.write(self.world.obligation(), *self.chance.choices(said, [8, 2, 1, 1]))

    @event(0.027)
    def closing(self):
        """Asking again after the owner has closed it is a new ask, so only the thread closes what was repeated."""
        world = self.world
        world.open.remove(obligation := self._open_obligation())
        match self.chance.randrange(2 if obligation.repeated else 5):
            case 0:
                obligation.ending = world.write(obligation, "Here is the {}.", by_owner=True)
            case 1:
                obligation.ending = world.write(obligation, "Never mind the {}.")
            case 2:
                world.reply(f"{obligation.thing} is done")
            case other:
                world.editor.set_field(obligation.thing, f"status: {'done' if other == 3 else 'dropped'}")

    @event(0.005)
    def reply(self):
        thing = self._open_obligation().thing
        self.world.answered.add(thing)
        self.world.reply(self.chance.choice(["what's up?", f"move {thing} to Friday", f"snooze {thing}", "hmm"]))

    @event(0.005)
    def reminder(self):
        moment = self.world.now + timedelta(hours=self.chance.randrange(self.chance.choice([30, 600])))
        thing = self._open_obligation().thing
        if self.world.editor.set_field(thing, f"remind_at: {moment:%Y-%m-%dT%H:%M}"):
            self.world.reminders[thing] = moment

    @event(0.005)
    def signal(self):
        kind, ref = self.chance.choice([("source-due", "mail"), ("change", "Portfolio.md"), ("change", "../x")])
        with self.world.home.open() as canon:
            canon.signals.add(kind, f"k{self.chance.randrange(1000)}", ref)

    @event(0.02)
    def edit(self):
        self.world.editor.edit()

    @event(0.002)
    def handwritten_task(self):
        self.world.editor.write_task(self.world.obligation().thing)

    @event(0.006)
    def sync_copy(self):
        self.world.sync_tool.copy()

    @event(0.005)
    def sync_copy_deleted(self):
        self.world.sync_tool.delete_a_copy()

    @event(0.01)
    def upload(self):
        self.world.sync_tool.upload()

    @event(0.006)
    def older_copy(self):
        self.world.sync_tool.put_back()

    @event(0.003)
    def git_stash(self):
        self.world.sync_tool.take_away()

    @event(0.02)
    def git_stash_pop(self):
        self.world.sync_tool.bring_back()

    @event(0.01)
    def outage(self):
        self.weather.outages[self.chance.choice(SOURCES)] = self.chance.choice(_OUTAGES)

    @event(0.08)
    def repair(self):
        if (source := self.chance.choice(SOURCES)) in self.weather.outages:
            self.world.repair(source)

    @event(0.05)
    def channel(self):
        self.weather.channel = self.chance.choice([None, None, None, "down", "lost", "unconfirmed"])

    @event(0.05)
    def judge(self):
        self.weather.judge = self.chance.choice([None, None, None, "lying", "lying", "lying", "raising", "short"])

    @event(0.015)
    def sleep(self):
        hours = self.chance.choice([2, 9, 9, 14, 60, 24 * 20 * self.chance.random() ** 8])
        self.world.now += timedelta(hours=hours)
        if hours > 24:  # A machine that starts again sets its clock.
            self.clock_set()

    @event(0.005)
    def clock_jump(self):
        if abs(self.world.clock_error) <= _SMALL_CLOCK_ERROR:
            self.world.clock_error = timedelta(hours=self.chance.choice([0, 0, 0, 0, 0, 0, -72, -25, -1, 1, 25, 72]))

    @event(0.004)
    def clock_jump_of_weeks_or_years(self):
        if not self.world.clock_error:
            self.world.clock_error = timedelta(days=self.chance.choice([-9000, -365, -30, 21, 100, 365, 1826, 9000]))

    @event(0.1)
    def clock_set(self):
        if abs(self.world.clock_error) > _SMALL_CLOCK_ERROR:
            self.world.clock_error = timedelta(0)

    @event(0.002)
    def vault_unmounted(self):
        vault = self.world.sam.vault
        away = vault.rename(vault.with_name("unmounted"))
        with suppress(StorageError):
            self.world.wake()
        away.rename(vault)

    @event(0.0005)
    def forget(self):
        """Of someone whose messages are all read, so that it is known what goes."""
        world, person = self.world, self.chance.choice(PEOPLE)
        if any(world.unread.values()) or world.breaches():
            return
        world.sam.now = world.home.clock().isoformat()
        if world.sam.run("forget", person, "--yes", code=None).code == 0:
            world.asks, world.open = ([one for one in of if one.person != person] for of in (world.asks, world.open))
            world.sync_tool.seen.clear()
            world.recorded.clear()
            left = "".join(file.read_text(encoding="utf-8") for file in world.sam.vault.glob("**/*.md"))
            world.editor.typed = {words for words in world.editor.typed if words in left}
