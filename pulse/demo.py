"""Drives the real wake through two invented days, played into real files in a scratch home."""

import json
import shlex
import tempfile
import textwrap
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from canon.conversation import ConversationMessage
from canon.history import OWNER
from canon.kinds import DIRECTION
from canon.store import Canon
from pulse.admin.setup import chosen_config, create_home, register
from pulse.admin.sources import save_source
from pulse.clock import in_zone
from pulse.features import WAKE_STEPS
from pulse.home import Home
from pulse.replies import record_reply
from pulse.run import Budget
from pulse.wake.context import WakeReport
from pulse.wake.resident import wake_up
from pulse.wake.run import WAKE_INTERVAL

OWNER_NAME = "Sam Rivera"
ADDRESS = "sam@rivera.example"
ZONE = "Europe/Brussels"
FIRST_WAKE = "2026-03-02T06:00"
LAST_WAKE = "2026-03-03T20:00"
GOAL = "Get the Ghent grant submitted"
CALENDAR = """\
BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//Pulse//demo//EN
BEGIN:VEVENT
UID:stand-up@demo.example
SUMMARY:Stand-up
DTSTART;TZID=Europe/Brussels:20260105T093000
DURATION:PT15M
RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
END:VEVENT
BEGIN:VEVENT
UID:grant@demo.example
SUMMARY:Grant review
DTSTART;TZID=Europe/London:20260303T140000
DURATION:PT1H
ATTENDEE;CN=Bo Lind:mailto:bo@lind.example
END:VEVENT
BEGIN:VEVENT
UID:dentist@demo.example
SUMMARY:Dentist
DTSTART:20260303T100000Z
STATUS:CANCELLED
END:VEVENT
END:VCALENDAR
"""


@dataclass(frozen=True, slots=True)
class StoryEvent:
    at: str
    what: Literal["mail", "newsletter", "sent", "chat", "reply", "outage", "repair", "say"]
    who: str = ""
    subject: str = ""
    text: str = ""


HAPPENINGS = (
    StoryEvent("2026-03-02T08:41", "mail", "Ana Silva", "The flat", "Could you send me the signed lease by Friday?"),
    StoryEvent("2026-03-02T09:15", "newsletter", "Velo Club", "March news", "Please renew your membership by Friday!"),
    StoryEvent("2026-03-02T10:52", "sent", "Bo Lind", "Grant", "I'll send you the Ghent grant budget tomorrow."),
    StoryEvent("2026-03-02T12:20", "chat", "Di Maes", "Di Maes", "FYI the lift is working again"),
    StoryEvent(
        "2026-03-02T14:05", "chat", "Cy Okafor", "Offsite", "How about you draft the offsite agenda by Thursday?"
    ),
    StoryEvent("2026-03-02T14:40", "reply", "Cy Okafor", "Offsite", "yeah sounds good"),
    StoryEvent("2026-03-03T10:10", "outage", text="The disk with the Maildir is unplugged."),
    StoryEvent("2026-03-03T11:05", "mail", "Di Maes", "Plumber", "Can you pay the plumber's invoice by tomorrow?"),
    StoryEvent("2026-03-03T12:45", "repair", text="The disk is plugged in again."),
    StoryEvent("2026-03-03T16:20", "say", text="the budget is done, move the lease to Monday"),
)


