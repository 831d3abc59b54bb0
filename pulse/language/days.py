"""The ways English names a day, and which day each one means."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

# Not from `calendar`, whose names follow the host's language.
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_WEEKDAYS = tuple(name[:3] for name in WEEKDAYS)
_MONTHS = tuple(name[:3] for name in MONTHS)
NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2} | {word: n for n, word in enumerate(NUMERALS[:10], 1)}
_WEDNESDAY, _FRIDAY, _SUNDAY = 2, 4, 6
_RECENT_PAST = timedelta(days=90)
"""A day without a year that lies this little behind us is the one just gone, not next year's."""

WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?!\ (?:be|have|not|need|well)\b)|june?|july?
    |aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"""
_ON_WEEKDAY = rf"(?:(?:this\ |next\ )?{WEEKDAY}\.?,?\ )?"
_YEAR = r"(?:,?\ (?P<year>(?:19|20)\d\d))?"
_OF_THE_MONTH = r"(?:\ of\ th(?:e|is)\ month)?"
_END_OF = r"(?:the\ )?end\ of\ (?:the\ |this\ )?"

_COUNT = rf"\d{{1,3}}|{'|'.join(map(re.escape, _COUNTS))}"
_UNIT = r"(?P<working>working\ |business\ )?(?P<unit>hour|day|week|fortnight|month)s?"
_APPOSITION = re.compile(r"[ ,(–-]{1,3}(?:an? |i\.e\. |that is,? )?")
_COUNTING = re.compile(
    rf"""\b(?:(?:(?P<count>{_COUNT}|the|\w+)\ )?{_UNIT}|{WEEKDAY}|night|evening)
    \ (?P<direction>before|after|from|prior\ to|ahead\ of)\ (?:\w+\ ){{0,3}}?$""",
    re.IGNORECASE | re.VERBOSE,
)
_COUNTS_ON = re.compile(
    rf"""(?<=day)\ (?:week|fortnight)\b
    | (?<=day)\ (?:after|before)\ (?:next|that|easter|christmas|the\ \d|\d\d?\ {_MONTH}|{_MONTH}\ \d)
    | (?<=day)\ (?:of|in)\ (?:{_MONTH}|(?:the|next)\ month)\b
    | (?:(?<=days)|(?<=hours)|(?<=weeks)|(?<=week))\ (?:after|before|of|from(?!\ now|\ today))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_COUNTING_CHARS = 60
_YEARS = range(1900, 9000)

NamedDay = tuple[int, int, date | None]
"""Where a phrase starts and ends, and its day, or None if that cannot be told."""
_Resolver = Callable[[re.Match[str], date], date | None]


def named_days(text: str, today: date) -> list[NamedDay]:
    """Find the phrases that name a day. Of two that overlap, the earlier and then the longer wins."""
    found = [(match, resolve) for pattern, resolve in _PATTERNS for match in pattern.finditer(text)]
    days: list[NamedDay] = []
    for match, resolve in sorted(found, key=lambda pair: (pair[0].start(), -pair[0].end())):
        if not days or match.start() >= days[-1][1]:
            try:
                day = resolve(match, today)
            except (ValueError, OverflowError):  # The 31st of June.
                day = None
            days.append((*match.span(), day))
    return [_counted_from(text, *named) for named in _without_weekdays_of_dates(text, days)]


def weekday_number(word: str) -> int:
    return _WEEKDAYS.index(word[:3].casefold())


def month_number(word: str) -> int:
    return _MONTHS.index(word[:3].casefold()) + 1


def day_of(moment: date | datetime) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def _without_weekdays_of_dates(text: str, days: list[NamedDay]) -> list[NamedDay]:
    """Join a weekday to the date beside it, which decides: "Friday (13 March)", "13 March, a Friday"."""
    kept = days[:1]
    for start, end, day in days[1:]:
        last_start, last_end, last_day = kept[-1]
        last_is_date = any(map(str.isdigit, text[last_start:last_end]))
        if last_is_date != any(map(str.isdigit, text[start:end])) and _APPOSITION.fullmatch(text, last_end, start):
            kept[-1] = (last_start, end, last_day if last_is_date else day)
        else:
            kept.append((start, end, day))
    return kept


