"""The repairs that keep a note sourced, and true as time passes. Each is decided from the note, and says why."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from canon.dates import DATE, first_day
from canon.kinds import current_values, field_text, file_stem
from canon.markdown.note import (
    SCORE,
    UNSOURCED_KEYS,
    Bullet,
    Edit,
    LogEntry,
    Note,
    cited,
    key_name,
    mirror,
    sources_in,
    without_sources,
)
from pulse.notes import shape
from pulse.notes.index import KnownNames, missing_mentions, wikilinks
from pulse.notes.lint import has_double_source, unpromoted_facts
from pulse.notes.loops import (
    OpenLoop,
    day_meant,
    has_passed,
    open_loops,
    own_source,
    planned_meetings,
    proof_of,
    roll_follow_up,
)
from pulse.notes.payload import Payload, as_line
from pulse.notes.provenance import NEEDS_UPGRADE, logged_days, placeholders, why_placeholder
from pulse.notes.shape import Fix, RepairedNote
from pulse.notes.writer import with_payload

_PLANNED = re.compile(r"(?<![a-z])(?:(scheduled)|confirmed)(?![a-z])", re.IGNORECASE)
_STAGE = re.compile(r"(?<![\w-])\d\d?-(?!(?:day|week|month|year)s?\b)[a-z][\w-]*", re.IGNORECASE)
_TENTATIVE = re.compile(r"\b(?:not|to be|if|once) confirmed", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class GroomContext:
    """What grooming knows besides the note."""

    path: str
    today: date
    known: KnownNames = field(default_factory=dict)
    upgrade: Callable[[str, date | None], str | None] = lambda source, day: None
    """Returns the one message that a placeholder, cited on that day, can mean."""
    loops: Sequence[OpenLoop] = ()
    """Open Tasks about this entity."""


def groomed(text: str, context: GroomContext) -> RepairedNote:
    """Repair a note, each rule building on the last. Raises BadInputError, with a clause, if it cannot be read."""
    mended = RepairedNote(shape.read_note(text))
    mended.apply("needs-upgrade", _upgrade_placeholders(mended.note, context))
    mended.apply("double-src", _keep_newest_source(mended.note))
    mended.apply("log-sources", _source_entries(mended.note, context.path))
    mended.apply("state-sources", _source_bullets(mended.note, context.path))
    mended.apply("unpromoted", _promote_facts(mended.note))
    for day, meeting in planned_meetings(mended.note):
        is_firm = _PLANNED.search(f"{meeting.key} {meeting.value}") and not _TENTATIVE.search(meeting.value)
        if is_firm and (day or date.min) < context.today:
            mended.apply("completed", _complete_meeting(mended.note, meeting.key))
    for key in shape.drifted_keys(mended.note):
        reason = f"The frontmatter's `{key}` follows State, which says “{mirror(mended.note.state[key].value)}”."
        mended.rewrite("frontmatter", reason, shape.with_mirrors(mended.note, [key]).text)
    _renew_next_action(mended, context)
    if rolled := roll_follow_up(mended.note, context.today):
        payload = rolled.payload(context.today)
        mended.rewrite("follow-up", payload.summary, with_payload(mended.text, payload, path=context.path))
    mended.apply("mentions", _add_mentions(mended.note, context))
    return mended


def _upgrade_placeholders(note: Note, context: GroomContext) -> Iterator[Fix]:
    by_bullet: dict[Bullet, dict[str, str]] = {}
    for bullet, source, day in placeholders(note):
        if real := context.upgrade(source, day):
            by_bullet.setdefault(bullet, {})[source] = real
    for bullet, upgrades in by_bullet.items():
        lines = [note.line(number).replace(f" · {NEEDS_UPGRADE}", "") for number in range(bullet.start, bullet.end)]
        for source, real in upgrades.items():
            whole = re.compile(rf"`{re.escape(source)}`|(?<![^\s:]){re.escape(source)}(?![^\s,;)])")
            lines = [f"`{real}`".join(whole.split(line)) for line in lines]
        reason = " ".join(f"`{real}` is the only message that fits `{source}`." for source, real in upgrades.items())
        yield reason, [Edit(bullet.start, bullet.end, lines)]


def _keep_newest_source(note: Note) -> Iterator[Fix]:
    logged = logged_days(note)
    for bullet in filter(has_double_source, note.bullets):
        real = []
        for citation in bullet.citations:
            rest = without_sources(citation)
            sources = (source for source in sources_in(citation) if not why_placeholder(source))
            real += [(first_day(rest) or logged.get(source), source, SCORE.search(rest)) for source in sources]
        if real:
            day, source, score = max(reversed(real), key=lambda candidate: candidate[0] or date.min)
            score_part = score[0] if score else shape.score_part(bullet.score)
            line = shape.bullet_line(bullet.label, bullet.value, (source,), day, score_part, *_remarks(bullet))
            yield f"`{source}` is the newest real source of `{bullet.key}`.", [shape.replace_bullet(note, bullet, line)]


def _remarks(bullet: Bullet) -> list[str]:
    """Return what a bullet's citations say besides sources, dates and scores."""
    parts = (part.strip() for citation in bullet.citations for part in without_sources(citation).split("·"))
    kept = (part for part in parts if part.strip(" +()") and part != NEEDS_UPGRADE)
    return list(dict.fromkeys(part for part in kept if not re.fullmatch(DATE, part) and not SCORE.fullmatch(part)))


