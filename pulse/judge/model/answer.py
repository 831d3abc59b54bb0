"""What a model must answer, and how that becomes opinions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from pulse.judge.contract import Opinion, Proposal, ProposalKind, Rule, Span
from pulse.judge.model.request import Request
from pulse.privacy import MAX_CLAIM_CHARS

_CONFIDENCE = {"sure": 0.9, "unsure": 0.55, "doubtful": 0.2}
"""Words, one for each thing that the gate can do. A model's numbers mean little, and not every schema can bound one."""
_MOST_PROPOSALS = 20
_MOST_CHARS = {"quote": 300, "answers_quote": 300, "task": 4, "answers_id": 4, "due": 10}
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class _Proposed(BaseModel):
    """An empty string stands for none, since providers limit unions. The quote is first so that the rest follows it."""

    model_config = ConfigDict(extra="forbid")

    quote: str
    kind: ProposalKind
    task: str = ""
    answers_id: str
    answers_quote: str
    title: str
    next_action: str
    person: str
    due: str
    confidence: Literal["sure", "unsure", "doubtful"]


_ANSWER = TypeAdapter(dict[str, list[_Proposed]])


def answer_schema(request: Request) -> dict[str, Any]:
    """Every label is a required key, so a server that enforces the schema cannot leave a message out."""
    fields = {
        name: {"type": "string", "enum": field["enum"]} if "enum" in field else _string(name)
        for name, field in _Proposed.model_json_schema()["properties"].items()
    }
    proposals = {"type": "array", "items": {"$ref": "#/$defs/proposal"}, "maxItems": _MOST_PROPOSALS}
    return {**_closed(dict.fromkeys(request.labels, proposals)), "$defs": {"proposal": _closed(fields)}}


def parse_opinions(text: str, request: Request) -> list[Opinion] | None:
    """One for each case of the request, or None if the text is not a whole answer to it."""
    try:
        answer = _ANSWER.validate_json(_unwrapped(text))
    except ValidationError:
        return None
    if not answer.keys() >= set(request.labels) or not answer.keys() <= request.ids.keys():
        return None
    return [_opinion(answer[label], label, request) for label in request.labels]


def _string(field: str) -> dict[str, Any]:
    return {"type": "string", "minLength": int(field == "quote"), "maxLength": _MOST_CHARS.get(field, MAX_CLAIM_CHARS)}


def _closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _unwrapped(text: str) -> bytes:
    """A server that ignores the schema lets the model think aloud, and fence its JSON."""
    bare = _THINKING.sub("", text).strip().removeprefix("```json").strip("`")
    return bare.encode(errors="replace")


def _opinion(proposed: Sequence[_Proposed], label: str, request: Request) -> Opinion:
    proposals = tuple(_proposals(proposed, label, request))
    score = max((one.confidence for one in proposals if one.kind in get_args(Rule)), default=0)
    return Opinion(proposals=proposals, score=score)


def _proposals(proposed: Sequence[_Proposed], label: str, request: Request) -> Iterable[Proposal]:
    for one in proposed:
        if span := _span(request.ids[label], one.quote):
            yield Proposal(
                kind=one.kind,
                span=span,
                answers=_span(request.ids.get(one.answers_id), one.answers_quote),
                task=request.tasks.get(one.task.strip()),
                title=one.title.strip(),
                next_action=one.next_action.strip() or None,
                person=one.person.strip() or None,
                due=_date(one.due),
                confidence=_CONFIDENCE[one.confidence],
            )


def _span(message_id: str | None, quote: str) -> Span | None:
    return Span(message_id=message_id, quote=quote.strip()) if message_id is not None and quote.strip() else None


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(text.strip()[:10])
    except ValueError:
        return None
