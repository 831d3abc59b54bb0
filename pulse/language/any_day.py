"""Finds the day in a short note, where no judge has marked it or told its language."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache
from importlib import import_module

from canon.text import fold
from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.deadlines import find_due, marked_due
from pulse.language.foreign_days import in_english
from pulse.language.sentences import Extent

_COUNT = r"\d{1,3}|une?|deux|trois|een|twee|drie|eine[rm]?|zwei|drei|una?|dos|tres"
_NUMERIC = r"\d\d?[./-]\d\d?(?:[./-]\d{2,4}|\.)?"
_PHRASES = {
    "fr": (
        "pour|avant|d['’]ici|le|la|ce|cette",
        rf"""(?:apres-)?demain|aujourd['’]?hui|ce\ (?:soir|matin|week-?end)|cette\ semaine|semaine\ prochaine
        |(?:lun|mar|mercre|jeu|vendre|same)di(?:\ prochain)?|dimanche(?:\ prochain)?
        |fin\ (?:de\ la|du|de)\ (?:semaine|mois)|dans\ (?:{_COUNT})\ (?:jours?|semaines?|mois)|le\ {_NUMERIC}""",
    ),
    "nl": (
        "voor|tegen|uiterlijk|op",
        rf"""(?:over)?morgen|vandaag|van(?:avond|middag)|dit\ weekend
        |(?:volgende\ week\ |volgende\ )?(?:maan|dins|woens|donder|vrij|zater|zon)dag(?:\ volgende\ week)?
        |(?:deze|volgende)\ week|einde?\ (?:van\ )?de\ (?:week|maand)|over\ (?:{_COUNT})\ (?:dagen|week|weken)
        |(?:op|voor)\ {_NUMERIC}""",
    ),
    "de": (
        "bis|spatestens|zum|am|vor",
        rf"""heute|ubermorgen|(?:diese|nachste)\ woche(?!\ \w+(?:tag|woch)\b)|monatsende|am\ wochenende
        |(?:nachste\ woche\ |nachsten\ )?(?:(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)(?:\ nachster?\ woche)?
        |ende\ (?:der\ woche|des\ monats)|in\ (?:{_COUNT})\ (?:tagen|wochen?)|(?:am|bis|zum)\ {_NUMERIC}""",
    ),
    "es": (
        "para|antes del?|el|la",
        rf"""(?:pasado\ |(?<!la\ )(?<!esta\ ))manana|hoy|esta\ (?:noche|tarde|manana|semana)|este\ fin\ de\ semana
        |(?:proximo\ )?(?:lunes|martes|miercoles|jueves|viernes|sabado|domingo)|proxima\ semana|semana\ que\ viene
        |fin(?:ales)?\ de\ mes|en\ (?:{_COUNT})\ (?:dias|semanas?)|el\ {_NUMERIC}""",
    ),
}
"""Without accents: the words that lead up to a day, and the days that have no month in them."""
_LEAD_IN = re.compile(rf"(?:\b(?:{'|'.join(lead for lead, _ in _PHRASES.values())}) ){{1,3}}$")
_DESCRIBING = re.compile(r"\b(?:du|de|van|vom|von|chaque|elke|jeden|cada|letzten|vorige|afgelopen|seit) $")
_GERMAN_DAY = re.compile(r"^\d\d?\. |tag|woch|Woche|Monat|Tage")
_OTHER_LANGUAGES = "it pt sv da nb fi pl cs ro hu tr el ru uk ja zh ko"
_NEAR_DAYS = {"0 day ago": "today", "in 1 day": "tomorrow"}
_SHORTEST_LATIN_NAME = 5
"""A shorter one is an abbreviation, or a word in some other language."""


def day_in(note: str, said_at: datetime) -> tuple[date | None, Extent | None]:
    """Return the day that a note names. Unless it is in English, also where it stands."""
    folded = "".join(fold(char)[:1] if char < "\u0500" and fold(char) else char for char in note)
    for extent, english in _foreign_phrases(folded):
        lead = _LEAD_IN.search(folded, 0, extent.start)
        if not lead and (_DESCRIBING.search(folded, 0, extent.start) or _may_be_no_day(note, extent)):
            continue
        if day := marked_due(english, Extent(0, len(english)), said_at):
            return day, Extent(lead.start() if lead else extent.start, extent.end)
    return find_due(note, said_at), None


def _may_be_no_day(note: str, extent: Extent) -> bool:
    """Whether it may be a name, as in "call Domingo" and "2 Mars bars", or English, which has rules of its own."""
    phrase = extent.of(note)
    if _GERMAN_DAY.search(phrase):  # German gives each noun a capital.
        return False
    is_name = extent.start > 0 and phrase.split()[-1].istitle()
    return is_name or (phrase.split()[-1].lower() in MONTHS and extent.start > 0)


def _foreign_phrases(folded: str) -> Iterator[tuple[Extent, str]]:
    """Yield the phrases that name a day, the surest first, each with its English."""
    months, days = _names()
    for found in re.finditer(r"(?<![\w.])(\d\d?)(?:er|\.|º)? (?:de )?([^\W\d_]+)(?: (?:de )?(20\d\d))?", folded):
        if month := months.get(found[2]):
            yield Extent(*found.span()), f"{found[1]} {month} {found[3] or ''}".strip()
    for found in re.finditer(r"(\d\d?) ?[月월] ?(\d\d?) ?[日号일]", folded):
        if 1 <= int(found[1]) <= 12:
            yield Extent(*found.span()), f"{found[2]} {MONTHS[int(found[1]) - 1]}"
    for language, (_, phrases) in _PHRASES.items():
        for found in re.finditer(rf"(?<![\w-])(?:{phrases})(?![\w-])", folded, re.VERBOSE):
            yield Extent(*found.span()), in_english(found[0], language)
    for name, english in days.items():
        is_spaced = name < "\u2e80"
        if name in folded and (at := re.search(rf"\b{re.escape(name)}\b" if is_spaced else re.escape(name), folded)):
            yield Extent(*at.span()), english


@cache
def _names() -> tuple[dict[str, str], dict[str, str]]:
    """Return the English for dateparser's names of months, and for those of days in the languages without phrases."""
    months: dict[str, str] = {}
    days: dict[str, str] = {}
    for language in (*_PHRASES, *_OTHER_LANGUAGES.split()):
        known = import_module(f"dateparser.data.date_translation_data.{language}").info
        for month in MONTHS:
            months |= {fold(name): month for name in known[month] if len(name) > 3 or name in ("mai", "mei", "maj")}
        if language not in _PHRASES:
            named = {day: known[day] for day in WEEKDAYS}
            named |= {english: known["relative-type"][key] for key, english in _NEAR_DAYS.items()}
            days |= {fold(name): day for day, names in named.items() for name in names if _is_whole_name(name)}
    return months, days


def _is_whole_name(name: str) -> bool:
    return len(name) >= (_SHORTEST_LATIN_NAME if name < "\u2e80" else 2)
