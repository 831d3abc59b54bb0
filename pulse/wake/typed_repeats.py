"""Follows a `repeat` that was typed or changed in a Task's file, and says once if it cannot."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.history import OWNER, Revision
from canon.kinds import Kind, describe
from canon.records import Record
from canon.state import Space
from canon.store import Canon
from pulse.language.phrasing import shortened
from pulse.language.repeats.wording import repeat_text
from pulse.run import Run
from pulse.tasks.repeats import HOW_TO_WRITE, is_self_contained, kept_schedule, next_round, pinned_repeat
from pulse.tasks.service import change_task

_TOLD = Space("repeats told", bool)
"""By a digest of the Task's id and the words, each repeat that the owner knows is not followed."""
_MOST_NAMED = 5


def follow_typed_repeats(run: Run, records: list[Record]) -> None:
    """Give each Task the next round of its repeat. One that has it already is left as it is."""
    canon = run.canon
    with canon.transaction():
        problems = []
        for record in records:
            try:
                with suppress(BadInputError):  # A file that does not parse comes here again once it is mended.
                    _follow(run, canon.fresh(record))
            except ValueError as error:
                text = record.fields["repeat"]
                key = digest(record.id, text)[:16]
                if not canon.state.get(_TOLD, key):
                    canon.state.put(_TOLD, key, True)
                    problems.append(f"{record.path} does not repeat “{shortened(text, 60)}”: {error}.")
        if problems:
            more = [f"Nor do {len(problems) - _MOST_NAMED:,} more."] if len(problems) > _MOST_NAMED else []
            advice = f"{HOW_TO_WRITE}. If that `repeat` is not meant for me, leave it: the Task works as any other."
            canon.conversation.add(
                f"vault:repeats:{run.id}", "alert", "\n".join([*problems[:_MOST_NAMED], *more, advice])
            )


def _follow(run: Run, record: Record) -> None:
    text = record.fields.get("repeat")
    if not text or record.problem or not record.is_open:
        return
    edit, before = _last_edit(run.canon, record)
    since = min(datetime.fromisoformat(edit.at), run.now)  # Not now, or a round since the edit would be lost.
    remind_at = record.fields.get("remind_at", "")
    is_typed = edit.role == OWNER and before.get("repeat") != text
    if is_typed and "repeat" in before and before.get("remind_at") == remind_at:
        remind_at = ""  # It is a round of the rule that was there before.
    # A rule with no hour takes that of the reminder beside which it was typed, but not that of a snooze.
    lends_hour = is_typed and record.fields["status"] != "someday"
    rule = pinned_repeat(text, remind_at if lends_hour else remind_at[:10], run.config, since)
    fields: dict[str, object] = {}
    if not remind_at:
        if next_round(rule, run.config, since) is None:
            raise ValueError("it has no time still to come")
        fields = kept_schedule(record, rule, run.config, since)
    elif not is_self_contained(text, rule, run.config, since):
        fields = {"repeat": repeat_text(rule)}
    change_task(run.canon, record, fields, author=run.author, why="scheduled its repeat")


def _last_edit(canon: Canon, record: Record) -> tuple[Revision, dict[str, Any]]:
    """Return the revision that last changed the repeat or the reminder, and the fields that were there before."""
    revisions = canon.history.newest_first(record.number)
    edit = next(revisions)
    for revision in revisions:
        with suppress(BadInputError):
            fields = describe(record.path, revision.text, Kind.TASK).fields
            if any(fields.get(name) != record.fields.get(name) for name in ("repeat", "remind_at")):
                return edit, fields
            edit = revision
    return edit, {}
