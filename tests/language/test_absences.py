from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from pulse.language.absences import Absence, days_away
from pulse.language.deeds import LanguageCode

TUESDAY = datetime(2026, 3, 10, 9, tzinfo=ZoneInfo("Europe/Brussels"))


def read(words: str, language: LanguageCode = "en", said_at: datetime = TUESDAY) -> str | None:
    if not (absence := days_away(words, language, said_at)):
        return None
    first, last = (f"{day:%m-%d}" if day else "" for day in absence[:2])
    return f"{'about ' * absence.is_rough}{first}..{last}"


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("On holiday 13-24 April", "04-13..04-24"),
        ("13-24 April", "04-13..04-24"),
        ("I'm out Monday, October 19 through Friday, October 23", "10-19..10-23"),
        ("Tom is away until the 16th", "..03-16"),
        ("until 16 March", "..03-16"),
        ("back on Monday", "..03-15"),
        ("returning 10/22", "..10-21"),
        ("I will not return until 22 October", "..10-21"),
        ("I'm off next week", "03-16..03-22"),
        ("I'm off Thursday and Friday", "03-12..03-13"),
        ("I'm off Friday and Monday", "03-13..03-16"),
        ("I'm off Wednesday and Friday", "03-11..03-11"),
        ("She is out tomorrow", "03-11..03-11"),
        ("away for two weeks from Monday", "03-16..03-29"),
        ("out the rest of the week", "03-10..03-15"),
        ("on leave in August", "about 08-01..08-31"),
        ("on leave until June", "about ..06-01"),
        ("on leave from 1 May", "05-01.."),
        ("away from 2 to 20 March", "03-02..03-20"),
        ("away 28 March - 3 April", "03-28..04-03"),
        ("away from the 28th to the 3rd", "03-28..04-03"),
        ("Out Wednesday, returning Friday morning", "03-11..03-12"),
        ("Next week I'm out Wednesday and Thursday", "03-18..03-19"),
        ("In August I'm away from the 3rd to the 14th", "08-03..08-14"),
        ("I'm not away 6-17 April but 13-24 April", None),
        ("The conference is 3-5 May and I'm on holiday 13-24 April", "04-13..04-24"),
        ("away from Friday until the 23rd", "03-13..03-23"),
        ("at a fair 10/6-10/9", "10-06..10-09"),
        ("I'm away 3-7 August and 14-18 September", "08-03..08-07"),
        ("The report is due on 20 March, and I'm on holiday 13-24 April", "04-13..04-24"),
        ("I'm away until Friday, call 0470 12 34 56 or pay the €12.05 by 3 April", "..03-13"),
    ],
)
def test_english_days_away(words: str, days: str | None) -> None:
    assert read(words) == days


@pytest.mark.parametrize(
    ("language", "words", "days"),
    [
        ("fr", "Je suis en congé du 3 au 14 août", "08-03..08-14"),
        ("fr", "Je pars samedi pour trois semaines", "03-14..04-03"),
        ("nl", "Ik ben vrij van do t/m ma", "03-12..03-16"),
        ("nl", "Ik ben vrij tot maandag", "..03-16"),
        ("nl", "Vanaf 18 augustus ben ik weer bereikbaar", "..08-17"),
        ("de", "Ich bin vom 3. bis 14.8. im Urlaub", "08-03..08-14"),
        ("de", "Ich habe KW 33 und 34 Urlaub", "08-10..08-23"),
        ("es", "Estaré fuera del 16 al 20 de septiembre", "09-16..09-20"),
        ("es", "No vuelvo hasta el 20", "..03-19"),
    ],
)
def test_other_languages_are_read_also_under_a_wrong_guess(language: LanguageCode, words: str, days: str) -> None:
    assert read(words, language) == read(words, "en") == days


@pytest.mark.parametrize(
    "words",
    [
        "I'm out Monday 17 March",
        "I'm away 31 June",
        "I'm out from 2 to 4pm",
        "I'm out tomorrow morning",
        "I'm off Thursday or Friday",
        "I'm on holiday, so let's meet on Friday",
        "I'm away and will get back to you on Monday",
        "The meeting on Friday is off because I'm away",
        "I'm in the office until Friday, then on holiday",
        "I'm away for two weeks in July",
        "I'm skiing the second week of February",
        "I was out on Monday",
        "I may be away",
        "I'm on holiday, the conference is 3-5 May",
        "Today I booked my holiday for 13-24 April",
        "I'm off the Friday before Easter",
        "I'm away from Easter until 20 April",
        "I'm out from 10 to 12 tomorrow",
        "My last day before leave is Friday",
        "June is on holiday",
        "Ich komme erst am Montag",
        "",
    ],
)
def test_a_doubtful_day_is_no_day(words: str) -> None:
    assert read(words) is None


def test_a_range_runs_over_new_year() -> None:
    for said_at in (TUESDAY.replace(month=12), TUESDAY.replace(year=2027, month=1, day=2)):
        assert days_away("away 22 Dec - 5 Jan", "en", said_at) == Absence(date(2026, 12, 22), date(2027, 1, 5))


def test_an_american_puts_the_month_first() -> None:
    assert read("out until 4/5", said_at=TUESDAY.replace(tzinfo=ZoneInfo("America/Chicago"))) == "..04-05"
