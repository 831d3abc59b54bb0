"""Brings the many ways to say a repeat down to a few."""

import re

from pulse.language.days import NUMERALS
from pulse.language.respelling import rewritten

_NUMBERS = {word: str(number) for number, word in enumerate(NUMERALS, 1)}
_NUMBERS |= {"fifteen": "15", "twenty": "20", "thirty": "30", "ninety": "90", "once": "1 times", "twice": "2 times"}
_NUMBERS |= {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th", "tenth": "10th"}
_UNIT = "(?:hour|day|week|fortnight|month|quarter|year)"
_RESPELLINGS = (
    (r"\b([ap])\.m\b\.?", r"\1m"),
    (r"@ ?", "at "),
    (r"\b(?:each|every single)\b", "every"),
    (r"\bevery(day|night|week)\b", r"every \1"),
    (r"\bdaily\b", "every day"),
    (r"\b(?:annually|yearly)\b", "every year"),
    (r"\bbi-?weekly\b", "every 2 weeks"),
    (r"\b(hour|night|week|fortnight|month|quarter)ly\b", r"every \1"),
    (r"\bevery half (?:an )?hour\b", "every 30 minutes"),
    (r"\b(?:every other|(?:every |on )?alternate|every couple of)\b", "every 2"),
    (rf"\bevery (\d)(?:nd|rd|th) ({_UNIT})\b(?! of)", r"every \1 \2"),
    (r"(?<=\d) ?mins?\b", " minutes"),
    (r"(?<=every )(\d+) ?(?:h|hrs?)\b", r"\1 hours"),
    (r"\b(?:work(?:ing)?|business|week) ?day", "weekday"),
    (r"\bweekend day\b", "weekend"),
    (r"\b1 times (?=every)", ""),
    (rf"\bfor an? ({_UNIT})\b", r"for 1 \1"),
    (r"\b(?:start|beginning) of every week\b", "every monday"),
    (r"\bend of every week\b", "every friday"),
    (r"^(morning|afternoon|evening|night)s\b", r"every \1"),
    (r"\b(?:start|beginning) of (?=every )", "1st of "),
    (r"\bend of (?=every )", "last of "),
    (r"\bevery month[ -]end\b", "last of every month"),
    (r"\b(?:(?:start(?:ing|s)?|beginning)(?: from| on| with)?|as of|as from)\b", "from"),
    (r"\bfrom now(?: on)?\b|\bonwards?\b|\b(?:and )?(?:again|then)\b(?= at)", ""),
    (r"(?<!\S)(?:'?till?|up to|up until|ending(?: on)?)\b", "until"),
    (r"\bfor the rest of (?=the|this)", "until the end of "),
    (r"\b(?:thru|until and including)\b", "through"),
)


def respelt(text: str) -> str:
    typed = re.sub(r"[&/](?=\s|[a-z])", " and ", re.sub(r"[,;|]", " ", text.lower().replace("’", "'"))).rstrip(". ")
    words = " ".join(_NUMBERS.get(word, word) for word in typed.split())
    return " ".join(rewritten(words, _RESPELLINGS).split())
