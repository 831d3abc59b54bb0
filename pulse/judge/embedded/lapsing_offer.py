"""Finds a quote that only states how long it holds. It asks nothing, so the reader passes over it."""

import re

from adapters.sources.items import Message
from pulse.judge.contract import Proposal, Span
from pulse.judge.embedded.memory import as_read
from pulse.judge.headers import bare_subject
from pulse.language.deadlines import find_due
from pulse.language.sentences import split_sentences

_CONFIDENCE = 0.75
_MOST_SENTENCES = 40
_OFFER = re.compile(
    r"\b(?:my|our|the) (?P<what>(?:offer|proposal|quote|invitation)\b.{0,60}?) (?:is )?"
    r"(?:(?:valid|open|good|stands|holds) (?:until|till|through)|(?:expires|lapses|runs out)(?: on)?) (?P<day>.+)",
    re.IGNORECASE,
)


def lapsing_offer(message: Message) -> list[Proposal]:
    for extent in split_sentences(message.text)[:_MOST_SENTENCES]:
        span = Span(message_id=message.id, quote=extent.of(message.text))
        if (found := _OFFER.search(as_read(span.quote))) and (due := find_due(f"by {found['day']}", message.at)):
            title = bare_subject(message) or found["what"]
            return [Proposal(kind="offer", span=span, title=title, due=due, confidence=_CONFIDENCE)]
    return []
