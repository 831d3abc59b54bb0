"""The repairs that keep a note true as time passes. Each is decided from the note, and says why."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from canon.kinds import current_values, file_stem
from canon.markdown.note import Bullet, Edit, LogEntry, Note, key_name, mirror
from pulse.notes import provenance, shape
from pulse.notes.index import Known, unlinked, wikilinks
from pulse.notes.lint import unpromoted
from pulse.notes.loops import Loop, day_meant, has_passed, meetings, open_loops, own_source, proof_of, roll
from pulse.notes.payload import Payload, as_line
from pulse.notes.shape import Fix, Mended
from pulse.notes.writer import written

_PLANNED = re.compile(r"(?<![a-z])(?:(scheduled)|confirmed)(?![a-z])", re.IGNORECASE)
_STAGE = re.compile(r"(?<![\w-])\d\d?-(?!(?:day|week|month|year)s?\b)[a-z][\w-]*", re.IGNORECASE)
_TENTATIVE = re.compile(r"\b(?:not|to be|if|once) confirmed", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What grooming knows besides the note."""

    path: str
    today: date
    known: Known = field(default_factory=dict)
    upgrade: provenance.Upgrade = lambda source, day: None
    loops: Sequence[Loop] = ()
    """Open Tasks about this entity."""


def groomed(text: str, around: Surroundings) -> Mended:
    """Raises BadInputError, with a clause, for a note that cannot be read. Later repairs build on earlier ones."""
    mended = Mended(shape.read_note(text))
    mended.apply("needs-upgrade", provenance.upgraded(mended.note, around.upgrade))
    mended.apply("double-src", provenance.collapsed(mended.note))
    mended.apply("log-sources", provenance.sourced_entries(mended.note, around.path))
    mended.apply("state-sources", provenance.sourced_bullets(mended.note, around.path))
    mended.apply("unpromoted", _promoted(mended.note))
    for key in _were_held(mended.note, around.today):
        mended.apply("completed", _completed(mended.note, key))
    _sync(mended)
    _renew_next_action(mended, around)
    if moved := roll(mended.note, around.today):
        payload = moved.payload(around.today)
        mended.become(written(mended.text, payload, path=around.path), "follow-up", payload.summary)
    mended.apply("mentions", _mentions(mended.note, around))
    return mended


def _sync(mended: Mended) -> None:
    for key in shape.drifted(mended.note):
        reason = f"The frontmatter's `{key}` follows State, which says “{mirror(mended.note.state[key].value)}”."
        mended.become(shape.with_mirrors(mended.note, [key]).text, "frontmatter", reason)


def _promoted(note: Note) -> Iterator[Fix]:
    lines = {
        key: shape.bullet_line(key, value, entry.sources[:2], entry.day, shape.score_part(entry.scores[key][0]))
        for key, entry in unpromoted(note).items()
        if entry.sources and (value := _value_in(note, entry, key))
    }
    if lines and note.named("state"):
        edits = shape.new_bullets(note, list(lines.values()))
        yield f"The Log routed {', '.join(lines)} to State, which lacked it.", edits


def _value_in(note: Note, entry: LogEntry, key: str) -> str:
    """An entry keeps a fact's score and not its value. The summary stands in, except where code reads the value."""
    stated = re.search(rf"(?:^|[;.] ){re.escape(key)}: ([^;]+)", entry.summary)
    guess = {
        "last_contact": entry.day,
        "follow_up": day_meant(entry.summary, entry.day),
        "stage": next(iter(_STAGE.findall(f"{entry.title} {entry.summary}")[-1:]), None),
    }.get(key, entry.summary or entry.title)
    return as_line(entry.field(key) or (stated and stated[1]) or current_values(note).get(key) or str(guess or ""))


def _were_held(note: Note, today: date) -> list[str]:
    planned = ((day, one) for day, one in meetings(note) if _PLANNED.search(f"{one.key} {one.value}"))
    past = (one for day, one in planned if (day or date.min) < today and not _TENTATIVE.search(one.value))
    return [meeting.key for meeting in past if proof_of(note, meeting)]


def _completed(note: Note, key: str) -> Iterator[Fix]:
    if (meeting := note.state.get(key)) and (proof := proof_of(note, meeting)):
        yield f"The entry of {proof.day} shows that `{key}` took place.", _as_held(note, meeting, proof)


def _as_held(note: Note, meeting: Bullet, proof: LogEntry) -> list[Edit]:
    label, value = (
        _PLANNED.sub(lambda word: "completed" if word[1] else "conducted", text)
        for text in (meeting.label, meeting.value)
    )
    key = key_name(label)
    line = shape.bullet_line(label, value, proof.sources[:2], proof.day, shape.score_part(meeting.score))
    scores: shape.Scores = {meeting.key: (None, shape.DELETED)} | {key: (meeting.score, "state_log")}
    edits = shape.entry_fields(note, proof, shape.fact_fields(proof, scores))
    held = note.state.get(key, meeting)
    if held is not meeting:
        edits.append(shape.rewritten(note, meeting, ""))
    overtaken = held is not meeting and (held.day or date.min) >= (proof.day or date.min)
    return edits if overtaken else [*edits, shape.rewritten(note, held, line)]


def _renew_next_action(mended: Mended, around: Surroundings) -> None:
    note, action = mended.note, mended.note.state.get("next_action")
    loops = [loop for loop in (*open_loops(note), *around.loops) if loop.sources]
    if not action or not has_passed(action, around.today) or not loops:
        return
    loop = max(loops, key=lambda one: one.day or date.min)
    if as_line(loop.text) == action.value:
        return
    line = shape.bullet_line(action.label, as_line(loop.text), loop.sources[:2], loop.day)
    reason = f"Replaced next_action “{action.value[:500]}”, whose date had passed, with the latest open loop."
    record = Payload(date=around.today, title="Next action renewed", src=own_source(around.today), summary=reason)
    renewed = note.edited([shape.rewritten(note, action, line)])
    mended.become(written(str(renewed), record, path=around.path), "stale-next-action", reason)


def _mentions(note: Note, around: Surroundings) -> Iterator[Fix]:
    for entry in note.entries:
        if missing := wikilinks(unlinked(entry.summary, entry.mentions, around.known, file_stem(around.path))):
            fields = {"mentions": shape.joined(entry.field("mentions"), ", ", missing)}
            yield f"The summary of {entry.day or entry.title} names {missing}.", shape.entry_fields(note, entry, fields)
