"""Tells the owner what a sync tool or git has done to the vault: copies, conflicts, older texts and missing files."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from canon.copies import comparable, path_key
from canon.errors import BadInputError, ConflictError
from canon.history import OWNER, PUT_BACK, Revision
from canon.kinds import FILE_GONE, GONE_MARKER, NOW, OBLIGATION_KINDS, Kind, describe
from canon.markdown.document import Document
from canon.markdown.scanner import conflict_start
from canon.missing import DELETED
from canon.records import Record
from canon.state import Space
from canon.store import Change
from canon.sync import EDITED, OLDER, RENAMED, SkippedFiles
from pulse.run import Run
from pulse.tasks.service import commit_tasks

_TOLD = Space("copies told", bool)
"""By a digest of its path, each copy that the owner knows of, for as long as it is there."""
_TOLD_THROUGH = Space("vault news", int)
_NAMED_FIRST = 5
_IMPORTED = (EDITED, RENAMED)
_STATUS_LINE = re.compile(r"""["']?status\b""", re.IGNORECASE)


def tell_vault_news(run: Run, skipped: SkippedFiles) -> None:
    """Say what is new since the last wake. `skipped` is what `canon.sync()` has just returned."""
    canon = run.canon
    _tell_copies(run, skipped.copies)
    # A wake that was killed may have told of more than the last one that finished.
    since = max(canon.wakes.last_seq(), canon.state.get(_TOLD_THROUGH, "seq") or 0)
    if canon.index.has_revision_outside_wakes(since):
        _tell_revisions(run, since)
    _keep_evidence_keys(run)


def _tell_revisions(run: Run, since: int) -> None:
    canon = run.canon
    conflicts = [record for record in canon.index.edited_to_hold(since, "<<<<<<< ") if _has_new_conflict(run, record)]
    older = canon.index.revised_since(since, OLDER)
    dropped = [record for record in canon.index.revised_since(since, DELETED) if record.missing_since]
    edited = canon.index.open_tasks_revised_since(since, _IMPORTED)
    reopened = [line for record, first in edited if (line := _reopening(run, record, first))]
    if conflicts or older or dropped or reopened:
        with canon.transaction():
            _tell_conflicts(run, conflicts)
            _say(run, "older", [line for record in older for line in _deal_with_older(run, record)])
            _say(run, "reopened", reopened)
            _tell_dropped(run, dropped)
            canon.state.put(_TOLD_THROUGH, "seq", canon.db.seq)


def _tell_copies(run: Run, copies: Mapping[str, str]) -> None:
    state = run.canon.state
    paths = {path_key(path): path for path in sorted(copies)}
    told = state.all(_TOLD)
    if told.keys() == paths.keys():
        return
    new = [f"{path} is ignored: {copies[path]}." for key, path in paths.items() if key not in told]
    with run.canon.db.transaction():
        for key in told.keys() ^ paths.keys():
            state.put(_TOLD, key, key in paths or None)
        _say(run, "copies", new, "Take what you want from a copy, then delete it.")


def _tell_conflicts(run: Run, records: Sequence[Record]) -> None:
    lines = [f"{record.path} holds git's conflict markers." for record in records]
    _say(run, "conflicts", lines, "Keep the lines that you want, and delete the markers.")


def _has_new_conflict(run: Run, record: Record) -> bool:
    before, now = (run.canon.records.text(record, record.revision - back) for back in (1, 0))
    return record.kind is not Kind.NOW and conflict_start(now) is not None and conflict_start(before) is None


def _deal_with_older(run: Run, record: Record) -> Iterator[str]:
    """Put back what an older copy took away, if that copy is surely not the owner's doing. Yield what to tell them."""
    history = run.canon.history.of(record.number)
    older = next(revision for revision in reversed(history) if revision.why == OLDER)
    earlier = [revision for revision in history if revision.revision < older.revision and revision.why != DELETED]
    newer = next(revision for revision in reversed(earlier) if revision.why != OLDER)
    later = [comparable(revision.text) for revision in history if revision.revision > older.revision]
    if record.missing_since or comparable(newer.text) in later or conflict_start(newer.text) is not None:
        return
    name = f"{record.path} (“{record.title}”)" if record.kind in OBLIGATION_KINDS else record.path
    is_insisted_on = any(revision.why == OLDER and revision.text == older.text for revision in earlier)
    if older is history[-1] and not is_insisted_on and _is_stale(run, record, newer):
        with suppress(BadInputError, ConflictError):
            change = Change(record.path, record.revision, newer.text)
            commit_tasks(run.canon, [change], author=run.author, why=PUT_BACK)
            yield f"An older copy replaced {name}, so I wrote the newer text again. Put back once more, it stays."
            return
    if record.kind in (Kind.MIND, Kind.DIRECTION):  # Deleting the last line is how the owner takes it back.
        return
    is_reopened = record.kind is Kind.TASK and record.is_open and not _was_open(record, newer)
    change_of_status = " and is open again" if is_reopened else ""
    yield f"{name} is back at an earlier text{change_of_status}. {_way_back(record, newer, is_reopened=is_reopened)}"


