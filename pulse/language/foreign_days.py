"""Puts a French, Dutch, German or Spanish deadline into English, so that one set of rules gives its day.

dateparser knows the names of days and months, their abbreviations, and words such as "tomorrow". It has no ends of
weeks or parts of days, so those are listed here.
"""

import calendar
import re
from functools import cache, lru_cache
from importlib import import_module

from canon.text import fold
from pulse.language.days import MONTHS, WEEKDAYS

_UNKNOWN = "?"
"""Stands for words that count from a day in a way that is not worked out."""
_IDIOMS = {
    "fr": {
        r"ce (?:soir|matin|midi)|cet (?:apres-midi|aprem\w*)|cette nuit|tantot|ajd|auj|aujourd'?hui": "today",
        "apres-demain": "2 day from today",
        "sous huitaine|huit jours|8 jours": "in 1 week",
        "quinzaine|quinze jours": "in 2 week",
        "week-?end|we": "weekend",
        "prochaine?|pro": "next",
        "cette|ce": "this",
        "fin": "end",
        "debut": "start",
        "mi": "mid",
        "ouvrables|ouvres": "working",
        "avant|d'ici": "before",
        "apres(?!-midi)": "after",
        "dans|sous|endeans": "in",
        r"veille|lendemain|suivante?|en huit|en quinze|dernier|premier(?= \w+di)|deuxieme|troisieme": _UNKNOWN,
    },
    "nl": {
        r"van(?:avond|middag|ochtend|nacht|morgen|namiddag)|straks|deze (?:\w*middag|avond|ochtend)": "today",
        r"a\.s\.?": "",
        "volgende?|komende(?= week)": "next",
        "deze|dit": "this",
        "weekend": "weekend",
        "einde?": "end",
        "begin": "start",
        "half": "mid",
        "werkdagen": "working day",
        "voor": "before",
        "na": "after",
        "binnen|over": "in",
        "daarna|erna|daarop|(?<!ten )laatste|eerste|tweede|derde": _UNKNOWN,
    },
    "de": {
        "heute?(?: (?:morgen|fruh))?|nachher": "today",
        r"nachste\w?|kommende\w?(?= woche)": "next",
        r"diese\w?": "this",
        "wochenende": "weekend",
        "monatsende": "end month",
        "ende": "end",
        "anfang": "start",
        "mitte": "mid",
        "(?:werk|arbeits)tagen?": "working day",
        "vor": "before",
        "nach": "after",
        "in|binnen|innerhalb|innert": "in",
        r"drauf|darauf|danach|ubernachste\w?|kw|vortag|(?:letzte|erste|zweite|dritte)\w?": _UNKNOWN,
    },
    "es": {
        "esta (?:noche|tarde|manana)|al rato": "today",
        "pasado manana": "2 day from today",
        r"(?:por|en|de) la manana|dia(?= \d)|semana santa": "",
        "quince dias": "in 2 week",
        "fin de semana|finde": "weekend",
        "que viene|proxima": "next",
        "esta|este": "this",
        "fin(?:al)?(?:es)?": "end",
        "principios?|primeros": "start",
        "mediados": "mid",
        "habiles|laborables": "working",
        "antes": "before",
        "despues": "after",
        "en|dentro": "in",
        "siguiente|vispera|ultimo|primer|segundo|tercer": _UNKNOWN,
    },
}
"""Patterns without accents, and their English."""
_COUNTS = {
    "fr": r"une? deux trois quatre cinq six sept(?=\sjours) huit neuf dix",
    "nl": "een twee drie vier vijf zes zeven acht negen tien",
    "de": "eine[rm]? zwei drei vier funf sechs sieben acht neun zehn",
    "es": "una? dos tres cuatro cinco seis siete ocho nueve diez",
}
_PART_OF_DAY = re.compile(r"(?:(?<=[dt]ag)|(?<=woch)|(?<=morgen)) ?(?:\w*mi[dt]{2}ag|avond|abend|ochtend|morgen|vroeg)")
_HOUR = rf"(?:\d\d?|{'|'.join(' '.join(_COUNTS.values()).split())}|sept|eins|onze|douze|elf|twaalf|zwolf|once|doce)"
_CLOCK = re.compile(
    r"\b(?:\d\d?(?:[:.]\d\d)? ?(?:h|u|uur|uhr|heures?)(?:\d\d)?|\d\d?:\d\d|(?<=morgen )\d\d?\.\d\d(?!\.)"
    rf"|(?:las|la(?= una)|om|um) (?:(?:\w+ (?:voor|over|vor|nach) )?(?:hal[fb] )?{_HOUR}(?:[:.]\d\d)?)"
    rf"(?! semanas)(?: (?:y|menos) \w+| uur| uhr)?|hal[fb] {_HOUR}|{_HOUR} (?:uur|uhr|heures?)"
    r"|(?<!-)midi|minuit|mediodia|mittag|de middag|middernacht)\b"
)
_NUMERIC = re.compile(r"\b(?P<day>\d\d?)[./-](?P<month>0?[1-9]|1[0-2])\b(?:[./-](?:20)?(?P<year>\d\d)\b)?")
_MONTH = "|".join(name.lower() for name in calendar.month_name if name)
_WEEKDAY = "|".join(name.lower() for name in calendar.day_name)
_FROM_LIBRARY = {"0 day ago": "today", "in 1 day": "tomorrow", "in 2 day": "2 day from today"}
_UNDERSTOOD = re.compile(rf"{_MONTH}|{_WEEKDAY}|day|week|month")
_WORD_ORDER = (
    (r"day working", "working day"),
    (rf"\b(week|month|weekend|{_WEEKDAY}) next\b(?! week)", r"next \1"),
    (r"\b(?:in )?(next|this) (?:in )?", r"\1 "),
    (r"\b(end|start) (?!of)", r"\1 of "),
    (r"\bin (week|month)", r"in 1 \1"),
    (r"\bin in\b", "in"),
    (r"(?<!next )(?<!this )\bweekend", "the weekend"),
    (r"\b(today|tomorrow)(?: (?:before |after )?\d\d?)+$", r"\1"),
    (r"^this$|^(?:before |in )?end day$", "today"),
    (r"^after .*|.*\bweek \d.*", _UNKNOWN),
    (rf"(?<!\S)(\d\d?)\b(?! (?:{_MONTH}|working|day|week|month))", r"the \1th"),
    (r"\b(?:before|after|in)$", ""),
)


