"""Finds the time zone that a calendar names without defining it."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

_OFFSET = r"([-+]) ?(\d\d?)(?:[:.h]?([0-5]\d))?(?!\d)"
_CONTINENTS = ("Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/")
_NORTH_AMERICA = ("America/Halifax", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles")
_CANADA = r"[ck]anad|канад|カナタ|加拿大"
_ABBREVIATIONS = {
    "UTC": "z utc",
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cdt central",
    "America/Denver": "mt mdt mountain",
    "America/Denver America/Phoenix": "mst",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst",
    "Europe/Berlin": "cest mez mesz",
    "Europe/Athens": "eest",
    "Asia/Tokyo": "jst",
    "Australia/Sydney": "aedt",
    "Pacific/Auckland": "nzst nzdt",
}
"""Whoever writes EST in July means the clocks of New York. CST and IST each stand for several zones."""
_REGIONS = {
    "UTC": r"co?ordin|koordin|gecoord",
    "America/Guatemala": r"^(?=.*(?:central|centraal|centro|mittel|midden)).*ameri",
    "America/Phoenix": r"arizona",
    "America/Regina": r"saskatchewan",
    "America/Indiana/Indianapolis": r"indiana",
    "America/Anchorage": r"alaska",
    "Pacific/Honolulu": r"hawai",
    "America/St_Johns": r"newfoundland|neufundland|terre neuve|terranova",
    "America/Tijuana": r"(?:baja|basse|nieder|neder) ?[ck]aliforn",
    "America/Mexico_City": r"guadalajara",
    "America/Sao_Paulo": r"brasilia",
    "America/New_York": r"^(?:us )?eastern(?: time| us|$)",
    "America/Chicago": r"^(?:us )?central(?: time| us|$)",
    "America/Denver": r"^(?:us )?mountain(?: time| us|$)",
    "America/Los_Angeles": r"^(?:us )?pacific(?: time| us|$)",
    "Africa/Lagos": r"^(?=.*(?:west|ouest|occidental)).*afri",
    "Europe/Berlin": r"central europe|mitteleurop|midden europ|europe centrale|europa central",
    "Europe/Brussels": r"bruxelles|brussel|bruselas",
    "Europe/Belgrade": r"belgrad",
    "Europe/London": r"londres|londen|londra|lissabon|british",
    "Europe/Athens": r"eastern europe|osteurop|\bat[h]?en|b[ou]+[ck]h?arest|boekarest",
    "Africa/Cairo": r"kairo|caire",
    "Africa/Johannesburg": r"pretoria",
    "Asia/Jerusalem": r"jeru[sz]ale",
    "Asia/Beirut": r"beyrouth|beiroet",
    "Asia/Kolkata": r"mumbai|delhi",
    "Asia/Shanghai": r"beijing|pekin",
    "Australia/Adelaide": r"adelaid",
    "Atlantic/Azores": r"azoren|acores",
}
"""Words in Windows' display names, in its Western languages, that are not the English name of a zone's city."""


def known_zone(written: str) -> str | None:
    """Return the IANA name that a name is, or ends in, as "/mozilla.org/20050126_1/Europe/Berlin" does."""
    parts = written.strip().replace(" ", "_").casefold().split("/")
    endings = ("/".join(parts[start:]) for start in range(max(len(parts) - 3, 0), len(parts)))
    return next((_zones()[ending] for ending in endings if ending in _zones()), None)


def fixed_offset(written: str) -> timedelta | None:
    """Return the offset of a name that is nothing else, as "GMT+0100" is."""
    found = re.fullmatch(rf"(?:utc|gmt)? ?{_OFFSET}", _folded(written))
    return _offset(*found.groups()) if found and int(found[2]) < 15 else None


@lru_cache(maxsize=256)
def zone_named(written: str, span: tuple[date, date]) -> str | None:
    """Return the IANA zone that a name means. One that could mean several counts only while their clocks agree."""
    zones = _candidates(_folded(written), span[0].year) or list(filter(None, [known_zone(written)]))
    days = [span[0] + timedelta(days) for days in range((span[1] - span[0]).days + 1)] if zones[1:] else []
    clocks = {tuple(_offset_on(zone, day) for day in days) for zone in zones}
    return zones[0] if len(clocks) == 1 else None


def is_abbreviation(written: str) -> bool:
    return bool(_abbreviated(_folded(written)))


def _candidates(name: str, year: int) -> list[str]:
    offsets = {_offset(*found) for found in re.findall(rf"(?:utc|gmt) ?{_OFFSET}", name)}
    if not offsets and re.match(r"\((?:utc|gmt)\)", name):
        offsets = {timedelta(0)}
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"^\((?:utc|gmt)[^)]*\)", "", name)))
    seasonless = re.sub(r"\b(?:daylight(?: savings?)?|summer)\b", "standard", words)
    windows = (
        _windows_names().get(name) or _windows_names().get(seasonless) or _windows_names().get(f"{words} standard time")
    )
    named = [windows] if windows else []
    named += [zone for zone, pattern in _REGIONS.items() if re.search(pattern, words)]
    named += [zone for city, zone in _cities().items() if f" {city} " in f" {words} "]
    if not offsets:
        return _abbreviated(name) or ([windows] if windows else named)
    if fitting := [zone for zone in named if offsets <= _offsets(zone, year)]:
        return fitting[:1]
    # Morocco's clocks leave those of all its neighbours for Ramadan, and its name is that of its city.
    everywhere = sorted(set(WINDOWS_TO_OLSON.values()) - {"Africa/Casablanca"})
    possible = _NORTH_AMERICA if re.search(_CANADA, words) else everywhere
    # Windows states the offset of winter.
    return [zone for zone in possible if offsets <= _offsets(zone, year) and min(offsets) == min(_offsets(zone, year))]


def _abbreviated(name: str) -> list[str]:
    return next((zones.split() for zones, names in _ABBREVIATIONS.items() if name in names.split()), [])


def _folded(written: str) -> str:
    letters = unicodedata.normalize("NFKD", written.replace("\u2212", "-").replace("\u2013", "-"))
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).casefold().split())


def _offset(sign: str, hours: str, minutes: str | None) -> timedelta:
    return int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes or 0))


def _offset_on(zone: str, day: date) -> timedelta:
    return datetime.combine(day, time(12), ZoneInfo(zone)).utcoffset() or timedelta(0)


def _offsets(zone: str, year: int) -> set[timedelta]:
    return {_offset_on(zone, date(year, month, 1)) for month in (1, 7)}


@cache
def _zones() -> dict[str, str]:
    return {zone.casefold(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"})}


@cache
def _cities() -> dict[str, str]:
    zones = (zone for zone in _zones().values() if zone.startswith(_CONTINENTS))
    cities = {re.sub(r"[_-]", " ", zone.rpartition("/")[2].casefold()): zone for zone in zones}
    return {city: zone for city, zone in cities.items() if city not in ("west", "north", "south", "center", "act")}


@cache
def _windows_names() -> dict[str, str]:
    """Return Windows' own names of zones, as they are and as bare words."""
    exact = {name.casefold(): zone for name, zone in WINDOWS_TO_OLSON.items()}
    return exact | {name.replace(".", ""): zone for name, zone in exact.items()}
