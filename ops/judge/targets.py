"""A lesson as arrays, and how far the network's outputs are from them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ops.judge.conversations import Place
from ops.judge.lessons import Lesson, Said, Span
from pulse.judge.embedded.encoder import Passage
from pulse.judge.embedded.page import Flag, Page, PagePart, Zone, lay_out
from pulse.judge.embedded.reader import SLOTS, Act, Holds, Relation, SpanRole
from pulse.language.sentences import Extent

UNLABELLED = -1
_HOLDS = {Holds.ASK: {Act.ASK, Act.QUESTION}, Holds.PROMISE: {Act.PROMISE}}
_PADDING = {"zones": Zone.OTHER_JOB, "states": 0, "flags": 0, "acts": 0, "doubts": 0, "relations": 0}
_DOUBT = 0.5
_NO_SPAN = 0
_JOINED_TOKENS = 5


@dataclass
class Example:
    page: Page
    arrays: dict[str, np.ndarray]


def example_of(lesson: Lesson, encode: Callable[[str], Passage]) -> Example:
    page = lay_out(lesson.setting, lesson.stretch, encode)
    units = len(page.zones)
    sentences = len(page.sentences)
    arrays = {
        "states": page.states,
        "flags": page.flags,
        "zones": page.zones,
        "acts": np.zeros((units, SLOTS, len(Act)), np.float32),
        "doubts": np.zeros((units, SLOTS), np.float32),
        "relations": np.zeros((units, len(Relation)), np.float32),
        "deeds": np.full((units, SLOTS), UNLABELLED),
        "alarms": np.full(units, UNLABELLED),
        "sounds": np.full(units, UNLABELLED, np.float32),
        "holds": np.full(len(Holds), UNLABELLED, np.float32),
        "language": np.array([lesson.language]),
        "links": np.full((units, SLOTS, units), UNLABELLED, np.float32),
        "roles": np.full((units, SLOTS, len(SpanRole), 2), UNLABELLED),
    }
    if lesson.sounds is not None:
        arrays["sounds"][0] = lesson.sounds
        return Example(page, arrays)
    arrays["acts"][:sentences, 0, list(lesson.untagged)] = arrays["acts"][:sentences, 1:, Act.NONE] = 1
    arrays["alarms"][:sentences] = 0 if lesson.kind != "plain" else UNLABELLED
    arrays["links"][:sentences, 0, sentences:] = 0
    arrays["relations"][:sentences, Relation.UNRELATED] = bool(lesson.befalls) and lesson.kind != "real"
    _set_sentences(arrays, page, lesson)
    for unit, (part, fate) in enumerate(zip(page.job_parts, lesson.befalls, strict=True), sentences):
        arrays["relations"][unit, list(fate.relations)] = 1
        if fate.spans is not None:
            _set_roles(arrays["roles"][unit, 0], page, fate.spans, part)
    for kind, acts in _HOLDS.items():
        sure = [1 - _DOUBT * one.is_doubted for one in lesson.said if one.acts <= acts]
        if sure or not any(one.acts & acts for one in lesson.said):
            arrays["holds"][kind] = max(sure, default=0)
    return Example(page, arrays)


def _set_sentences(arrays: dict[str, np.ndarray], page: Page, lesson: Lesson) -> None:
    filled = [0] * len(page.sentences)
    for said in sorted(lesson.said, key=_order):
        if (unit := _unit(page, said.place)) is None:
            continue
        if said.effects:
            arrays["relations"][unit] = [relation in said.effects for relation in Relation]
        if said.alarm:
            arrays["alarms"][unit] = said.alarm
        takes_slot = filled[unit] < (SLOTS if Act.NONE not in said.acts else 1) and said.acts != {Act.NONE}
        slot = filled[unit] if takes_slot else 0
        if takes_slot:
            filled[unit] += 1
            arrays["acts"][unit, slot] = [act in said.acts for act in Act]
            arrays["doubts"][unit, slot] = _DOUBT * said.is_doubted
            arrays["links"][unit, slot, len(page.sentences) :] = 0
            if said.deed is not None:
                arrays["deeds"][unit, slot] = said.deed
            if said.spans:
                _set_roles(arrays["roles"][unit, slot], page, said.spans, None)
        if said.about is not None and (takes_slot or not filled[unit]):
            arrays["links"][unit, slot, len(page.sentences) + said.about] = 1


def _order(said: Said) -> tuple[bool, int]:
    """Within a sentence the slots go to its jobs, in the order of their objects."""
    starts = [span.place.extent.start for span in said.spans or () if span.place and span.role is SpanRole.OBJECT]
    return Act.NONE in said.acts, min(starts, default=said.place.extent.start)


def _unit(page: Page, place: Place) -> int | None:
    kind = Flag.SUBJECT if place.in_subject else Flag.TEXT
    units = [unit for unit, (part, _) in enumerate(page.sentences) if part.kind is kind]
    return next((unit for unit in reversed(units) if page.sentences[unit][1].start < place.extent.end), None)


def _set_roles(roles: np.ndarray, page: Page, spans: Sequence[Span], job: PagePart | None) -> None:
    """Nothing is taught where the job's object is out of sight."""
    found = [(span.role, _tokens(page, span, job)) for span in spans]
    needed = [tokens for role, tokens in found if role in (SpanRole.OBJECT, SpanRole.OLD)]
    if needed and not any(needed):
        return
    roles[:] = _NO_SPAN
    for role, tokens in found:
        if not tokens:
            continue
        if roles[role, 0] == _NO_SPAN:
            roles[role] = tokens[0], tokens[-1]
        elif role is SpanRole.VERB:
            roles[SpanRole.PARTICLE] = tokens[0], tokens[-1]
        elif 0 < tokens[0] - roles[role, 1] <= _JOINED_TOKENS:
            roles[role, 1] = tokens[-1]


