"""Reads and writes a day in a format of moment.js, in which Obsidian and its plugins state theirs."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple


class _Names(NamedTuple):
    months: str
    short_months: str
    weekdays: str
    short_weekdays: str


_LANGUAGES = {
    "en": _Names(
        "January February March April May June July August September October November December",
        "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
        "Mon Tue Wed Thu Fri Sat Sun",
    ),
    "nl": _Names(
        "januari februari maart april mei juni juli augustus september oktober november december",
        "jan. feb. mrt. apr. mei jun. jul. aug. sep. okt. nov. dec.",
        "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        "ma. di. wo. do. vr. za. zo.",
    ),
    "de": _Names(
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "Jan. Feb. März Apr. Mai Juni Juli Aug. Sep. Okt. Nov. Dez.",
        "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
        "Mo. Di. Mi. Do. Fr. Sa. So.",
    ),
    "fr": _Names(
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        "lun. mar. mer. jeu. ven. sam. dim.",
    ),
    "es": _Names(
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "ene. feb. mar. abr. may. jun. jul. ago. sep. oct. nov. dic.",
        "lunes martes miércoles jueves viernes sábado domingo",
        "lun. mar. mié. jue. vie. sáb. dom.",
    ),
}
_MONTHS = {
    name.casefold().rstrip("."): number % 12 + 1
    for names in _LANGUAGES.values()
    for number, name in enumerate(f"{names.months} {names.short_months}".split())
}
_TOKEN = re.compile(
    r"(?s)\[[^\[\]]*\]|\\.|YYYY|YY?|Mo|M{1,4}|Do|D{1,4}|d{1,4}|gggg|GGGG|ww?|WW?|HH?|hh?|mm?|ss?|[QEeAa]|[Ll]+|."
)
_WORD = r"[^\W\d_]{2,12}\.?"
_SUFFIX = r"(?:st|nd|rd|th|ste|de|er|e|º|\.)?"
_PATTERNS = {
    **dict.fromkeys(("YYYY", "Y"), r"\d{4}|\d\d"),
    **dict.fromkeys(("gggg", "GGGG"), r"\d{4}"),
    **dict.fromkeys(("YY", "MM", "M", "DD", "D", "ww", "w", "WW", "W"), r"\d\d?"),
    **dict.fromkeys(("HH", "H", "hh", "h", "mm", "m", "ss", "s"), r"\d\d?"),
    **dict.fromkeys(("Mo", "Do"), rf"\d\d?{_SUFFIX}"),
    **dict.fromkeys(("DDDD", "DDD"), r"\d{1,3}"),
    **dict.fromkeys(("MMMM", "MMM", "dddd", "ddd", "dd", "A", "a"), _WORD),
    **dict.fromkeys(("Q", "E", "e", "d"), r"\d"),
}
_PARTS = {"YYYY": "year", "YY": "year", "Y": "year", "DD": "day", "D": "day", "Do": "day"}
_PARTS |= dict.fromkeys(("MMMM", "MMM", "MM", "M", "Mo"), "month")
_MAX_TOKENS = 40
_OVERDUE_AT_MOST = timedelta(days=90)
"""A day without a year that is longer ago means next year's."""

ISO = "YYYY-MM-DD"
_SPELLED_OUT = {"LL": "MMMM D, YYYY", "ll": "MMM D, YYYY"}