def _reopening(run: Run, record: Record, first: int) -> str | None:
    """Return what to tell the owner if a file has reopened its Task in revision `first` or later."""
    revisions = run.canon.history.newest_first(record.number)
    sound = ((revision, fields) for revision in revisions if (fields := _fields(record, revision)))
    pairs = pairwise(sound)
    for (after, _), (closed, fields) in pairs:
        if after.revision < first:
            return None
        if replace(record, fields=fields).is_open:
            continue
        if after.why not in _IMPORTED or fields.get("resolution") == FILE_GONE:
            return None
        before = next((revision for _, (revision, _) in pairs if _was_open(record, revision)), closed)
        if _is_edit_of(after, closed, before):
            return None
        news = f"{record.path} (“{record.title}”) is open again, by an edit that may have been made to an older copy."
        return f"{news} {_way_back(record, closed, is_reopened=True)}"
    return None


def _is_edit_of(edit: Revision, closed: Revision, before: Revision) -> bool:
    """Whether an edit was plainly made to the closed text: it has lines that came with the close, or is the same."""
    edit_lines, closed_lines, open_lines = map(_lines_but_status, (edit, closed, before))
    return edit_lines == closed_lines or bool(edit_lines & (closed_lines - open_lines))


def _lines_but_status(revision: Revision) -> set[str]:
    lines = map(str.strip, comparable(revision.text).splitlines())
    return {line for line in lines if line and not _STATUS_LINE.match(line)}


def _way_back(record: Record, replaced: Revision, *, is_reopened: bool) -> str:
    close = f"`pulse task done {shlex.quote(record.id)}` closes it, and " if is_reopened else ""
    show = f"`pulse get {shlex.quote(record.path)} --revision {replaced.revision}` prints what it replaced"
    return f"If that was not you, {close}{show}."


def _is_stale(run: Run, record: Record, newer: Revision) -> bool:
    """Whether a file is an old copy for sure. Without such proof, the owner may have taken a change back by hand."""
    cited = set(_fields(record, newer).get("evidence_keys", ()))
    if cited - set(record.fields.get("evidence_keys", ())) and newer.author != OWNER:
        return True
    return run.canon.vault.was_saved_before(record.path, datetime.fromisoformat(newer.at))


def _was_open(record: Record, revision: Revision) -> bool:
    return replace(record, fields=_fields(record, revision)).is_open


def _fields(record: Record, revision: Revision) -> dict[str, Any]:
    try:
        return describe(record.path, revision.text, record.kind).fields
    except BadInputError:
        return {}


def _tell_dropped(run: Run, records: Sequence[Record]) -> None:
    lines = [f"I dropped “{record.title}”, because {record.path} has been gone for a day." for record in records]
    task_id = shlex.quote(records[0].id) if len(records) == 1 else "ID"
    advice = f"A Task comes back with its file, or with `pulse task update {task_id} --status todo`."
    _say(run, "dropped", lines, advice)


def _keep_evidence_keys(run: Run) -> None:
    """Note in NOW.md which messages a deleted file cited, for as long as a new database would read them again."""
    canon = run.canon
    look_back = timedelta(days=run.config.wake.stale_days + 1)
    markers = {}
    for record in canon.index.gone_since(run.now - look_back):
        if record.kind is Kind.WORK_THREAD or not record.is_open:
            for key in record.fields.get("evidence_keys", ()):
                entry = canon.ledger.get(key)
                sent = datetime.fromisoformat(entry.at if entry else record.missing_since or "")
                markers[GONE_MARKER + key] = str((sent + look_back).date())
    holder = canon.find(NOW) if markers else None
    text = canon.records.text(holder) if holder else ""
    # Saved by Pulse, a line that the owner typed in the block would pass for Pulse's own. The next wake adds the keys.
    if holder is None or text != canon.history.last_text_by_pulse(holder.number):
        return
    kept = holder.fields.get("markers", {})
    if new := {name: until for name, until in markers.items() if name not in kept and until >= str(run.today)}:
        with suppress(BadInputError, ConflictError):
            marked = Document(text).with_fields({"markers": kept | new})
            canon.commit([Change(NOW, holder.revision, marked.text)], author=run.author, why="oriented")


def _say(run: Run, subject: str, lines: Sequence[str], advice: str = "") -> None:
    """Say all lines in one message. A push cuts a long one short, and `pulse chat` has the rest."""
    if lines:
        text = "\n".join(filter(None, [*lines[:_NAMED_FIRST], advice, *lines[_NAMED_FIRST:]]))
        run.canon.conversation.add(f"vault:{subject}:{run.id}", "alert", text)
