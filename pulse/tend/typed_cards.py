"""Divides a card that the owner typed into what becomes its Task and what stays on the card."""

import re
from typing import NamedTuple

from pulse.tend.attached_links import split_off_links
from pulse.tend.cards import Card, ParsedCard
from pulse.tend.note import BLOCK_ID, TAG
from pulse.tend.plugin_marks import without

_BREAK = re.compile(r"(?i)<br ?/?>")  # How the plugin saved a card's lines before its version 2.


class TypedCard(NamedTuple):
    line: str
    details: str
    """With `line`, what the Task is made from."""
    extra: str
    """The links and tags at the end of its first line, and its marks. Inside the card's link, they would not work."""
    from_details: str
    """The marks under its first line."""
    block_id: str
    """One at the end of its last line."""


def take_apart(card: Card, parsed: ParsedCard) -> TypedCard:
    first, *more = _BREAK.split(card.words)
    rest, links = split_off_links(first, card.style.marks(first))
    line, tags = _without_last_tags(rest, card)
    marks = card.plugin_marks
    on_line = [mark.text for mark in marks if mark.start < len(card.words) and mark.text != parsed.date_mark]
    below = [mark.text for mark in marks if mark.start > len(card.words)]
    last_line = card.details.rstrip().rpartition("\n")[2]
    block_id = BLOCK_ID.search(last_line)
    details = "".join(f"\t{piece}\n" for piece in (*links, *more)) + card.details
    return TypedCard(line, details, " ".join(links + tags + on_line), " ".join(below), block_id[0] if block_id else "")


def _without_last_tags(line: str, card: Card) -> tuple[str, list[str]]:
    marks = card.style.marks(line)
    words = without(line, marks).split()
    tags: list[str] = []
    while len(words) > 1 and TAG.fullmatch(words[-1]):
        tags.insert(0, words.pop())
    if not tags:
        return line, []
    return " ".join([*words, *(mark.text for mark in marks)]), tags
