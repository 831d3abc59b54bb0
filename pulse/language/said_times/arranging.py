"""Puts a word-for-word time in English order and spelling. The five languages share all of these rules."""

import re

from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.respelling import Rules, rewritten

_MONTH = f"(?:{'|'.join(MONTHS)})"
_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
_UNIT = r"(?:minute|hour|day|week|fortnight|month|year)s?\b"
_PART = r"(?:(?:early|late|mid) )?(?:morning|afternoon|evening|night)\b"
_NUMBER = r"(?<![\d:./-])\d\d?(?![\w:./-])"
_HOUR = r"(?<![\d:./-])\d\d?(?::\d\d)?(?![\w:./-])(?: [ap]m)?"
_NTH = r"\d\d?th"
_LENGTH = rf"(?:[\d.]+|an?|a few|a couple of) {_UNIT}"
_COUNTS = rf"(?! (?:more |working |and a half )?{_UNIT}| times)"
_NO_PREPOSITION = "".join(
    f"(?<!{word} )" for word in ("at", "to", "and", "until", "from", "after", "before", "around", "every", "other")
)
_BY_THE_HOUR = re.compile(
    r"(?<![\d:])(?P<minutes>\d\d?) minutes (?P<side>past|to) (?P<hour>\d\d?(?::[03]0)?|noon|midnight)(?![\w:])"
    r"(?: (?P<half>[ap]m))?"
)
_LENGTHS: Rules = (
    (r"\b(?:(?:an?|1) )?half (?:(?:an?|1) )?hour\b", "30 minutes"),
    (r"\b(\d) quarters? (?:of )?(?:an )?hours?\b", r"\1 quarters"),
    (r"\b(?:an? )?quarter (?:of )?(?:an )?hour\b|\b1 quarters\b", "15 minutes"),
    (r"\b3 quarters\b", "45 minutes"),
    (r"\b(\d+) (?:and (?:a )?half (hour|day|week|month)s?|(hour|day|week|month)s? and (?:a )?half)\b", r"\1.5 \2\3s"),
    (r"\b(\d+) hours? and quarter\b", r"\1 hours 15 minutes"),
    (rf"^(in|for|within|after) ({_UNIT})$", r"\1 1 \2"),
    (r"\b1 (minute|hour|day|week|month|year)s\b", r"1 \1"),
    (r"\b(?:just|shortly) before (?=\d\d?(?::00)?(?![\w:]))", "5 minutes to "),
    (r"\b(?:just|shortly) after (?=\d\d?(?::00)?(?![\w:]))", "5 minutes past "),
    (rf"\b(\d+) (next|last|coming) (?={_UNIT})", r"\2 \1 "),
    (r"^(?:with)?in the next hour$", "within 1 hour"),
    (r"\bof at (?=\d+:\d\d.* at \d)", "from "),
    (r"\b(days?) working\b", r"working \1"),
)
_DATES: Rules = (
    (r"\b(\d\d?) (?:of )?(?=(?:every|this|next|the) month|month next)", r"\1th of "),
    (rf"(?<!at )(?<!at \d )(?<!at \d\d )({_NUMBER}) (?:of )?(?={_MONTH}(?! (?:the )?{_NTH}))", r"\1th "),
    (rf"(?<=\dth) of (?={_MONTH})", " "),
    (rf"(?<!\dth )\b({_MONTH}) (?:the )?({_NUMBER}|{_NTH})(?! [ap]m)", r"\2th \1"),
    (r"thth\b", "th"),
    (rf"^on ({_NUMBER})(?=$| at )", r"on the \1th"),
    (rf"(?<=\dth )({_MONTH}) 20 ([1-3]\d)\b(?! [ap]m)", r"\1 20\2"),
    (rf"({_MONTH}) (?:of|in) (?=\d{{4}})", r"\1 "),
    (rf"\bthe (?:day )?({_NUMBER}){_COUNTS}(?! [ap]m)", r"the \1th"),
    (rf"(?<!at )({_NUMBER})(?= (?:to|until|and|-) (?:the )?{_NTH})", r"\1th"),
)
_ORDER: Rules = (
    (rf"\b(?:the )?({_WEEKDAY}|weekend|week|month|year) (next|last|coming)\b(?! (?:{_UNIT}|\d))", r"\2 \1"),
    (r"\b(?:the |this )?coming weekend\b", "this weekend"),
    (r"\bcoming (?=week\b|month|year)", "next "),
    (rf"\b(?:the|this) (?=(?:next|last|coming) (?:week\b|weekend|month\b|year\b|{_WEEKDAY}(?! of)))", ""),
    (rf"\b(?:the|coming) (?={_WEEKDAY}|{_MONTH}|today|tomorrow|noon|midnight|lunch|dinner|breakfast|work\b)", ""),
    (r"\b(on|in|at|of|to|for|the) \1\b", r"\1"),
    (r"\b(?:on|in|at|over|during)(?: the)? (?=every|today|tomorrow|this |(?:next|last) (?!\d))", ""),
    (r"\b(?:in|at|on) (?=the (?:end|start|middle) )", ""),
    (r"\b(end|start|middle) (?:of )?(?:the )?(?=(?:day|week|month|year)\b)", r"\1 of the "),
    (rf"\b(end|start|middle) (?={_MONTH}|next|this|every)", r"\1 of "),
    (r"\b(?:the )?start of (?:the )?(?=morning|afternoon|evening)", "early "),
    (r"\b(?:the )?end of (?:the )?(?=morning|afternoon|evening)", "late "),
    (r"\b(?:the )?middle of (?:the )?(?=morning|afternoon)", "mid "),
    (
        rf"(?<!rest )(?<!rest of )(?<!rest of the )\b(?:(?:in|at|on|of|during) )?(?:the )?"
        rf"(?={_PART}(?! (?:of$|before$|after$)))",
        "",
    ),
    (rf"\b(?:today|tonight) (?=this {_PART})", ""),
    (r"\bthis night\b", "tonight"),
    (r"\bthis noon\b", "today at noon"),
    (
        rf"^of (?=.* to )|\bof (?={_HOUR}(?: {_PART})? (?:at|to|until) \d)",
        " from ",
    ),
    (rf"\b(from {_HOUR}(?: {_PART})?) at (?=\d|noon|midnight)", r"\1 to "),
    (rf"^(?:of|at|with) (?={_LENGTH}$)", "by "),
    (r"\b(?:until|by|for|before) (?:to |on |in |by )+|\bby (?:until|before) ", "until "),
    (r"\b(until|before|after|by|from|starting|since|to|for|between|around) (?:(?:at|on|of) )+(?=\w)", r"\1 "),
    (r"\b(?:at )?around(?: around)*\b", "around"),
    (r"\b(before|after) (?:of|the|of the|to)$", r"\1"),
    (rf"\b(day|{_PART}) of the$", r"\1 of"),
    (r"(?<=\dth) (?:day )?(?:in|on|of) (?:the )?(?=month)", " of the "),
    (r"(?<=day) in the month\b", " of the month"),
    (r"(?<=\dth) day of\b", " of"),
    (rf"(?<!\S)(?:of|in|on) (?={_WEEKDAY} (?:of )?next week)|(?<=day) of (?=(?:next|this) week\b)", " "),
    (rf"^of (?=\w)|(?<=:\d\d) of (?={_WEEKDAY}|today|tomorrow|this)|(?<={'[ap]m'}) of (?!the)", " "),
    (rf"^(?:the )?day before (?:at |in )?(?:the )?({_PART})$", r"the \1 before"),
    (rf"^(?:on |the )*(day|{_PART}) (before|after|of)$", r"the \1 \2"),
    (rf"^ago ({_LENGTH})$", r"\1 ago"),
    (r"^(.+) (?:at the latest|by)$", r"\1"),
    (r"^(?:of )?today in 8(?: days)?$", "in 1 week"),
)
_REPEATS: Rules = (
    (r"\bevery the\b", "every"),
    (r"\bbefore every\b", "every"),
    (r"\bevery (last|1th) days?(?: of)? (?:the )?month", r"the \1 day of every month"),
    (rf"^(?:on )?(?={_WEEKDAY} {_WEEKDAY} (?:and )?{_WEEKDAY})", "every "),
    (rf"\bevery (day|week|month|year|hour|morning|afternoon|evening|night|weekend|weekday|{_WEEKDAY})s\b", r"every \1"),
    (r"\b(?:every )?1 (\w+) out of (\d)\b", r"every \2 \1s"),
    (rf"\bevery 2 ({_WEEKDAY})s?\b", r"every other \1"),
    (rf"\bevery (?:day )?({_NUMBER})(?=$| at | of )", r"every \1th"),
    (r"\balways (?=.*(?:every|days\b))", ""),
    (rf"\balways (?:on )?(?:the )?(?={_WEEKDAY}|weekend|{_NTH}|{_PART})", "every "),
    (r"\balways\b", "every day"),
    (r"\btimes (?:in|at|of|to|for|on|per)(?: the)? (?=day|week|month|year)", "times a "),
    (r"\bstarting(?: from)?\b", "from"),
)
_HOURS: Rules = (
    (rf"^(?:(?:to|for) (?=(?:\d|1[0-2])$))?({_NUMBER})$", r"at \1"),
    (rf"{_NO_PREPOSITION}({_NUMBER})(?= {_PART})", r"at \1"),
    (r"(\d| [ap]m) (?=(?:morning|afternoon|evening)\b)", r"\1 in the "),
    (r"(\d| [ap]m) (?=night\b)", r"\1 at "),
    (rf"^(?={_PART}$)", "in the "),
    (r"^in the night$", "at night"),
    (r"(?<=\d) (?=[ap]m\b)", ""),
)


