"""The repairs that keep a note sourced, and true as time passes. Each is decided from the note, and says why."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from canon.dates import DATE, first_day
from canon.kinds import CACHED, current_values, field_text, file_stem
from canon.markdown.mirrors import STAGE, names
from canon.markdown.note import (
    DELETED,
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
from canon.markdown.self_sources import NoteLocation
from pulse.notes import shape
from pulse.notes.days import day_meant
from pulse.notes.index import KnownNames, missing_mentions, wikilinks
from pulse.notes.lint import has_double_source, unpromoted_facts
from pulse.notes.loops import OpenLoop, has_passed, open_loops, own_source, roll_follow_up
from pulse.notes.meetings import ShowsMeetingHeld, as_held, firm_meetings, proof_of
from pulse.notes.payload import Payload, as_line
from pulse.notes.provenance import logged_days, placeholders, why_placeholder
from pulse.notes.shape import FRONTMATTER, NEEDS_UPGRADE, NO_SOURCE_MARK, Fix, RepairedNote
from pulse.notes.writer import with_payload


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
    shows_meeting_held: ShowsMeetingHeld = lambda sentence: False
    """It is asked only where a meeting has passed and a later entry could be about it."""
    paths_named: Callable[[str], Iterable[str]] | None = None
    """As in `NoteLocation`."""


def groomed(text: str, context: GroomContext) -> RepairedNote:
    """Repair a note, each rule building on the last. Raises BadInputError, with a clause, if it cannot be read."""
    mended = RepairedNote(shape.read_note(text, NoteLocation(context.path, context.paths_named)))
    mended.apply("needs-upgrade", _upgrade_placeholders(mended.note, context))
    mended.apply("double-src", _keep_newest_source(mended.note))
    mended.apply("log-sources", _source_entries(mended.note))
    mended.apply("cache-drift", shape.catch_up_state(mended.note))
    mended.apply("state-sources", _source_bullets(mended.note))
    mended.apply("unpromoted", _promote_facts(mended.note))
    for meeting in firm_meetings(mended.note, context.today - timedelta(1)):
        mended.apply("completed", _complete_meeting(mended.note, meeting.key, context.shows_meeting_held))
    _sync_frontmatter(mended)
    _renew_next_action(mended, context)
    if rolled := roll_follow_up(mended.note, context.today):
        payload = rolled.payload(context.today)
        mended.rewrite("follow-up", payload.summary, with_payload(mended.text, payload, path=context.path))
    mended.apply("mentions", _add_mentions(mended.note, context))
    return mended


def _sync_frontmatter(mended: RepairedNote) -> None:
    for key in shape.drifted_keys(mended.note):
        reason = f"The frontmatter's `{key}` follows State, which says “{mirror(mended.note.state[key].value)}”."
        mended.rewrite("frontmatter", reason, shape.with_mirrors(mended.note, [key]).text)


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
            sources = (one for one in sources_in(citation) if one in bullet.sources and not why_placeholder(one))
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


def _source_entries(note: Note) -> Iterator[Fix]:
    """Give an entry the source that it has under another label. A `src:` in words is left for the owner."""
    for entry in note.entries:
        if not entry.day or not _is_unsourced(entry.sources, without_sources(entry.field("src"))):
            continue
        if sources := _real(note, sources_in(entry.field("source")))[:2]:
            reason = f"The entry of {entry.day} had no `src:`, and now cites {cited(sources)}."
            yield reason, shape.source_entry(note, entry, cited(sources))
        elif entry.self_sources:
            reason = f"The entry of {entry.day} no longer cites {cited(entry.self_sources)}, which is its own note."
            line = f"- **src:** {NO_SOURCE_MARK}" if entry.sources else ""
            yield reason, [shape.replace_bullet(note, entry.items["src"], line)]


def _source_bullets(note: Note) -> Iterator[Fix]:
    """Give a source to each bullet without one. A `src:` in words is left for the owner, who knows what they mean."""
    fields = note.document.fields
    declared = _real(note, sources_in(" ".join(field_text(fields.get(key)) for key in ("src", "source", "source_uri"))))
    for bullet in note.bullets:
        remarks = _remarks(bullet)
        if bullet.key in UNSOURCED_KEYS or not _is_unsourced(bullet.sources, "" if bullet.self_sources else remarks):
            continue
        more = (shape.score_part(bullet.score), *remarks)
        if entry := _entry_behind(note, bullet):
            line = shape.bullet_line(bullet.label, bullet.value, _real(note, entry.sources)[:2], entry.day, *more)
            reason = f"`{bullet.key}` takes the source of the Log entry that touched it."
        elif declared and not _is_copied(bullet):
            line = shape.bullet_line(bullet.label, bullet.value, declared[:1], bullet.day, *more)
            reason = f"`{bullet.key}` takes the frontmatter's source, since no Log entry gives it one."
        elif bullet.self_sources and not (remarks or bullet.score):
            line = f"- **{bullet.label}:** {bullet.value}".rstrip()
            if bullet.sources:
                line += f" · src: {NO_SOURCE_MARK}"
            reason = f"`{bullet.key}` no longer cites {cited(bullet.self_sources)}, which is its own note."
        else:
            continue
        yield reason, [shape.replace_bullet(note, bullet, line)]


def _is_unsourced(sources: tuple[str, ...], words: Sequence[str]) -> bool:
    """Whether a citation holds no more than the migrator's mark."""
    return set(sources) <= {FRONTMATTER} and not "".join(words).replace(NEEDS_UPGRADE, "").strip(" ·+")


