"""Tells whether a wish and a rule contradict each other: on one subject, they want opposites or different values."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, product, starmap
from typing import NamedTuple

from canon.text import fold
from pulse.language.differences import NEGATION, days, numbers
from pulse.language.english import word_set
from pulse.language.tokens import plain_words, split_words, stems
from pulse.tend import thresholds
from pulse.tend.topics import vector_of

# Of each kind, one value excludes the others. A value is a pattern for whole words, without case or accents.
_VALUES = {
    "language": (
        r"english|engels(?:e|talige?)?|englisch\w*|anglaise?s?|ingles(?:as?|es)?",
        r"dutch|nederlands(?:e|talige?)?|niederlandisch\w*|neerlandaise?s?|(?:neer|ho)landes(?:as?|es)?",
        r"german|duits(?:e|talige?)?|deutsch(?:e[mnrs]?)?|allemande?s?|aleman(?:as?|es)?",
        r"french|frans(?:e|talige?)?|franzosisch\w*|francaise?s?|frances(?:as?|es)?",
        r"spanish|spaans(?:e|talige?)?|spanisch\w*|espagnole?s?|espanol(?:as?|es)?|castellano",
        r"italian|italiaanse?|italienisch\w*|italien|italiano",
        r"portuguese?|portugee?se?|portugiesisch\w*|portugais",
        *("polish", "russian", "swedish", "chinese", "japanese", "arabic"),
    ),
    "spelling": (r"british|uk", r"american"),
    "length": (
        r"short(?:er)?|brief|concise|terse|korte?|kurze?n?|knapp|courte?s?|bref|breves?|cort[oa]s?",
        r"long(?:er)?|detailed|thorough|lange?n?|uitgebreide?|ausfuhrliche?n?|longs|longues?|detaille\w*|larg[oa]s?",
    ),
    "tone": (r"formal|formeel|formele|formelle?s?", r"informal|casual|informeel|informele|informelle?s?|locker"),
    "units": (r"metric|celsius|kilomet\w+|grams", r"imperial|fahrenheit|miles|ounces"),
    "currency": (r"euros?|eur", r"dollars?|usd", r"gbp|sterling"),
    "part of the day": (
        r"mornings?|before (?:lunch|noon)|ochtend\w*|(?:morgen|vormittag)s|vormittag|matin(?:ee)?s?|la manana",
        r"afternoons?|after (?:lunch|noon)|(?:na)?middags?|nachmittags?|apres-midi|la tarde",
        r"evenings?|avond\w*|abends?|soir(?:ee)?s?|la noche",
    ),
    "rhythm": (
        r"daily|(?:every|each) day|dagelijks|taglich",
        r"weekly|(?:every|each) week|wekelijks|wochentlich",
        r"monthly|(?:every|each) month|maandelijks|monatlich",
    ),
    "layout": (
        r"bullet(?:s|ed)?(?: points?| lists?)?|opsomming\w*|stichpunkt\w*|puces|vinetas",
        r"numbered lists?",
        r"prose|paragraphs|full sentences|alinea's|fliesstext|paragraphes|parrafos",
        r"tables?|tabel\w*|tableaux?|tablas?",
    ),
    "link": (r"wiki[- ]?links?", r"markdown(?:-style)? links?"),
    "letter case": (
        r"kebab[- ]case|hyphens|dashes",
        r"snake[-_ ]case|underscores",
        r"camel[- ]?case",
        r"title case",
        r"sentence case",
    ),
    "capitals": (r"lower[- ]?case", r"upper[- ]?case|all caps|title case"),
    "indent": (r"tabs", r"spaces"),
    "file": (r"pdfs?", r"docx|word documents?", r"csv", r"xlsx|excel"),
    "date": (r"yyyy\W?mm\W?dd|iso(?: ?8601)?", r"dd\W?mm\W?(?:yy)?yy|day first", r"mm\W?dd\W?(?:yy)?yy|month first"),
}
_PATTERNS = {kind: [re.compile(rf"\b(?:{value})\b") for value in values] for kind, values in _VALUES.items()}
_FOLDER = re.compile(r"(?<![\w/])((?:[\w.-]+/)+)(?!\w)|\b(?:the|my) ([\w-]+) folder\b")
_FILING = re.compile(r"\b(?:notes?|put|filed?|keep|saved?|stored?|go(?:es)?|belongs?|in|into|to|under|all|my|new|be)\b")
_AT_MOST = re.compile(r"\b(?:no|not|never) (?:more|longer) than\b")
_AGAINST = re.compile(
    rf"{NEGATION.pattern}|\b(?:avoid|stop|hate|dislike|vermijd|vermeide|evite[rz]?|evitar?|rather than|instead of"
    r"|in plaats van|(?:an)?statt|plutot qu|au lieu d|en (?:vez|lugar) de)e?\b"
)
_PREFERS_TO = re.compile(r"(\bprefer (?!to )[^,;]+?) (?:over|to) ")
_CLAUSE_END = re.compile(r"[;,] | but | maar | aber | sondern | mais | pero ")
_LEAD_IN = re.compile(
    r"\b(?:preference:|i(?:'d| would)? (?:prefer|rather|want|like)(?: to| that| it)?|please|from now on|always|only|do"
    r"|don|should|must|ik(?: (?:wil|heb|zou|verkies))?|altijd|liever|(?:het )?liefst|graag|voortaan|moet(?:en)?"
    r"|ich(?: (?:mochte|will|hatte|habe|mag|bevorzuge))?|immer|lieber|am liebsten|gerne?|bitte|soll(?:en)?|muss(?:en)?"
    r"|je (?:prefere(?:rais)?|veux|voudrais|souhaite)|j'aime(?:rais)?(?: mieux)?|toujours|desormais|doi(?:t|vent)|ne"
    r"|prefiero|quiero|quisiera|me gusta(?:ria|n)?|siempre|por favor|deben?)\b"
)
# Of a subject in so few words, these would make up most of the vector.
_SMALL_WORDS = word_set("""
    de het een mijn alle elke op der die das den dem meine mein jede auf im le la les l mes mon ma tous toutes chaque
    en que soient sont etre avoir el los las mis mi todos todas cada esten sean ser estar tener zijn worden sein werden
    the my all every each in be are is
