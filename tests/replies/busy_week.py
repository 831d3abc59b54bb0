"""A resident with eight Tasks, two waits and four meetings, on the morning of Tuesday 10 March."""

from tests.replies.calendars import meetings
from tests.resident import Resident, at

NOW = at("09:00", 10)
ASKS = {
    "Ana Ferreira": ["send me the cap table by Wednesday", "send me two customer references by Friday"],
    "Tom Janssens": ["send me the supplier questionnaire by Tuesday"],
    "Sophie Lambert": ["sign the shareholders agreement by Wednesday"],
    "Henrik Berg": ["send me the deck today"],
    "Jonas": ["call the plumber"],
    "Karim Benali": ["review the draft quote"],
    "Pieter De Smet": ["pay the Proximus invoice by Thursday"],
}
PROMISES = {"Yusuf Kaya": "the battery pricing by Wednesday", "Marc Willems": "the term sheet by Friday"}


def busy_week(root):
    sam = Resident(root, now=at("07:00", 9))
    messages = [(sender, f"Could you {ask}?") for sender, asks in ASKS.items() for ask in asks]
    messages += [(sender, f"I will send you {thing}.") for sender, thing in PROMISES.items()]
    for number, (sender, text) in enumerate(messages):
        sam.hear(f"m{number}", text, at("08:30", 9), sender=sender)
    meetings(
        sam,
        (10, "1400-1500", "Nordcap pitch", "Henrik Berg"),
        (11, "1600-1700", "Notary", "Sophie Lambert"),
        (12, "1230-1330", "Lunch with Ana", "Ana Ferreira"),
        (13, "0830-0900", "Dentist"),
    )
    for moment in (at("09:00", 9), at("20:00", 9), at("06:00", 10)):
        sam.wake(moment)
    sam.now = NOW
    return sam
