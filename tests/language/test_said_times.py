import subprocess
import sys
from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.language.periods import parse_period
from pulse.language.repeats.reading import read_repeat
from pulse.language.repeats.wording import repeat_text
from pulse.language.said_times import said_in_english
from pulse.language.when import parse_when

MONDAY = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Europe/Brussels"))
MOMENTS = {
    "03-02 14:30": "en two thirty p. m. | en half two | nl half drie | de halb drei | fr à deux heures et demie",
    "03-02 16:10": "en ten past four | nl tien over vier | de zehn nach vier | es a las cuatro y diez | fr 16h10",
    "03-02 12:45": "en quarter to one | nl kwart voor een | de dreiviertel eins | es a la una menos cuarto",
    "03-02 11:45": "en quarter to twelve p. m. | fr midi moins le quart",
    "03-02 14:20": "nl tien voor half drie | de zehn vor halb drei",
    "03-02 10:05": "en at ten oh five | fr à dix heures cinq",
    "03-02 12:30": "fr midi et demi | nl over twee en een half uur | es en dos horas y media",
    "03-02 11:30": "fr dans une heure et demie | fr dans 1h30 | nl over anderhalf uur | de in anderthalb Stunden",
    "03-02 10:30": "fr dans une demi-heure | es dentro de media hora | de in ner halben Stunde | en in a half hour",
    "03-02 10:15": "nl over een kwartier | fr dans un quart d'heure | en in about fifteen minutes",
    "03-02 17:00": "fr d'ici 17h | de bis 17 Uhr | es antes de las cinco | en at seventeen hundred",
    "03-02 17:30": "es a las cinco y media de la tarde | de siebzehn Uhr dreißig",
    "03-02 19:00": "en today at seven | de heute um sieben | es hoy a las siete",
    "03-02 20:00": "fr huit heures du soir | fr ce soir à 8h | nl 's avonds om acht uur | es esta noche a las 8",
    "03-02 15:00": "fr 9h heure de New York | es a las 9 am hora de Nueva York | de 9 Uhr New Yorker Zeit",
    "03-03 00:30": "nl half een 's nachts | en twelve thirty a. m.",
    "03-03 06:30": "fr demain 6h30 | de morgen 6:30 | nl morgen 6u30 | en half past six tomorrow morning",
    "03-03 09:00": "fr 9h | nl 9u | nl morgenochtend | de morgen früh | de am Morgen | es mañana por la mañana",
    "03-03 14:00": "en one hour before 3pm tomorrow | fr demain aprem | es mañana por la tarde",
    "03-06 14:00": "nl vrijdagmiddag | de Freitagnachmittag | en fri arvo",
    "03-09 09:00": "de am Montag morgens | nl maandagmorgen | es el lunes por la mañana",
    "03-05 19:30": "en march five seven thirty pm | de am fünften märz um 19 Uhr 30 | fr le 5/3 à 19h30",
    "03-04": "en wendesday | es miercols | fr après-demain | de uebermorgen | nl overmorgen",
    "03-10": "fr la semaine prochaine mardi | es el martes de la semana que viene | de am 10.3",
    "03-13": "fr vendredi en huit | de Freitag in einer Woche | es el viernes 13",
    "03-22": "es el veintidos de marzo | nl tweeentwintig maart | en on the twenty second | fr le vingt-deux",
    "04-03": "fr le 3/4 | de am 3.4. | nl op 3-4 | es el 3/4/26 | de am dritten April",
}
REPEATS = {
    "every day at 07:00": "en everyday at seven a. m. | fr tous les matins à 7h | de jeden Morgen um sieben",
    "every working day at 08:00": "en mon-fri at 8 | fr du lundi au vendredi à 8h | nl doordeweeks om 8u",
    "every Monday at 09:00": "de montags um 9 | es los lunes por la mañana | nl op maandagen om 9 uur",
    "every month on the 25th": "fr le 25 de chaque mois | de am 25. jedes Monats | es el 25 de cada mes",
    "every month on the first Monday": "de jeden ersten Montag im Monat | es el primer lunes de cada mes",
    "every 2 weeks on Sunday from 2026-03-08": "fr un dimanche sur deux | de jeden zweiten Sonntag",
    "every day from 2026-04-01 until 2026-04-30": "en every day in april",
    "every day from 2026-03-03 until 2026-03-06": "es todos los días a partir de mañana hasta el viernes",
    "every day at 18:00": "en every day after work | nl elke dag na het werk",
}
PERIODS = {
    "03-02 10:00 03-02 12:00": "fr pendant deux heures | nl twee uur | de für zwei Stunden | es dos horas",
    "03-03 14:00 03-03 16:00": "fr demain de 14h à 16h | nl morgen tussen 2 en 4 | es mañana de las 2 a las 4",
    "03-09 00:00 03-16 00:00": "fr la semaine prochaine | nl volgende week | de KW 11 | es la semana que viene",
    "05-03 00:00 05-11 00:00": "fr du 3 au 10 mai | nl van 3 tot 10 mei | de vom 3. bis 10. Mai",
    "03-06 00:00 03-20 00:00": "de ab Freitag zwei Wochen | en for two weeks from friday",
    "03-02 10:00 03-03 09:00": "en till morning",
}
OFFSETS = {
    "15 minutes before": "fr 15 min avant | nl een kwartier van tevoren | de eine Viertelstunde vor der",
    "the day before": "fr la veille | nl de dag ervoor | de am Tag vor | es el día antes de",
    "the evening before": "fr la veille au soir | de am Vorabend",
    "1 hour before": "en one hour early | es con una hora de antelación | fr 1h avant",
    "when": "de wenn | fr quand | nl zodra | es cuando",
}