""")
_WRITING = re.compile(
    r"writ(?:e|ten)|(?:ge)?schr(?:ij|e)[fv]\w*|(?:ge)?schr(?:ei|ie)b\w*|verfass\w*|redig\w*|redact\w*|es?cri[bstrv]\w*"
)
_NOTES = re.compile(r"\b(?:notities?|aantekening(?:en)?|notiz(?:en)?|notas?|apuntes)\b")
_BOUND = re.compile(r"\b(?:before|after|under|over|at (?:most|least)|up to|(?:more|less|fewer|longer|later) than)\b")


class _Stance(NamedTuple):
    subject: str
    """The sentence without the words that only say that it is wanted or not."""
    wanted: str
    refused: str


def contradicted(wish: str, rules: Sequence[str]) -> str | None:
    """Return the rule that a wish contradicts, if there is one. Raises ModelError."""
    likeness = {rule: opposition_of(wish, rule) for rule in rules}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= thresholds.SAME_SUBJECT else None


def opposition_of(wish: str, rule: str) -> float:
    """Return how alike the subjects of two sentences are, or 0 if both could hold on one subject."""
    one, other = _stance(wish), _stance(rule)
    # "Never before ten" and "never before nine" draw one line in two places.
    has_one_bound = set(_BOUND.findall(one.refused)) & set(_BOUND.findall(other.refused))
    if _differ(_values(one.wanted), _values(other.wanted)) or (
        has_one_bound and _differ(_values(one.refused), _values(other.refused))
    ):
        return _likeness(_without_values(one.subject), _without_values(other.subject))
    return max(_likeness_if_refused(one, other), _likeness_if_refused(other, one))


@lru_cache(1000)
def _stance(sentence: str) -> _Stance:
    text = _PREFERS_TO.sub(r"\1 instead of ", _AT_MOST.sub("at most", fold(sentence).replace("’", "'")))
    wanted, refused = [], []
    for clause in _CLAUSE_END.split(text):
        against = _AGAINST.search(clause)
        if against is None:
            wanted.append(clause)
        elif " " in against[0] or against[0].endswith("statt"):  # "This instead of that".
            wanted.append(clause[: against.start()])
            refused.append(clause[against.end() :])
        else:
            refused.append(f"{clause[: against.start()]} {clause[against.end() :]}")
    return _Stance(_bare(_AGAINST.sub(" ", text)), _bare(" ".join(wanted)), _bare(" ".join(refused)))


def _bare(text: str) -> str:
    return " ".join(_LEAD_IN.sub(" ", text).split()).strip(",.!")


def _values(text: str) -> dict[str, set[str]]:
    found = {kind: {one.pattern for one in patterns if one.search(text)} for kind, patterns in _PATTERNS.items()}
    found["folder"] = {(path or name).rstrip("/") for path, name in _FOLDER.findall(text)}
    return {kind: values for kind, values in (found | {"number": numbers(text), "day": days(text)}).items() if values}


def _differ(some: dict[str, set[str]], others: dict[str, set[str]]) -> bool:
    """Tell whether there is a kind of which both have values, and none in common."""
    return any(not any(starmap(_is_same, product(some[kind], others[kind]))) for kind in some.keys() & others.keys())


def _is_same(value: str, other: str) -> bool:
    return f"{value}/".startswith(f"{other}/") or other.startswith(f"{value}/")  # A folder holds its subfolders.


def _likeness_if_refused(one: _Stance, other: _Stance) -> float:
    """Return how alike two subjects are if the one is against what the other wants, and else 0."""
    if not one.refused or not other.wanted:
        return 0
    refused, wanted = _values(one.refused), _values(other.wanted)
    if refused:
        names_it_too = refused.keys() <= wanted.keys() and not _differ(refused, wanted)
        return _likeness(one.subject, other.subject) if names_it_too else 0
    if one.wanted and not stems(one.refused) & stems(other.wanted) - stems(one.wanted):
        return 0
    likeness = _likeness(one.refused, other.wanted)
    if (things := stems(one.refused) - stems("use add note")) and things <= stems(other.wanted):
        return max(likeness, thresholds.SAME_SUBJECT)  # It names all that the one is against.
    return likeness if likeness >= thresholds.SAME_DEED else 0


def _likeness(subject: str, other: str) -> float:
    if not subject or not other:  # "I prefer Dutch" is about everything.
        return thresholds.SAME_SUBJECT
    return float(vector_of(subject) @ vector_of(other))


def _without_values(subject: str) -> str:
    """Return what a stance gives a value to. All that goes in a folder is a note, and is put there."""
    if _FOLDER.search(subject):
        subject = _FILING.sub(" ", _FOLDER.sub(" ", subject)).strip(" :") or "notes"
    names_a_language = "language" in _values(subject)
    for pattern in chain(*_PATTERNS.values()):
        subject = pattern.sub(" ", subject)
    words = [word for word in split_words(_NOTES.sub("notes", subject)) if not numbers(word) and not days(word)]
    if names_a_language:  # Whatever is in a language is written in it.
        words = [word for word in words if word not in _SMALL_WORDS]
        if words:  # "Write in Dutch" is about notes, and not about everything.
            words = [word for word in words if not _WRITING.fullmatch(word)] or ["notes"]
    return " ".join(words) if plain_words(" ".join(words)) else ""
