"""What answers say of a person's note."""

from datetime import date

from canon.assertions import Assertions, assertion_remark
from canon.excerpts import Excerpt, of_entry, of_fact
from canon.kinds import as_list, file_stem
from canon.markdown.links import link_targets
from canon.markdown.note import Bullet, Note
from canon.markdown.scanner import BlockKind
from canon.records import Record
from canon.text import one_line
from pulse.language.phrasing import shortened
from pulse.notes.index import entities_named
from pulse.notes.payload import link_name
from pulse.replies.context import ReplyContext
from pulse.tasks.deals import matters_of
from pulse.tasks.facts import OTHER_TOPIC
from pulse.tasks.notices import with_details
from pulse.voice.absences import noted_absences
from pulse.voice.away import Away, away_phrase
from pulse.voice.people import plain_value
from pulse.voice.standing import deal_news, is_settled, on_topic, unnumbered

_FACT_CHARS = 160
_LATEST_ENTRIES = 2
_BOOKKEEPING = ("id", "type", "tags", "aliases", "created", "updated", "created-by", "cssclasses", "last_contact")


def note_of(context: ReplyContext, person: str) -> Record | None:
    notes = entities_named(context.canon, link_name(person), ["person"])
    return next((note for note in notes if not note.problem), None)


def facts_about(context: ReplyContext, record: Record) -> list[str]:
    """Return lines for what matters now, then the note's opening, its other facts and its latest entries."""
    note = Note(context.canon.records.text(record), context.canon.records.location(record.path))
    document = note.document
    opening = [block.text for block in document.blocks if block.kind is BlockKind.PROSE][:1]
    pressing = [bullet for bullet in on_topic(note, "blocker") if not is_settled(bullet, context.today)]
    pressing += on_topic(note, "decision")[:1]
    lasting = [*on_topic(note, "preference"), *on_topic(note, "role")]
    lines = [*absence_lines(context, record), *(_fact(context, record, bullet) for bullet in pressing)]
    matters = {file_stem(matter.path): matter for matter in matters_of(context.canon, record.path, note)}
    for deal, bullet in deal_news(context.canon, record, context.today):
        lines.append(_cited(context, matters[deal], f"{deal}: {_short(bullet.value)}", of_fact(bullet)))
    lines += [*(_fact(context, record, bullet) for bullet in lasting), *map(_short, opening)]
    for key, bullet in note.state.items():
        is_placed = unnumbered(bullet) in ("away", "blocker") or bullet in pressing or bullet in lasting
        if bullet.value and not is_placed and key not in _BOOKKEEPING:
            lines.append(_fact(context, record, bullet))
    for key, value in document.fields.items():
        if key not in (*_BOOKKEEPING, *note.state) and (values := as_list(value)):
            lines.append(f"{key.replace('_', ' ')}: {_short(', '.join(values))}")
    # The other entries tell of Tasks and waits, or of a fact that State has.
    news = [one for one in note.entries if not one.touched and not _is_about_a_task(context, one.summary)]
    for entry in news[:_LATEST_ENTRIES]:
        lines.append(_cited(context, record, _short(entry.summary or entry.title), of_entry(entry)))
    return [f"- {line}" for line in lines]


def absence_lines(context: ReplyContext, record: Record, subject: str = "") -> list[str]:
    """Return a line for each absence that is not over, the earliest first. One with no days is given as written."""
    note, today = Note(context.canon.records.text(record)), context.today
    dated = noted_absences(context.canon, record, context.config.zone)
    current = [key for key, away in dated.items() if away.believed_until >= today or not away.last]
    current.sort(key=lambda key: dated[key].first or date.min)
    lines = [_absence(context, record, dated[key], note.state[key], subject) for key in current]
    undated = (bullet for bullet in on_topic(note, "away") if bullet.key not in dated)
    return lines + [_fact(context, record, bullet) for bullet in undated if not is_settled(bullet, today)]


def _absence(context: ReplyContext, record: Record, away: Away, bullet: Bullet, subject: str) -> str:
    days = f"{subject} {away_phrase(away, context.today)}".removeprefix(" is").strip()
    words = _short(bullet.value.partition(" — ")[2].removesuffix("(tentative)"))
    return _cited(context, record, f"{days}: {words}" if words else days, of_fact(bullet))


def _fact(context: ReplyContext, record: Record, bullet: Bullet) -> str:
    label = "" if bullet.key.startswith(OTHER_TOPIC) else f"{unnumbered(bullet).replace('_', ' ')}: "
    return _cited(context, record, label + _short(bullet.value), of_fact(bullet))


def _cited(context: ReplyContext, record: Record, text: str, claim: Excerpt) -> str:
    day = [context.time_name(claim.day)] if claim.day else []
    agent = Assertions(context.canon.db, record).agent_behind(claim)
    return with_details(text, [*day, *claim.sources[:1], *([assertion_remark(agent)] if agent else [])])


def _is_about_a_task(context: ReplyContext, summary: str) -> bool:
    canon = context.canon
    return any(canon.tasks.in_file(name) or canon.find(f"threads/{name}.md") for name in link_targets(summary))


def _short(text: str) -> str:
    return shortened(one_line(plain_value(text)), _FACT_CHARS)
