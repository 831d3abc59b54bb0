"""A wait's fields and its days: when the briefs raise it, and when it lapses."""

from calendar import FRIDAY
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from canon.errors import BadInputError
from canon.records import Record
from pulse.judge.findings import Claim, Finding
from pulse.language.deeds import deed_of, language_of, wait_title
from pulse.language.phrasing import listed
from pulse.run import Run
from pulse.tasks.service import edit_task, log_line, revised

LAPSED = "lapsed"
"""The `resolution` of a wait that nobody answered or chased."""
TITLED_BY = "titled_by"
"""The field that says `subject` on a promise of a mere "it"."""
WORKING_DAYS_TO_ANSWER = 3
_RECHECK_PROMISE_AFTER = timedelta(days=7)
_LAPSE_UNDATED_AFTER = timedelta(days=7)
_LAPSE_DATED_AFTER = timedelta(days=21)
"""Both count from the recheck, which each sign of life moves."""


def new_wait(run: Run, finding: Finding, claim: Claim) -> tuple[str, dict[str, object]]:
    """Return the title and the fields of the wait that a claim starts."""
    fields = waiting_fields(claim.people, is_asked=claim.kind == "asked") | {
        "language": claim.language,
        TITLED_BY: "subject" if claim.facts.titled_by_subject else None,
        "due": claim.due,
        "recheck": recheck_day(run, finding, claim),
        "evidence": claim.refs(finding),
        "evidence_keys": claim.keys(finding),
    }
    return wait_title(claim.people, claim.title, claim.language), fields


def waiting_fields(people: Sequence[str], *, is_asked: bool) -> dict[str, object]:
    """Return the fields that every wait has. It was asked for, or else promised."""
    who = listed(people) or "someone"
    return {
        "status": "waiting",
        "purpose": f"Hear back from {who}" if is_asked else f"See that {who} keeps a promise to you",
        "next_move": f"Nudge {who} if nothing has come by the recheck date",
        "people": people or None,
    }


def recheck_day(run: Run, finding: Finding, claim: Claim) -> date:
    """Return the day on which to check on what a message asks or promises."""
    said_on = finding.at.date()
    if claim.due:
        day = claim.due + timedelta(days=1)
    elif claim.facts.by_owner:
        day = working_days_after(said_on, WORKING_DAYS_TO_ANSWER)
    else:
        day = said_on + _RECHECK_PROMISE_AFTER
    # What is late by the time it is read must still meet a brief.
    has_had_brief = run.canon.conversation.get(f"morning:{run.today}") is not None
    return max(day, run.today + timedelta(days=1) if has_had_brief else run.today)


def working_days_after(day: date, count: int) -> date:
    following = (day + timedelta(days=step) for step in range(1, 2 * count + 3))
    return [other for other in following if other.weekday() <= FRIDAY][count - 1]


def title_with_person(wait: Record) -> str:
    """Return a title that says who owes it. One that was renamed, or stored by release 0.1.0, may not."""
    if wait.people and wait.fields.get("evidence") and deed_of(wait.title, wait.people) == wait.title:
        return wait_title(wait.people, wait.title, language_of(wait.title))
    return wait.title


def lapse_waits(run: Run) -> None:
    """Close the waits that nobody has answered or chased. One that the owner wrote by hand is theirs to close."""
    for wait in run.canon.index.rechecks(date.min, run.today - _LAPSE_UNDATED_AFTER):
        fields = wait.fields
        if fields.get("status") != "waiting" or not fields.get("evidence"):
            continue
        if "due" in fields and max(fields["due"], fields["recheck"])[:10] > str(run.today - _LAPSE_DATED_AFTER):
            continue
        _lapse(run, wait)


def _lapse(run: Run, wait: Record) -> None:
    # Without its recheck it does not lapse again if the owner opens it.
    changes = {"status": "dropped", "resolution": LAPSED, "recheck": None}
    log = log_line(run.now.astimezone(run.config.zone), "Lapsed with no answer")
    with suppress(BadInputError):  # A file that does not parse is left alone.
        edit_task(run.canon, wait, lambda text: revised(text, changes, log=log), author=run.author, why=LAPSED)
