"""Spells out the patterns in `notice_messages/` as messages, each with the place of its deadline.

A line has a label, a subject and a text, with tabs between. `head`, `foot` and `plea` label boilerplate, of which a
plea fits only a message that wants something, and `item` only one with an amount. `auto` says that a bill is paid
automatically. `ask` is what a person writes, which is neither a notice nor an offer.
`(a|b)` is a choice, and `[words]` are the deadline. The fields are:

    {D} the deadline as a date     {R} the same, counted from now     {M} the same, as a month
    {P} a past date                {F} another date to come
    {A} an amount                  {N} a number                       {B} a firm         {W} a person
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from pulse.judge.embedded.notices import LANGUAGES, OWED, NoticeKind

MESSAGES = Path(__file__).with_name("notice_messages")
OPEN, CLOSE = "⟦", "⟧"
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
}
_WEEKDAYS = {
    "en": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "fr": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "nl": "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "de": "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
}
_DATES = {
    "en": "(%-d MONTH|%-d MONTH %Y|MONTH %-d|MONTH %-d, %Y|%b %-d, %Y|%b %-d|%-d %b %Y|DAY, MONTH %-d|DAY %-d MONTH|DAY"
    "|%m/%d/%Y|%d/%m/%Y|%-m/%-d/%y|%m/%d|%Y-%m-%d|%d-%b-%Y|2(4|6|7)th MONTH|MONTH 1(2|5)th)",
    "fr": "(%-d MONTH|%-d MONTH %Y|DAY %-d MONTH|%d/%m/%Y|%d/%m/%y|%d/%m|1er MONTH)",
    "nl": "(%-d MONTH|%-d MONTH %Y|DAY %-d MONTH|%d-%m-%Y|%d/%m/%Y|%-d-%-m-%Y)",
    "de": "(%-d. MONTH|%-d. MONTH %Y|DAY, %-d. MONTH|%d.%m.%Y|%d.%m.%y|%d.%m.)",
    "es": "(%-d de MONTH|%-d de MONTH de %Y|DAY %-d de MONTH|%d/%m/%Y|%d-%m-%Y|%d/%m)",
}
_FROM_NOW = {
    "en": "([in COUNT days]|[in (about|) COUNT days]|[tomorrow]|[today]|[within 48 hours]|[in two weeks]|on [DAY]"
    "|on {D})",
    "fr": "([dans COUNT jours]|[demain]|[aujourd'hui]|[DAY]|le {D})",
    "nl": "([over COUNT dagen]|[morgen]|[vandaag]|[DAY]|op {D})",
    "de": "([in COUNT Tagen]|[morgen]|[heute]|am [DAY]|am {D})",
    "es": "([en COUNT días]|[mañana]|[hoy]|el [DAY]|el {D})",
}
_FIRMS = "(Nor|Bel|Ori|Cal|Tes|Ard|Lum|Ken|Sol|Pix|Mer)(tel|via|don|ix|ora|way)( Bank| Energy| Cloud| Mobile| Shop|||)"
_PEOPLE = "(Alex|Maria|Tom|Noor|Luis|Emma|Jan|Chloé|Ravi|Kim)( Berg| Martin| Osei| Weber|||)"
_TIMES, _MOST_TIMES, _AUTOMATIC = 4, 18, 3
"""How often a pattern is spelled out, by how many choices it has, and a bill as one that is paid automatically."""


@dataclass(frozen=True)
class Written:
    """A message whose deadline stands between OPEN and CLOSE."""

    kind: NoticeKind
    language: str
    subject: str
    text: str
    pattern: str = ""
    may_be_offer: bool = False
    """Its label says only that it has no deadline."""


def written_notices(chance: random.Random) -> Iterator[Written]:
    for language in LANGUAGES:
        patterns = _patterns(language)
        del patterns["auto"]
        boilerplate = ("head", "foot", "plea", "item")
        heads, feet, pleas, items = ([text for _, text in patterns.pop(label)] for label in boilerplate)
        for label, found in patterns.items():
            kind = NoticeKind.NONE if label == "ask" else NoticeKind[label.upper()]
            endings = feet + pleas if kind in OWED else feet
            for subject, text in (pattern for pattern in found for _ in range(_times(*pattern))):
                before = chance.sample(heads, chance.choice([0, 0, 1, 1, 2]) if subject else 0)
                after = chance.sample(endings, chance.choice([0, 0, 1, 2, 3]) if subject else 0)
                if subject and "{A}" in text and label not in ("offer", "ask") and chance.random() < 0.25:
                    before += chance.choices(items, k=chance.randint(1, 4))
                # Without its subject, a text has to be understood on its own.
                is_bare = chance.random() < 0.15 and len(text) > 90 and not re.search(r"\{[DR]\}|\[", subject)
                parts = "" if is_bare else subject, " ".join([*before, text, *after])
                yield Written(kind, language, *(_spelt(part, language, chance) for part in parts), pattern=text)


def paid_automatically(chance: random.Random) -> Iterator[Written]:
    """Yield bills that differ from those with a deadline in one sentence only."""
    for language in LANGUAGES:
        patterns = _patterns(language)
        bills = [(subject, text) for subject, text in patterns["due"] if "{A}" in text and "auto" not in text.lower()]
        for subject, text in bills * _AUTOMATIC:
            whole = " ".join([text, chance.choice(patterns["auto"])[1], chance.choice(patterns["foot"])[1]])
            yield Written(NoticeKind.NONE, language, *(_spelt(part, language, chance) for part in (subject, whole)))


def _times(subject: str, text: str) -> int:
    return min(_TIMES + (subject + text).count("|"), _MOST_TIMES)


def _patterns(language: str) -> dict[str, list[tuple[str, str]]]:
    patterns = defaultdict(list)
    for line in (MESSAGES / f"{language}.txt").read_text(encoding="utf-8").splitlines():
        label, subject, text = line.split("\t")
        patterns[label].append((subject, text))
    return patterns


def _spelt(pattern: str, language: str, chance: random.Random) -> str:
    while True:
        spelt = _CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), pattern)
        spelt = re.sub(r"\{([A-Z])\}", lambda field: _field(field[1], language, chance), spelt)
        if spelt == pattern:
            return re.sub(r"\[(?!Action)([^\]]+)\]", rf"{OPEN}\1{CLOSE}", spelt)
        pattern = spelt


def _field(name: str, language: str, chance: random.Random) -> str:
    day = date(2024, 1, 1) + timedelta(days=chance.randrange(1800))
    number, cents = chance.randrange(5, chance.choice([99, 999])), chance.choice([0, 50, 99, chance.randrange(100)])
    euros = f"({number},{cents:02} €|€ {number},{cents:02}|{number} EUR)"
    fields = {
        "D": f"[{_DATES[language]}]",
        "P": _DATES[language],
        "F": _DATES[language],
        "R": _FROM_NOW[language],
        "M": "[(%m/%Y|%m/%y|MONTH %Y)]",
        "A": f"($|$|£|€|USD |EUR )(|||2,|14,){number}.{cents:02}" if language == "en" else euros,
        "N": str(chance.randrange(1000, chance.choice([9999, 999_999]))),
        "B": _FIRMS,
        "W": _PEOPLE,
    }
    words = {"MONTH": _MONTHS[language].split()[day.month - 1], "DAY": _WEEKDAYS[language].split()[day.weekday()]}
    words["COUNT"] = str(chance.choice([2, 3, 5, 7, 10, 14, 30]))
    return re.sub("|".join(words), lambda word: words[word[0]], day.strftime(fields[name]))
