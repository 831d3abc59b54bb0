"""Checks a judge's proposal against the evidence, and keeps of it only what may be stored."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from canon.text import fold, one_line
from pulse.judge.asked import people_asked
from pulse.judge.contract import Case, OpenItem, Proposal, Span, WaitKind
from pulse.judge.findings import Citation, Claim, Facts, Told
from pulse.judge.headers import bare_subject, is_reply, own_subject
from pulse.judge.mind import Mind
from pulse.judge.timing import Cited, day_and_hour
from pulse.judge.told import told_in, without_house_number
from pulse.language.deeds import language_of, plain_deed, with_link_named
from pulse.language.names import is_aimed_at, mentions
from pulse.language.privacy import MAX_CLAIM_CHARS, MAX_FACT_CHARS, claim_line, person_name
from pulse.language.privacy.secrets import secrets_of
from pulse.language.sentences import Extent
from pulse.language.tokens import shared_ratio, telling_keys, word_keys

_CROWD = 25
"""A mail to more people than this is to everybody, and asks the owner nothing unless it names them."""
_FURTHEST_DUE = timedelta(days=5 * 366)
_JUST_BEFORE = 4
_OPENING_CHARS = 400
_NAMING_CHARS = 3000
_TO_DOS = ("request", "commitment", "acceptance", "wait", "asked", "corrected", "partial")


@dataclass(frozen=True, slots=True)
class Examiner:
    """Turns the proposals about one source's messages into claims."""

    owner: Owner
    mind: Mind
    ref: Callable[[Message], str]
    person_key: Callable[[Person], str | None]
    is_acquainted: Callable[[Message], bool]
    matters_named_in: Callable[[str], list[str]]

    def claim(self, proposal: Proposal, case: Case) -> Claim:
        message = case.message
        extent = _locate(proposal.span, message)
        is_cited = extent is not None or _is_in_subject(proposal.span, message, _citable_subject(proposal, case))
        item = next((item for item in case.open if item.label == proposal.task), None)
        answered = _answered(proposal, case)
        asked = people_asked(case, extent, self.owner) if proposal.kind == "asked" else []
        person = asked[0] if asked else _person_concerned(proposal, message, answered, item)
        name = person_name(person.name) if person else None
        others = tuple(filter(None, (person_name(other.name) for other in asked[1:])))
        title = next_action = ""
        if is_cited:
            title = _storable(proposal.title, case, MAX_FACT_CHARS if proposal.kind == "fact" else MAX_CLAIM_CHARS)
            next_action = _storable(proposal.next_action or "", case)
        told = self._told(proposal, case) if proposal.kind == "fact" and is_cited else None
        if told and told.topic == "home":
            title = without_house_number(title, message.at)
        is_grounded = self._is_grounded(title, proposal, case, item)
        language = None
        if proposal.kind in get_args(WaitKind) or (item and not item.owner_owes and proposal.kind in _TO_DOS):
            language = language_of(f"{title} {message.text[:_OPENING_CHARS]}")
            owing = list(filter(None, (name, *others)))
            title = plain_deed(title, owing, self.owner.name, language, by_owner=message.from_owner)
            title = with_link_named(title, proposal.span.quote, language)
        elif proposal.kind == "confirmed" and answered:
            language = language_of(answered.text[:_OPENING_CHARS])
        due, hour = day_and_hour(proposal, _cited(proposal, message, extent, answered) if is_cited else [], item)
        if due and not timedelta(0) <= due - (answered or message).at.date() < _FURTHEST_DUE:
            due = hour = None
        return Claim(
            kind=proposal.kind,
            title=title,
            task=item.label if item else None,
            next_action=next_action if next_action and self._is_grounded(next_action, proposal, case, item) else None,
            person=name,
            person_key=self.person_key(person) if person else None,
            others=others,
            language=language,
            due=due,
            hour=hour,
            confidence=round(proposal.confidence, 2),
            span=extent,
            answers=Citation(ref=self.ref(answered), key=answered.key) if answered else None,
            just_before=tuple(earlier.key for earlier in (case.earlier or ())[-_JUST_BEFORE:]),
            told=told,
            facts=Facts(
                cited=is_cited,
                grounded=is_grounded,
                by_owner=message.from_owner,
                genuine=is_genuine(message),
                to_owner=is_cited and self._is_to_owner(case, extent),
                answers_proposal=bool(item or (answered and answered.from_owner != message.from_owner)),
                had_context=case.earlier is not None,
                known_sender=case.known or self.is_acquainted(message),
                alone_in=message.medium if message.direct and not message.to else None,
                to_self=message.to_self,
                to_someone=bool(asked),
                titled_by_subject=proposal.kind == "wait" and _is_titled_by_subject(title, message),
                has_handle=person is not None and bool(person.handle),
                # A yes carries over the date of what it answers, and a new one comes as a move.
                own_due=proposal.kind != "acceptance" and not (proposal.kind == "wait" and answered),
                ruled_out_by=self.mind.rules_out(title, name) if proposal.kind != "emergency" else None,
            ),
        )

    def _told(self, proposal: Proposal, case: Case) -> Told:
        told = told_in(proposal.span.quote, case.message.at)
        if not told.is_of_work:
            return told
        messages = [*(case.earlier or ())[-1:], case.message]
        named = self.matters_named_in("\n".join(f"{one.subject}\n{one.text[:_NAMING_CHARS]}" for one in messages))
        return told.model_copy(update={"about": tuple(named)})

    def _is_to_owner(self, case: Case, extent: Extent | None) -> bool:
        message = case.message
        if message.medium == "chat" and message.direct:  # In a chat of two, any name can only be a nickname.
            return True
        text = message.text if extent else message.subject
        others = [*message.to, *message.cc, *(other.sender for other in case.earlier or () if not other.from_owner)]
        names = [person.name for person in others[:_CROWD] if person != message.sender]
        is_named = is_aimed_at(text, extent or Extent(0, len(text)), self.owner.name, names, message.sender.name)
        if is_named is None:
            return message.direct and len(message.to) < _CROWD
        return is_named

    def _is_grounded(self, title: str, proposal: Proposal, case: Case, item: OpenItem | None) -> bool:
        """Whether a title speaks of what the evidence speaks of. A real quote must not carry an invented Task."""
        if proposal.kind in ("emergency", "blocked"):
            return True  # An alarm's title sums up, and causes no more than one alert that names the sender.
        is_to_do = proposal.kind in _TO_DOS
        thread = [case.message, *(case.earlier or ())] if is_to_do else [case.message]
        people = [self.owner.name, *(person.name for said in thread for person in (said.sender, *said.to[:_CROWD]))]
        evidence = " ".join(f"{said.subject} {said.text}" for said in thread)
        if item and is_to_do and (case.message.thread in item.threads or shared_ratio(item.title, evidence, *people)):
            if proposal.kind in ("corrected", "partial"):  # Whatever it adds to the old title must have been said.
                return word_keys(title).keys() <= word_keys(f"{item.title} {evidence}").keys()
            evidence += f" {item.title}"
        return _speaks_of(title, evidence, people, is_to_do=is_to_do)


