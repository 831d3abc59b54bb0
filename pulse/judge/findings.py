"""What is left of a message once it has been judged. It holds no body, so it can be recorded and replayed."""

from datetime import date, datetime, time
from typing import Literal, get_args

from canon.loose_ends import LooseEnd
from canon.state import Frozen
from pulse.judge.contract import AnswerKind, ProposalKind, UpdateKind, WaitKind
from pulse.language.absences import Absence
from pulse.language.deeds import LanguageCode

NEW_ADDRESS = " (new address)"
FROM_NEW_ADDRESS = " (from a new address)"
"""They follow the name of someone who has a known name at another address, and the title of their ask."""


class Facts(Frozen):
    """What code, not the judge, found to be so of a proposal."""

    cited: bool
    """The span is in the sender's own new words."""
    grounded: bool
    """The title speaks of something that the evidence speaks of."""
    by_owner: bool
    genuine: bool
    """It is neither bulk nor a forgery of the owner."""
    to_owner: bool
    answers_proposal: bool
    """It cites an earlier message of the other side's in its thread, or names an open Task."""
    had_context: bool
    known_sender: bool
    has_handle: bool
    """The source knows the person by an address or account, and not only by name."""
    own_due: bool
    """The date is new in this message, and not carried over from the one that it answers."""
    ruled_out_by: str | None = None
    """A sentence of MIND.md."""
    alone_in: Literal["mail", "chat"] | None = None
    """The medium, if the message went to the owner and to nobody else."""
    to_self: bool = False
    """It is from a note to self."""
    to_someone: bool = False
    """The owner's ask is put to a person or a few, and not to themselves or to everybody."""
    titled_by_subject: bool = False
    """It is a reply that promises "it", so its title has only the subject to name the thing by."""


class Citation(Frozen):
    ref: str
    key: str


Topic = Literal["away", "role", "home", "preference", "diet", "health", "decision", "blocker", "deal", "plan", "other"]


class Told(Frozen):
    """What kind of fact some words state."""

    topic: Topic = "other"
    is_change: bool = False
    """They say that it replaces another, as "I have moved to" and "instead" do, and "I live in" does not."""
    is_hedged: bool = False
    days: Absence | None = None
    about: tuple[str, ...] = ()
    """The deals, projects and firms with a note that the message or the one before it names."""

    @property
    def is_of_work(self) -> bool:
        """Whether it may belong in the note of a deal or a project."""
        return self.topic in ("deal", "decision", "blocker")


class Claim(Frozen):
    """A proposal without its quotes, and the facts about it."""

    kind: ProposalKind
    title: str
    task: str | None = None
    """The id of the Task or wait that the judge named."""
    next_action: str | None = None
    person: str | None = None
    person_key: str | None = None
    others: tuple[str, ...] = ()
    """Who else the owner's ask is put to."""
    language: LanguageCode | None = None
    """That of a wait's title, or of the question that a yes answers."""
    due: date | None = None
    hour: time | None = None
    """On the day that it is due, by the owner's clock."""
    confidence: float
    span: tuple[int, int] | None = None
    answers: Citation | None = None
    just_before: tuple[str, ...] = ()
    """Keys of the last few messages in its thread, to one of which a bare "it" must refer."""
    told: Told | None = None
    """Of a fact."""
    facts: Facts

    @property
    def is_wait(self) -> bool:
        """Whether it puts something on another person."""
        return self.kind in get_args(WaitKind)

    @property
    def people(self) -> list[str]:
        return list(filter(None, (self.person, *self.others)))

    @property
    def is_update(self) -> bool:
        """Whether it acts only on something already on record."""
        return self.kind in get_args(UpdateKind) or self.is_answer

    @property
    def retitles(self) -> bool:
        """Whether its title replaces the Task's. That of any other update serves only to find the Task."""
        return self.kind in ("corrected", "partial")

    @property
    def is_answer(self) -> bool:
        """Whether it settles a fact in a note."""
        return self.kind in get_args(AnswerKind)

    def refs(self, finding: "Finding") -> list[str]:
        return [cited.ref for cited in (finding, self.answers) if cited]

    def keys(self, finding: "Finding") -> list[str]:
        return [cited.key for cited in (finding, self.answers) if cited]


class Finding(Frozen):
    """A message without its words, and the claims about it."""

    ref: str
    key: str
    echo: str
    """A digest of its content, which a copy in another source shares."""
    thread: str
    at: datetime
    from_owner: bool = False
    person_key: str | None = None
    person: str | None = None
    """The other party's name, if a note has that name. A stranger's is not kept."""
    has_handle: bool = False
    name_key: str | None = None
    """A keyed hash of the other party's name, if the source knows them by an address."""
    alias: str | None = None
    first_name: str | None = None
    """Keyed hashes of that name and of its first word, which are the same in every source."""
    addressees: str | None = None
    """Keyed hashes of those to whom the owner wrote it, if that is several, or only some of a group."""
    is_new_address: bool = False
    """The sender has a name that is known from another address."""
    is_first_address: bool = False
    """The sender of a mail is new, and has the name of someone who is known without a mail address."""
    via: str | None = None
    """The service that sent it in the sender's name, such as DocuSign."""
    is_unproven: bool = False
    """That name is someone's, and the service does not show that it was them."""
    unread_part: str | None = None
    """What was left out of its judgment, for being past a limit."""
    screened: str | None = None
    """Why no judge saw it."""
    is_copy: bool = False
    """The same message was read before."""
    score: float = 0
    unknown_language: bool = False
    claims: tuple[Claim, ...] = ()
    loose_end: LooseEnd | None = None
    """What it leaves open, should no claim take care of it."""

    @property
    def has_one_ask(self) -> bool:
        return sum(not claim.is_update for claim in self.claims) == 1