def _tokens(page: Page, span: Span, job: PagePart | None) -> list[int]:
    if span.place:
        kind = Flag.SUBJECT if span.place.in_subject else Flag.TEXT
        return [token for part in page.parts if part.kind is kind for token in part.tokens_of(span.place.extent)]
    words = re.compile(r"\s+".join(map(re.escape, span.words.split())), re.IGNORECASE)
    for part in [job] if job else sorted(page.parts, key=lambda part: part.kind is not Flag.PREVIOUS):
        if (part is job or part.kind is not Flag.JOB) and (found := words.search(part.passage.text)):
            return part.tokens_of(Extent(found.start() + part.offset, found.end() + part.offset))
    return []


def stacked(examples: Sequence[Example]) -> dict[str, Tensor]:
    batch = {}
    for name in examples[0].arrays:
        arrays = [example.arrays[name] for example in examples]
        shape = np.max([array.shape for array in arrays], 0)
        padded = np.full((len(arrays), *shape), _PADDING.get(name, UNLABELLED), arrays[0].dtype)
        for row, array in zip(padded, arrays, strict=True):
            row[tuple(map(slice, array.shape))] = array
        batch[name] = torch.from_numpy(padded)
    return batch


def losses(outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """For each head, the loss of each page."""
    acts = functional.log_softmax(outputs["acts"], -1)
    doubts = batch["doubts"]
    return {
        "acts": _per_page((1 - doubts) * _any_of(acts, batch["acts"]) - doubts * acts[..., Act.NONE]),
        "holds": _per_page(_yes_or_no(outputs["holds"], batch["holds"])),
        "relations": _per_page(_any_of(functional.log_softmax(outputs["relations"], -1), batch["relations"])),
        "links": 0.5 * _per_page(_yes_or_no(outputs["links"], batch["links"])),
        "roles": 0.2 * _per_page(_one_of(outputs["roles"].movedim(3, -1), batch["roles"])),
        "deeds": 0.3 * _per_page(_one_of(outputs["deeds"], batch["deeds"])),
        "alarms": _per_page(_one_of(outputs["alarms"], batch["alarms"])),
        "sounds": _per_page(_yes_or_no(outputs["sounds"], batch["sounds"])),
        "language": 0.5 * _one_of(outputs["language"], batch["language"][:, 0]),
    }


def _per_page(loss: Tensor) -> Tensor:
    return loss.flatten(1).sum(1)


def _any_of(log_chances: Tensor, right: Tensor) -> Tensor:
    return -torch.logsumexp(log_chances + (right - 1) * 1e4, -1) * right.amax(-1)


def _one_of(odds: Tensor, right: Tensor) -> Tensor:
    labelled = right >= 0
    loss = functional.cross_entropy(odds[labelled], right[labelled], reduction="none")
    return torch.zeros(right.shape).masked_scatter(labelled, loss)


def _yes_or_no(odds: Tensor, right: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, right.clamp(0), reduction="none") * (right >= 0)
