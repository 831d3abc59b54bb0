"""Puts a sentence into English word for word, as far as its words bear on the days of an absence.

"Je suis en congé du 3 au 14 août" becomes "_ _ in AWAY of 3th to 14th august". Each day of a month ends in "th".
"""

import re
from datetime import datetime
from functools import cache

from text_to_num import alpha2digit

from canon.text import fold
from pulse.language import days
from pulse.language.absences.cues import CUES
from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.deeds import LanguageCode, language_of
from pulse.language.respelling import Rules, rewritten
from pulse.language.said_days import day_named
from pulse.language.said_times import wordbook_of
from pulse.language.sentences import Extent
from pulse.language.stated_days import stated_day

MONTH = f"(?:{'|'.join(MONTHS)})"
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
UNIT = r"(?:day|week|fortnight|month)s?\b"
_LONGEST_PHRASE = 5
_TOKEN = re.compile(r"\d+TH|\d+|[A-Z]+|[a-z]+|\S")
_CUE_WORDS = frozenset(
    ["AWAY", "LEAVE", "BACK", "HERE", "AGAIN", "ONLY", "NOT", "OTHER", "PAST", "VAGUE", "BREAK", "HOUR"]
)
_CLOCK = r"\d\d?(?:[:.]\d\d)? ?(?:[ap]\.?m\b\.?(?! \d)|(?:h|u|uur|uhr|heures?|o clock)\b|[hu]\d\d)|\d\d?:\d\d"
_NO_DAYS: Rules = (
    (r"[’`´']", " "),
    (r"[–—]|--+", "-"),
    (r"\b(?:einschl|inkl|incl)\.", ""),
    (r"(?<=\d)/(?=[a-z])", " VAGUE "),
    (r"\S+@\S+|(?:https?://|www\.)\S+", "_"),
    (r"\b(20\d\d)-(\d\d)-(\d\d)\b", r"\3.\2.\1"),
    (r"[$€£] ?\d[\d.,]*|\d[\d.,]* ?(?:[$€£%]|(?:euros?|eur|usd|chf|km)\b)|\b24/7\b|\b1/2(?= (?:a )?day)", "_"),
    (r"\+\d[\d ()./-]{6,}\d|\(?\b\d{3}\)?[ ./-]\d{3}[ .-]\d{4}\b|\b0\d(?:[ .]\d\d){4}\b|\b\d{5,}\b", "_"),
    (r"\b(?:x|ext\.? ?|room |#)\d[\d-]*", "_"),
    (rf"(?<![\d/.])(?:\d\d?(?::\d\d)? ?(?:-|to|bis|tot) ?)?(?:{_CLOCK})", " HOUR "),
    (r"\b(?:at|um|om) \d\d?(?:\.\d\d)?(?![\d/]|\.\d|\w)", " HOUR "),
)
_NUMERIC = re.compile(
    r"(?<![\w/.])(?P<first>\d\d?)(?P<gap>[/.]|-(?=\d\d?-(?:20)?\d\d\b))(?P<second>\d\d?)"
    r"(?:(?P=gap)(?P<year>(?:20)?\d\d)(?!\d|[/.]\d))?(?![\d/])(?:(?<=\d)\.(?!\d))?"
)
_DUTCH_DATE = re.compile(r"\b(?:tot|t/m|met|vanaf) \d\d?-\d\d?\b(?!-)|(?<!-)\b\d\d?-\d\d?(?= tot| t/m)")
"""Elsewhere "8-12" may be five days."""
_ORDINALS = {"en": "st|nd|rd|th", "fr": "er", "nl": "e|ste|de", "de": r"\.|s?ten", "es": "o|ro"}
_ARTICLES = {"fr": r"\b(le|du|au) ", "es": r"\b(el|del|al|dia|dias) "}
"""What makes a bare number a day of the month."""
_ALSO_WORDS = re.compile(r"..|sat|sun|wed|mar|mer|jeu|sam|dim|vend?|don|woe|zat|vie|dom|ago|jan|may|march|mars")
_LEADS = ("until", "through", "from", "starting", "since", "next", "this", "on", "BACK", "-")
_JOINS = "(?:-|to|until|through|and)"
_NO_COUNT = rf"(?! (?:next |coming |working |business |more )?(?:{UNIT}|hours?|minutes|years?|night))"
_ARRANGING: Rules = (
    (r"NOT ((?:[^N\s]+ ){0,2}?)HERE(?! AGAIN)", r"\1 _ AWAY"),
    (rf"(?<!\S)(\d\d?(?:th)?) - (?={MONTH}(?! \d\d?\b))", r"\1 "),
    (r"\b(?:the|all day|all of|all)\b", ""),
    (r"\b(?:after|before) (?:of )?(?:_ )?(?:AWAY|LEAVE)", "OTHER"),
    (r"\b(?:noon|midnight|lunch|(?:(?:early|late|mid) )?(?:morning|afternoon|evening|night)|first thing)\b", "HOUR"),
    (r"\b(?:this HOUR|tonight)\b", "today HOUR"),
    (r"(?<=day) tomorrow\b|\b(?:(?:in|at|on|of|around) )+HOUR", " HOUR"),
    (r"\b(\d+) (next|coming) (?=day|week|month)", r"\2 \1 "),
    (rf"(?<!this )\b({WEEKDAY}|weekend|week|month) (next|last|coming)\b(?! (?:{UNIT}|\d))", r"\2 \1"),
    (r"\b(?:this )?coming (?=week\b|month)", "next "),
    (r"\b(?:this )?coming (?=weekend)", "this "),
    (r"\b(?:middle(?: of)?|mid -)", "mid"),
    (r"\b(end|start|rest) (?:of )?(?:this )?", r"\1 of "),
    (r"\bdays? (?=\d\d?th)", ""),
    (rf"(?<!week )\b(\d\d?)(?:th)? (?:of )?(?={MONTH}\b(?! \d\d?th))", r"\1th "),
    (rf"(?<!\dth )\b({MONTH}) (\d\d?)(?:th)?\b{_NO_COUNT}", r"\2th \1"),
    (rf"\b({WEEKDAY}) (\d\d?)\b{_NO_COUNT}", r"\1 \2th"),
    (rf"(?<!week )\b(\d\d?)(?= (?:, \d\d? )*(?:{_JOINS}|or) (?:{WEEKDAY} )?\d\d?th)", r"\1th"),
    (rf"(\dth (?:{MONTH} )?(?:{_JOINS}|or) \d\d?)\b{_NO_COUNT}", r"\1th"),
    (r"(\dth , \d\d?)(?= , \d| and \d)", r"\1th"),
    (r"(\dth , \d\d?th (?:and|,) \d\d?)\b", r"\1th"),
    (rf"(?<=\dth )({MONTH}) (?:, |of )?(?=20\d\d)", r"\1 "),
)


