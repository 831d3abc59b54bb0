"""Puts together the first and the last day away from the days that a gloss names."""

import re
from datetime import date, timedelta

from pulse.language.absences.gloss import MONTH, WEEKDAY
from pulse.language.absences.mentions import LENGTH, Mention, Role, mentions_in
from pulse.language.absences.stretches import DAY, Stretch, adjoins, list_of, lone_stretch, range_of, stretch_of
from pulse.language.lengths import read_length

Days = tuple[date | None, date | None, bool]
"""The first day, the last, and whether they are rough."""
_ENDS = (Role.UNTIL, Role.THROUGH, Role.BACK)
_LONGEST = timedelta(days=550)
_NEARLY_A_YEAR = timedelta(days=320)
_JUST_BEGUN = timedelta(days=31)
_WEEK = timedelta(days=7)
_A_FRAME = re.compile(rf"(?:this|next) (?:week|month)|week .*|{MONTH}")
_BACK_IN = re.compile(rf"BACK (?:\S+ ){{0,2}}?in ({LENGTH.pattern})")


def read_days(gloss: str, today: date) -> Days | None:
    mentions = [mention for mention in mentions_in(gloss) if mention.role is not Role.OTHER]
    if any(mention.role is Role.UNCLEAR for mention in mentions):
        return None
    starts = [mention for mention in mentions if mention.role not in _ENDS]
    ends = [mention for mention in mentions if mention.role in _ENDS]
    if not starts:
        days = _with_end(None, ends, today) if ends else _back_in(gloss, None, today)
    else:
        days = _from_start(starts, ends, gloss, today)
    if not days:
        return None
    first, last, _ = days
    if first and last and not timedelta() <= last - first <= _LONGEST:
        return None
    if not first and last and last - today > _NEARLY_A_YEAR and not re.search(r"20\d\d", gloss):
        return None  # "Until February", read in March, is more likely over.
    if any("PAST" in mention.clause for mention in mentions[:1]):
        return days if last and last <= today else None
    return None if last and today - last > _WEEK else days  # It may as well be next year's.


def _from_start(starts: list[Mention], ends: list[Mention], gloss: str, today: date) -> Days | None:
    opening = _most_exact(starts, today)
    if not opening:
        return None
    mention, stretch = opening
    if mention.is_range or len(mention.points) > 1:
        return _checked(stretch, ends, today) if mention.is_range or mention.role is Role.DURING else None
    if ends and mention.role is Role.DURING and stretch.first != stretch.last and not stretch.is_rough:
        return _checked(stretch, ends, today)
    if ends:
        is_one_story = len(starts) == 1 or mention is not starts[0]
        return _with_end(stretch, ends, today) if is_one_story else None
    if days := _back_in(gloss, stretch, today):
        return days
    if lengths := [found[0] for found in LENGTH.finditer(re.sub(r"next \d+ \w+", "", gloss))]:
        return _lasting(mention, stretch, lengths)
    if mention.role is Role.SINCE:
        return stretch.first, None, stretch.is_rough
    if mention.role is Role.FROM:
        is_stale = today - stretch.first > _JUST_BEGUN
        is_some_day_of = stretch.first != stretch.last and not re.search(r"(?:from|starting) \|", mention.clause)
        return None if is_stale else (stretch.first, None, stretch.is_rough or is_some_day_of)
    if stretch.first == stretch.last and (mention.has_hour or stretch.is_rough):
        return None  # Part of a day, or some time around one.
    if re.search(r"\| (?:onwards?|on$|until|through|- )", mention.clause):
        return stretch.first, None, stretch.is_rough
    return stretch


def _stretch(mention: Mention, today: date) -> Stretch | None:
    if mention.is_range:
        return range_of(mention.points[0], mention.points[-1], today)
    if mention.role is Role.SINCE:
        point = mention.points[0]
        stretch = stretch_of(point, today - _WEEK if re.fullmatch(WEEKDAY, point) else today)
        return stretch if stretch and stretch.first <= today else None
    if len(mention.points) > 1:
        return list_of(mention.points, today)
    return lone_stretch(mention.points[0], today)


