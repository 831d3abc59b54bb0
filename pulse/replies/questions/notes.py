"""What answers say of a person's note."""

from canon.kinds import as_list
from canon.markdown.links import link_targets
from canon.markdown.note import Bullet, Note
from canon.markdown.scanner import BlockKind
from canon.records import Record
from canon.text import one_line
from pulse.language.phrasing import shortened
from pulse.notes.index import entities_named
from pulse.notes.payload import link_name
from pulse.replies.context import ReplyContext
from pulse.tasks.facts import OTHER_TOPIC
from pulse.tasks.notices import with_details
from pulse.voice.people import plain_value

_FACT_CHARS = 160
_LATEST_ENTRIES = 2
_BOOKKEEPING = ("id", "type", "tags", "aliases", "created", "updated", "created-by", "cssclasses", "last_contact")


def note_of(context: ReplyContext, person: str) -> Record | None:
    notes = entities_named(context.canon, link_name(person), ["person"])
    return next((note for note in notes if not note.problem), None)


def facts_about(context: ReplyContext, record: Record) -> list[str]:
    """Return a line for the note's opening, each fact of State and of the frontmatter, and the latest news."""
    note = Note(context.canon.records.text(record), context.canon.records.location(record.path))
    document = note.document
    opening = [block.text for block in document.blocks if block.kind is BlockKind.PROSE][:1]
    lines = [_short(text) for text in opening]
    lines += [_fact(context, bullet) for key, bullet in note.state.items() if bullet.value and key not in _BOOKKEEPING]
    for key, value in document.fields.items():
        if key not in (*_BOOKKEEPING, *note.state) and (values := as_list(value)):
            lines.append(f"{key.replace('_', ' ')}: {_short(', '.join(values))}")
    # The other entries tell of Tasks and waits, or of a fact that State has.
    news = [one for one in note.entries if not one.touched and not _is_about_a_task(context, one.summary)]
    for entry in news[:_LATEST_ENTRIES]:
        cited = [context.time_name(entry.day)] if entry.day else []
        lines.append(with_details(_short(entry.summary or entry.title), [*cited, *entry.sources[:1]]))
    return [f"- {line}" for line in lines]


def _fact(context: ReplyContext, bullet: Bullet) -> str:
    cited = [context.time_name(bullet.day)] if bullet.day else []
    label = "" if bullet.key.startswith(OTHER_TOPIC) else f"{bullet.key.replace('_', ' ')}: "
    return with_details(label + _short(bullet.value), [*cited, *bullet.sources[:1]])


def _is_about_a_task(context: ReplyContext, summary: str) -> bool:
    canon = context.canon
    return any(canon.tasks.in_file(name) or canon.find(f"threads/{name}.md") for name in link_targets(summary))


def _short(text: str) -> str:
    return shortened(one_line(plain_value(text)), _FACT_CHARS)