def likeliest_language(words: str, guess: LanguageCode) -> LanguageCode:
    """Keep to a guess, unless another language knows clearly more of the words."""
    folded = re.sub(r"[’'-]", " ", fold(words))
    tokens, common = set(re.findall("[a-z]{2,}", folded)), language_of(words)

    def known(language: LanguageCode) -> float:
        cued = {found[0] for _, cue in _cues(language) for found in cue.finditer(folded)}
        letters = sum(map(len, cued | (tokens & wordbook_of(language).english.keys())))
        return letters + 3 * (language == common) + 2.5 * (language == guess)

    return max(CUES, key=known)


def gloss(words: str, language: LanguageCode, said_at: datetime) -> str:
    text = rewritten(fold(words), _NO_DAYS, close_gaps=True)
    if language == "nl":
        text = _DUTCH_DATE.sub(lambda found: found[0].replace("-", "/"), text)
    text = _with_dates_spelt(text, language, said_at)
    text = re.sub(rf"\b(\d\d?)(?:{_ORDINALS[language]})(?![a-z\d])", r"\1TH ", text)
    if article := _ARTICLES.get(language):
        text = re.sub(rf"{article}(\d\d?)\b(?! (?:jours|semaines|dias|semanas))", r"\1 \2TH", text)
    english = wordbook_of(language).english
    text = re.sub(r"([a-z]+)\.?-(?=([a-z]+))", lambda pair: _unhyphenated(pair, english), text)
    text = re.sub(r"(?<=day|dag|tag)(?=ochtend|\w*mi[dt]{2}ag|avond|abend|morgen)", " ", text)
    for name, cue in _cues(language):
        text = cue.sub(name, text)
    text = re.sub(r"\b([a-z]{2,5})\.(?=[ ,\d])", lambda word: word[1] + " " if word[1] in english else word[0], text)
    return rewritten(" ".join(_translated(_TOKEN.findall(text), language)), _ARRANGING, close_gaps=True)


@cache
def _cues(language: LanguageCode) -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(rf"\b(?:{cue})\b", re.VERBOSE if "\n" in cue else 0)) for name, cue in CUES[language]]


def _unhyphenated(pair: re.Match[str], english: dict[str, str]) -> str:
    is_range = any(all(english.get(word) in names for word in pair.groups()) for names in (WEEKDAYS, MONTHS))
    return f"{pair[1]} - " if is_range else f"{pair[1]} "


