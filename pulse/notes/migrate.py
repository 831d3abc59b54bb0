"""Brings an older note into the State + Log shape. Lines move and are added; only a needless heading goes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from canon.dates import day_of, leading_date
from canon.kinds import current_values, field_text
from canon.markdown.headings import current_headings
from canon.markdown.note import ENTRY_KEYS, UNSOURCED_KEYS, Bullet, Edit, Note, NoteSection, cited, sources_in
from canon.markdown.scanner import MarkdownBlock
from canon.markdown.self_sources import NoteLocation
from pulse.language.phrasing import counted
from pulse.notes import shape
from pulse.notes.payload import as_line
from pulse.notes.shape import FRONTMATTER, NEEDS_UPGRADE, NO_SOURCE_MARK, Fix, RepairedNote


@dataclass
class _DatedBlock:
    """A dated heading, and the headings and lines that belong to it."""

    day: date
    headings: list[MarkdownBlock]
    start: int
    end: int
    in_log: bool


def migrated(text: str, location: NoteLocation | None = None) -> RepairedNote:
    """Give a note its State and Log. Raises BadInputError, with a clause, if it cannot be read."""
    mended = RepairedNote(shape.read_note(text, location))
    lacking = [f"`{current_headings().line(name)}`" for name in ("state", "log") if not mended.note.named(name)]
    mended.rewrite("sections", f"Added {' and '.join(lacking)}.", str(shape.with_sections(mended.note)))
    if mended.note.open_fence:
        # Moved elsewhere, it would swallow all that follows it.
        end = len(mended.note.lines)
        mended.apply("sections", [("Closed the code block at the end.", [Edit(end, end, [""])])])
    mended.apply("log", _gather_log(mended.note))
    for name in ("state", "log", "history"):
        mended.apply("sections", _join_sections(mended.note, name))
    mended.apply("sections", _drop_empty_history(mended.note))
    mended.apply("mirror", _copy_frontmatter(mended.note))
    mended.apply("log-sources", _mark_entries(mended.note))
    if mended.repairs:  # In a note that has its shape, these are faults of today, which lint must go on showing.
        mended.apply("cache-drift", _add_backed_bullets(mended.note))
        mended.apply("duplicate-key", _nest_repeated_keys(mended.note))
        mended.apply("state-sources", _mark_bullets(mended.note))
        _settle_drift(mended)
    return mended


def _gather_log(note: Note) -> Iterator[Fix]:
    """Move every dated block into the Log, newest first."""
    assert note.log
    blocks = [block for start, end in _regions(note) for block in _dated_blocks(note, start, end)]
    ordered = sorted(blocks, key=lambda block: (block.day, block.in_log), reverse=True)
    outside = [block for block in blocks if not block.in_log]
    if not outside and ordered == blocks:
        return
    lines = [line for block in ordered for line in (*_as_entry(note, block), "")]
    at = next((block.start for block in blocks if block.in_log), note.log.end)
    spans = _joined_spans(blocks)
    destination = next(((start, end) for start, end in spans if start <= at <= end), (at, at))
    edits = [_replace_span(note, span, []) for span in spans if span != destination]
    reason = "Put the Log in order, newest first."
    if outside:
        reason = f"Gathered {counted(len(outside), 'dated heading')} into the Log, newest first."
    yield reason, [*edits, _replace_span(note, destination, lines)]


def _regions(note: Note) -> Iterator[tuple[int, int]]:
    """Cut a note at each section, and at each fact of State so that no heading takes one along."""
    facts = (bullet.start for bullet in note.bullets if bullet.key not in ENTRY_KEYS)
    return pairwise(sorted({0, *facts, *(section.start for section in note.sections), len(note.lines)}))


def _dated_blocks(note: Note, start: int, end: int) -> Iterator[_DatedBlock]:
    """Yield a region's dated blocks. In the Log, an undated heading belongs to the dated one above it."""
    current: _DatedBlock | None = None
    is_log = note.log is not None and note.log.start == start
    for heading in note.headings(start, end):
        day = day_of(leading_date(heading.text)) if heading.level > 1 else None
        in_log = is_log and heading.level == 3
        if current:
            is_deeper = heading.level > current.headings[0].level
            if (is_deeper and heading.level > 3) or (not day and (is_deeper or current.in_log)):
                current.headings.append(heading)
                continue
            in_log = in_log or current.in_log
            yield replace(current, end=heading.lines.start)
        current = _DatedBlock(day, [heading], heading.lines.start, end, in_log) if day else None
    if current:
        yield current


def _as_entry(note: Note, block: _DatedBlock) -> list[str]:
    """Return a block's lines, with its headings shifted so that the first has level 3."""
    lines = {number: note.line(number) for number in range(block.start, note.content_end(block.start, block.end))}
    shift = 3 - block.headings[0].level
    for heading in block.headings:
        number = heading.lines.start
        if shift and number in lines:
            lines[number] = "######"[: heading.level + shift] + lines[number].lstrip(" ").removeprefix(heading.marker)
    return list(lines.values())


def _joined_spans(blocks: list[_DatedBlock]) -> list[tuple[int, int]]:
    """Return the lines that the blocks take up, with neighbours as one span."""
    spans: list[tuple[int, int]] = []
    for block in blocks:
        start = spans.pop()[0] if spans and spans[-1][1] == block.start else block.start
        spans.append((start, block.end))
    return spans


