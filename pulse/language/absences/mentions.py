"""Finds the days that a gloss names, and tells from the words around each what it is the day of."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from pulse.language.absences.gloss import UNIT, WEEKDAY
from pulse.language.absences.stretches import POINT
from pulse.language.days import MONTHS

_TO = r"(?:, )?(?:(?:-|to|until|through) )+(?:on )?"
_AND = r"(?:, and|,|and) (?:on )?"
_TIMED = rf"{POINT}(?: HOUR)*"
_MENTION = re.compile(
    rf"(?<!\S)(?:between (?P<one>{_TIMED}) and (?P<other>{_TIMED})"
    rf"|(?P<opening>{_TIMED}) {_TO}(?:HOUR (?:on )?)?(?P<closing>{_TIMED})"
    rf"|{_TIMED}(?: {_AND}(?!{_TIMED} {_TO}{POINT}){_TIMED})*)"
)
_POINT = re.compile(rf"(?<!\S){POINT}")
LENGTH = re.compile(rf"(?<!\S)(?:\d+|an?|a few|a couple of|couple of) (?:working |business |more )?{UNIT}")
_CLAUSE_END = re.compile(r"BREAK|,|(?<!\S)(?:and|-)(?!\S)")
_CUE = re.compile("AWAY|LEAVE|BACK")
_SKIPPED = r"(?: (?:on|of|HOUR|day))*$"
_ENDING = re.compile(rf"\b(until|through|to){_SKIPPED}")


class Role(Enum):
    DURING = auto()
    FROM = auto()
    SINCE = auto()
    UNTIL = auto()
    THROUGH = auto()
    BACK = auto()
    UNCLEAR = auto()
    """It bears on the absence in a way that is not worked out."""
    OTHER = auto()


class Mention(NamedTuple):
    points: list[str]
    is_range: bool
    role: Role
    clause: str
    """The words around it, without it."""
    has_hour: bool


def mentions_in(gloss: str) -> Iterator[Mention]:
    found = list(_MENTION.finditer(gloss))
    edges = [0, *(edge for match in found for edge in match.span()), len(gloss)]
    gaps = [gloss[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    is_cued = bool(_CUE.search(gloss))
    for place, match in enumerate(found):
        clauses = _CLAUSE_END.split(gaps[place])
        lead = clauses[-1].strip()
        if not lead and len(clauses) > 1 and gaps[place].rstrip().endswith((",", "-")):
            lead = clauses[-2].strip()  # As in "Out of office: 8-12 May".
        following = _CLAUSE_END.split(gaps[place + 1])
        # Words that run on to the next day are that day's.
        tail = following[0].strip() if len(following) > 1 or place + 1 == len(found) else ""
        is_range = bool(match["one"] or match["opening"])
        goes_on = place > 0 and "BREAK" not in gaps[place] and (len(clauses) == 1 or bool(_ENDING.search(lead)))
        is_all_time = "_" not in lead + tail and "BREAK" not in gaps[place]
        needs_no_cue = not is_cued or goes_on or is_all_time or (is_range and not re.search("AWAY|LEAVE", gloss))
        role = _role(lead, tail, is_range=is_range, is_sure=needs_no_cue)
        points = [point[0] for point in _POINT.finditer(gloss, *match.span())]
        if role is not Role.OTHER and _is_qualified(points, lead, tail, gaps[place + 1]):
            role = Role.UNCLEAR
        has_hour = bool(re.search(r"HOUR|\d (?:-|to|until) \d+(?!\w)", f"{lead[-16:]} {match[0]} {tail[:16]}"))
        yield Mention(points, is_range, role, f"{lead} | {tail}", has_hour)


def _is_qualified(points: list[str], lead: str, tail: str, following: str) -> bool:
    """Whether the words beside a day make it another day, or one of several."""
    if "VAGUE" in lead + tail or re.match(rf" ?(?:, )?or\b| VAGUE| in \d+ {UNIT}", following):
        return True
    if re.search(r"(?:easter|christmas|eve|halloween) (?:until|through)$", lead):
        return True  # It began on a day that is not read.
    if re.fullmatch(r"\d+th", points[-1]):  # "The 2nd week"
        return bool(re.match(rf" (?:{UNIT}|time|quarter|half|OTHER)", following))
    if re.fullmatch(WEEKDAY, points[-1]):  # "The Friday before Easter"
        return bool(re.match(r" (?:of|before|after) (?:_|easter|christmas|next|month)", following))
    return len(points) == 1 and points[0] in MONTHS and lead.endswith(" of")  # "The first half of May"


def _role(lead: str, tail: str, *, is_range: bool, is_sure: bool) -> Role:
    """`is_sure` says that the clause needs no word for absence of its own."""
    cues = re.findall("AWAY|LEAVE|BACK|OTHER|HERE", lead) or re.findall("AWAY|LEAVE|BACK|OTHER|HERE", tail)[:1]
    clause = f"{lead} {tail}"
    is_back = "BACK" in lead or cues[-1:] == ["BACK"] or ("AGAIN" in clause and "HERE" in clause)
    if cues[-1:] == ["OTHER"] or "NOT AWAY" in clause:
        return Role.OTHER
    if is_back:
        return Role.UNCLEAR if is_range else _role_of_return(lead)
    if cues[-1:] == ["HERE"]:
        return Role.OTHER
    if "ONLY" in clause or ("AGAIN" in clause and "AWAY" not in clause):
        return Role.UNCLEAR
    if not cues and not is_sure:
        return Role.OTHER
    if re.search(r"NOT (?:_ )?LEAVE", lead):
        return Role.FROM if lead.endswith("until") else Role.UNCLEAR
    if re.search(rf"\b(?:before|after|by|around|or|{UNIT} (?:of|from)|half|last|\dth|between){_SKIPPED}", lead):
        return _role_when_counted(lead)
    return Role.DURING if is_range else _role_by_preposition(lead, cues)


def _role_when_counted(lead: str) -> Role:
    """Tell "for two weeks from Monday" from "two weeks from Monday", which may begin two weeks later."""
    if re.search(rf"\bfor .*{UNIT} from$", lead):
        return Role.FROM
    return Role.OTHER if re.search(rf"\bby{_SKIPPED}", lead) else Role.UNCLEAR


def _role_by_preposition(lead: str, cues: list[str]) -> Role:
    if closing := _ENDING.search(lead):
        if closing[1] == "to" or re.search(r"(?<!AWAY )\b(?:from|starting) (?:[^A\s]+ ){1,2}(?:until|through)$", lead):
            return Role.UNCLEAR  # It began on a day that was not read.
        return Role.UNTIL if closing[1] == "until" else Role.THROUGH
    if re.search(r"\b(?:until|through)(?: \S+){1,3}$", lead):
        return Role.UNCLEAR
    if re.search(rf"\bsince{_SKIPPED}", lead):
        return Role.SINCE
    if re.search(rf"\b(?:from|starting){_SKIPPED}", lead) or "LEAVE" in cues:
        return Role.FROM
    return Role.DURING


def _role_of_return(lead: str) -> Role:
    if re.search(rf"\b(?:until|before){_SKIPPED}", lead):
        return Role.BACK if "NOT" in lead else Role.UNTIL if re.search("until.*BACK", lead) else Role.UNCLEAR
    if re.search(
        rf"\b(?:after|around|for|or|since|through|{UNIT} (?:of|from)){_SKIPPED}|NOT (?:\S+ )?BACK(?!.*(?:_|ONLY)$)",
        lead,
    ):
        return Role.UNCLEAR
    return Role.BACK
