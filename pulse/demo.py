"""Drives the real wake through two invented days, played into real files in a scratch home."""

import json
import shlex
import tempfile
import textwrap
from dataclasses import dataclass, field
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from canon.conversation import ConversationMessage
from pulse.admin.setup import add_goal, chosen_config, create_home, register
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
CAPTIONS = {
    "mail": "Mail from {who}: “{text}”",
    "newsletter": "Newsletter from {who}: “{text}”",
    "sent": "Sam mails {who}: “{text}”",
    "chat": "Chat from {who}: “{text}”",
    "group": "{who}, in a group: “{text}”",
    "reply": "Sam answers {who}: “{text}”",
    "say": "Sam tells Pulse: “{text}”",
    "outage": "The disk with the Maildir is unplugged.",
    "repair": "The disk is plugged in again.",
}


@dataclass(frozen=True, slots=True)
class StoryEvent:
    at: str
    what: str
    """A key of `CAPTIONS`."""
    who: str = ""
    subject: str = ""
    text: str = ""


STORY = (
    StoryEvent("2026-03-02T08:41", "mail", "Ana Silva", "The flat", "Could you send me the signed lease by Friday?"),
    StoryEvent("2026-03-02T09:15", "newsletter", "Velo Club", "March news", "Please renew your membership by Friday!"),
    StoryEvent("2026-03-02T10:52", "sent", "Bo Lind", "Grant", "I'll send you the Ghent grant budget tomorrow."),
    StoryEvent("2026-03-02T12:20", "chat", "Di Maes", "Di Maes", "FYI the lift is working again"),
    StoryEvent(
        "2026-03-02T14:05", "group", "Cy Okafor", "Offsite", "How about you draft the offsite agenda by Thursday?"
    ),
    StoryEvent("2026-03-02T14:40", "reply", "Cy Okafor", "Offsite", "yeah sounds good"),
    StoryEvent("2026-03-03T10:10", "outage"),
    StoryEvent("2026-03-03T11:05", "mail", "Di Maes", "Plumber", "Can you pay the plumber's invoice by tomorrow?"),
    StoryEvent("2026-03-03T12:45", "repair"),
    StoryEvent("2026-03-03T16:20", "say", text="the budget is done, move the lease to Monday"),
)


class DemoSources:
    """A Maildir, a chat file and a calendar, made and added to a home, to which the story happens."""

    def __init__(self, root: Path, home: Home) -> None:
        self.mount = root / "Maildir"
        self.maildir = self.mount
        self.chat = root / "chat.jsonl"
        calendar = root / "calendar.ics"
        for folder in ("", ".Sent"):
            for part in ("new", "cur", "tmp"):
                (self.maildir / folder / part).mkdir(parents=True)
        self.chat.touch()
        calendar.write_text(CALENDAR, encoding="utf-8")
        save_source(home, "mail", {"kind": "maildir", "path": str(self.mount)})
        save_source(home, "chat", {"kind": "jsonl", "path": str(self.chat)})
        save_source(home, "calendar", {"kind": "ics", "path": str(calendar)})

    def play(self, event: StoryEvent, at: datetime, home: Home) -> None:
        match event.what:
            case "mail" | "newsletter" | "sent":
                self._write_mail(event, at)
            case "chat" | "group" | "reply":
                self._write_chat(event, at)
            case "outage":
                self.maildir = self.maildir.rename(self.mount.with_name("unplugged"))
            case "repair":
                self.maildir = self.maildir.rename(self.mount)
            case "say":
                with home.open() as canon:
                    record_reply(canon, event.text, key="say:demo", written_at=at)

    def _write_mail(self, event: StoryEvent, at: datetime) -> None:
        first, last = event.who.lower().split()
        sender, recipient = f"{event.who} <{first}@{last}.example>", f"{OWNER_NAME} <{ADDRESS}>"
        folder = "new"
        if event.what == "sent":
            sender, recipient = recipient, sender
            folder = ".Sent/cur"
        mail = EmailMessage()
        mail["From"], mail["To"] = sender, recipient
        mail["Subject"] = event.subject
        mail["Date"] = format_datetime(at)
        mail["Message-ID"] = f"<{at:%d%H%M}@demo.example>"
        if event.what == "newsletter":
            mail["List-Unsubscribe"] = "<https://club.example/unsubscribe>"
        mail.set_content(event.text)
        (self.maildir / folder / f"{at:%d%H%M}.demo").write_bytes(mail.as_bytes())

    def _write_chat(self, event: StoryEvent, at: datetime) -> None:
        line: dict[str, object] = {"id": f"c{at:%d%H%M}", "thread": event.subject, "at": at.isoformat()}
        line |= {"sender": event.who, "text": event.text, "direct": event.what == "chat"}
        if event.what == "reply":
            line |= {"sender": OWNER_NAME, "from_owner": True, "to": event.subject}
        with self.chat.open("a", encoding="utf-8") as feed:
            feed.write(json.dumps(line) + "\n")


