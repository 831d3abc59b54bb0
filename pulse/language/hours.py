"""Reads the hour at or by which something is to be done, in English, French, Dutch, German and Spanish."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from canon.text import fold, slug_words
from pulse.language.days import NUMERALS, named_days

_NUMBER_WORDS = (
    " ".join(NUMERALS),
    "une deux trois quatre cinq six sept huit neuf dix onze douze",
    "een twee drie vier vijf zes zeven acht negen tien elf twaalf",
    "eins zwei drei vier funf sechs sieben acht neun zehn elf zwolf",
    "una dos tres cuatro cinco seis siete ocho nueve diez once doce",
)
_NUMBERS = {word: count for words in _NUMBER_WORDS for count, word in enumerate(words.split(), 1)}
_NUMBERS |= {"ein": 1, "treize": 13, "quatorze": 14, "quinze": 15, "seize": 16, "twenty": 20, "veinte": 20}
_NUMBERS |= {"vingt": 20, "twintig": 20, "zwanzig": 20, "fifteen": 15, "thirty": 30, "trente": 30, "treinta": 30}
_NUMBERS |= {"forty-five": 45, "forty five": 45, "dix-sept": 17, "dix-huit": 18, "dix-neuf": 19}
_NUMBERS |= dict.fromkeys(("a quarter", "quarter", "quart", "le quart", "kwart", "viertel", "cuarto"), 15)
_NUMBERS |= dict.fromkeys(("demie", "demi", "media"), 30)
_NUMBER = rf"(?:\d\d?|{'|'.join(map(re.escape, sorted(_NUMBERS, key=len, reverse=True)))})"
_NOON = r"noon|midday|(?<!-)midi|mediodia|(?<=bis\ )mittag|(?<=voor\ )de\ middag"
_MIDNIGHT = "midnight|minuit|middernacht|mitternacht|medianoche"
_CLOCK = re.compile(
    rf"""(?<![\w:.,/$€£\#+-])
    (?: (?P<shift>{_NUMBER})\ (?:(?P<past>past|over|nach)|to(?=\ )|voor|vor)\ )?
    (?P<half>half\ past\ |half\ |halb\ )?
    (?: (?P<noon>{_NOON}) | (?P<midnight>{_MIDNIGHT}) | (?P<hour>{_NUMBER}) )
    (?: (?P<mark>[:.]|\ ?[hu]\ ?|\ uhr\ |\ heures?\ )(?P<minute>[0-5]\d)(?!\d) )?
    (?: \ ?(?P<unit>[ap]\.?m\b\.?|h|hrs?|u|uur|uhr|heures?|horas?|o'?clock) )?
    (?: \ (?:(?:et|y)\ |(?P<less>moins|menos)\ |(?=thirty|fifteen|forty|trente))(?P<added>{_NUMBER}) )?
    (?![\w%€$£/°'-]|[.,:]\d)""",
    re.VERBOSE,
)
_LIMIT = r"by|before|until|till?|(?:no|not)\ later\ than|due|avant|d'ici|voor|tegen|uiterlijk|bis|vor|spatestens"
_LEAD = re.compile(
    rf"""(?:^|(?<=\W)) (?: (?P<limit>{_LIMIT}|(?:antes\ de|para|hasta)(?:\ (?:las?|el)|l)?)
    | (?P<spanish>(?:a|sobre|hacia|eso\ de)\ las?) | (?P<at>at|around|@|om|rond|um|gegen|make\ (?:it|that))
    | (?P<weak>a|al|vers|pour) ) \ ?(?:(?:about|around|approx\.?|ca\.?|ongeveer|etwa)\ )? $""",
    re.VERBOSE,
)
_NOT_ITS_HOUR = re.compile(
    r"""\b(?: the|an?|our|my|your|his|her|their|that|this|\w+'s | for|from|since|after|to|between|of|not|than|or|and
        | de|du|des|depuis|apres|entre|pas|ou|et|en|dans|pendant | van|vanaf|sinds|na|tussen|niet|binnen|over
        | von|ab|seit|nach|zwischen|statt|nicht|oder|und|fur|in | desde|despues|las|no|o|y )\ $""",
    re.VERBOSE,
)
_DESCRIBES = re.compile(
    r"""(?: \b(?: sent|met|spoke|talked|called|discussed|mentioned|received|got|gave|said|wrote|was|were|had|yesterday
        | hier|gisteren|gestern|ayer|every|chaque|elke|jeden|cada|not|pas|niet|nicht )\ (?:\w+\ ){0,2}
    | \b(?: of|from|about|de|du|van|over|vom|von|zum|del|sobre )\ (?:\w+'?\w*\ ){0,2}
        (?:meeting|call|session|reunion|vergadering|overleg|besprechung|termin|llamada)\ (?:\w+\ )? )$""",
    re.VERBOSE,
)
_BOOKS = re.compile(
    r"\b(?:book|re-?book|reserv\w+|(?:re)?schedule|set up|buch(?:e|en|st)?|boek(?:en)?|vastleggen|inplannen)\b"
)
_ENDS_A_RANGE = re.compile(r"(?:\d|[ap]\.?m\.?|\d[hu]) ?[-–]+>? ?$")
_EVENT = re.compile(r" (?:meeting|call|session|appointment|train|flight|slot)\b")
_BEFORE_AN_EVENT = re.compile(r"\b(?:before|ahead of) (?:the|our|my|your) $")
# After a bare number, English has too many nouns to list. The other languages seldom count things after "um" or "om".
_MAY_FOLLOW_IN_ENGLISH = re.compile(
    r"""$|\ ?[^\w\s]|\ (?: to(?:day|night|morrow)|tmrw?|\w+day|this|next|on|in|at|from|with|for|to|and|so|if|as|but|then
    | or|please|pls|sharp|ish|instead|latest|i|we|when|because|ok|okay|thanks?|is|works|would|outside|after
    | before )\b""",
    re.VERBOSE,
)
_QUANTITY = re.compile(
    r"""\ ?(?: [%€$£] | (?:eur|euros?|usd|dollars?|pounds?|bucks|francs?|cents?|percent|per|pro|each|apiece|a\ piece|k
    | procent|prozent|stuks?|stuck|grad|graden|personen|personas|personnes|mensen|leute|gasten?|tagen?|dagen|weken
    | wochen?|maanden|monaten?|stunden?|minuten|minutes|keer|mal|kg|km|cm|mm)\b )""",
    re.VERBOSE,
)
_RANGE = re.compile(r" ?(?:[-–]|to|or|ou|of|oder|o)(?: (?:at|a las|a|om|um))? ?\d")
_ZONES = {"utc": "UTC", "cet": "Europe/Brussels", "cest": "Europe/Brussels", "mez": "Europe/Brussels"}
_ZONES |= dict.fromkeys(("et", "est", "edt", "eastern"), "America/New_York")
_ZONES |= dict.fromkeys(("pt", "pst", "pdt", "pacific"), "America/Los_Angeles")
# In lower case "est" is French, unless it follows "am" or "pm".
_ZONE_WORDS = r"(?:(?<=[m.])|(?<=[m.] ))est|edt|[cmp][sd]t|cet(?! \w)|cest|utc|gmt|bst|eastern|pacific|central"
_ZONE = re.compile(rf" ?\(?((?-i:(?!AT\b)[A-Z]{{1,3}}T|MES?Z)|{_ZONE_WORDS})\b", re.IGNORECASE)
_SOMEONES_TIME = re.compile(
    r" \(?(?:(?:(?!(?:on|in|this|next|that|for|the|have) )\w+ ){1,2}(?:time|tijd|zeit)|heure d[e'u]|hora de|ortszeit)\b"
)
_LATE = re.compile(
    r"\b(?:tonight|afternoon|evening|night|dinner|soir|apres-midi|\w*avonds?|\w*middags?|\w*abends?|nachmittags?"
    r"|tarde|noche)\b"
)
_EARLY = re.compile(
    r"\b(?:(?<!good )morning|breakfast|matin|\w*ochtends?|morgens|fruh|vormittags?|la manana|madrugada)\b"
)
_MONTH = r"(?:jan|ene|fe[bv]|ma[ar]+[stz]|m[ae]i\b|mayo|a[bpv]ril|ju[iln]|a[ogu][gou]|sep|o[ck]t|nov|d[ei][cz])"
_FOREIGN_DAY = re.compile(
    rf"""\b(?: (?:lun|mar|mercre|jeu|vendre|same)di|dimanche|(?:apres-)?demain|semaine|mois|jours|week-?end
    | (?:maan|dins|woens|donder|vrij|zater|zon)dag\w*|(?:over|uber)?(?<!heute\ )(?<!guten\ )morgen(?!s)\w*
    | week|maand|dagen|(?:mon|diens|donners|frei|sams|sonn)tag\w*|mittwoch\w*|woche\w*|monat\w*|tagen
    | lunes|martes|miercoles|jueves|viernes|sabado|domingo|(?<!la\ )(?<!esta\ )manana|semana|finde|dias
    | (?:le|el|am|op|den)\ \d\d?(?![\d:h]) | \d\d?[./]\d\d?[./] | \d\d?/\d\d?
    | \d\d?\.?\ (?:de\ )?{_MONTH}\w*
    | weeks?|months?|days|christmas|easter )(?!\w)""",
    re.VERBOSE,
)
_AROUND_A_NEW_HOUR = frozenset(
    """at by around make it that s is actually sorry instead rather please oh no ok now
    a vers finalement plutot pardon desole desolee non en fait c est om rond toch pas liever eigenlijk nee het
    um gegen doch erst schon lieber nein bitte las la mejor al final perdon es""".split()  # noqa: SIM905
)
_LAST_AFTERNOON_HOUR = 6
_CONTEXT_CHARS = 60


@dataclass(frozen=True, slots=True)
class SaidHour:
    clock: time
    may_be_pm: bool = False
    """Nothing says which half of the day it is in, as with "at 8"."""
    zone: tzinfo | None = None

    def on(self, day: date, said_at: datetime) -> datetime:
        """Return the hour on a day, by the owner's clock. Said today, 8 may be the one still to come."""
        moment = datetime.combine(day, self.clock, self.zone or said_at.tzinfo)
        if self.may_be_pm and moment <= said_at:
            moment += timedelta(hours=12)
        return moment.astimezone(said_at.tzinfo)

    def next_after(self, said_at: datetime) -> datetime:
        today = said_at.astimezone(self.zone or said_at.tzinfo).date()
        moment = self.on(today, said_at)
        return moment if moment > said_at else self.on(today + timedelta(days=1), said_at)


def hours_in(text: str, *, is_move: bool = False, said_at: datetime | None = None) -> list[SaidHour]:
    """Return the hours that a sentence sets. With `is_move`, "to 5pm" is one too. `said_at` is in the owner's zone."""
    written = " ".join(text.replace("’", "'").split())
    if said_at:
        written = re.sub(_own_zone(said_at), "", written)
    # Letter by letter, so that a place in the one is the same place in the other.
    plain = "".join(folded if len(folded := fold(char)) == 1 else char for char in written)
    if is_move:
        plain = re.sub(r"\b(?:to|naar|auf)(?= \d| half| halb)", lambda word: "at".rjust(len(word[0])), plain)
    return list(dict.fromkeys(_hours(plain, written)))


def is_only_an_hour(text: str) -> bool:
    """Whether a text gives an hour and says no more than that it is the new one, as "sorry, make it 5" does."""
    rest = slug_words(_CLOCK.sub(" ", fold(text)))
    return _AROUND_A_NEW_HOUR.issuperset(rest) and bool(hours_in(text, is_move=True))


def names_a_day(text: str, today: date) -> bool:
    """Whether a text speaks of any day but today, whether or not that day can be told."""
    plain = " ".join(text.split())
    return any(day != today for *_, day in named_days(plain, today)) or bool(_FOREIGN_DAY.search(fold(plain)))


def names_today(text: str, today: date) -> bool:
    foreign = (
        r"\b(?:aujourd|ce soir|ce matin|cet apres|van(?:daag|avond|middag|ochtend)|heute|hoy\b|esta (?:tarde|noche))"
    )
    return any(day == today for *_, day in named_days(text, today)) or bool(re.search(foreign, fold(text)))


def _own_zone(said_at: datetime) -> str:
    """Return a pattern for the names of the owner's zone, which say nothing new: "CST", "CT" and "Chicago time"."""
    seasons = {said_at.replace(month=month, day=1).tzname() or "UTC" for month in (1, 7)}
    all_year = {name[0] + "T" for name in seasons if re.fullmatch("[ECMP][SD]T", name)}
    city = str(said_at.tzinfo).rpartition("/")[2].replace("_", " ")
    names = "|".join(map(re.escape, sorted({*seasons, *all_year, f"{city} time"})))
    return rf" \(?(?:{names})\b\)?(?![+-])"


def _hours(plain: str, written: str) -> Iterator[SaidHour]:
    position = 0
    while clock := _CLOCK.search(plain, position):
        position = clock.end()
        if clock["shift"] and not _is_shift(clock):  # As in "2 to 4".
            continue
        if _sets_the_hour(clock, plain) and (hour := _in_its_zone(clock, plain, written)):
            yield hour


def _is_shift(clock: re.Match[str]) -> bool:
    return _number(clock["shift"]) in (5, 10, 15, 20, 25) and not clock["minute"]


def _sets_the_hour(clock: re.Match[str], text: str) -> bool:
    """Whether a number is an hour, and the errand's own: not a price, a length, or the name of a meeting."""
    before = text[max(0, clock.start() - _CONTEXT_CHARS) : clock.start()]
    before = re.sub(r" +", " ", before)
    lead = _LEAD.search(before)
    is_marked = bool(clock["unit"] or clock["noon"] or clock["midnight"] or clock["mark"] not in (None, "."))
    if _QUANTITY.match(text, clock.end()) or _RANGE.match(text, clock.end()):
        return False
    if _DESCRIBES.search(before[: lead.start()] if lead else before):
        return False
    if _BOOKS.search(text) and not (lead and lead["limit"]):  # The hour is that of the table, not of the call for it.
        return False
    if not lead:
        is_length = clock["unit"] in ("h", "hr", "hrs", "uur", "heure", "heures", "hora", "horas") and not clock["mark"]
        if is_length and _number(clock["hour"] or "0") <= 12:
            return False
        is_other = _NOT_ITS_HOUR.search(before) or _ENDS_A_RANGE.search(before) or _EVENT.match(text, clock.end())
        return is_marked and bool(_BEFORE_AN_EVENT.search(before) or not is_other)
    if lead["weak"]:
        is_english_article = lead["weak"] == "a" and (clock["unit"] or "").endswith(("m", "m.", "clock", "hr"))
        return is_marked and not is_english_article and clock["noon"] not in ("noon", "midday")
    return is_marked or bool(clock["half"] or clock["shift"]) or _is_bare_hour(clock, lead, text)


def _is_bare_hour(clock: re.Match[str], lead: re.Match[str], text: str) -> bool:
    word = lead[0].split()[0]
    if lead["spanish"] or "la" in lead[0].split() or "las" in lead[0].split():
        return True
    could_be_a_day = _number(clock["hour"]) > 12 or re.match(rf"\.|\ {_MONTH}", text[clock.end() :])
    if word in ("bis", "tegen"):
        return not could_be_a_day
    if word in ("om", "um", "gegen"):
        return clock["hour"] not in ("een", "ein")  # "Om een taart te kopen" has only an article.
    if lead["limit"] and _number(clock["hour"]) > 12 and not clock["minute"]:
        return False
    if word in ("voor", "vor", "rond", "para", "hasta", "antes", "avant", "d'ici") or clock["hour"] == "once":
        return False
    is_amount = re.search(r"\b(?:price\w*|sell|buy|bid|offer|rate|cap|raise|cut|increase|reduce|multiply|look)\b", text)
    return not is_amount and bool(_MAY_FOLLOW_IN_ENGLISH.match(text, clock.end()) or _ZONE.match(text, clock.end()))


def _in_its_zone(clock: re.Match[str], plain: str, written: str) -> SaidHour | None:
    """Return the hour, unless it is by a clock that cannot be told: CST is in three places, and "my time" anywhere."""
    zone = None
    if named := _ZONE.match(written, clock.end()):
        if named[1].lower() not in _ZONES or plain.startswith(("+", "-"), named.end()):
            return None
        zone = ZoneInfo(_ZONES[named[1].lower()])
    elif _SOMEONES_TIME.match(plain, clock.end()):
        return None
    hour = _read(clock, plain)
    return SaidHour(hour.clock, hour.may_be_pm, zone) if hour else None


def _read(clock: re.Match[str], text: str) -> SaidHour | None:
    if clock["midnight"]:
        return SaidHour(time(23, 59))
    hour = 12 if clock["noon"] else _number(clock["hour"])
    half_of_day = (clock["unit"] or "").replace(".", "")
    if hour > (12 if half_of_day in ("am", "pm") else 23):
        return None
    is_plain = 0 < hour < 12 and not (clock["hour"] or "").startswith("0")
    may_be_pm = False
    if half_of_day in ("am", "pm"):
        hour = hour % 12 + (12 if half_of_day == "pm" else 0)
    elif is_plain and not _EARLY.search(text):
        if _LATE.search(text) or hour <= _LAST_AFTERNOON_HOUR:  # "At 3" is never the middle of the night.
            hour += 12
        else:
            may_be_pm = True
    minutes = (hour * 60 + _minutes(clock)) % (24 * 60)
    return SaidHour(time(*divmod(minutes, 60)), may_be_pm)


def _minutes(clock: re.Match[str]) -> int:
    """Return the minutes after the hour that is named, which are negative for those before it."""
    minutes = int(clock["minute"] or 0)
    if clock["half"]:
        # "Half five" is after five, and "half vijf" before it. With a digit, the word before tells the language.
        is_english = clock["hour"] in NUMERALS or re.search(
            r"\b(?:at|by|before|around) $", clock.string[: clock.start()]
        )
        minutes += 30 if "past" in clock["half"] or is_english else -30
    if clock["shift"]:
        minutes += _number(clock["shift"]) * (1 if clock["past"] else -1)
    if clock["added"]:
        minutes += _number(clock["added"]) * (-1 if clock["less"] else 1)
    return minutes


def _number(word: str) -> int:
    return _NUMBERS.get(word) or int(word)
