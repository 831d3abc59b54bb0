"""Brings an older note into the State + Log shape. Lines move and are added; only a repeated heading goes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from canon.dates import day_of, leading_date
from canon.kinds import current_values
from canon.markdown.note import ENTRY_KEYS, Edit, Note, NoteSection
from canon.markdown.scanner import MarkdownBlock
from pulse.language.phrasing import counted
from pulse.notes import shape
from pulse.notes.payload import as_line
from pulse.notes.provenance import FRONTMATTER, NEEDS_UPGRADE
from pulse.notes.shape import Fix, RepairedNote


@dataclass
class _DatedBlock:
    """A dated heading, and the headings and lines that belong to it."""

    day: date
    headings: list[MarkdownBlock]
    start: int
    end: int
    in_log: bool


def migrated(text: str) -> RepairedNote:
    """Give a note its State and Log. Raises BadInputError, with a clause, if it cannot be read."""
    mended = RepairedNote(shape.read_note(text))
    lacking = [f"`## {name.title()}`" for name in ("state", "log") if not mended.note.named(name)]
    mended.rewrite("sections", f"Added {' and '.join(lacking)}.", str(shape.with_sections(mended.note)))
    if mended.note.open_fence:
        # Moved elsewhere, it would swallow all that follows it.
        end = len(mended.note.lines)
        mended.apply("sections", [("Closed the code block at the end.", [Edit(end, end, [""])])])
    mended.apply("log", _gather_log(mended.note))
    for name in ("state", "log", "history"):
        mended.apply("sections", _join_sections(mended.note, name))
    mended.apply("mirror", _copy_frontmatter(mended.note))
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
    yield f"Joined the `## {name.title()}` sections.", edits


def _body(note: Note, section: NoteSection) -> list[str]:
    end = note.content_end(section.start, section.end)
    start = next((number for number in range(section.start + 1, end) if note.lines[number].strip()), end)
    return [note.line(number) for number in range(start, end)]


def _copy_frontmatter(note: Note) -> Iterator[Fix]:
    values = {key: value for key, value in current_values(note).items() if key not in note.state}
    lines = [shape.bullet_line(key, as_line(values[key]), (FRONTMATTER,), None, NEEDS_UPGRADE) for key in values]
    if lines:
        yield f"Copied {', '.join(values)} from the frontmatter into State.", shape.new_bullets(note, lines)