@dataclass(frozen=True)
class DateFormat:
    """A format such as "DD/MM/YYYY". One that names no day and month, or is not known, reads nothing and writes ISO."""

    text: str = ISO
    language: str = "en"

    @cached_property
    def is_usable(self) -> bool:
        parts = {_PARTS.get(token) for token in self._tokens}
        return {"day", "month"} <= parts and len(self._tokens) <= _MAX_TOKENS

    def read(self, written: str, today: date) -> date | None:
        """Return the day that a text means in this format. Like moment.js, it takes one separator for another."""
        match = self._pattern.fullmatch(unicodedata.normalize("NFC", written).strip()) if self.is_usable else None
        if not match:
            return None
        values = zip((token for token in self._tokens if token in _PATTERNS), match.groups(), strict=True)
        parts = {_PARTS[token]: _number(value) for token, value in values if token in _PARTS}
        year = parts.get("year")
        years = [today.year + step for step in (-1, 0, 1)] if year is None else [year + 2000 if year < 100 else year]
        for candidate in years:
            with suppress(ValueError):
                day = date(candidate, parts["month"], parts["day"])
                if 1900 <= day.year < 3000 and (year is not None or day >= today - _OVERDUE_AT_MOST):
                    return day
        return None

    def write(self, day: date) -> str:
        if not self.is_usable:
            return day.isoformat()
        values = _token_values(day, self.language)
        return "".join(str(values.get(token, _literal(token))) for token in self._tokens)

    def in_language_of(self, dates: list[str], today: date) -> "DateFormat":
        """Return it in the language that most of these dates are in. Obsidian keeps its own outside the vault."""
        days = {written: day for written in dates if (day := self.read(written, today))}
        formats = [DateFormat(self.text, language) for language in _LANGUAGES]
        return max(formats, key=lambda form: sum(form.write(day) == written for written, day in days.items()))

    @cached_property
    def _tokens(self) -> list[str]:
        return _TOKEN.findall(_SPELLED_OUT.get(self.text, self.text))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces: list[str] = []
        separator = r"[\W_]{1,4}"
        for token in self._tokens:
            if token in _PATTERNS:
                pieces.append(f"({_PATTERNS[token]})")
                continue
            for sign in _literal(token):
                if sign.isalnum():
                    pieces.append(re.escape(sign))
                elif pieces[-1:] != [separator]:
                    pieces.append(separator)
        pattern = "".join(pieces)
        # Where nothing stands between two numbers, only their widths tell them apart.
        pattern = re.sub(r"(?<=\))\(\\d\\d\?\)|\(\\d\\d\?\)(?=\()", lambda _: r"(\d\d)", pattern)
        return re.compile(pattern, re.IGNORECASE)


def _literal(token: str) -> str:
    return token[1:].removesuffix("]") if len(token) > 1 and token[0] in "[\\" else token


def _number(value: str) -> int:
    digits = re.match(r"\d+", value)
    return int(digits[0]) if digits else _MONTHS.get(value.casefold().rstrip("."), 0)


def _token_values(day: date, language: str) -> dict[str, object]:
    names = _LANGUAGES[language]
    iso = day.isocalendar()
    saturday = day + timedelta(
        days=6 - iso.weekday % 7
    )  # In English a week starts on Sunday, and the first has 1 January.
    week_year, week = (saturday.year, (saturday.timetuple().tm_yday + 6) // 7) if language == "en" else iso[:2]
    day_of_year = day.timetuple().tm_yday
    numbers = {"M": day.month, "D": day.day, "W": iso.week, "w": week, "H": 0, "h": 12, "m": 0, "s": 0}
    return {
        **numbers,
        **{token * 2: f"{number:02}" for token, number in numbers.items()},
        "YYYY": day.year,
        "Y": day.year,
        "YY": f"{day:%y}",
        "GGGG": iso.year,
        "gggg": week_year,
        "Q": (day.month + 2) // 3,
        "MMMM": names.months.split()[day.month - 1],
        "MMM": names.short_months.split()[day.month - 1],
        "Mo": _ordinal(day.month, language),
        "Do": _ordinal(day.day, language),
        "DDD": day_of_year,
        "DDDD": f"{day_of_year:03}",
        "dddd": names.weekdays.split()[day.weekday()],
        "ddd": names.short_weekdays.split()[day.weekday()],
        "dd": names.short_weekdays.split()[day.weekday()][:2],
        "d": iso.weekday % 7,
        "e": iso.weekday % 7 if language == "en" else day.weekday(),
        "E": iso.weekday,
        "A": "AM",
        "a": "am",
    }


def _ordinal(number: int, language: str) -> str:
    suffixes = {
        "en": "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th"),
        "nl": "ste" if number in (1, 8) or number >= 20 else "de",
        "de": ".",
        "fr": "er" if number == 1 else "",
        "es": "º",
    }
    return f"{number}{suffixes[language]}"
