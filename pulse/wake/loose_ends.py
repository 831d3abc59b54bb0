"""Decides what a person's message leaves open, from facts first, so that it holds where the judge is wrong or blind.

The chances are set on the tuning mail, for few misses: an entry costs one line, and goes by itself.
"""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from adapters.sources.items import Message, Person
from adapters.sources.relays import firm_behind, firm_of
from canon.loose_ends import WORDLESS, LooseEnd, LooseKind
from pulse.judge.contract import Case, Expectation, Opinion
from pulse.judge.findings import NEW_ADDRESS, Claim, Finding
from pulse.judge.gate import Verdict, decide
from pulse.judge.headers import addressee_count, bare_subject, own_subject
from pulse.language.names import is_aimed_at, mentions
from pulse.language.privacy import HIDDEN, claim_line, person_name
from pulse.language.privacy.secrets import secrets_of
from pulse.language.questions import QUESTION_MARK, ends_in_question
from pulse.language.sentences import Extent

_LASTS = {"unread": timedelta(days=2)}
_LASTS_OTHERWISE = timedelta(days=7)
_LASTS_ONCE_READ = timedelta(days=2)
_FEW, _SEVERAL = 3, 8
"""Counts of addressees."""
_ASKS_IF_CLOSE, _ASKS_IF_FEW, _ASKS_IF_SEVERAL = 0.05, 0.12, 0.25
_ASKS_FAINTLY = 0.025
_SOUNDS_LIKE_QUESTION, _SOUNDS_LIKE_ASK, _SOUNDS_LIKE_NUDGE = 0.8, 0.6, 0.4
_ONE_LINE_CHARS = 60
_GREETING_CHARS = 30
_MOST_ANSWERED = 50
_THANKED_WITHIN = timedelta(days=2)
_READ_CHARS = 3000
_LETTER_CHARS = 1500
_STRANGERS_SHARE = 0.7
_SUBJECT_CHARS = 60
_CURT_WORDS, _CURT_BYTES = 3, 32
_POSSIBLE_SECRET = re.compile(r"(?<=[:=：]).+|\S*\d\S*")


def loose_end_of(finding: Finding, case: Case, opinion: Opinion, owner_name: str) -> LooseEnd | None:
    """Return what a judged message leaves open, should no claim take care of it."""
    message = case.message
    if message.from_owner or not _is_for_owner(message, owner_name):
        return None
    expectation = opinion.expectation or Expectation()
    kind = None if _passes_for_circular(finding, case, owner_name) else _kind(finding, case, expectation)
    if kind is None:
        return None
    person = _person(message, finding)
    return LooseEnd(
        kind=kind,
        until=_until(message, kind),
        person=person,
        firm="" if person or message.medium != "mail" else person_name(firm_of(message.sender.handle)) or "",
        subject=_subject(case, expectation),
        weight=round(_weight(case, expectation), 2),
        topic="another language" if kind == "unread" else "",
    )


def wordless_end(finding: Finding, message: Message) -> LooseEnd | None:
    """Return the loose end of a chat message that is only a recording, a picture or a file."""
    if message.from_owner or not (message.medium == "chat" and message.direct and message.has_attachment):
        return None
    until = _until(message, "unread")
    return LooseEnd(kind="unread", until=until, person=_person(message, finding), topic=WORDLESS)


def answered_by(message: Message, earlier: Sequence[Message] | None = None) -> Sequence[Person] | None:
    """Return whom the owner's message answers in its conversation. None for its one addressee, or a whole group."""
    if not message.from_owner:
        return None
    if message.bulk:  # Such as an absence reply.
        return []
    if len(people := [*message.to, *message.cc]) > 1:
        return people[:_MOST_ANSWERED]
    if people:
        return None
    speakers = dict.fromkeys(other.sender for other in earlier or () if not other.from_owner)
    called = [person for person in speakers if mentions(message.text[:_GREETING_CHARS], [person.name])]
    return called if called or message.text.startswith("@") else None


def left_open(finding: Finding, applied: list[tuple[Claim, Verdict]], today: date) -> LooseEnd | None:
    """Return a finding's loose end, unless the verdicts on its claims have taken care of it."""
    end = finding.loose_end
    if end is None or end.kind == "notice":
        return end
    if end.kind == "settled":  # What it withdrew was a Task, if it changed one.
        return None if any(verdict.action == "update" for _, verdict in applied) else end
    if any(_takes_care(claim, verdict) for claim, verdict in applied):
        return None
    return end.model_copy(update={"until": max(end.until, today + _LASTS_ONCE_READ)})


def _takes_care(claim: Claim, verdict: Verdict) -> bool:
    """Whether an ask is on record, was settled before it was read, or is one that the owner has ruled out."""
    if claim.kind != "request":
        return claim.kind in ("moved", "corrected") and verdict.action == "update"
    return bool(claim.facts.ruled_out_by) or (decide(claim).action != "silent" and verdict.action != "ask")


