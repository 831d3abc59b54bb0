"""What evidence leaves for the voice to say: a new Task's notice, a question about an unclear ask, an alarm."""

from datetime import date, datetime, timedelta

from adapters.sources.items import digest
from canon.state import Frozen, Space
from canon.store import Canon
from canon.tasks import Task
from pulse.clock import in_zone, midnight
from pulse.config import Config
from pulse.judge.findings import Claim, Finding
from pulse.language.names import first_name, names_person
from pulse.language.phrasing import due_phrase, sentence
from pulse.run import Run

NEW_TASK = "New Task: "


def notice_text(task: Task, today: date) -> str:
    """What was created, and what is missing."""
    person = task.person
    origin = {
        "request": f"{person} asked" if person else "A sender with no name asked",
        "commitment": f"You promised {person}" if person else "You promised it",
        "acceptance": f"You said yes to {person}" if person else "You said yes",
    }.get(task.rule or "", "It is yours")
    if task.due_day is None:
        return f"{NEW_TASK}{sentence(task.title)} {origin}; no date was given."
    verb = "it" if task.due_day < today else "it is"
    return f"{NEW_TASK}{sentence(task.title)} {origin}; {verb} {due_phrase(task.due_day, today)}."


def reminder_text(task: Task, today: date) -> str:
    return f"Reminder: {sentence(task_line(task, today))}"


def task_line(task: Task, today: date) -> str:
    """The title, with whom it is for unless the title says so, and when it is due."""
    named = task.person is None or names_person(task.title, task.person)
    details = [*([] if named else [f"for {task.person}"]), *([due_phrase(task.due_day, today)] if task.due_day else [])]
    return f"{task.title} ({', '.join(details)})" if details else task.title


def reminder_time(remind_at: str, config: Config) -> datetime:
    """A day with no time means its morning. Nobody wants to be reminded at midnight."""
    timed = len(remind_at) > len("YYYY-MM-DD")
    return in_zone(remind_at if timed else f"{remind_at}T{config.voice.morning}", config.zone)


class Question(Frozen):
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


QUESTIONS = Space("question", Question)
ALARMS = Space("alarm", PendingAlarm)


def queue_question(run: Run, finding: Finding, claim: Claim, held_until: date | None = None) -> None:
    key = digest(claim.title.casefold(), claim.person)[:8]
    if not run.canon.state.get(QUESTIONS, key):
        queued = max(run.now, midnight(held_until, run.config.zone)) if held_until else run.now
        bare = finding.model_copy(update={"claims": (claim,) if finding.has_one_ask else ()})
        question = Question(finding=bare, claim=claim, queued=queued, held_until=held_until)
        run.canon.state.put(QUESTIONS, key, question)


def queue_decision(run: Run, finding: Finding, offer: Claim) -> None:
    """A yes makes a Task of deciding. Nothing here accepts the proposal."""
    whose = f"{first_name(offer.person)}'s" if offer.person else "the"
    claim = offer.model_copy(update={"kind": "request", "title": f"Decide on {whose} proposal: {offer.title}"})
    queue_question(run, finding, claim, offer.due and offer.due - timedelta(days=1))


def open_questions(canon: Canon) -> dict[str, Question]:
    return canon.state.all(QUESTIONS)


def raise_alarm(canon: Canon, finding: Finding, claim: Claim) -> None:
    alarm = PendingAlarm(title=claim.title, person=claim.person, ref=finding.ref, at=finding.at)
    canon.state.put(ALARMS, f"{claim.kind}:{finding.thread}", alarm)
