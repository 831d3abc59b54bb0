"""Tells a link that is attached to a to-do, as in "Pay the plumber [[Quote]]", from one that is among its words."""

import re
from collections.abc import Sequence

from canon.markdown.links import Link, links_in
from canon.text import fold
from pulse.language.english import DETERMINERS, word_set
from pulse.tend.plugin_marks import PluginMark

_LEADS_ON = DETERMINERS | word_set("""
    about after and around as at back before between by down for from in into of off on onto or out over per re than
    through to towards under up via vs with without against concerning including like near regarding
    betreffende rond tegen zoals bezuglich gegen wegen wie comme concernant contre como contra
    aan bij de een en het met mijn naar om op over uit van voor
    am an auf aus bei das dem den der die ein eine einen fur im mein meine meinen mit nach uber und vom von zu zum zur
    au aux avec chez dans des du et l la le les ma mes mon ou par pour sur un une
    al con del el las los mi mis para por sobre una y
""")
"""After one of these a phrase must go on, so the link is its end."""
_SET_OFF = re.compile(r"(?:\s[-–—→>|·]+|[,;.(])\s*(?:(?:see|cf|ref|notes?|zie|siehe|voir|ver)\b[.:]?\s*)?$", re.I)
_BETWEEN = re.compile(r"(?:[\s,;.)]|#[\w/-]+)*")
_LONGEST_LINE = 2000


def split_off_links(line: str, marks: Sequence[PluginMark]) -> tuple[str, list[str]]:
    """Return a to-do's line without the links that are attached at its end, and those as they are written."""
    if len(line) > _LONGEST_LINE:
        return line, []
    unmarked = line
    for mark in marks:
        unmarked = unmarked[: mark.start] + " " * (mark.end - mark.start) + unmarked[mark.end :]
    last = _last_links(unmarked)
    for number, link in enumerate(last):
        before = unmarked[: link.span[0]].rstrip()
        if not before:
            continue
        sign = _SET_OFF.search(before)
        if number and sign and sign[0].strip() == ",":  # It goes on with a list, as in "Invite [[Ana]], [[Bo]]".
            continue
        follows_a_mark = any(len(before) <= mark.start < link.span[0] for mark in marks)
        if sign or _is_attached(link, before, follows_a_mark):
            start = sign.start() if sign else len(before)
            kept = [mark.text for mark in marks if mark.start >= start]
            tags = re.findall(r"(?<!\S)#[\w/-]+", re.sub(r"\[\[.*?\]\]|\[.*?\]\(.*?\)", "", unmarked[start:]))
            return " ".join([line[:start], *tags, *kept]), [line[slice(*link.span)] for link in last[number:]]
    return line, []


def spoken_links(line: str, marks: Sequence[PluginMark]) -> list[Link]:
    """Return the links that are among a to-do's words. A line of nothing but links has none."""
    words, _ = split_off_links(line, marks)
    links = links_in(words)
    rest = words
    for link in reversed(links):
        rest = rest[: link.span[0]] + rest[link.span[1] :]
    for mark in marks:
        rest = rest.replace(mark.text, "")
    return [] if _BETWEEN.fullmatch(rest) else links


def _last_links(line: str) -> list[Link]:
    """Return the links after which no word follows."""
    last: list[Link] = []
    end = len(line)
    for link in reversed(links_in(line)):
        if not _BETWEEN.fullmatch(line, link.span[1], end):
            break
        last.insert(0, link)
        end = link.span[0]
    return last


def _is_attached(link: Link, before: str, follows_a_mark: bool) -> bool:
    words = fold(before).split()
    if words[-1].rstrip("'’") in _LEADS_ON or words[-1].endswith((":", "'s", "’s", "&", "+")) or len(words) < 2:
        return False
    if follows_a_mark or link.embed:
        return True
    # A label is written to fit its sentence, and "Finish reading" lacks its object.
    return not link.label and not (len(words) == 2 and words[-1].endswith("ing"))
