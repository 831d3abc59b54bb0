"""Drives the real wake through an invented story, in a scratch home."""

import shlex
import tempfile
import textwrap
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from canon.conversation import ConversationMessage
from canon.kinds import DIRECTION
from canon.records import OWNER
from pulse.clock import in_zone
from pulse.demo import story
from pulse.demo.world import World
from pulse.home import Home, first_run
from pulse.home.registration import register
from pulse.sources.admin import save_source
from pulse.wake.budget import Budget
from pulse.wake.context import WakeReport
from pulse.wake.order import WAKE_INTERVAL
from pulse.wake.resident import wake_up


@dataclass
class Demo:
    root: Path
    now: datetime
    lines: list[str] = field(default_factory=list)
    conversation: list[ConversationMessage] = field(default_factory=list)

    @property
    def home(self) -> Home:
        return Home(self.root / "home", lambda: self.now)

    def tell(self, at: datetime, who: str, text: str) -> None:
        lines = (textwrap.wrap(line, 86, subsequent_indent="  ", break_long_words=False) for line in text.splitlines())
        first, *rest = [part for line in lines for part in line]
        self.lines += [f"{at:%a %H:%M}  {who:6} {first}", *(f"{'':18}{line}" for line in rest)]


def run_demo(root: Path | None = None) -> Demo:
    zone = ZoneInfo(story.ZONE)
    demo = Demo(root or Path(tempfile.mkdtemp(prefix="pulse-demo-")), in_zone(story.FIRST_WAKE, zone))
    world = World(demo.root)
    _set_up(demo, world)
    demo.lines += [f"Two invented days of {story.OWNER}'s mail, chat and calendar. Pulse wakes every 30 minutes.", ""]
    happenings = deque((in_zone(happening.at, zone), happening) for happening in story.HAPPENINGS)
    accounts = []
    while demo.now <= in_zone(story.LAST_WAKE, zone):
        while happenings and happenings[0][0] <= demo.now:
            at, happening = happenings.popleft()
            with demo.home.open() as canon:
                demo.tell(at, "", world.play(happening, at, canon))
        limits = demo.home.config.wake
        accounts.append(wake_up(demo.home, Budget.starting_now(limits.soft_seconds, limits.hard_seconds)))
        _narrate(demo, accounts[-1])
        demo.now += WAKE_INTERVAL
    demo.lines += [
        f"{len(accounts)} wakes, of which {sum(not account.sent for account in accounts)} said nothing.",
        f"The vault is in {demo.home.config.vault}",
        f"Look around with: PULSE_HOME={shlex.quote(str(demo.home.path))} PULSE_NOW={story.LAST_WAKE} pulse status",
    ]
    return demo


def _set_up(demo: Demo, world: World) -> None:
    config = first_run.chosen_config(demo.home, demo.root / "vault", story.OWNER, [story.ADDRESS], story.ZONE)
    home = first_run.create_home(demo.home, config)
    with home.open() as canon:
        register(home, canon)
        canon.edit(
            canon.get(DIRECTION), lambda text: text.with_bullet("This week", story.GOAL), author=OWNER, why="goal"
        )
    for name, settings in world.sources.items():
        save_source(home, name, settings)


def _narrate(demo: Demo, account: WakeReport) -> None:
    with demo.home.open() as canon:
        said = [message for key in account.sent if (message := canon.conversation.get(key))]
    demo.conversation += said
    for message in said:
        demo.tell(demo.now, "Pulse:", message.text)
    if not said:
        for tally in account.evidence:
            demo.tell(demo.now, "", f"(Pulse says nothing: {tally.reason}.)")
    if said or account.evidence:
        demo.lines.append("")
