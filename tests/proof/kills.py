"""Kills a real process before each durable step of an episode in turn, and holds what follows to an unkilled run."""

import copy
import os
import shutil
import signal
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

from adapters.sources.contract import Outcome
from pulse.replies.answering import say
from tests.proof import outside
from tests.proof.simulation import Report, Simulation
from tests.proof.steps import stop_at
from tests.proof.world import world_in


def new_asks(world):
    world.ask()
    world.write(world.ask(), "Here is the {}.", by_owner=True)
    world.write(world.obligation(), "You will get the {}.")
    world.write(world.obligation(), "Someone might look at the {}.")
    world.now += timedelta(days=1)
    return world.wake


def turns_and_edits(world):
    withdrawn, reminded, dismissed = _known_asks(world, 3)
    world.write(withdrawn, "Never mind the {}.")
    world.editor.set_field(reminded.thing, f"remind_at: {world.now.isoformat(timespec='minutes')}")
    world.editor.set_field(dismissed.thing, "status: dropped")
    for path in ("NOW.md", "Portfolio.md"):
        world.editor.add_line(world.sam.vault / path, world.sam.read(path))
    return world.wake


def outage_and_recovery(world):
    world.weather.outages["chat"] = Outcome.AUTH_FAILED
    world.wake()
    world.repair("chat")
    world.weather.outages["mail"] = Outcome.AUTH_FAILED
    with world.home.open() as canon:
        canon.signals.add("source-due", "due", "chat")
    return world.wake


def reply_by_channel(world):
    [obligation] = _known_asks(world, 1)
    world.reply(f"{obligation.thing} is done")
    world.reply("remind me to water the plants in 9 days")
    return world.wake


def reply_by_command(world):
    _known_asks(world, 1)
    return lambda: say(world.home, "remind me to water the plants in 9 days")


SCENES = {
    one.__name__: one for one in (new_asks, turns_and_edits, outage_and_recovery, reply_by_channel, reply_by_command)
}


def sweep(root, seed, scene, *, past=20, every=1):
    """`past` is how many wakes of a seeded life come first. With `every`, only some steps are tried."""
    with world_in(root / "world", seed) as world:
        life, report = Simulation(world, pace=3), Report(seed)
        for _ in range(past):
            life.half_an_hour()
        world.calm_down()
        world.go_to_noon()
        episode, steps = SCENES[scene](world), []
        shutil.copytree(world.root, root / "before")
        with _put_back(world, root / "before"):
            world.watch.before_step = steps.append
            episode()
            world.watch.before_step = None
            allowed = [_recovered(world)]
        if scene == "reply_by_command":  # It has not answered, so all or nothing will do.
            with _put_back(world, root / "before"):
                allowed.append(_recovered(world))
        for number in range(seed % every, len(steps), every):
            with _put_back(world, root / "before"):
                failures = kill_at(world.watch, episode, number) or _faults(world, allowed)
            report.tally[steps[number]] += 1
            report.failures += [f"{scene}, killed before step {number} ({steps[number]}): {one}" for one in failures]
        return report


def _known_asks(world, count):
    obligations = [world.ask() for _ in range(count)]
    world.wake()
    world.now += timedelta(minutes=30)
    return obligations


def kill_at(watch, episode, number):
    """Run an episode in a child, which is killed before the step of that number. Returns what went wrong."""
    if not (child := os.fork()):
        try:
            watch.before_step = stop_at(number, lambda: os.kill(os.getpid(), signal.SIGKILL))
            episode()
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return [] if status == -signal.SIGKILL else ["the process did not get that far"]


def _recovered(world):
    """What there is after one more wake, leaving out times and ids."""
    world.now += timedelta(minutes=30)
    world.wake()
    with world.home.open() as canon:
        return Counter(
            [
                *((task.title, task.status, task.remind_at, len(task.evidence)) for task in canon.tasks.every()),
                *((record.kind, record.title) for record in canon.index.present()),
                *(("said", message.kind) for message in canon.conversation.delivered()),
                *(("signal", one.kind, one.status) for one in canon.signals.page(settled_too=True)[1]),
                *(("pushed", push.text.split()[0]) for push in outside.pushes_in(world.root)),
                *(("left behind", file.name) for file in world.sam.vault.rglob(".*")),
            ]
        )


def _faults(world, allowed):
    found, expected = _recovered(world), allowed[0]
    faults = [] if found in allowed else [f"missing {dict(expected - found)}, extra {dict(found - expected)}"]
    with world.home.open() as canon:
        faults += {canon.db.value("pragma integrity_check")} - {"ok"}
    return faults + list(map(str, world.breaches()))


@contextmanager
def _put_back(world, before):
    """Each trial starts from a fresh copy of the same files."""
    now, unread, read = world.now, copy.deepcopy(world.unread), set(world.read)
    shutil.rmtree(world.root)
    shutil.copytree(before, world.root)
    yield
    world.now, world.unread, world.read = now, unread, read
