"""The repairs that give each fact one real source."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from canon.entities import field_text
from canon.note import Edit, Note
from canon.note_parts import SCORE, UNSOURCED_KEYS, Bullet, LabelledItem, LogEntry
from canon.note_words import DATE, cited, first_day, sources_in, without_sources
from pulse.notes import shape
from pulse.notes.lint import is_double
from pulse.notes.placeholders import FRONTMATTER, NEEDS_UPGRADE, weakness
from pulse.notes.repairs import Fix

Upgrade = Callable[[str, date | None], str | None]
"""The one message that a placeholder, cited on that day, can mean."""


def placeholders(note: Note) -> Iterator[tuple[Bullet | LabelledItem, str, date | None]]:
    """Each with the lines that cite it, and their date."""
    days = _days_of_sources(note)
    citing: list[tuple[Bullet | LabelledItem, tuple[str, ...], date | None]]
    citing = [(bullet, bullet.sources, bullet.day) for bullet in note.bullets]
    citing += [(entry.items["src"], entry.sources, entry.day) for entry in note.entries if entry.sources]
    for place, sources, day in citing:
        for source in sources:
            if source.casefold() != FRONTMATTER and "://" in source and weakness(source):
                yield place, source, day or days.get(source)


def upgraded(note: Note, upgrade: Upgrade) -> Iterator[Fix]:
    found: dict[range, dict[str, str]] = {}
    for place, source, day in placeholders(note):
        if real := upgrade(source, day):
            found.setdefault(range(place.start, place.end), {})[source] = real
    for span, reals in found.items():
        lines = [note.line(number).replace(f" · {NEEDS_UPGRADE}", "") for number in span]
        for source, real in reals.items():
            whole = re.compile(rf"`{re.escape(source)}`|(?<![^\s:]){re.escape(source)}(?![^\s,;)])")
            lines = [f"`{real}`".join(whole.split(line)) for line in lines]
        reason = " ".join(f"`{real}` is the only message that fits `{source}`." for source, real in reals.items())
        yield reason, [Edit(span.start, span.stop, lines)]


def collapsed(note: Note) -> Iterator[Fix]:
    logged = _days_of_sources(note)
    for bullet in filter(is_double, note.bullets):
        real = [
            (first_day(without_sources(citation)) or logged.get(source), source, citation)
            for citation in bullet.citations
            for source in sources_in(citation)
            if not weakness(source)
        ]
        if real:
            day, source, citation = max(reversed(real), key=lambda one: one[0] or date.min)
            score = SCORE.search(without_sources(citation))
            more = score[0] if score else shape.score_part(bullet.score), *_remarks(bullet)
            line = shape.bullet_line(bullet.label, bullet.value, (source,), day, *more)
            yield f"`{source}` is the newest real source of `{bullet.key}`.", [shape.rewritten(note, bullet, line)]


def sourced_entries(note: Note, path: str) -> Iterator[Fix]:
    for entry in note.entries:
        if entry.day and not entry.field("src"):
            sources = sources_in(entry.field("source"))[:2] or (_own_source(path, f"{entry.day} {entry.title}"),)
            edits = shape.entry_fields(note, entry, {"src": cited(sources)})
            below = entry.start + 1
            if below < entry.end and note.lines[below][0].isalnum() and "src" not in entry.items:
                edits.append(Edit(below, below, [""]))  # Or the prose would display as part of the bullet.
            yield f"The entry of {entry.day} had no `src:`, and now cites {cited(sources)}.", edits


def sourced_bullets(note: Note, path: str) -> Iterator[Fix]:
    """One whose `src:` is in words is left for the owner, who knows what they mean."""
    touching: dict[str, LogEntry] = {}
    for entry in sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True):
        for key in entry.touched if entry.sources else ():
            touching.setdefault(key, entry)
    fields = note.document.fields
    declared = sources_in(" ".join(field_text(fields.get(key)) for key in ("src", "source", "source_uri")))
    for bullet in note.bullets:
        if bullet.key in UNSOURCED_KEYS or "".join(bullet.citations).strip():
            continue
        if logged := touching.get(bullet.key):
            line = shape.bullet_line(bullet.label, bullet.value, logged.sources[:2], logged.day)
            reason = f"`{bullet.key}` takes the source of the Log entry that touched it."
        else:
            line = shape.bullet_line(bullet.label, bullet.value, declared[:1] or (_own_source(path, "State"),), None)
            reason = f"`{bullet.key}` takes the source of the note, since no Log entry touched it."
        yield reason, [shape.rewritten(note, bullet, line)]


def _own_source(path: str, heading: str) -> str:
    return f"obsidian://{path.removesuffix('.md')}#{heading.strip()}".replace("`", "%60").replace(" ", "%20")


def _days_of_sources(note: Note) -> dict[str, date | None]:
    return {source: entry.day for entry in note.entries for source in entry.sources}


def _remarks(bullet: Bullet) -> list[str]:
    """What its citations say besides sources, dates and scores."""
    parts = (
        part.strip(" +()") and part.strip() for one in bullet.citations for part in without_sources(one).split("·")
    )
    kept = (part for part in parts if part not in ("", NEEDS_UPGRADE))
    return list(dict.fromkeys(part for part in kept if not DATE.fullmatch(part) and not SCORE.fullmatch(part)))
