from datetime import datetime

from pulse.replies.finding.meetings import find_meetings
from pulse.voice.orientation import Orientation
from tests.replies.calendars import meetings
from tests.resident import at

PITCH, LUNCH, DENTIST, DRINKS = "Nordcap pitch", "Lunch with Ana", "Dentist", "Friday drinks"
MEANT = {
    ("the Nordcap meeting", ""): [PITCH],
    ("la réunion Nordcap", ""): [PITCH],
    ("the nordacp call", ""): [PITCH],
    ("my call with Hernik", ""): [PITCH],
    ("my 2pm", ""): [PITCH],
    ("my 2 o'clock", ""): [PITCH],
    ("lunch with ana", "ana"): [LUNCH],
    ("tomorrow's meeting", ""): [LUNCH],
    ("I see her", "Ana's"): [LUNCH, DRINKS],
    ("the dentist", ""): [DENTIST],
    ("Friday drinks", ""): [DRINKS],
    ("my next meeting", ""): [PITCH, LUNCH, DENTIST, DRINKS],
    ("the standup", ""): [],
    ("the Nordcap dinner", ""): [],
    ("lunch", "Henrik"): [],
}


def test_meetings_are_found_by_title_guest_day_or_hour(sam):
    meetings(
        sam,
        (2, "0800-0815", "Standup"),
        (2, "1400-1500", PITCH, "Henrik Berg"),
        (3, "1230-1330", LUNCH, "Ana Silva"),
        (4, "0830-0900", DENTIST),
        (5, "1800-1900", DRINKS, "Ana Silva"),
    )
    sam.wake(at("07:00"))
    with sam.canon() as canon:
        view = Orientation(canon, sam.home.config, datetime.fromisoformat(at("14:30")))
        assert {asked: [meeting.title for meeting in find_meetings(view, *asked)] for asked in MEANT} == MEANT