def _kind(finding: Finding, case: Case, expectation: Expectation) -> LooseKind | None:
    message = case.message
    if _expects_reply(finding, case, expectation):
        return "reply"
    if any(claim.kind == "withdrawn" and decide(claim).action != "silent" for claim in finding.claims):
        return "settled"
    if addressee_count(message) > _FEW:
        return None
    if finding.unknown_language and not _passes_for_thanks(case):
        return "unread"
    may_be_ask = expectation.is_guess or expectation.sounds >= _SOUNDS_LIKE_NUDGE
    return "nudge" if _is_close(case) and may_be_ask else None


def _expects_reply(finding: Finding, case: Case, expectation: Expectation) -> bool:
    message, asks, sounds = case.message, expectation.asks, expectation.sounds
    has_question = bool(QUESTION_MARK.search(f"{own_subject(message, case.earlier)} {message.text[:_READ_CHARS]}"))
    if _is_heard(finding) and not finding.unknown_language:
        return True
    if expectation.is_guess:
        return has_question
    if addressee_count(message) > _FEW:
        return asks >= (_ASKS_IF_CLOSE if has_question and case.known else _ASKS_IF_SEVERAL)
    is_one_line = len(message.text) <= _ONE_LINE_CHARS
    if ends_in_question(message.text) and (_is_close(case) or is_one_line):  # A stranger's pitch ends in one too.
        return True
    if not _is_close(case):
        return asks >= (_ASKS_FAINTLY if has_question else _ASKS_IF_FEW)
    if has_question:
        return asks >= _ASKS_FAINTLY or sounds >= _SOUNDS_LIKE_NUDGE
    if is_one_line and sounds >= _SOUNDS_LIKE_QUESTION:  # People leave out the mark.
        return True
    return asks >= (_ASKS_FAINTLY if sounds >= _SOUNDS_LIKE_ASK else _ASKS_IF_CLOSE)


def _is_for_owner(message: Message, owner_name: str) -> bool:
    """Whether it went to the owner among not too many, or else calls them by name."""
    if message.direct and addressee_count(message) <= _SEVERAL:
        return True
    text = message.text[:_READ_CHARS]
    questions = [Extent(*mark.span()) for mark in QUESTION_MARK.finditer(text)][:_FEW]
    places = questions or [Extent(0, len(text))]
    called = [person.name for person in message.to] if message.medium == "chat" else []
    return any(is_aimed_at(text, place, owner_name, called, message.sender.name) for place in places)


def _passes_for_circular(finding: Finding, case: Case, owner_name: str) -> bool:
    """Whether it is a stranger's long mail that does not greet the owner. Some page of a newsletter always asks."""
    text = case.message.text
    if _is_close(case) or len(text) <= _LETTER_CHARS or _is_heard(finding):
        return False
    return not mentions(text[: 2 * _GREETING_CHARS], [owner_name])


def _is_heard(finding: Finding) -> bool:
    return any(claim.kind in ("request", "blocked") and decide(claim).action != "silent" for claim in finding.claims)


def _is_close(case: Case) -> bool:
    """Whether the owner corresponds with the sender. Anyone can send mail, but few can reach them in a chat."""
    return case.known or case.message.medium == "chat"


def _passes_for_thanks(case: Case) -> bool:
    """Whether it is a few words in answer to the owner. Bytes count too, since some scripts have no spaces."""
    words = case.message.text.split()
    is_curt = len(words) <= _CURT_WORDS and len(" ".join(words).encode(errors="replace")) <= _CURT_BYTES
    before = [other for other in (case.earlier or ())[-_FEW:] if case.message.at - other.at <= _THANKED_WITHIN]
    return is_curt and any(other.from_owner for other in before)


def _subject(case: Case, expectation: Expectation) -> str:
    message = case.message
    subject = bare_subject(message) or expectation.topic or ("" if message.direct else message.chat)
    if not subject:
        return ""
    subject = secrets_of(message, case.earlier).hide_in(subject)
    if expectation.is_guess:  # No word that marks a secret is known in its language, so all that could be one goes.
        subject = _POSSIBLE_SECRET.sub(HIDDEN, subject)
    return claim_line(subject, _SUBJECT_CHARS).removeprefix(HIDDEN).strip()


def _weight(case: Case, expectation: Expectation) -> float:
    message = case.message
    facts = (_is_close(case), addressee_count(message) == 1, bool(QUESTION_MARK.search(message.text[:_READ_CHARS])))
    return (expectation.asks + sum(facts) / 4) * (1 if _is_close(case) else _STRANGERS_SHARE)


def _person(message: Message, finding: Finding) -> str | None:
    name = person_name(message.sender.name) or firm_behind(message.sender.handle) or None
    return name + NEW_ADDRESS if name and finding.is_new_address else name


def _until(message: Message, kind: LooseKind) -> date:
    return message.at.date() + _LASTS.get(kind, _LASTS_OTHERWISE)