class World:
    def __init__(self, root: Path) -> None:
        self.mount = root / "Maildir"
        self.maildir = self.mount
        self.chat = root / "chat.jsonl"
        self.calendar = root / "calendar.ics"
        for folder in ("", ".Sent"):
            for part in ("new", "cur", "tmp"):
                (self.maildir / folder / part).mkdir(parents=True)
        self.chat.touch()
        self.calendar.write_text(CALENDAR, encoding="utf-8")

    @property
    def sources(self) -> dict[str, dict[str, object]]:
        return {
            "mail": {"kind": "maildir", "path": str(self.mount)},
            "chat": {"kind": "jsonl", "path": str(self.chat)},
            "calendar": {"kind": "ics", "path": str(self.calendar)},
        }

    def play(self, happening: StoryEvent, at: datetime, canon: Canon) -> str:
        """Make it happen, and say what did."""
        who, quoted = happening.who, f"“{happening.text}”"
        match happening.what:
            case "mail" | "newsletter" | "sent":
                self._mail(happening, at)
                origin = {
                    "mail": f"Mail from {who}",
                    "newsletter": f"Newsletter from {who}",
                    "sent": f"Sam mails {who}",
                }
                return f"{origin[happening.what]}: {quoted}"
            case "chat" | "reply":
                self._chat(happening, at)
                chat = f"Chat from {who}" if happening.subject == who else f"{who}, in a group"
                return f"{chat if happening.what == 'chat' else f'Sam answers {who}'}: {quoted}"
            case "outage" | "repair":
                self.maildir = self.maildir.rename(
                    self.mount.with_name("unplugged") if happening.what == "outage" else self.mount
                )
            case "say":
                record_reply(canon, happening.text, key="say:demo", written_at=at)
                return f"Sam tells Pulse: {quoted}"
        return happening.text

    def _mail(self, happening: StoryEvent, at: datetime) -> None:
        first, last = happening.who.lower().split()
        parties = [f"{happening.who} <{first}@{last}.example>", f"{OWNER_NAME} <{ADDRESS}>"]
        sent = happening.what == "sent"
        mail = EmailMessage()
        mail["From"], mail["To"] = reversed(parties) if sent else parties
        mail["Subject"], mail["Date"] = happening.subject, format_datetime(at)
        mail["Message-ID"] = f"<{at:%d%H%M}@demo.example>"
        if happening.what == "newsletter":
            mail["List-Unsubscribe"] = "<https://club.example/unsubscribe>"
        mail.set_content(happening.text)
        (self.maildir / (".Sent/cur" if sent else "new") / f"{at:%d%H%M}.demo").write_bytes(mail.as_bytes())

    def _chat(self, happening: StoryEvent, at: datetime) -> None:
        line: dict[str, object] = {"id": f"c{at:%d%H%M}", "thread": happening.subject, "at": at.isoformat()}
        line |= {"sender": happening.who, "text": happening.text, "direct": happening.subject == happening.who}
        if happening.what == "reply":
            line |= {"sender": OWNER_NAME, "from_owner": True, "to": happening.subject}
        with self.chat.open("a", encoding="utf-8") as feed:
            feed.write(json.dumps(line) + "\n")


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
    zone = ZoneInfo(ZONE)
    demo = Demo(root or Path(tempfile.mkdtemp(prefix="pulse-demo-")), in_zone(FIRST_WAKE, zone))
    world = World(demo.root)
    _set_up(demo, world)
    demo.lines += [f"Two invented days of {OWNER_NAME}'s mail, chat and calendar. Pulse wakes every 30 minutes.", ""]
    happenings = deque((in_zone(happening.at, zone), happening) for happening in HAPPENINGS)
    accounts = []
    while demo.now <= in_zone(LAST_WAKE, zone):
        while happenings and happenings[0][0] <= demo.now:
            at, happening = happenings.popleft()
            with demo.home.open() as canon:
                demo.tell(at, "", world.play(happening, at, canon))
        limits = demo.home.config.wake
        accounts.append(wake_up(demo.home, Budget.starting_now(limits.soft_seconds, limits.hard_seconds), WAKE_STEPS))
        _narrate(demo, accounts[-1])
        demo.now += WAKE_INTERVAL
    demo.lines += [
        f"{len(accounts)} wakes, of which {sum(not account.sent for account in accounts)} said nothing.",
        f"The vault is in {demo.home.config.vault}",
        f"Look around with: PULSE_HOME={shlex.quote(str(demo.home.path))} PULSE_NOW={LAST_WAKE} pulse status",
    ]
    return demo


def _set_up(demo: Demo, world: World) -> None:
    config = chosen_config(demo.home, demo.root / "vault", OWNER_NAME, [ADDRESS], ZONE)
    home = create_home(demo.home, config)
    with home.open() as canon:
        register(home, canon)
        canon.edit(canon.get(DIRECTION), lambda text: text.with_bullet("This week", GOAL), author=OWNER, why="goal")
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
