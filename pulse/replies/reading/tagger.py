"""Runs the head that reads a reply: where each clause starts, what it asks for, and which words fill its slots."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, Passage, open_network, shared_encoder
from pulse.language.sentences import Extent
from pulse.replies.context import Deed

REPLY_HEAD = "replies.onnx"
# The weights depend on the order of all these. ops/replies/LABELS.md says what each means.
INTENTS = (
    "chat", "yes", "no", "thanks", "undo", "leave", "when", "meant", "likewise", "pick",
    "done", "did", "part", "not_yet", "start", "drop", "dismiss", "reopen", "move", "snooze", "wait", "delegate",
    "rename", "note", "prioritize", "unremind", "no_reply", "make_task",
    "add", "promise", "remind", "expect", "fact", "remember", "goal",
    "focus", "unfocus", "keep_going", "ignore", "heed", "draft", "chase",
    "status", "list", "owed", "waiting", "between", "about", "asked", "why", "due", "overdue", "finished",
    "agenda", "free", "meeting", "prep", "who", "missed", "unanswered", "reminders", "help",
    "mute", "holiday", "unmute", "morning_at", "evening_at", "quiet_hours", "weekends_off", "weekends_on", "zone",
    "calendar", "send", "cannot",
)  # fmt: skip
DEEDS: tuple[Deed, ...] = get_args(Deed)
LANGUAGES = ("en", "fr", "nl", "de", "es")
ROLES = ("", "target", "when", "text", "event", "deadline", "all", "selection")
STARTS_CLAUSE, STARTS_SLOT, IS_NAME = range(3)
_FAMILIES = np.eye(5, dtype=np.float32)[[0, 1, 2, 1, 1, 3, 4, 2]]
"""By role. Where a thing or a time ends is surer than which role it has, so its words vote on that together."""
_TEXTS_KEPT = 16
"""A reply is decoded up to eight times, from the same scores."""
_WORD = re.compile(r"\w+|[^\w\s]")


class MarkedWords(NamedTuple):
    role: str
    words: str
    gap: str
    """What stands between the slot before it and this one."""


@dataclass(frozen=True, slots=True)
class Clause:
    """One thing that a reply asks for, as the head reads it."""

    words: str
    intents: dict[str, float]
    """The chance of each."""
    deed: Deed
    languages: list[str]
    """The likeliest first."""
    slots: list[MarkedWords]
    names: list[str]

    def all_of(self, *roles: str) -> list[str]:
        return [slot.words for slot in self.slots if slot.role in roles]

    def joined(self, *roles: str) -> str:
        return " ".join(self.all_of(*roles))

    def stretch(self, *roles: str) -> str:
        """Return the slots of some roles with the words between them, so that no word of a sentence is lost."""
        text, was_kept = "", False
        for slot in self.slots:
            if slot.role in roles:
                text += (slot.gap if was_kept else " ") + slot.words
            was_kept = slot.role in roles
        return text.strip()


def word_states(passage: Passage) -> tuple[list[Extent], Floats]:
    """Return a passage's words and signs, and for each the mean of its tokens' vectors."""
    words = [Extent(*word.span()) for word in _WORD.finditer(passage.text)]
    starts, ends = np.array(passage.tokens).T
    bounds = np.array(words).reshape(-1, 2)
    shares = ((starts < bounds[:, 1:]) & (ends > bounds[:, :1])).astype(np.float32)
    return words, shares @ passage.states / np.maximum(shares.sum(1, keepdims=True), 1)


def read_clauses(text: str, folder: Path = MODEL_FOLDER, weights: Mapping[str, float] | None = None) -> list[Clause]:
    """`weights` make a word in doubt more or less likely to be given a role."""
    words, outputs = _run(text, folder)
    if not words:
        return []
    flags = _sigmoid(outputs["flags"]).mean(0) > 0.5
    roles = _softmax(outputs["roles"]).mean(0) * [(weights or {}).get(role, 1) for role in ROLES]
    starts = [0, *(number for number in range(1, len(words)) if flags[number, STARTS_CLAUSE])]
    languages = [LANGUAGES[number] for number in np.argsort(-outputs["languages"].mean((0, 1)))]
    clauses = []
    for first, after in pairwise([*starts, len(words)]):
        part = slice(first, after)
        names = _runs(flags[part, IS_NAME], np.zeros(after - first, bool))
        clauses.append(
            Clause(
                words=text[words[first].start : words[after - 1].end],
                intents=dict(zip(INTENTS, map(float, _pooled(outputs["intents"][:, part])), strict=True)),
                deed=DEEDS[_pooled(outputs["deeds"][:, part]).argmax()],
                languages=languages,
                slots=list(_slots(text, words[part], roles[part], flags[part, STARTS_SLOT])),
                names=[extent.of(text) for run in names if (extent := _trimmed(text, words[part][run]))],
            )
        )
    return clauses


def deed_in(title: str) -> Deed:
    """Return the kind of deed that a Task's title asks for."""
    words, outputs = _run(title, MODEL_FOLDER)
    return DEEDS[_pooled(outputs["deeds"]).argmax() if words else 0]


@lru_cache(_TEXTS_KEPT)
def _run(text: str, folder: Path) -> tuple[list[Extent], dict[str, Floats]]:
    """Return the words, and each output's scores by member, word and class."""
    lower = text.lower()
    is_shouted = text.isupper() and len(lower) == len(text)  # The vocabulary has few words in capitals.
    words, states = word_states(shared_encoder(MODEL_FOLDER).encode(lower if is_shouted else text))
    if not words:
        return [], {}
    scores = _head(folder).run(None, {"states": states})
    return words, dict(zip(("intents", "deeds", "roles", "flags", "languages"), scores, strict=True))


@cache
def _head(folder: Path) -> Any:
    return open_network(folder / REPLY_HEAD)


def _pooled(scores: Floats) -> Floats:
    """Return each class's chance for some words. A word's last score is how much it has to say in that."""
    weights = _softmax(scores[..., -1])[..., None]
    chances: Floats = _softmax((scores[..., :-1] * weights).sum(1)).mean(0)
    return chances


def _slots(text: str, words: list[Extent], roles: Floats, starts: Any) -> Iterator[MarkedWords]:
    end = words[0].start
    for run in _runs((roles @ _FAMILIES).argmax(-1), starts):
        if extent := _trimmed(text, words[run]):
            yield MarkedWords(ROLES[1 + roles[run, 1:].sum(0).argmax()], extent.of(text), text[end : extent.start])
            end = extent.end


def _runs(kinds: Any, starts: Any) -> list[slice]:
    """Return each stretch of words of one kind, other than kind 0."""
    runs: list[slice] = []
    for number, kind in enumerate(kinds):
        if kind and number and kinds[number - 1] == kind and not starts[number]:
            runs[-1] = slice(runs[-1].start, number + 1)
        elif kind:
            runs.append(slice(number, number + 1))
    return runs


def _trimmed(text: str, words: list[Extent]) -> Extent | None:
    """Return where some words stand, without the signs that only set them off."""
    kept = [word for word in words if word.of(text) not in ",;:-–—"]
    return Extent(kept[0].start, kept[-1].end) if kept else None


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    chances: Floats = raised / raised.sum(-1, keepdims=True)
    return chances


def _sigmoid(scores: Floats) -> Floats:
    chances: Floats = (1 + np.tanh(scores / 2)) / 2
    return chances
