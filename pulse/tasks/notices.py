"""What evidence leaves for the voice to say: a new Task's notice, a question about an unclear ask, an alarm."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo

from adapters.sources.items import digest
from canon.state import Frozen, Space
from canon.store import Canon
from canon.tasks import Task
from pulse.clock import in_zone, midnight
from pulse.config import Config
from pulse.judge.findings import Claim, Finding
from pulse.language.names import names_person, short_name
from pulse.language.phrasing import due_phrase, sentence
from pulse.run import Run


class Question(Frozen):
    """An unclear ask, kept until the owner says whether it is a Task."""

    finding: Finding
    claim: Claim
    queued: datetime
    asked: bool = False
    held_until: date | None = None
    """Set for a proposal, which is raised only on the day before its deadline."""


class PendingAlarm(Frozen):
    """An emergency or a blocked person, kept with the batch that found it until the wake speaks."""

    title: str
    person: str | None
    ref: str
    at: datetime
    is_new_sender: bool = False
    is_new_address: bool = False


QUESTIONS = Space("question", Question)
ALARMS = Space("alarm", PendingAlarm)
NEW_TASK = "New Task: "
AS_NOTED = "as you noted"
"""Ends the outcome of a Task that came from a note to self."""


def queue_question(run: Run, finding: Finding, claim: Claim, held_until: date | None = None) -> None:
    """Store a question about a claim, unless the same one is open."""
    key = digest(claim.title.casefold(), claim.person)[:8]
    if not run.canon.state.get(QUESTIONS, key):
        queued = max(run.now, midnight(held_until, run.config.zone)) if held_until else run.now
        trimmed = finding.model_copy(update={"claims": (claim,) if finding.has_one_ask else ()})
        question = Question(finding=trimmed, claim=claim, queued=queued, held_until=held_until)
        run.canon.state.put(QUESTIONS, key, question)


def queue_decision(run: Run, finding: Finding, offer: Claim) -> None:
    """Store a question about a proposal. A yes makes a Task of deciding on it, and does not accept it."""
    name = short_name(offer.person)
    whose = f"{name}'s" if name else "the"
    claim = offer.model_copy(update={"kind": "request", "title": f"Decide on {whose} proposal: {offer.title}"})
    queue_question(run, finding, claim, offer.due - timedelta(days=1) if offer.due else None)


def queue_doubtful_alarm(run: Run, finding: Finding, alarm: Claim) -> None:
    """Store a question about an emergency that is not trusted enough to interrupt."""
    name = short_name(alarm.person) if not finding.is_new_address else ""
    title = f"Look at the mail from {name or 'a new address'} that reports an emergency"
    queue_question(run, finding, alarm.model_copy(update={"kind": "request", "title": title, "due": run.today}))


def open_questions(canon: Canon) -> dict[str, Question]:
    return canon.state.all(QUESTIONS)


def raise_alarm(canon: Canon, finding: Finding, claim: Claim) -> None:
    alarm = PendingAlarm(
        title=claim.title,
        person=claim.person,
        ref=finding.ref,
        at=finding.at,
        is_new_sender=not claim.facts.known_sender,
        is_new_address=finding.is_new_address,
    )
    canon.state.put(ALARMS, f"{claim.kind}:{finding.thread}", alarm)


def notice_text(task: Task, today: date, zone: tzinfo | None = None) -> str:
    """Announce a new Task: what it is, where it came from, and its date or that it has none."""
    person = task.person
    origin = {
        "request": f"{person or 'A sender with no name'} asked",
        "commitment": f"You promised {person or 'it'}",
        "acceptance": f"You said yes to {person}" if person else "You said yes",
    }.get(task.rule or "", "It is yours")
    if (task.outcome or "").endswith(AS_NOTED):
        origin = "From your note to self"
    when = task_due_clause(task, today, zone) if task.due else "no date was given"
    return f"{NEW_TASK}{sentence(task.title)} {origin}; {when}."


def reminder_text(task: Task, today: date, zone: tzinfo | None = None) -> str:
    return f"Reminder: {sentence(task_line(task, today, zone))}"


def reminder_time(remind_at: str, config: Config) -> datetime:
    """Return when a reminder is due. A day with no time means its morning, and not midnight."""
    has_time = len(remind_at) > len("YYYY-MM-DD")
    return in_zone(remind_at if has_time else f"{remind_at}T{config.voice.morning}", config.zone)


def task_line(task: Task, today: date, zone: tzinfo | None = None) -> str:
    """Return the title, with whom it is for unless the title says so, and when it is due."""
    details = []
    if task.person and not names_person(task.title, task.person):
        details.append(f"for {task.person}")
    if task.due:
        details.append(task_due_phrase(task, today, zone))
    return with_details(task.title, details)


def task_due_phrase(task: Task, today: date, zone: tzinfo | None = None) -> str:
    """Return "due Friday" or "due today at 16:00". `zone` is the owner's, for an hour that was typed with an offset."""
    if not task.due:
        return ""
    moment = datetime.fromisoformat(task.due)
    if len(task.due) == len("YYYY-MM-DD") or moment.date() < today - timedelta(days=1):
        return due_phrase(moment.date(), today)
    if moment.tzinfo and zone and moment.year < date.max.year:
        moment = moment.astimezone(zone).replace(tzinfo=None)
    return f"{due_phrase(moment.date(), today)} at {moment:%H:%M %Z}".strip()


def task_due_clause(task: Task, today: date, zone: tzinfo | None = None) -> str:
    """Return "it is due today at 16:00", or "it was due yesterday"."""
    phrase = task_due_phrase(task, today, zone)
    return f"it is {phrase}" if phrase.startswith("due") else f"it {phrase}"


def with_details(text: str, details: Sequence[str], separator: str = ", ") -> str:
    return f"{text} ({separator.join(details)})" if details else text


def with_due(text: str, day: date | None, today: date) -> str:
    return f"{text} ({due_phrase(day, today)})" if day else text


def due_clause(day: date, today: date) -> str:
    """Return "it is due Friday", or "it was due yesterday"."""
    return f"it {due_phrase(day, today)}" if day < today else f"it is {due_phrase(day, today)}"
