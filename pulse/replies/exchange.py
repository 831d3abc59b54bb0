"""One reply and its answer."""

from dataclasses import dataclass
from datetime import date, datetime

from pulse.home import Home
from pulse.replies.orders import Command, Verb
from pulse.replies.times import parse_change, parse_when
from pulse.replies.topic import Awaited, Subject, Topic
from pulse.voice.orientation import Orientation
from pulse.voice.phrasing import day_name
from pulse.wake.context import Run


class UnclearError(Exception):
    """Nothing changes, and the message is the answer. It may be a question, with choices."""

    def __init__(
        self,
        answer: str,
        unfinished: Command | None = None,
        choices: tuple[Subject, ...] = (),
        awaits: Awaited = "which",
    ) -> None:
        super().__init__(answer)
        self.awaits = awaits
        self.unfinished = unfinished
        self.choices = choices


def confirm(question: str, order: Command, subject: Subject) -> UnclearError:
    """For what the owner probably means. Only a yes carries it out."""
    return UnclearError(f"{question} Say yes or no.", pinned(order, subject), (subject,), "yes")


def pinned(order: Command, subject: Subject) -> Command:
    return order.model_copy(update={"target": subject.target})


@dataclass(kw_only=True)
class ReplyContext(Run):
    home: Home
    written_at: datetime
    """In the owner's zone. "Tomorrow" counts from here, however long the reply waited."""
    topic: Topic
    why: str
    """For the history of what it changes."""

    @property
    def author(self) -> str:
        return f"reply {self.id}"

    @property
    def source(self) -> str:
        return f"owner-said://{self.written_at.date()}"

    @property
    def view(self) -> Orientation:
        return Orientation(self.canon, self.config, self.now)

    def speak_of(self, *subjects: Subject, ranked: bool = False) -> None:
        self.topic = self.topic.model_copy(update={"it": subjects, "ranked": ranked})

    def timed(self, verb: Verb, subject: Subject) -> None:
        self.topic = self.topic.model_copy(update={"timed": pinned(Command(verb=verb), subject)})

    def number(self, subjects: list[Subject], lines: list[str]) -> str:
        self.speak_of(*subjects)
        self.topic = self.topic.model_copy(update={"numbered": tuple(subjects)})
        return numbered(lines)

    def moment(self, order: Command, question: str, was: date | datetime | None = None) -> date | datetime:
        """The order's time, which must be still to come. `was` is the time that it replaces."""
        now, unfinished = self.written_at, order.model_copy(update={"when": ""})
        moment = parse_change(order.when, now, was) if was else parse_when(order.when, now)
        if not order.when:
            problem = question
        elif moment is None:
            problem = f"I cannot tell when “{order.when[:60]}” is. Say it as in “Tuesday” or “6 March at 9”."
        elif moment.timestamp() < now.timestamp() if isinstance(moment, datetime) else moment < now.date():
            problem = f"That is in the past ({self.name(moment)}). {question}"
        elif moment == now.date() and order.verb in ("remind", "snooze"):
            problem = "At what time today?"
        else:
            return moment
        raise UnclearError(problem, unfinished, awaits="when")

    def name(self, moment: date | datetime) -> str:
        """With its date, so that a misread weekday shows."""
        day = moment.date() if isinstance(moment, datetime) else moment
        named = day_name(day, self.today)
        dated = f"{named} {day.day} {day:%b}" if named == f"{day:%A}" else named
        return f"{dated} at {moment:%H:%M}" if isinstance(moment, datetime) else dated


def numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def stored(moment: date | datetime) -> date | str:
    """As frontmatter has it. Only the hour that comes twice when summer time ends needs its offset."""
    if not isinstance(moment, datetime):
        return moment
    return (moment if moment.fold else moment.replace(tzinfo=None)).isoformat(timespec="minutes")
