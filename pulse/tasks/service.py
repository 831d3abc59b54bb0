"""Creates and changes Tasks, for evidence, replies, commands, the board, hands and agents alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime

from adapters.sources.items import digest
from canon.dates import first_day
from canon.errors import BadInputError
from canon.history import FOLLOWED
from canon.kinds import TERMINAL, Kind, as_list, file_stem, read_actor, read_status
from canon.markdown.document import Document
from canon.markdown.links import link_targets
from canon.records import Record
from canon.store import Canon, Change
from canon.tasks import Task
from canon.text import escape, one_line, slug, unescape
from pulse.errors import UsageError
from pulse.run import Run

_MAX_TITLE_CHARS = 500
_LOG_SEPARATOR = " · "


def free_id(canon: Canon, kind: Kind, folder: str, title: str, origin: str) -> str:
    """Return an unused id: the title's words, and four digits from the origin, so that a replay picks the same."""
    attempt = 0
    while True:
        record_id = f"{slug(title, 44) or kind}-{digest(origin, title, attempt)[:4]}"
        if not canon.records.named(kind, record_id) and not canon.records.at(f"{folder}/{record_id}.md"):
            return record_id
        attempt += 1


def new_task(
    canon: Canon, title: str, fields: Mapping[str, object], *, origin: str, today: date
) -> tuple[str, Document]:
    """Return the path and the text of a Task, for a caller that commits it together with other changes."""
    task_id = free_id(canon, Kind.TASK, "tasks", title, origin)
    head = {"id": task_id, "type": "task", "status": "todo", "next_actor": "owner"}
    return f"tasks/{task_id}.md", Document.new({**head, **fields, "created": today}, title)


def create_task(
    canon: Canon,
    title: str,
    fields: Mapping[str, object],
    *,
    origin: str,
    today: date,
    log: str | None = None,
    author: str,
    why: str,
) -> Task:
    with canon.transaction():
        path, document = new_task(canon, title, fields, origin=origin, today=today)
        [record] = canon.commit([Change(path, 0, revised(document, {}, log=log).text)], author=author, why=why)
    return Task.of(canon.records.numbered(record.number))


def create_work_thread(run: Run, title: str, fields: dict[str, object], origin: str, log: str | None = None) -> Record:
    thread_id = free_id(run.canon, Kind.WORK_THREAD, "threads", title, origin)
    document = Document.new({"id": thread_id, "type": "workthread", **fields, "created": run.today}, title)
    change = Change(f"threads/{thread_id}.md", 0, revised(document, {}, log=log).text)
    return run.canon.commit([change], author=run.author, why="started")[0]


def revised(
    task: Document, fields: Mapping[str, object], *, title: str | None = None, log: str | None = None
) -> Document:
    """Return a Task's or a wait's text with a change and all that goes with it. None takes a field off."""
    old = task.fields
    changes = dict(fields)
    if title is not None:
        if old.get("next_action") == task.title:
            changes.setdefault("next_action", title)
        task = task.with_title(title)
    # With its reminder gone, nothing else would end a snooze.
    if old.get("snoozed") and any(name in changes and not changes[name] for name in ("remind_at", "snoozed")):
        changes.setdefault("snoozed", None)
        if old.get("status") == "someday" and old["snoozed"] in ("todo", "doing", "waiting"):
            changes.setdefault("status", old["snoozed"])
    status = changes.get("status")
    if status:
        changes.setdefault("started_by", None)
    if status and status not in TERMINAL:
        changes.setdefault("resolution", None)
        if old.get("snoozed") and status != "someday":
            changes = {"snoozed": None, "remind_at": None, **changes}
    task = task.with_fields(changes)
    return task.with_bullet("Log", log) if log else task


def change_task(
    canon: Canon, record: Record, fields: Mapping[str, object], *, title: str | None = None, author: str, why: str
) -> Record:
    """Commit a change to a Task or a wait, decided from its file as it is now."""
    return edit_task(canon, record, lambda task: revised(task, fields, title=title), author=author, why=why)


def edit_task(canon: Canon, record: Record, decide: Callable[[Document], Document], *, author: str, why: str) -> Record:
    """Edit a Task as `Canon.edit` does, and update its WorkThread. `decide` sets fields through `revised`."""
    with canon.transaction():
        record = canon.edit(record, decide, author=author, why=why)
        follow_work_threads(canon, [record], author)
    return canon.records.numbered(record.number)


def commit_tasks(canon: Canon, changes: Sequence[Change], *, author: str, why: str) -> list[Record]:
    """Commit changes as `Canon.commit` does, and update the WorkThreads of any Tasks among them."""
    with canon.transaction():
        records = canon.commit(changes, author=author, why=why)
        follow_work_threads(canon, records, author)
    return [canon.records.numbered(record.number) for record in records]