def in_english(phrase: str, language: str) -> str:
    """Translate the words that tell the day, and drop the rest. Empty if the day cannot be told."""
    phrase = _PART_OF_DAY.sub("", " ".join(fold(phrase).replace("’", "'").split()))
    phrase, clocks = _CLOCK.subn(" ", phrase)
    phrase = _NUMERIC.sub(_spelt_date, phrase)
    counts = {word: str(count) for count, word in enumerate(_COUNTS[language].split(), 1)}
    for idiom, english in (_IDIOMS[language] | counts).items():
        phrase = re.sub(rf"\b(?:{idiom})(?!\w)", f" {english.upper()} ", phrase)
    words = [_translated(word, language) for word in re.findall(r"[^\W\d_]+|\d+|\?", phrase)]
    english = " ".join(filter(None, words))
    for pattern, replacement in _WORD_ORDER:
        english = re.sub(pattern, replacement, english).strip()
    if clocks and not english:
        return "today"
    return "" if _UNKNOWN in english else english


@cache
def months_and_weekdays() -> dict[str, str]:
    """Return the English for each whole name in the five languages, without accents. "Mar" and "die" are words too."""
    known = [import_module(f"dateparser.data.date_translation_data.{code}").info for code in ("en", *_IDIOMS)]
    return {fold(max(info[english], key=len)): english for info in known for english in (*MONTHS, *WEEKDAYS)}


def _spelt_date(date: re.Match[str]) -> str:
    """Spell out a date in numbers. All four languages put the day first."""
    year = f"20{date['year']}" if date["year"] else ""
    return f" {date['day']} {calendar.month_name[int(date['month'])].upper()} {year} "


@lru_cache(1024)
def _translated(word: str, language: str) -> str:
    from dateparser.conf import settings
    from dateparser.languages.loader import default_loader

    if not word.islower():  # What is in capitals is English already.
        return word.lower()
    english = str(default_loader.get_locale(language).translate(word, settings=settings)).strip()
    return english if _UNDERSTOOD.fullmatch(english) else _FROM_LIBRARY.get(english, "")