def _with_dates_spelt(text: str, language: LanguageCode, said_at: datetime) -> str:
    dates = list(_NUMERIC.finditer(text))
    is_month_first = language == "en" and bool(dates) and _puts_month_first(dates, said_at)

    def spelt(found: re.Match[str]) -> str:
        day, month = int(found["first"]), int(found["second"])
        if is_month_first and found["gap"] != ".":
            day, month = month, day
        if found["gap"] == "." and language not in ("de", "fr") and found[0].count(".") == 1:
            return " VAGUE "  # More likely an hour or a sum.
        if re.match(r" ?(?:days?|weeks?|months?|hours?)\b", text[found.end() :]) or not 1 <= month <= len(MONTHS):
            return " VAGUE "
        return f" {day}TH {MONTHS[month - 1].upper()} {'20' + found['year'][-2:] if found['year'] else ''} "

    return _NUMERIC.sub(spelt, text)


def _puts_month_first(dates: list[re.Match[str]], said_at: datetime) -> bool:
    """All dates of a sentence are in one order. A number above 12 or a weekday tells which, or else the last date."""
    for found in dates:
        if max(first := int(found["first"]), second := int(found["second"])) > len(MONTHS):
            return second > first
    for found in dates:
        first, second = int(found["first"]), int(found["second"])
        if named := re.search(rf"\b{days.WEEKDAY}[ ,.(]+$", found.string[: found.start()]):
            day = day_named(f"{named[0][:3]} {found[0].rstrip('.')}", said_at.date())
            if day and first != second:
                return day.month == first
    firsts, seconds = ({int(found[place]) for found in dates} for place in ("first", "second"))
    if (len(firsts) == 1) != (len(seconds) == 1):
        return len(firsts) == 1  # "10/6-10/9" is four days, and not three months.
    last = next((found for found in reversed(dates) if int(found["first"]) != int(found["second"])), dates[-1])
    day = stated_day(last.string, Extent(*last.span()), "en", said_at)
    return day is not None and day.month == int(last["first"])


def _translated(tokens: list[str], language: LanguageCode) -> list[str]:
    english = wordbook_of(language).english
    pairs: list[tuple[str, str]] = []
    while tokens:
        phrases = (" ".join(tokens[:size]) for size in range(min(len(tokens), _LONGEST_PHRASE), 1, -1))
        phrase = next((phrase for phrase in phrases if phrase in english), tokens[0])
        tokens = tokens[phrase.count(" ") + 1 :]
        if meaning := _meaning(phrase, english):
            pairs.append((phrase, meaning))
    meanings = ["", *(meaning for _, meaning in pairs), "", ""]
    return [
        _in_context(word, meaning, meanings[place], " ".join(meanings[place + 2 : place + 4]), language)
        for place, (word, meaning) in enumerate(pairs)
    ]


def _meaning(word: str, english: dict[str, str]) -> str:
    if word in _CUE_WORDS or word == ",":
        return word
    if word in ".;!?":
        return "BREAK"
    if word in "():":
        return ","
    if word in "+/":
        return "and"
    return word.lower() if word[0].isdigit() or word.isupper() else english.get(word, "_")


def _in_context(word: str, meaning: str, before: str, after: str, language: LanguageCode) -> str:
    """Read a number that is spelt out, and doubt a name that is also a word, such as "may", "sun" or the Dutch "zo"."""
    is_count = re.match(rf"(?:next |working )?{UNIT}", after)
    if meaning.isdigit() and not (word.isdigit() or is_count):
        return "_"  # An article, such as the German "eine".
    if meaning == "_" and is_count:
        number = alpha2digit(rewritten(word, wordbook_of(language).spellings), language, 0)
        return number if number.isdigit() else meaning
    if meaning not in (*WEEKDAYS, *MONTHS) or not _ALSO_WORDS.fullmatch(word):
        return meaning
    is_led = before in _LEADS and word not in ("zo", "so")
    if meaning in MONTHS:
        is_led = is_led or bool(re.fullmatch(r"\d+(?:th)?|in|of|to|mid|middle|end|start|early|late|all", before))
        return meaning if is_led or re.match(rf"(?:the )?\d|{_JOINS} {MONTH}", after) else "_"
    is_in_range = re.match(rf"{_JOINS} {WEEKDAY}|\d+th|\d+ {MONTH}|{MONTH} \d", after)
    return meaning if is_led or is_in_range or (re.fullmatch(_JOINS, before) and word not in ("zo", "so")) else "_"