@dataclass
class Demo:
    """The demo's clock, and what it has to show so far."""

    root: Path
    now: datetime
    lines: list[str] = field(default_factory=list)
    conversation: list[ConversationMessage] = field(default_factory=list)

    @property
    def home(self) -> Home:
        return Home(self.root / "home", lambda: self.now)

    def add_line(self, at: datetime, who: str, text: str) -> None:
        lines = (textwrap.wrap(line, 86, subsequent_indent="  ", break_long_words=False) for line in text.splitlines())
        first, *rest = [part for line in lines for part in line]
        self.lines += [f"{at:%a %H:%M}  {who:6} {first}", *(f"{'':18}{line}" for line in rest)]


def run_demo(root: Path | None = None) -> Demo:
    """Play the story into a new home under `root`, and wake every half hour of it."""
    zone = ZoneInfo(ZONE)
    demo = Demo(root or Path(tempfile.mkdtemp(prefix="pulse-demo-")), in_zone(FIRST_WAKE, zone))
    home = create_home(demo.home, chosen_config(demo.home, demo.root / "vault", OWNER_NAME, [ADDRESS], ZONE))
    with home.open() as canon:
        register(home, canon)
    add_goal(home, GOAL, why="goal")
    sources = DemoSources(demo.root, home)
    demo.lines += [f"Two invented days of {OWNER_NAME}'s mail, chat and calendar. Pulse wakes every 30 minutes.", ""]
    reports = []
    while demo.now <= in_zone(LAST_WAKE, zone):
        for event in STORY:
            at = in_zone(event.at, zone)
            if demo.now - WAKE_INTERVAL < at <= demo.now:
                sources.play(event, at, demo.home)
                demo.add_line(at, "", CAPTIONS[event.what].format(who=event.who, text=event.text))
        limits = demo.home.config.wake
        reports.append(wake_up(demo.home, Budget.starting_now(limits.soft_seconds, limits.hard_seconds), WAKE_STEPS))
        _narrate(demo, reports[-1])
        demo.now += WAKE_INTERVAL
    silent = [report for report in reports if not report.sent]
    demo.lines += [
        f"{len(reports)} wakes, of which {len(silent)} said nothing.",
        f"The vault is in {demo.home.config.vault}",
        f"Look around with: PULSE_HOME={shlex.quote(str(demo.home.path))} PULSE_NOW={LAST_WAKE} pulse status",
    ]
    return demo


def _narrate(demo: Demo, report: WakeReport) -> None:
    with demo.home.open() as canon:
        said = [message for message in map(canon.conversation.get, report.sent) if message]
    demo.conversation += said
    for message in said:
        demo.add_line(demo.now, "Pulse:", message.text)
    if not said:
        for group in report.evidence:
            demo.add_line(demo.now, "", f"(Pulse says nothing: {group.reason}.)")
    if said or report.evidence:
        demo.lines.append("")
