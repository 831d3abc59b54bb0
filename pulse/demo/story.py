"""Two invented days in the life of Sam Rivera."""

from dataclasses import dataclass
from typing import Literal

OWNER = "Sam Rivera"
ADDRESS = "sam@rivera.example"
ZONE = "Europe/Brussels"
FIRST_WAKE = "2026-03-02T06:00"
LAST_WAKE = "2026-03-03T20:00"
GOAL = "Get the Ghent grant submitted"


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