def _cases(table):
    return [(*said.split(" ", 1), meant) for meant, line in table.items() for said in line.split(" | ")]


def _shown(moment):
    return moment.isoformat().replace("T", " ")[5:16]


@pytest.mark.parametrize(("language", "phrase", "moment"), _cases(MOMENTS))
def test_a_moment(language, phrase, moment):
    assert _shown(parse_when(said_in_english(phrase, language), MONDAY)) == moment


@pytest.mark.parametrize(("language", "phrase", "rule"), _cases(REPEATS))
def test_a_repeat(language, phrase, rule):
    repeat = read_repeat(said_in_english(phrase, language), MONDAY)
    assert repeat_text(repeat.pinned(MONDAY.date(), MONDAY, time(9))) == rule


@pytest.mark.parametrize(("language", "phrase", "period"), _cases(PERIODS))
def test_a_period(language, phrase, period):
    assert " ".join(map(_shown, parse_period(said_in_english(phrase, language), MONDAY))) == period


@pytest.mark.parametrize(("language", "phrase", "english"), _cases(OFFSETS))
def test_the_words_before_an_event(language, phrase, english):
    assert said_in_english(phrase, language) == english


@pytest.mark.parametrize(
    ("language", "phrase"),
    [("en", "friday after yoga"), ("fr", "demain en partant"), ("de", "nach Fasching"), ("it", "domani"), ("nl", "")],
)
def test_an_unknown_word_is_never_dropped(language, phrase):
    assert said_in_english(phrase, language) is None


@pytest.mark.parametrize(("language", "phrase"), [("nl", "drie uur"), ("fr", "deux heures"), ("en", "at nine or ten")])
def test_what_could_be_two_times_is_no_moment(language, phrase):
    assert parse_when(said_in_english(phrase, language), MONDAY) is None


@given(st.sampled_from(["en", "fr", "nl", "de", "es"]), st.text("0123456789 :./-hu²٣é#", max_size=16))
def test_no_text_raises(language, phrase):
    english = said_in_english(phrase, language) or phrase
    parse_when(english, MONDAY)
    parse_period(english, MONDAY)


def test_nothing_slow_is_loaded():
    code = "import sys, pulse.language.said_times as s, pulse.language.when; s.said_in_english('9h', 'fr');"
    code += "assert not {'dateparser', 'difflib', 'pulse.language.places'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