def arranged(words: str) -> str:
    words = _BY_THE_HOUR.sub(_clock, rewritten(words, _LENGTHS, close_gaps=True))
    words = rewritten(
        words, (*_DATES, (r"(?<![\d:])(\d\d?) ([0-5]\d)(?![\w:./-])" + _COUNTS, r"\1:\2")), close_gaps=True
    )
    return re.sub(r"\b(\d\d?)th\b", _ordinal, rewritten(words, (*_ORDER, *_REPEATS, *_HOURS), close_gaps=True))


def _clock(found: re.Match[str]) -> str:
    """Work out "10 minutes to 5". An hour that could be in either half of the day stays so."""
    hour, _, minute = {"noon": "12", "midnight": "24"}.get(found["hour"], found["hour"]).partition(":")
    start = int(hour) % 12 + 12 * (found["half"] == "pm") if found["half"] else int(hour)
    minutes = 60 * start + int(minute or 0) + int(found["minutes"]) * (1 if found["side"] == "past" else -1)
    hours, minutes = divmod(minutes % (24 * 60), 60)
    if found["half"] or not hour.isdigit() or hour.startswith("0") or found["hour"] in ("noon", "midnight"):
        return f"{hours:02}:{minutes:02}" if start <= 24 else found[0]
    return f"{hours or 12}:{minutes:02}" if start <= 24 else found[0]


def _ordinal(found: re.Match[str]) -> str:
    day = int(found[1])
    return f"{day}{'th' if day // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
