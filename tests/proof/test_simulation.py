"""A slice of the simulation and of the kill sweep. `ops/simulate.py` and `ops/kill_sweep.py` run them at length."""

from contextlib import nullcontext
from datetime import timedelta

import pytest

from adapters.sources.contract import Outcome
from tests.proof.kills import SCENES, sweep
from tests.proof.sabotage import SABOTAGE
from tests.proof.simulation import live
from tests.proof.world import world_in


def test_a_stormy_life_breaks_no_invariant(tmp_path):
    report = live(tmp_path, 1, 25, pace=8, replays=3)
    assert report.failures == [] and report.tally["replays"] == 3


def test_a_seed_gives_the_same_life(tmp_path):
    def lived(folder):
        return (
            live(folder, 2, 8, pace=8, replays=0),
            (folder / "pushes").read_text(),
            (folder / "vault/NOW.md").read_text(),
        )

    assert lived(tmp_path / "once") == lived(tmp_path / "again")


def a_bad_day(world):
    """Something for each guard to do, so that catching a broken one takes no luck."""

    def type_while_it_is_written(path):
        if path == "NOW.md" and not world.editor.typed and list(world.sam.vault.glob(".*.pulse-tmp")):
            world.editor.add_line(world.sam.vault / path, world.sam.read(path))

    world.go_to_noon()
    world.weather.outages["chat"], world.weather.judge = Outcome.AUTH_FAILED, "lying"
    world.chance.choice = lambda choices: choices[0]
    obligation = world.ask()
    world.reply("what's up?")
    world.wake()
    obligation.keys.append(world.write(obligation, "I still need the {}."))
    world.ask(ago=timedelta(days=5))
    world.weather.channel, world.watch.before_read = "unconfirmed", type_while_it_is_written
    world.wake()
    world.watch.before_read = None
    world.ask()
    world.clock_error = timedelta(days=100)
    world.wake()
    world.clock_error = timedelta(0)
    world.calm_down()
    return {breach.invariant for breach in world.breaches() + world.harm_by_the_clock()}


@pytest.mark.parametrize("guard", [None, *SABOTAGE])
def test_a_broken_guard_is_caught(tmp_path, guard):
    invariant, broken = SABOTAGE.get(guard, (None, nullcontext))
    with broken(), world_in(tmp_path, 1) as world:
        breached = a_bad_day(world)
    assert invariant in breached if guard else not breached


@pytest.mark.parametrize("scene", SCENES)
def test_a_kill_loses_and_doubles_nothing(tmp_path, scene):
    report = sweep(tmp_path, 3, scene, past=0, every=10)
    assert report.failures == [] and report.tally
