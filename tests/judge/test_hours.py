from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from adapters.sources.items import Message, Person
from pulse.judge.contract import OpenItem, Proposal, Span
from pulse.judge.timing import day_and_hour
from pulse.language.sentences import Extent

MONDAY, TUESDAY, FRIDAY = date(2026, 3, 2), date(2026, 3, 3), date(2026, 3, 6)


def due(text, day=None, *, said="09:10", kind="request", title="", quote=None, item=None):
    """When a judge's proposal is due, if the judge gives only `day`. It is said on Monday 2 March, in Brussels."""
    at = datetime.fromisoformat(f"{MONDAY}T{said}").replace(tzinfo=ZoneInfo("Europe/Brussels"))
    message = Message(id="m", key="k", thread="t", at=at, medium="chat", sender=Person("Ana"), text=text)
    quote = quote or text
    proposal = Proposal(kind=kind, span=Span(message_id="m", quote=quote), title=title, due=day, confidence=1)
    place = Extent(text.index(quote), text.index(quote) + len(quote))
    found, hour = day_and_hour(proposal, [(message, place)], item)
    return f"{found:%a} {hour:%H:%M}" if hour else found


HOURS = {
    "16:00": """pick up Lena at 4|at 4 from school|4pm today|by 4 P.M.|school ends 16:00|at four o'clock|@4|at 4\xa0pm
        |at 4pm Brussels time|à 16h est-ce possible|à 16h cet après-midi|BY 4PM AT HOME|by 10am est
        |before the 4pm meeting|by 10am ET|at 15:00 UTC|at 4 in time for the film|à 16h|à 16 h|avant 16 heures
        |vers quatre heures|a 16h00|om 4 uur|om 16u|om 4 met de auto|om vier uur ophalen|voor 16.00 uur
        |um 16 Uhr|um vier abholen
        |bis 16:00 Uhr|a las cuatro|a las 4 de la tarde|antes de las 16:00|à 16h et rentrer|at 4 instead of 5pm""",
    "16:30": """at 4:30|at 4.30pm|at half past four|at half 4|at four thirty|à 16h30|à quatre heures et demie
        |om half vijf|om half 5|om 16u30|um halb fünf|um 16.30 Uhr|um 16 Uhr 30|a las cuatro y media""",
    "15:45": """at quarter to four|om kwart voor vier|um Viertel vor vier|a las cuatro menos cuarto
        |à quatre heures moins le quart""",
    "16:25": "om vijf voor half vijf",
    "12:00": "by noon|avant midi|bis Mittag|antes del mediodía|voor de middag|at 12|at 12pm",
    "12:30": "om half een|à midi et demi",
    "11:00": "at 11|um 11 Uhr|a las once",
    "20:00": "at 8 tonight|at 8|ce soir à 8h|vanavond om acht uur|heute Abend um 8|a las ocho de la noche",
    "23:59": "by midnight",
}


@pytest.mark.parametrize("hour", HOURS)
def test_an_hour_is_read_in_five_languages(hour):
    phrases = [phrase.strip() for phrase in HOURS[hour].split("|")]
    assert {phrase: due(phrase) for phrase in phrases} == dict.fromkeys(phrases, f"Mon {hour}")


def test_what_is_not_the_errands_hour_is_left_out():
    phrases = """get them at 4 euros each|sell at 4.50|price it at 12|at $4|at 4%|meet Bo at 12 Baker Street|by 3 points
        |send the 3pm meeting's notes|send the notes from the meeting at 3pm|the file I sent at 10:30|move it to 3pm
        |call at 3pm CST|at 3pm my time|at 3pm London time|at 3 IST|at 15:00 UTC+3|after 4pm|between 2 and 4pm|2-4pm
        |at 4 or 5|book a table at 8pm|a table for 8pm|a 3pm slot|look at one of these|at 25:00|at 13pm|version 4.30
        |les notes de la réunion de 15h|il faut 2h|cet après-midi|à 4 euros|om een taart te kopen|voor 4 personen
        |um 4 Prozent erhöhen|bis 5. Mai|die Notizen vom Termin um 15 Uhr|a las 4 personas|la reunión de las 3
        |10am - 4:30pm|our Monday 10:00 meeting
        |tegen 11 april|bis 15.|by 15|binnen 2 uur|at once|by two weeks|à 15h heure de Montréal|every day at 4"""
    assert [phrase for phrase in phrases.split("|") if due(phrase.strip())] == []


@pytest.mark.parametrize(
    ("text", "day", "more", "expected"),
    [
        ("at 4", None, {"said": "17:00"}, "Tue 16:00"),
        ("by noon", MONDAY, {"said": "13:00"}, "Tue 12:00"),
        ("at 8", None, {"said": "21:00"}, "Tue 08:00"),
        ("today at 4", MONDAY, {"said": "17:00"}, MONDAY),
        ("tomorrow at 8", TUESDAY, {}, "Tue 08:00"),
        ("morgen früh um 6", TUESDAY, {}, "Tue 06:00"),
        ("on Friday at 4", None, {}, "Fri 16:00"),
        ("on Friday 11-30 by noon", None, {}, None),
        ("on 3/4 at 4pm", None, {}, None),
        ("vrijdag om 4 uur", None, {}, None),
        ("Can you fetch Lena? School ends at 4.", None, {"quote": "fetch Lena"}, "Mon 16:00"),
        ("Can you send the deck? I am in a workshop that starts at 4.", None, {"quote": "send the deck"}, None),
        ("drop Bo at 10 and fetch Lena at 4", None, {"title": "Fetch Lena"}, "Mon 16:00"),
        ("drop Bo at 10 and fetch Lena at 4", None, {"title": "Drop Bo"}, "Mon 10:00"),
        ("make it 5", None, {"kind": "moved", "item": OpenItem(label="t", title="", due=FRIDAY)}, "Fri 17:00"),
        ("plutôt à 17h", MONDAY, {"kind": "moved", "item": OpenItem(label="t", title="", due=FRIDAY)}, "Fri 17:00"),
        ("it has moved to 5", None, {"kind": "moved"}, "Mon 17:00"),
        ("I'll send it at 4", None, {"kind": "wait"}, MONDAY),
    ],
)
def test_an_hour_finds_its_day(text, day, more, expected):
    assert due(text, day, **more) == expected
