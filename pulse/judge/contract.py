"""The contract of a judge.

A judge reads *cases* and returns *proposals*, each of which cites a span of the evidence. It has no tools and no
access to canon. Whether a proposal has any effect is for the gate to decide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

from pydantic import Field

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from canon.state import Frozen

Rule = Literal["commitment", "request", "acceptance"]
"""What can create a Task."""
UpdateKind = Literal["delivered", "received", "partial", "withdrawn", "moved", "corrected", "waiting"]
"""What can happen to an open Task or wait."""
AnswerKind = Literal["confirmed", "resolved", "cleared", "met", "back", "staying"]
"""What can settle a fact that a note already holds."""
WaitKind = Literal["wait", "asked"]
"""What can create a wait."""
ProposalKind = Literal[Rule, UpdateKind, AnswerKind, WaitKind, "offer", "fact", "emergency", "blocked"]

BLOCKED_TITLE = "They cannot go on without you"
"""The title of a `blocked` proposal that has no more to say than its kind."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenItem:
    """A Task or a wait, as a judge is shown it."""

    label: str
    title: str
    """Of a wait, only the deed: "Send the guest list"."""
    owner_owes: bool = True
    person: str | None = None
    others: tuple[str, ...] = ()
    """Who else was asked, and so may answer."""
    is_asked: bool = False
    """It is a wait that began with the owner's own words."""
    due: date | None = None
    is_held_up: bool = False
    """The owner waits for the other person before they can go on."""
    threads: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    """The keys of the messages that it cites."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One new message, and what may be known to judge it."""

    message: Message
    """Its time is in the owner's zone and never in the future."""
    earlier: Sequence[Message] | None = ()
    """The messages before it in its thread, oldest first. None if they could not be read."""
    open: Sequence[OpenItem] = ()
    """The few that were open in this thread or with this person when the batch began, likeliest first."""
    known: bool = False
    """The owner has written to the sender."""
    instructions: Sequence[str] = ()
    """The owner's sentences in MIND.md."""


class Span(Frozen):
    """Words of one message's text or subject, exactly as written."""

    message_id: str
    quote: str = Field(min_length=1)


class Proposal(Frozen):
    """One thing that a message does.

    - `request`, `commitment`, `acceptance`: it puts an action on the owner.
    - `wait`: someone else promises the owner something, or agrees to what the owner asked.
    - `asked`: the owner asks someone to do or answer something, or chases them for it.
    - `delivered`: the writer hands over, has done or answers what they owed.
    - `received`: the writer confirms having got what they were owed.
    - `partial`: the writer delivers a part. `title` is what is left.
    - `withdrawn`: the writer takes back their own ask or promise, or declines what was asked of them.
    - `moved`: it gives something a new deadline, which is `due`, or only a new hour, which code reads.
    - `corrected`: it changes what is asked. `title` is the new one.
    - `waiting`: the owner cannot go on with a Task until the other person has done something first.
    - `offer`: someone proposes something that the owner is free to leave, and wants to know by `due`.
    - `fact`: something about the sender or their deal that will matter later.
    - `confirmed`: a yes to the owner's question, which `answers` cites.
    - `resolved`: joy at the owner's news that an obstacle is gone, which `answers` cites.
    - `cleared`: the sender's own news that an obstacle is gone.
    - `met`: it shows that a meeting with the owner took place.
    - `back`, `staying`: the sender is back from an absence, or will not be away after all.
    - `emergency`, `blocked`: harm within hours, or a sender who cannot go on without the owner.

    It tells which Task or wait it means by `task`, or else by `answers`, or else by the words of `title`. The gate
    checks that the writer has a say in that one.
    """

    kind: ProposalKind
    span: Span
    """The words of the judged message that make it so."""
    answers: Span | None = None
    """The earlier ask, proposal or promise that it responds to. An acceptance must have one."""
    task: str | None = None
    """The label of the open item that it repeats or changes."""
    title: str
    """For a Task, a to-do such as "Send Ana the signed lease", and for a wait what the other is to do, without
    their name.

    For most updates, the thing concerned in the message's own words ("the lease"), or nothing if it says only "it".
    For what settles a fact, the key words of the question or news. For the rest, a few words.
    """
    next_action: str | None = None
    """The first step, where that is not simply the title."""
    person: str | None = None
    """Whom it is owed to, by their display name in the evidence."""
    due: date | None = None
    confidence: float = Field(ge=0, le=1)
    """From 0.7 the gate may act on it. From 0.4 it asks the owner about a new Task. Below that it stays silent."""


class Expectation(Frozen):
    """How much a message seems to expect of the owner, even where that is too unclear for a proposal."""

    asks: float = 0
    """The chance that it asks the owner something."""
    sounds: float = 0
    """The chance that it asks or proposes anything, to anyone."""
    topic: str = ""
    """A few of its words that say what it is about."""
    is_guess: bool = False
    """The language is unknown, so the chances mean little."""


class Opinion(Frozen):
    """What a judge makes of one case."""

    proposals: tuple[Proposal, ...] = ()
    score: float = Field(default=0, ge=0, le=1)
    """Ranks messages by how likely they hold a Task."""
    unknown_language: bool = False
    """The judge cannot read the message's language."""
    expectation: Expectation | None = None


class Judge(Protocol):
    def judge(self, cases: Sequence[Case], owner: Owner) -> list[Opinion]:
        """Return one opinion for each case, in order. Raises ModelError."""
        ...
