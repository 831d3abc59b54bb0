"""What evidence leaves for the voice to say: a new Task's notice, a question about an unclear ask, an alarm."""

from datetime import date, datetime, timedelta

from adapters.sources.items import digest
from canon.state import Frozen
from canon.store import Canon
from canon.tasks import Task
from pulse.clock import in_zone, midnight
from pulse.config import Config
from pulse.judge.findings import Claim, Finding
from pulse.language.phrasing import due_phrase, names_person, sentence
from pulse.wake.context import Wake


def notice_text(task: Task, today: date) -> str:
    """What was created, and what is missing."""
    person = task.person
    origin = {
        "request": f"{person} asked" if person else "A sender with no name asked",
        "commitment": f"You promised {person}" if person else "You promised it",
        "acceptance": f"You said yes to {person}" if person else "You said yes",
    }.get(task.rule or "", "It is yours")
    if task.due_day is None:
        return f"New Task: {sentence(task.title)} {origin}; no date was given."
    verb = "it" if task.due_day < today else "it is"
    return f"New Task: {sentence(task.title)} {origin}; {verb} {due_phrase(task.due_day, today)}."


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


def queue_question(wake: Wake, finding: Finding, claim: Claim, held_until: date | None = None) -> None:
    key = digest(claim.title.casefold(), claim.person)[:8]
    if not wake.canon.state.get("question", key):
        queued = max(wake.now, midnight(held_until, wake.config.zone)) if held_until else wake.now
        bare = finding.model_copy(update={"claims": (claim,) if finding.has_one_ask else ()})
        question = Question(finding=bare, claim=claim, queued=queued, held_until=held_until)
        wake.canon.state.put("question", key, question.model_dump(mode="json", exclude_defaults=True))


def queue_decision(wake: Wake, finding: Finding, offer: Claim) -> None:
    """A yes makes a Task of deciding. Nothing here accepts the proposal."""
    whose = f"{offer.person.split()[0]}'s" if offer.person else "the"
    claim = offer.model_copy(update={"kind": "request", "title": f"Decide on {whose} proposal: {offer.title}"})
    queue_question(wake, finding, claim, offer.due and offer.due - timedelta(days=1))


def open_questions(canon: Canon) -> dict[str, Question]:
    return {key: Question.model_validate(value) for key, value in canon.state.all("question").items()}


def raise_alarm(canon: Canon, finding: Finding, claim: Claim) -> None:
    key = f"{claim.kind}:{finding.thread}"
    alarm = {"title": claim.title, "person": claim.person, "ref": finding.ref, "at": finding.at.isoformat()}
    canon.state.put("alarm", key, alarm)