def _replace_span(note: Note, span: tuple[int, int], lines: list[str]) -> Edit:
    """Put lines in a span's place, so that an empty line is above them and none ends the file."""
    start, end = span
    spaced = ["", *lines] if start and note.lines[start - 1].strip() else lines
    return Edit(start, end, spaced[:-1] if end == len(note.lines) else spaced)


def _join_sections(note: Note, name: str) -> Iterator[Fix]:
    """Join the sections of one name. A Log above State is the owner's own, and stays unless it is empty."""
    sections = note.named(name)
    main = note.log if name == "log" else next(iter(sections), None)
    if main is None:
        return
    others = [other for other in sections if other.start > main.start or (other != main and not _body(note, other))]
    if not others:
        return
    edits = [Edit(other.start, other.end, []) for other in others]
    bodies = filter(None, (_body(note, other) for other in others))
    if lines := [line for body in bodies for line in (*body, "")]:
        at = note.entries[0].start if name == "log" and note.entries else note.content_end(main.start, main.end)
        edits.append(shape.new_paragraph(note, at, lines[:-1]))
    yield f"Joined the `{current_headings().line(name)}` sections.", edits


def _body(note: Note, section: NoteSection) -> list[str]:
    end = note.content_end(section.start, section.end)
    start = next((number for number in range(section.start + 1, end) if note.lines[number].strip()), end)
    return [note.line(number) for number in range(start, end)]


def _drop_empty_history(note: Note) -> Iterator[Fix]:
    for section in note.named("history"):
        if note.entries and not _body(note, section):
            start = note.content_end(0, section.start) if section.end == len(note.lines) else section.start
            yield "Removed `## History`, whose entries are in the Log.", [Edit(start, section.end, [])]


def _copy_frontmatter(note: Note) -> Iterator[Fix]:
    values = {key: value for key, value in current_values(note).items() if key not in note.state}
    lines = [shape.bullet_line(key, as_line(values[key]), (FRONTMATTER,), None, NEEDS_UPGRADE) for key in values]
    if lines:
        yield f"Copied {', '.join(values)} from the frontmatter into State.", shape.new_bullets(note, lines)


def _mark_entries(note: Note) -> Iterator[Fix]:
    unsourced = [entry for entry in note.entries if not entry.sources]
    edits = []
    for entry in unsourced:
        if src := entry.items.get("src"):
            edits.append(_continuation(note, src, f"· {NO_SOURCE_MARK}"))
        else:
            declared = tuple(one for one in sources_in(entry.field("source")) if not note.is_cited_by(one))
            edits += shape.source_entry(note, entry, cited(declared[:2]) or NO_SOURCE_MARK)
    if edits:
        yield f"Added a `src:` to {counted(len(unsourced), 'old Log item')}, marked where none is known.", edits


def _mark_bullets(note: Note) -> Iterator[Fix]:
    for bullet in note.bullets:
        if not bullet.sources and bullet.key not in UNSOURCED_KEYS:
            mark = f"· {NO_SOURCE_MARK}" if bullet.citations else f"· src: {NO_SOURCE_MARK}"
            yield f"Marked `{bullet.key}` as needing a source.", [_continuation(note, bullet, mark)]


def _continuation(note: Note, bullet: Bullet, text: str) -> Edit:
    """Lengthen a bullet by a line, so that its own stay as they are."""
    return Edit(bullet.end, bullet.end, [_indent_under(note, bullet) + text])


def _indent_under(note: Note, bullet: Bullet) -> str:
    line = note.line(bullet.start)
    return line.removesuffix(line.lstrip()) + "  "


def _add_backed_bullets(note: Note) -> Iterator[Fix]:
    for bullet, newer in shape.outdated_bullets(note):
        old = [f"  {note.line(number)}" for number in range(bullet.start, bullet.after)]
        reason = f"State's `{bullet.key}` becomes “{newer.value}”, as the newer entry of {newer.entry.day} shows."
        line = _indent_under(note, bullet)[2:] + shape.backed_line(bullet, newer)
        yield reason, [Edit(bullet.start, bullet.after, [line, *old])]


def _nest_repeated_keys(note: Note) -> Iterator[Fix]:
    """Indent each bullet under the one that holds for its key. There it is a remark, and no fact."""
    for bullet in note.bullets:
        holder = note.state[bullet.key]
        if holder is not bullet:
            lines = [_indent_under(note, holder) + note.line(number) for number in range(bullet.start, bullet.after)]
            edits = [Edit(bullet.start, bullet.after, []), Edit(holder.after, holder.after, lines)]
            yield f"Put a second `{bullet.key}` under the one that holds.", edits


def _settle_drift(mended: RepairedNote) -> None:
    """Let State win over the frontmatter, whose lines stay in State as a quotation."""
    note = mended.note
    keys = [key for key in shape.drifted_keys(note) if field_text(note.document.fields.get(key))]
    if not keys:
        return
    synced = Note(shape.with_mirrors(note, keys), note.location)
    kept = set(map(str.strip, synced.document.frontmatter.splitlines()))
    old = [line for line in note.document.frontmatter.splitlines() if line.strip() not in kept]
    state = synced.named("state")[0]
    quotation = ["The frontmatter used to say:", "```yaml", *old, "```"]
    edit = shape.new_paragraph(synced, synced.content_end(state.start, state.end), quotation)
    reason = f"The frontmatter follows State on {', '.join(keys)}. What it said is kept in State."
    mended.rewrite("cache-drift", reason, str(synced.edited([edit])))