def _counted_from(text: str, start: int, end: int, day: date | None) -> NamedDay:
    """Apply the words that count from a day, as in "two days before 20 March". Unknown ways to count give no day."""
    if _COUNTS_ON.match(text, end):
        return start, end, None
    lead = _COUNTING.search(text, max(0, start - _COUNTING_CHARS), start)
    if not lead:
        return start, end, day
    count = _count((lead["count"] or "").casefold().replace("the", "a"))
    if not (day and day.year in _YEARS and lead["unit"]) or count is None:
        return lead.start(), end, None
    sign = 1 if lead["direction"].casefold() in ("after", "from") else -1
    return lead.start(), end, _shifted(day, sign * count, lead)


def _count(word: str) -> int | None:
    return int(word) if re.fullmatch("[0-9]{1,3}", word) else _COUNTS.get(word.casefold())


def _shifted(day: date, count: int, units: re.Match[str]) -> date:
    """Move a day by a number of the units that `_UNIT` matched."""
    unit = units["unit"].casefold()
    if unit == "month":
        return day + relativedelta(months=count)
    if units["working"] and unit == "day":
        days = (day + timedelta(days=step if count > 0 else -step) for step in range(1, 2 * abs(count) + 3))
        return [day, *(other for other in days if other.weekday() <= _FRIDAY)][abs(count)]
    return day + timedelta(hours=count * {"hour": 1, "day": 24, "week": 168, "fortnight": 336}[unit])


def _in_week(today: date, weekday: int, weeks_on: int = 0) -> date:
    return today + timedelta(days=weekday - today.weekday(), weeks=weeks_on)


def _upcoming(today: date, month: int, day: int, year: str | None = None) -> date:
    if year:
        return date(int(f"20{year}" if len(year) == 2 else year), month, day)
    this_year = today + relativedelta(month=month, day=day)
    if today - this_year > _RECENT_PAST:
        return date(today.year + 1, month, day)
    if today - (this_year - relativedelta(years=1)) <= _RECENT_PAST:
        return date(today.year - 1, month, day)
    return date(today.year, month, day)


def _month(match: re.Match[str]) -> int:
    return month_number(match["month"])


def _named_date(match: re.Match[str], today: date) -> date:
    return _upcoming(today, _month(match), int(match["day"]), match["year"])


def _numeric_date(match: re.Match[str], today: date) -> date | None:
    low, high = sorted((int(match["first"]), int(match["second"])))
    if low == high or high > 12:
        return _upcoming(today, low, high, match["year"])
    # 3/4 is in March or April, depending on the writer's country. Only a weekday beside it can tell.
    readings = [_upcoming(today, low, high, match["year"]), _upcoming(today, high, low, match["year"])]
    fitting = [day for day in readings if _WEEKDAYS[day.weekday()] in match[0].casefold()]
    return fitting[0] if len(fitting) == 1 else None


def _day_of_month(match: re.Match[str], today: date) -> date:
    day = int(match["day"])
    month = today if day >= today.day else today + relativedelta(months=1)
    return month.replace(day=day)


def _weekday(match: re.Match[str], today: date) -> date:
    weekday = weekday_number(match["weekday"])
    phrase = match[0].casefold()
    if count := match.groupdict().get("count"):
        return _in_week(today, weekday, _count(count) or 0)
    if "next" in phrase:
        return _in_week(today, weekday, 1)
    ahead = (weekday - today.weekday()) % 7
    return today + timedelta(days=ahead if ahead or "this" in phrase else 7)


def _from_today(match: re.Match[str], today: date) -> date:
    return _shifted(today, _count(match["count"]) or 0, match)


def _end_of_month(match: re.Match[str], today: date) -> date:
    return _upcoming(today, _month(match), 28) + relativedelta(day=31)