def _real(note: Note, sources: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(source for source in sources if source != FRONTMATTER and not note.is_cited_by(source))


def _is_copied(bullet: Bullet) -> bool:
    """Whether the migrator took a bullet from the frontmatter, which may have changed since any entry."""
    return bullet.key in CACHED and FRONTMATTER in bullet.sources


def _entry_behind(note: Note, bullet: Bullet) -> LogEntry | None:
    """Return the entry that gave a bullet its value, if that has a source. An older one told of an older value."""
    touching = [entry for entry in note.entries if bullet.key in entry.touched]
    if bullet.key == "last_contact":
        day = first_day(bullet.value)
        touching = [entry for entry in touching if entry.day == day or names(entry, bullet.value)]
    elif _is_copied(bullet):
        touching = [entry for entry in touching if names(entry, bullet.value)]
    entry = max(touching, key=lambda entry: entry.day or date.min, default=None)
    if not entry or entry.scores.get(bullet.key, (None, ""))[1] == DELETED:
        return None
    return entry if _real(note, entry.sources) else None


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
        "stage": next(reversed(STAGE.findall(f"{entry.title} {entry.summary}")), None),
    }.get(key, entry.summary or entry.title)
    cached = current_values(note).get(key, "")
    if key == "last_contact" and (first_day(cached) or date.min) < (entry.day or date.min):
        cached = ""  # The frontmatter is behind the Log.
    return as_line(entry.field(key) or next(iter(stated), "") or cached or str(guess or ""))


def _complete_meeting(note: Note, key: str, shows_meeting_held: ShowsMeetingHeld) -> Iterator[Fix]:
    """Reword a planned meeting as held, if the Log shows that it was. That may change its key."""
    if not (meeting := note.state.get(key)) or not (proof := proof_of(note, meeting, shows_meeting_held)):
        return
    label = as_held(meeting.label)
    scores: shape.Scores = {key: (None, DELETED), key_name(label): (meeting.score, "state_log")}
    edits = shape.set_entry_fields(note, proof, shape.fact_fields(proof, scores))
    held = note.state.get(key_name(label), meeting)
    if held is not meeting:
        edits.append(shape.replace_bullet(note, meeting, ""))
    if held is meeting or (held.day or date.min) < (proof.day or date.min):
        score = shape.score_part(meeting.score)
        line = shape.bullet_line(label, as_held(meeting.value), proof.sources[:2], proof.day, score)
        edits.append(shape.replace_bullet(note, held, line))
    yield f"The entry of {proof.day} shows that `{key}` took place.", edits


def _renew_next_action(mended: RepairedNote, context: GroomContext) -> None:
    action = mended.note.state.get("next_action")
    loops = [loop for loop in (*open_loops(mended.note), *context.loops) if _real(mended.note, loop.sources)]
    if not action or not has_passed(action, context.today) or not loops:
        return
    latest = max(loops, key=lambda loop: loop.day or date.min)
    if as_line(latest.text) == action.value:
        return
    line = shape.bullet_line(action.label, as_line(latest.text), latest.sources[:2], latest.day)
    reason = f"Replaced next_action “{action.value[:500]}”, whose date had passed, with the latest open loop."
    payload = Payload(date=context.today, title="Next action renewed", src=own_source(context.today), summary=reason)
    renewed = shape.with_mirrors(mended.note.edited([shape.replace_bullet(mended.note, action, line)]), [action.key])
    mended.rewrite("stale-next-action", reason, with_payload(renewed.text, payload, path=context.path))


def _add_mentions(note: Note, context: GroomContext) -> Iterator[Fix]:
    for entry in note.entries:
        if links := wikilinks(missing_mentions(entry.summary, entry.mentions, context.known, file_stem(context.path))):
            edits = shape.set_entry_fields(note, entry, {"mentions": shape.appended(entry.field("mentions"), links)})
            yield f"The summary of {entry.day or entry.title} names {links}.", edits
