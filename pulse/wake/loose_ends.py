"""Decides what a person's message leaves open, from facts first, so that it holds where the judge is wrong or blind.

The chances are set on the tuning mail, for few misses: an entry costs one line, and goes by itself.
"""

import re
from datetime import date, timedelta

from adapters.sources.items import Message
from canon.loose_ends import WORDLESS, LooseEnd, LooseKind
from pulse.judge.contract import Case, Expectation, Opinion
from pulse.judge.findings import NEW_ADDRESS, Claim, Finding
from pulse.judge.gate import Verdict, decide
from pulse.judge.headers import addressee_count, bare_subject, own_subject
from pulse.language.names import is_aimed_at
from pulse.language.privacy import claim_line, person_name
from pulse.language.privacy.secrets import secrets_of
from pulse.language.sentences import QUESTION_MARK, Extent

_LASTS = {"unread": timedelta(days=3)}
_LASTS_OTHERWISE = timedelta(days=7)
_LASTS_ONCE_READ = timedelta(days=2)
_FEW, _SEVERAL = 3, 8
"""Counts of addressees."""
_ASKS_IF_CLOSE, _ASKS_IF_FEW, _ASKS_IF_SEVERAL = 0.05, 0.12, 0.25
_ASKS_FAINTLY = 0.025
_SURE_GUESS = 0.8
_SOUNDS_LIKE_ASK, _SOUNDS_LIKE_NUDGE = 0.6, 0.4
_READ_CHARS = 3000
_SIGN_OFF_CHARS = 30
_SUBJECT_CHARS = 60
_CURT_WORDS, _CURT_BYTES = 3, 32
_FINAL_QUESTION = re.compile(rf"(?:{QUESTION_MARK.pattern})\W*(?:\n(?s:.){{0,{_SIGN_OFF_CHARS}}})?\Z")


def loose_end_of(finding: Finding, case: Case, opinion: Opinion, owner_name: str) -> LooseEnd | None:
    """Return what a judged message leaves open, should no claim take care of it."""
    message = case.message
    if message.from_owner or not _is_for_owner(message, owner_name):
        return None
    expectation = opinion.expectation or _expectation_from(opinion)
    kind = _kind(finding, case, expectation)
    if kind is None:
        return None
    subject = bare_subject(message) or expectation.topic or ("" if message.direct else message.chat)
    return LooseEnd(
        kind=kind,
        until=_until(message, kind),
        person=_person(message, finding),
        subject=claim_line(secrets_of(message, case.earlier).hide_in(subject), _SUBJECT_CHARS) if subject else "",
        weight=round(_weight(case, expectation), 2),
        topic="another language" if kind == "unread" else "",
    )


def wordless_end(finding: Finding, message: Message) -> LooseEnd | None:
    """Return the loose end of a chat message that is only a recording, a picture or a file."""
    if message.from_owner or not (message.medium == "chat" and message.direct and message.has_attachment):
        return None
    until = _until(message, "unread")
    return LooseEnd(kind="unread", until=until, person=_person(message, finding), topic=WORDLESS)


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
    if finding.unknown_language:
        return None if _is_curt(message) else "unread"
    return "nudge" if _is_close(case) and expectation.sounds >= _SOUNDS_LIKE_NUDGE else None


def _expects_reply(finding: Finding, case: Case, expectation: Expectation) -> bool:
    message, asks = case.message, expectation.asks
    text = message.text[:_READ_CHARS]
    has_question = bool(QUESTION_MARK.search(f"{own_subject(message, case.earlier)} {text}"))
    if finding.unknown_language:  # The judge only guesses here, and takes some thanks for asks.
        return has_question or (min(asks, expectation.sounds) >= _SURE_GUESS and not _is_curt(message))
    if any(claim.kind in ("request", "blocked") and decide(claim).action != "silent" for claim in finding.claims):
        return True
    if addressee_count(message) > _FEW:
        return asks >= (_ASKS_IF_CLOSE if has_question and case.known else _ASKS_IF_SEVERAL)
    if not _is_close(case):
        return asks >= (_ASKS_FAINTLY if has_question else _ASKS_IF_FEW)
    if _FINAL_QUESTION.search(message.text[-_READ_CHARS:].strip()):
        return True
    sounds_like_ask = expectation.sounds >= _SOUNDS_LIKE_ASK
    if has_question:
        return asks >= _ASKS_FAINTLY or expectation.sounds >= _SOUNDS_LIKE_NUDGE
    return asks >= (_ASKS_FAINTLY if sounds_like_ask else _ASKS_IF_CLOSE)


def _is_for_owner(message: Message, owner_name: str) -> bool:
    """Whether it went to the owner among not too many, or else calls them by name."""
    if message.direct and addressee_count(message) <= _SEVERAL:
        return True
    text = message.text[:_READ_CHARS]
    questions = [Extent(*mark.span()) for mark in QUESTION_MARK.finditer(text)][:_FEW]
    places = questions or [Extent(0, len(text))]
    return any(is_aimed_at(text, place, owner_name, [], message.sender.name) for place in places)


def _is_close(case: Case) -> bool:
    """Whether the owner corresponds with the sender. Anyone can send mail, but few can reach them in a chat."""
    return case.known or case.message.medium == "chat"


def _is_curt(message: Message) -> bool:
    """Whether it is no longer than thanks or a goodbye. Bytes count, since some scripts put no space between words."""
    words = message.text.split()
    return len(words) <= _CURT_WORDS and len(" ".join(words).encode(errors="replace")) <= _CURT_BYTES


def _expectation_from(opinion: Opinion) -> Expectation:
    """Return the expectation of a judge that says only what it proposes."""
    asks = (proposal.confidence for proposal in opinion.proposals if proposal.kind in ("request", "offer"))
    return Expectation(asks=max(asks, default=0))


def _weight(case: Case, expectation: Expectation) -> float:
    message = case.message
    facts = (_is_close(case), addressee_count(message) == 1, bool(QUESTION_MARK.search(message.text[:_READ_CHARS])))
    return expectation.asks + sum(facts) / 4


def _person(message: Message, finding: Finding) -> str | None:
    name = person_name(message.sender.name)
    return name + NEW_ADDRESS if name and finding.is_new_address else name


def _until(message: Message, kind: LooseKind) -> date:
    return message.at.date() + _LASTS.get(kind, _LASTS_OTHERWISE)
