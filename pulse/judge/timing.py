"""Gives an errand its hour. Code reads that from the cited words, so it is the same for every judge."""

import re
from datetime import date, datetime, time
from functools import partial
from typing import get_args

from adapters.sources.items import Message
from pulse.judge.contract import OpenItem, Proposal, WaitKind
from pulse.language.deadlines import find_due
from pulse.language.hours import SaidHour, hours_in, names_a_day, names_today
from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import shared_ratio

Cited = tuple[Message, Extent | None]
"""A message, and the place of the cited words in its text. None if they are in its subject."""

_KINDS = ("request", "commitment", "acceptance", "moved", "corrected", *get_args(WaitKind))
_NEAR_CHARS = 400
_FRAGMENT_WORDS = 5
_CLAUSE_BREAK = re.compile(r";| (?:and|then|et|puis|en|und|y|luego) (?!demi|quart|media|cuarto|\d)")


def day_and_hour(proposal: Proposal, cited: list[Cited], item: OpenItem | None) -> tuple[date | None, time | None]:
    """Return when a proposal is due. `cited` has its own words, and then those that it says yes to.

    A wait gets only the day, since nothing is said of it between briefs.
    """
    if proposal.kind not in _KINDS:
        return proposal.due, None
    is_wait = proposal.kind in get_args(WaitKind) or (item is not None and not item.owner_owes)
    for count, (message, place) in enumerate(cited, 1):
        if hour := _hour(proposal, message, place):
            moment = _moment(hour, proposal, cited if count == 1 else [(message, place), cited[0]], item)
            if moment and moment > message.at:
                return moment.date(), None if is_wait else moment.time()
            break
    return proposal.due, None


def _hour(proposal: Proposal, message: Message, place: Extent | None) -> SaidHour | None:
    """Return the one hour of the cited sentence, or of a few words that follow it, as in "School ends at 4"."""
    sentence, *following = _sentences(message, place)
    read = partial(hours_in, is_move=proposal.kind in ("moved", "corrected"), said_at=message.at)
    hours = read(sentence)
    if len(hours) > 1:  # Two errands may share a sentence.
        clause = max(_CLAUSE_BREAK.split(sentence), key=lambda clause: shared_ratio(proposal.title, clause))
        hours = read(clause)
    elif not hours and following and len(following[0].split()) <= _FRAGMENT_WORDS:
        hours = read(following[0])
    return hours[0] if len(hours) == 1 else None


def _moment(hour: SaidHour, proposal: Proposal, cited: list[Cited], item: OpenItem | None) -> datetime | None:
    """Put an hour on its day. None if a day is spoken of that cannot be told. The first cited message has the hour."""
    said_at = cited[0][0].at
    today = said_at.date()
    if proposal.due and proposal.due != today:
        return hour.on(proposal.due, said_at)
    texts = [(_near(message, place), message.at) for message, place in cited]
    if names_today(_sentences(*cited[0])[0], today):
        return hour.on(today, said_at)
    for text, written_at in texts:
        if names_a_day(text, written_at.date()):
            day = proposal.due or _plain_day(text, written_at)
            return hour.on(day, said_at) if day else None
    if item and item.due and item.due > today:  # A new hour alone keeps the day.
        return hour.on(item.due, said_at)
    return hour.next_after(said_at)


def _plain_day(text: str, said_at: datetime) -> date | None:
    """Return a day that the judge left out, unless a number besides the hour may be why, as in "Friday 11-30"."""
    numbers = re.findall(r"\d+(?:[:.h]\d\d)?", text)
    return find_due(text, said_at) if len(numbers) <= 1 else None


def _sentences(message: Message, place: Extent | None) -> list[str]:
    """Return the whole of the cited sentences as one text, and then the sentence after them."""
    if place is None:
        return [message.subject]
    sentences = split_sentences(message.text[: place.end + _NEAR_CHARS])
    cited = [sentence for sentence in sentences if sentence.overlaps(place)] or [place]
    following = [sentence.of(message.text) for sentence in sentences if sentence.start >= cited[-1].end]
    return [Extent(cited[0].start, cited[-1].end).of(message.text), *following[:1]]


def _near(message: Message, place: Extent | None) -> str:
    start, end = place or (0, 0)
    return f"{message.subject}\n{message.text[max(0, start - _NEAR_CHARS) : end + _NEAR_CHARS]}"
