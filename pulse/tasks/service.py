"""How a Task's file is written, for the wake, the owner's commands and agents alike."""

from collections.abc import Callable, Mapping
from datetime import date, datetime

from adapters.sources.items import digest
from canon.dates import parse_written_date
from canon.kinds import Kind, read_actor, read_status
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.tasks import Task
from canon.text import one_line, slug
from pulse.errors import UsageError

MAX_TITLE_CHARS = 500
_CLEAR = ("", "none")


def free_id(canon: Canon, kind: Kind, folder: str, title: str, origin: str) -> str:
    """The title's words and four digits that follow from the origin, so that a replay picks the same."""
    attempt = 0
    while True:
        record_id = f"{slug(title, 44) or kind}-{digest(origin, title, attempt)[:4]}"
        if not canon.records.named(kind, record_id) and not canon.records.at(f"{folder}/{record_id}.md"):
            return record_id
        attempt += 1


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
        task_id = free_id(canon, Kind.TASK, "tasks", title, origin)
        head = {"id": task_id, "type": "task", "status": "todo", "next_actor": "owner"}
        document = Document.new({**head, **fields, "created": today}, title)
        text = (document.with_bullet("Log", log) if log else document).text
        [record] = canon.commit([Change(f"tasks/{task_id}.md", 0, text)], author=author, why=why)
    return Task.of(canon.records.numbered(record.number))


def read_title(typed: str) -> str:
    if not 0 < len(title := one_line(typed)) <= MAX_TITLE_CHARS:
        raise UsageError(f"A title needs 1 to {MAX_TITLE_CHARS} characters. Longer notes go in the Task's file.")
    return title


def read_fields(typed: Mapping[str, str | None], today: date, label: Callable[[str], str] = str) -> dict[str, object]:
    """Frontmatter from typed values. One that is None was not given, and one that is empty takes its key off."""

    def moment(text: str) -> date | str | None:
        from pulse.language.when import parse_day

        if text.lower() in _CLEAR:
            return None
        found = parse_day(text, today) or parse_written_date(text)
        return found.isoformat(timespec="minutes") if isinstance(found, datetime) else found

    readers: dict[str, Callable[[str], object]] = {
        "status": read_status,
        "next_actor": read_actor,
        "due": moment,
        "remind_at": moment,
    }
    fields = {}
    for name, text in typed.items():
        if text is not None:
            try:
                fields[name] = readers.get(name, lambda line: line or None)(one_line(text))
            except ValueError as error:
                raise UsageError(f"{label(name)}: {error}.") from None
    return fields | ({"started_by": None} if fields.get("status") else {})
