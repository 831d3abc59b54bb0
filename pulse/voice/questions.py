"""Questions about unclear evidence: a few a day, the most important first. Each carries the Task it would create."""

from datetime import date, datetime, timedelta

from adapters.sources.items import digest
from canon.dates import stamp
from canon.store import Canon
from pulse.clock import midnight
from pulse.frozen import Frozen
from pulse.judge.findings import Claim, Finding
from pulse.voice.gate import Voice
from pulse.voice.phrasing import day_name, due_phrase
from pulse.wake.context import Wake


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


def ask_questions(wake: Wake, voice: Voice) -> None:
    canon, settings = wake.canon, wake.config.voice
    questions = open_questions(canon)
    if not questions:
        return
    today = canon.conversation.delivered(midnight(wake.today, wake.config.zone)) + canon.conversation.pending()
    room = settings.questions_per_day - sum(message.kind == "question" for message in today)
    for key, question in sorted(questions.items(), key=lambda item: _importance(item[1])):
        has_lapsed = wake.now - question.queued >= timedelta(days=settings.question_days)
        if has_lapsed or (question.asked and wake.account.judged and _is_moot(wake, question)):
            canon.state.put("question", key, None)
        elif not question.asked and room > 0 and wake.today >= (question.held_until or date.min):
            if _is_moot(wake, question):
                canon.state.put("question", key, None)
                continue
            text = _question_text(question, wake.today)
            room -= voice.say("question", key, text, occasion=question.finding.key[:6], about=question.finding.ref)
            asked = question.model_copy(update={"asked": True})
            canon.state.put("question", key, asked.model_dump(mode="json", exclude_defaults=True))


def _is_moot(wake: Wake, question: Question) -> bool:
    from pulse.life.births import is_moot

    canon, finding = wake.canon, question.finding
    if question.held_until:
        answered = canon.evidence.where(
            "thread = ? and from_owner and at > ? limit 1", finding.thread, stamp(finding.at)
        )
        raised = canon.tasks.citing(finding.key) or canon.db.value(
            "select 1 from evidence where key = ? and verdict = 'ask'", finding.key
        )
        if answered or raised or wake.today > question.held_until + timedelta(days=1):
            return True
    return is_moot(canon, finding, question.claim)


def _importance(question: Question) -> tuple[date, float, float]:
    return question.claim.due or date.max, -question.claim.confidence, -question.finding.at.timestamp()


def _question_text(question: Question, today: date) -> str:
    claim, day = question.claim, day_name(question.finding.at.date(), today)
    when = day if day in ("today", "yesterday") else f"on {day}"
    if question.held_until and claim.due:
        deadline = day_name(claim.due, today)
        return f"{claim.title}. It came {when}, is unanswered, and ends {deadline}. Make that a Task? Say yes or no."
    if claim.kind == "request":
        origin = f"{claim.person or 'Someone'} may have asked for it {when}"
    else:
        origin = f"You may have promised it{f' to {claim.person}' if claim.person else ''} {when}"
    due = f" ({due_phrase(claim.due, today)})" if claim.due else ""
    return f"Is this a Task: {claim.title}{due}? {origin}. Say yes or no."