def follow_work_threads(canon: Canon, records: Iterable[Record], author: str) -> None:
    """Bring up to date the WorkThreads that list any of these Tasks."""
    for record in records:
        thread = work_thread_of(canon, record)
        if thread and record.id in [task.id for task in _linked_tasks(canon, thread.fields.get("tasks", ()))]:
            with suppress(BadInputError):  # A file that does not parse is left alone.
                add_to_work_thread(canon, thread, [], author)


def work_thread_of(canon: Canon, task: Record) -> Record | None:
    """Return a Task's WorkThread, unless that is gone or was closed for a reason of its own."""
    name = task.fields.get("work_thread")
    thread = canon.records.named(Kind.WORK_THREAD, name) if name else None
    if thread is None or thread.missing_since:
        return None
    return thread if thread.is_open or _was_derived(canon, thread, "status") else None


def add_to_work_thread(canon: Canon, thread: Record, members: Sequence[Task], author: str) -> Record:
    """List more Tasks on a WorkThread, and derive its status from all of them. Words that the owner wrote stay."""

    def extend(document: Document) -> Document:
        fields = document.fields
        links = [*as_list(fields.get("tasks")), *(f"[[{file_stem(task.record.path)}]]" for task in members)]
        people = [*as_list(fields.get("people")), *(task.person for task in members if task.person)]
        tasks = sorted(_linked_tasks(canon, links), key=lambda task: task.due_day or date.max)
        still_open = [task for task in tasks if task.is_open]
        summaries = [f"{count} of its {len(links)} Tasks open" for count in range(len(tasks) + 1)]
        # A rebuilt home has no history, and knows its own words only by being able to derive them.
        derivable = [None, "", *summaries, *(task.title for task in tasks)]
        derived = {"summary": summaries[len(still_open)], "next_move": still_open[0].title if still_open else None}
        changes: dict[str, object] = {}
        if bool(still_open) != thread.is_open:
            changes["status"] = "doing" if still_open else "done"
        for name, value in derived.items():
            if fields.get(name) in derivable or _was_derived(canon, thread, name):
                changes[name] = value
        return document.with_fields({**changes, "people": list(dict.fromkeys(people)) or None, "tasks": links})

    return canon.edit(thread, extend, author=author, why=FOLLOWED)


def log_line(moment: datetime, what: str, *details: str) -> str:
    """Return a line of a Task's Log: when, what happened, and details such as the source."""
    return _LOG_SEPARATOR.join([f"{moment:%Y-%m-%d %H:%M}", escape(what), *details])


def logged_event(task: Document, ref: str) -> str | None:
    """Return what a Task's Log last says happened on the evidence of a source reference."""
    lines = [line.text.split(_LOG_SEPARATOR) for line in task.bullets("Log") if f"`{ref}`" in line.text]
    return lines[-1][1] if lines and len(lines[-1]) > 2 else None


def logged_events(task: Document) -> list[tuple[date, str]]:
    """Return the day and the words of each dated line of a Task's Log, oldest first."""
    lines = (line.text.split(_LOG_SEPARATOR) for line in task.bullets("Log"))
    return [(day, unescape(parts[1])) for parts in lines if len(parts) > 1 and (day := first_day(parts[0]))]


def read_title(typed: str) -> str:
    title = one_line(typed)
    if not 0 < len(title) <= _MAX_TITLE_CHARS:
        raise UsageError(f"A title needs 1 to {_MAX_TITLE_CHARS} characters. Longer notes go in the Task's file.")
    return title


def read_fields(typed: Mapping[str, str | None], now: datetime, label: Callable[[str], str] = str) -> dict[str, object]:
    """Turn typed values into frontmatter. One that is None was not given, and one that is empty takes its key off."""
    fields = {}
    for name, text in typed.items():
        if text is not None:
            try:
                fields[name] = _read_field(name, one_line(text), now)
            except (ValueError, OverflowError) as error:
                raise UsageError(f"{label(name)}: {error}.") from None
    return fields


def _linked_tasks(canon: Canon, links: Iterable[str]) -> list[Task]:
    """Return the Tasks that links name: by their file or, once that is renamed, by their id."""
    found: list[Task] = []
    for link in links:
        name = next(iter(link_targets(link)), link)
        found += canon.tasks.in_file(name) or filter(None, [canon.tasks.named(name)])
    return found


def _was_derived(canon: Canon, thread: Record, name: str) -> bool:
    """Whether a field of a WorkThread was last set from its Tasks."""
    setter, value = None, None
    for revision in canon.history.newest_first(thread.number):
        with suppress(BadInputError):
            earlier = Document(revision.text).fields.get(name)
            if setter and earlier != value:
                return setter.why == FOLLOWED
            setter, value = revision, earlier
    return setter is not None and value is not None and setter.why == FOLLOWED


def _read_field(name: str, text: str, now: datetime) -> object:
    if name == "status":
        return read_status(text)
    if name == "next_actor":
        return read_actor(text)
    if name in ("due", "remind_at"):
        from pulse.language.when import read_time, stored_time  # An idle wake need not load it.

        return None if text.lower() in ("", "none") else stored_time(read_time(text, now))
    if name == "repeat" and text.lower() == "none":
        return None
    return text or None
