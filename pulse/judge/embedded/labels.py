"""What the reader's outputs mean. The weights depend on the order of each."""

from enum import IntEnum, auto

SLOTS = 2
"""A sentence can raise this many jobs."""


class IndexEnum(IntEnum):
    """Counts from 0, so that a member is an index."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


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
    """Words a title where the message has no verb for it."""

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