def _most_exact(starts: list[Mention], today: date) -> tuple[Mention, Stretch] | None:
    """Return the first start, or the second if it narrows the first, as in "next week, from Tuesday to Thursday"."""
    if not (stretch := _stretch(starts[0], today)):
        return None
    if len(starts) == 1:
        return starts[0], stretch
    first, second = starts[:2]
    if stretch.first != stretch.last and len(first.points) == 1:
        inner = _within(stretch, second, today)
        return (second, inner) if inner else None
    if first.role is not Role.DURING or any(_A_FRAME.fullmatch(one.points[0]) for one in starts[1:]):
        return None  # The later words may move the first, as in "I'm off Friday, that is next week".
    if "AWAY" in second.clause and "AWAY" not in first.clause:
        return None  # As in "Today I booked my holiday for 13 April".
    is_listed = second.role is Role.DURING and re.fullmatch(r"(?:\S+ ){0,2} ?\| ", second.clause)
    following = stretch_of(second.points[-1], today, stretch.last) if is_listed else None
    if following and stretch.last < following.first and adjoins(stretch.last, following.first):
        return first, stretch._replace(last=following.last)
    return first, stretch


def _within(frame: Stretch, mention: Mention, today: date) -> Stretch | None:
    bare = WEEKDAY if frame.last - frame.first < _WEEK else r"\d+th"
    is_counted_in_frame = all(re.fullmatch(bare, point) for point in mention.points)
    inner = _stretch(mention, frame.first - DAY if is_counted_in_frame else today)
    return inner if inner and frame.first <= inner.last and inner.first <= frame.last else None


def _checked(stretch: Stretch, ends: list[Mention], today: date) -> Days | None:
    """Return a stretch that is whole by itself, unless a day of return contradicts it."""
    for end in ends[:1]:
        back = stretch_of(end.points[0], today, stretch.last - _WEEK // 2)
        if end.role is Role.BACK and back and (back.first <= stretch.last or adjoins(stretch.last, back.first)):
            return stretch.first, back.first - DAY, stretch.is_rough
        if end.role is not Role.BACK and back and back.last > stretch.last and not end.clause.startswith("AWAY"):
            return None
    return stretch


def _with_end(start: Stretch | None, ends: list[Mention], today: date) -> Days | None:
    lasts: list[tuple[date, bool]] = []
    for end in ends:
        after = lasts[0][0] - DAY if lasts else start.first if start else None
        if len(end.points) > 1 or not (stretch := stretch_of(end.points[0], today, after)):
            return None
        is_rough = stretch.is_rough or (stretch.first != stretch.last and end.role is not Role.THROUGH)
        if end.role is Role.BACK:
            lasts.append((stretch.first - DAY, is_rough))
        else:
            is_under_way = stretch.first <= today
            lasts.append((stretch.last if end.role is Role.THROUGH or is_under_way else stretch.first, is_rough))
    (last, is_rough), latest = min(lasts), max(lasts)[0]
    if not adjoins(last, latest) or (not start and last < today):
        return None
    return start.first if start else None, last, is_rough or bool(start and start.is_rough)


def _back_in(gloss: str, start: Stretch | None, today: date) -> Days | None:
    length = read_length(found[1]) if (found := _BACK_IN.search(gloss)) else None
    return (start.first if start else None, today + length.span - DAY, True) if length else None


def _lasting(mention: Mention, start: Stretch, lengths: list[str]) -> Days | None:
    """Read "for two weeks from Monday". "Two weeks in July" does not say which."""
    if len(lengths) > 1 or not (length := read_length(re.sub("working |business ", "", lengths[0]))):
        return None
    last = start.first + length.span - DAY
    if start.first != start.last and not re.search(r"(?:from|starting) \|", mention.clause):
        return start if last == start.last else None
    if start.is_rough and mention.role is Role.DURING:
        return None
    # Days may be counted with or without the weekend.
    is_exact = (
        "week" in lengths[0] or "fortnight" in lengths[0] or start.first.weekday() + (last - start.first).days < 5
    )
    return start.first, last, start.is_rough or not is_exact or bool(re.search("few|couple", lengths[0]))