def is_genuine(message: Message) -> bool:
    """Whether a message is neither bulk, nor Pulse's own, nor forged in the owner's name."""
    return not (message.bulk or message.from_pulse or (message.claims_owner and not message.from_owner))


def _storable(line: str, case: Case, limit: int = MAX_CLAIM_CHARS) -> str:
    """Return a judge's line without the thread's secrets. The line alone may no longer show what they are."""
    return claim_line(secrets_of(case.message, case.earlier).hide_in(line), limit) if line else ""


def _is_titled_by_subject(title: str, message: Message) -> bool:
    """Whether a title is no more than a verb and the subject of the mail that this one answers."""
    subject = telling_keys(bare_subject(message))
    own_words = telling_keys(title) - subject - telling_keys("about over sobre")
    return is_reply(message) and bool(subject & telling_keys(title)) and len(own_words) <= 1


def _speaks_of(title: str, evidence: str, people: list[str], *, is_to_do: bool) -> bool:
    """Whether half of the title's telling words are in the evidence, not counting names."""
    names = mentions(title, people)
    for name in sorted(names, reverse=True):
        title = f"{title[: name.start]} {title[name.end :]}"
    words, said, folded = word_keys(title), word_keys(evidence), fold(evidence)
    first, last = next(iter(words), None), next(reversed(words), None)
    # Grammar does not end a title, so a small word there is a thing: "the gas".
    wanted = [key for key, is_telling in words.items() if is_telling or key == last]
    found = [key for key in wanted if key in said or (len(key) > 3 and key in folded)]
    if not found:
        return not wanted or (is_to_do and bool(names) and len(wanted) == 1)  # "Ring Ana", for "call me".
    if found == [first] and len(words) > 2:
        return False  # An opening word that is all that a longer title shares may be no more than its verb.
    # The words that make a to-do of a thing, as in "Answer Ana about the gas", need not have been said.
    spare = 1 if is_to_do and last in found else 0
    return len(wanted) <= 2 * len(found) + spare


def _locate(span: Span, message: Message) -> Extent | None:
    """Find where the quote stands, however its lines were wrapped."""
    words = span.quote.split()
    if span.message_id != message.id or not words:
        return None
    if (start := message.text.find(span.quote)) >= 0:
        return Extent(start, start + len(span.quote))
    found = re.search(r"\s+".join(map(re.escape, words)), message.text)
    return Extent(*found.span()) if found else None


def _citable_subject(proposal: Proposal, case: Case) -> str:
    """Return the subject if the sender wrote it, or if a bare attachment has no other words to be cited by."""
    message = case.message
    is_bare_delivery = proposal.kind in ("delivered", "partial") and message.has_attachment and not message.text.strip()
    return message.subject if is_bare_delivery else own_subject(message, case.earlier)


def _is_in_subject(span: Span, message: Message, subject: str) -> bool:
    quote = " ".join(span.quote.split())
    return span.message_id == message.id and bool(quote) and quote in one_line(subject)


def _answered(proposal: Proposal, case: Case) -> Message | None:
    cited = proposal.answers
    for other in case.earlier or ():
        if cited and is_genuine(other) and (_locate(cited, other) or _is_in_subject(cited, other, own_subject(other))):
            return other
    return None


def _cited(proposal: Proposal, message: Message, extent: Extent | None, answered: Message | None) -> list[Cited]:
    """Return where a proposal's own words stand, and those of the ask that it says yes to."""
    if answered and proposal.answers and proposal.kind in ("acceptance", "commitment"):
        return [(message, extent), (answered, _locate(proposal.answers, answered))]
    return [(message, extent)]


def _person_concerned(
    proposal: Proposal, message: Message, answered: Message | None, item: OpenItem | None
) -> Person | None:
    """Return the other party. It is always one of the evidence, whatever name the judge gives."""
    if not message.from_owner:
        return message.sender
    if answered and not answered.from_owner:
        return answered.sender
    if len(message.to) == 1:
        return message.to[0]
    name = item.person if item else proposal.person
    return next((person for person in message.to if person.name and person.name == name), None)