def _source_entries(note: Note, path: str) -> Iterator[Fix]:
    for entry in note.entries:
        if entry.day and not entry.field("src"):
            sources = sources_in(entry.field("source"))[:2] or (_heading_uri(path, f"{entry.day} {entry.title}"),)
            edits = shape.set_entry_fields(note, entry, {"src": cited(sources)})
            below = entry.start + 1
            if below < entry.end and note.lines[below][0].isalnum() and "src" not in entry.items:
                edits.append(Edit(below, below, [""]))  # Or the prose would display as part of the bullet.
            yield f"The entry of {entry.day} had no `src:`, and now cites {cited(sources)}.", edits


def _source_bullets(note: Note, path: str) -> Iterator[Fix]:
    """Give a source to each bullet without one. A `src:` in words is left for the owner, who knows what they mean."""
    newest_first = sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True)
    last_touched_by = {key: entry for entry in reversed(newest_first) if entry.sources for key in entry.touched}
    fields = note.document.fields
    declared = sources_in(" ".join(field_text(fields.get(key)) for key in ("src", "source", "source_uri")))
    for bullet in note.bullets:
        if bullet.key in UNSOURCED_KEYS or "".join(bullet.citations).strip():
            continue
        if entry := last_touched_by.get(bullet.key):
            line = shape.bullet_line(bullet.label, bullet.value, entry.sources[:2], entry.day)
            reason = f"`{bullet.key}` takes the source of the Log entry that touched it."
        else:
            line = shape.bullet_line(bullet.label, bullet.value, declared[:1] or (_heading_uri(path, "State"),), None)
            reason = f"`{bullet.key}` takes the source of the note, since no Log entry touched it."
        yield reason, [shape.replace_bullet(note, bullet, line)]


def _heading_uri(path: str, heading: str) -> str:
    return f"obsidian://{path.removesuffix('.md')}#{heading.strip()}".replace("`", "%60").replace(" ", "%20")


def _promote_facts(note: Note) -> Iterator[Fix]:
    promoted = {}
    for key, entry in unpromoted_facts(note).items():
        value = _logged_value(note, entry, key)
        if value and entry.sources:
            score, _ = entry.scores[key]
            promoted[key] = shape.bullet_line(key, value, entry.sources[:2], entry.day, shape.score_part(score))
    if promoted and note.named("state"):
        edits = shape.new_bullets(note, list(promoted.values()))
        yield f"The Log routed {', '.join(promoted)} to State, which lacked it.", edits


def _logged_value(note: Note, entry: LogEntry, key: str) -> str:
    """Find the value of a fact that an entry only scores. The summary stands in, except where code reads the value."""
    stated = re.findall(rf"(?:^|[;.] ){re.escape(key)}: ([^;]+)", entry.summary)
    guess = {
        "last_contact": entry.day,
        "follow_up": day_meant(entry.summary, entry.day),
        "stage": next(reversed(_STAGE.findall(f"{entry.title} {entry.summary}")), None),
    }.get(key, entry.summary or entry.title)
    return as_line(entry.field(key) or next(iter(stated), "") or current_values(note).get(key) or str(guess or ""))


def _complete_meeting(note: Note, key: str) -> Iterator[Fix]:
    """Reword a planned meeting as held, if the Log shows that it was. That may change its key."""
    if not (meeting := note.state.get(key)) or not (proof := proof_of(note, meeting)):
        return
    label = _as_held(meeting.label)
    scores: shape.Scores = {key: (None, shape.DELETED), key_name(label): (meeting.score, "state_log")}
    edits = shape.set_entry_fields(note, proof, shape.fact_fields(proof, scores))
    held = note.state.get(key_name(label), meeting)
    if held is not meeting:
        edits.append(shape.replace_bullet(note, meeting, ""))
    if held is meeting or (held.day or date.min) < (proof.day or date.min):
        score = shape.score_part(meeting.score)
        line = shape.bullet_line(label, _as_held(meeting.value), proof.sources[:2], proof.day, score)
        edits.append(shape.replace_bullet(note, held, line))
    yield f"The entry of {proof.day} shows that `{key}` took place.", edits


def _as_held(text: str) -> str:
    return _PLANNED.sub(lambda word: "completed" if word[1] else "conducted", text)


def _renew_next_action(mended: RepairedNote, context: GroomContext) -> None:
    action = mended.note.state.get("next_action")
    loops = [loop for loop in (*open_loops(mended.note), *context.loops) if loop.sources]
    if not action or not has_passed(action, context.today) or not loops:
        return
    latest = max(loops, key=lambda loop: loop.day or date.min)
    if as_line(latest.text) == action.value:
        return
    line = shape.bullet_line(action.label, as_line(latest.text), latest.sources[:2], latest.day)
    reason = f"Replaced next_action “{action.value[:500]}”, whose date had passed, with the latest open loop."
    payload = Payload(date=context.today, title="Next action renewed", src=own_source(context.today), summary=reason)
    renewed = mended.note.edited([shape.replace_bullet(mended.note, action, line)])
    mended.rewrite("stale-next-action", reason, with_payload(str(renewed), payload, path=context.path))


def _add_mentions(note: Note, context: GroomContext) -> Iterator[Fix]:
    for entry in note.entries:
        if links := wikilinks(missing_mentions(entry.summary, entry.mentions, context.known, file_stem(context.path))):
            edits = shape.set_entry_fields(note, entry, {"mentions": shape.appended(entry.field("mentions"), links)})
            yield f"The summary of {entry.day or entry.title} names {links}.", edits