def _end_of_week(_: re.Match[str], today: date) -> date:
    return _in_week(today, _FRIDAY if today.weekday() <= _FRIDAY else _SUNDAY)


_RULES: tuple[tuple[str, _Resolver], ...] = (
    (r"(\d{4})-(\d\d)-(\d\d)", lambda match, _: date(*map(int, match.groups()))),
    (rf"{_ON_WEEKDAY}(?:the\ )?(?P<day>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?(?P<month>{_MONTH}){_YEAR}", _named_date),
    (rf"{_ON_WEEKDAY}(?P<month>{_MONTH})\.?\ (?:the\ )?(?P<day>\d\d?)(?:st|nd|rd|th)?(?!:\d){_YEAR}", _named_date),
    (
        rf"{_ON_WEEKDAY}(?P<first>\d\d?)(?:/|[.-](?=\d\d?[.-]\d{{4}}))(?P<second>\d\d?)(?:[/.-](?P<year>(?:20)?\d\d))?",
        _numeric_date,
    ),
    (rf"(?:{WEEKDAY},?\ (?:the\ )?|the\ )(?P<day>\d\d?)(?:st|nd|rd|th){_OF_THE_MONTH}", _day_of_month),
    (rf"(?P<weekday>{WEEKDAY})\ in\ (?P<count>{_COUNT})\ weeks?", _weekday),
    (
        rf"""(?:this\ coming\ |this\ |coming\ |next\ week\ |next\ )?
        (?P<weekday>{WEEKDAY}) (?:\ (?:of\ )?(?:this|next)\ week)?""",
        _weekday,
    ),
    (r"(?:the\ )?day\ after\ tomorrow", lambda _, today: today + timedelta(days=2)),
    (r"tomm?orr?ow|tmrw?|tmw|tomoz|2moro|in\ the\ morning", lambda _, today: today + timedelta(days=1)),
    (
        rf"""today|tonight|tonite|this\ (?:morning|afternoon|evening|arvo)|eod|cob|eob|close\ of\ (?:business|play)
        |{_END_OF}(?:day|play|business)|within\ the\ hour""",
        lambda _, today: today,
    ),
    (r"(?:early|(?:the\ )?(?:start|beginning)\ of)\ next\ week", lambda _, today: _in_week(today, 1, 1)),
    (rf"(?:{_END_OF})?next\ week", lambda _, today: _in_week(today, _FRIDAY, 1)),
    (rf"eow|{_END_OF}week|this\ week", _end_of_week),
    (r"mid-?week", lambda _, today: today + timedelta(days=(_WEDNESDAY - today.weekday()) % 7)),
    (r"next\ weekend", lambda _, today: _in_week(today, _SUNDAY, 1)),
    (r"(?<=before\ )the\ weekend|(?<=by\ )the\ weekend", _end_of_week),
    (r"(?:this|the)\ weekend", lambda _, today: _in_week(today, _SUNDAY)),
    (rf"eom|{_END_OF}month|month[\ -]end|this\ month", lambda _, today: today + relativedelta(day=31)),
    (rf"{_END_OF}next\ month", lambda _, today: today + relativedelta(months=1, day=31)),
    (rf"{_END_OF}(?P<month>{_MONTH})", _end_of_month),
    (rf"{_END_OF}year|year[\ -]end", lambda _, today: date(today.year, 12, 31)),
    (rf"(?:with)?in\ (?:the\ next\ )?(?P<count>{_COUNT})\ {_UNIT}(?:'?\ time)?", _from_today),
    (rf"(?P<count>{_COUNT})\ {_UNIT}\ from\ now", _from_today),
    (rf"mid[\ -](?P<month>{_MONTH})", lambda match, today: _upcoming(today, _month(match), 15)),
)
_PATTERNS = [
    (re.compile(rf"(?<![\w/-])(?:{pattern})(?![\w/])", re.IGNORECASE | re.VERBOSE | re.ASCII), resolve)
    for pattern, resolve in _RULES
]
