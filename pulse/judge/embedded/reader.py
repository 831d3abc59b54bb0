"""Runs the trained layers over a page, and says what their outputs mean.

A sentence can raise two jobs, as in "sign it and send the plan". So a unit has two *slots*, each for one job's act
and words.
"""

from dataclasses import dataclass
from enum import auto
from pathlib import Path

import numpy as np

from pulse.judge.embedded.encoder import Floats, open_network
from pulse.judge.embedded.page import IndexEnum, Page

READER = "reader.onnx"
SLOTS = 2
OUTPUTS = ("acts", "deeds", "alarms", "relations", "sounds", "holds", "language", "links", "roles")
_YES_OR_NO = ("sounds", "holds", "links")


class Act(IndexEnum):
    """What a sentence does, whoever wrote it."""

    NONE = auto()
    ASK = auto()
    QUESTION = auto()
    ASK_OF_OTHER = auto()
    PROMISE = auto()
    PROPOSAL = auto()
    YES = auto()
    DELIVERY = auto()
    WITHDRAWAL = auto()


class Holds(IndexEnum):
    """What a page as a whole has. Two sentences may share the chance of being its one ask."""

    ASK = auto()
    PROMISE = auto()


class Relation(IndexEnum):
    """What a message does to an open job."""

    UNRELATED = auto()
    CONTINUES = auto()
    ACCEPTS = auto()
    SETTLES = auto()
    SETTLES_PART = auto()
    ENDS = auto()
    MOVES = auto()
    CORRECTS = auto()
    HOLDS_UP = auto()


class SpanRole(IndexEnum):
    """What a span is to a job."""

    VERB = auto()
    PARTICLE = auto()
    """The verb's second part, where that stands apart."""
    OBJECT = auto()
    TOPIC = auto()
    DAY = auto()
    OLD = auto()
    NEW = auto()


class StockVerb(IndexEnum):
    """The verb for a title, where the message has none."""

    DO = auto()
    SEND = auto()
    REVIEW = auto()
    SIGN = auto()
    APPROVE = auto()
    PAY = auto()
    CALL = auto()
    BOOK = auto()
    BUY = auto()
    BRING = auto()
    RETURN = auto()
    WRITE = auto()
    FIX = auto()
    ATTEND = auto()
    ANSWER = auto()


class Alarm(IndexEnum):
    NONE = auto()
    BLOCKED = auto()
    HEALTH = auto()
    ACCIDENT = auto()
    FIRE = auto()
    WATER = auto()
    DANGER = auto()
    MONEY = auto()
    ACCESS = auto()


class Language(IndexEnum):
    EN = auto()
    FR = auto()
    NL = auto()
    DE = auto()
    ES = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class PageReading:
    """The reader's chances for a page, by unit and then by slot where there are slots."""

    page: Page
    acts: Floats
    deeds: Floats
    """For each `StockVerb`."""
    alarms: Floats
    relations: Floats
    sounds: Floats
    """That a sentence sounds like an ask or a proposal, to anyone."""
    holds: Floats
    language: Floats
    links: Floats
    """That a sentence is about the job that is the last index's unit."""
    roles: Floats
    """For each token and role, that the span starts there and that it ends there. The first token means no span."""


class Reader:
    def __init__(self, folder: Path) -> None:
        self._network = open_network(folder / READER)

    def read(self, page: Page) -> PageReading:
        inputs = {"states": page.states[None], "flags": page.flags[None], "zones": page.zones[None]}
        outputs = dict(zip(OUTPUTS, self._network.run(None, inputs), strict=True))
        roles = _softmax(outputs.pop("roles")[0], axis=2)
        yes_or_no = {name: _logistic(outputs.pop(name)[0]) for name in _YES_OR_NO}
        choices = {name: _softmax(odds[0]) for name, odds in outputs.items()}
        return PageReading(page, roles=roles, **yes_or_no, **choices)


def _logistic(odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(odds / 2)) / 2, np.float32)


def _softmax(odds: Floats, axis: int = -1) -> Floats:
    raised = np.exp(odds - odds.max(axis, keepdims=True))
    return np.asarray(raised / raised.sum(axis, keepdims=True), np.float32)
