"""Brings an older note into the State + Log shape. Lines move and are added; only a repeated heading goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from canon.dates import day_of, leading_date
from canon.kinds import CACHED, field_text
from canon.markdown.note import ENTRY_KEYS, Edit, Note, NoteSection
from canon.markdown.scanner import MarkdownBlock
from pulse.notes import shape
from pulse.notes.lint import FRONTMATTER, NEEDS_UPGRADE
from pulse.notes.payload import as_line
from pulse.notes.shape import Fix, Mended


@dataclass
class _Dated:
    """A dated heading and what belongs to it."""

    day: date
    headings: list[MarkdownBlock]
    end: int
    in_log: bool

    @property
    def start(self) -> int:
        return self.headings[0].lines.start


def migrated(text: str) -> Mended:
    """Raises BadInputError, with a clause, for a note that cannot be read."""
    mended = Mended(shape.read_note(text))
    lacking = [f"`## {name.title()}`" for name in ("state", "log") if not mended.note.named(name)]
    mended.become(str(shape.with_sections(mended.note)), "sections", f"Added {' and '.join(lacking)}.")
    if mended.note.open_fence:
        # Moved elsewhere, it would swallow all that follows it.
        end = len(mended.note.lines)
        mended.apply("sections", [("Closed the code block at the end.", [Edit(end, end, [""])])])
    mended.apply("log", _gather(mended.note))
    for name in ("state", "log", "history"):
        mended.apply("sections", _join(mended.note, name))
    mended.apply("mirror", _mirrors(mended.note))
    return mended


def _gather(note: Note) -> Iterator[Fix]:
    assert note.log
    found = [dated for region in _regions(note) for dated in _dated_in(note, region)]
    ordered = sorted(found, key=lambda dated: (dated.day, dated.in_log), reverse=True)
    strays = sum(not dated.in_log for dated in found)
    if not strays and ordered == found:
        return
    lines = [line for dated in ordered for line in (*_as_entry(note, dated), "")]
    at = next((dated.start for dated in found if dated.in_log), note.log.end)
    holes = _holes(found)
    if not any(start <= at <= end for start, end in holes):
        holes.append((at, at))
    home = next(hole for hole in holes if hole[0] <= at <= hole[1])
    edits = [_filled(note, *hole, lines if hole == home else []) for hole in holes]
    reason = f"Gathered {strays} dated {'heading' if strays == 1 else 'headings'} into the Log, newest first."
    yield reason if strays else "Put the Log in order, newest first.", edits


def _holes(moved: list[_Dated]) -> list[tuple[int, int]]:
    """The stretches of lines that move."""
    holes: list[tuple[int, int]] = []
    for dated in moved:
        start = holes.pop()[0] if holes and holes[-1][1] == dated.start else dated.start
        holes.append((start, dated.end))
    return holes


def _filled(note: Note, start: int, end: int, lines: list[str]) -> Edit:
    """An empty line parts it from what is above, and none ends the file."""
    spaced = ["", *lines] if start and note.lines[start - 1].strip() else lines
    return Edit(start, end, spaced[:-1] if end == len(note.lines) else spaced)


def _regions(note: Note) -> list[NoteSection]:
    """The sections and what precedes them, cut at each fact of State so that no heading takes one along."""
    facts = (bullet.start for bullet in note.bullets if bullet.key not in ENTRY_KEYS)
    cuts = sorted({0, *facts, *(section.start for section in note.sections), len(note.lines)})
    return [NoteSection("", start, end) for start, end in pairwise(cuts)]


def _dated_in(note: Note, section: NoteSection) -> list[_Dated]:
    """Under a dated heading of the Log, an undated one moves along with it."""
    found: list[_Dated] = []
    current: _Dated | None = None
    is_log = note.log is not None and note.log.start == section.start
    for heading in note.headings(section.start, section.end):
        day = day_of(leading_date(heading.text)) if heading.level > 1 else None
        top = current.headings[0].level if current else 0
        deeper = heading.level > (max(top, 3) if day else top)
        if current and (deeper or (current.in_log and not day)):
            current.headings.append(heading)
            continue
        if current:
            current.end = heading.lines.start
        in_log = is_log and (heading.level == 3 or bool(current and current.in_log))
        if current := _Dated(day, [heading], section.end, in_log) if day else None:
            found.append(current)
    return found


def _as_entry(note: Note, dated: _Dated) -> list[str]:
    lines = {number: note.line(number) for number in range(dated.start, note.content_end(dated.start, dated.end))}
    shift = 3 - dated.headings[0].level
    for heading in dated.headings if shift else ():
        if (number := heading.lines.start) in lines:
            lines[number] = "#" * min(heading.level + shift, 6) + lines[number].lstrip(" ").removeprefix(heading.marker)
    return list(lines.values())


def _join(note: Note, name: str) -> Iterator[Fix]:
    """A Log above State is the owner's own, and stays unless nothing is left in it."""
    sections = note.named(name)
    main = note.log if name == "log" else next(iter(sections), None)
    if main is None:
        return
    others = [one for one in sections if one.start > main.start or (one != main and not _body(note, one))]
    if not others:
        return
    lines = [line for other in others if (body := _body(note, other)) for line in (*body, "")][:-1]
    at = note.entries[0].start if name == "log" and note.entries else note.content_end(main.start, main.end)
    edits = [Edit(other.start, other.end, []) for other in others]
    yield f"Joined the `## {name.title()}` sections.", [*edits, shape.block(note, at, lines)] if lines else edits


def _body(note: Note, section: NoteSection) -> list[str]:
    end = note.content_end(section.start, section.end)
    start = next((number for number in range(section.start + 1, end) if note.lines[number].strip()), end)
    return [note.line(number) for number in range(start, end)]


def _mirrors(note: Note) -> Iterator[Fix]:
    fields = note.document.fields
    values = {key: value for key in CACHED if key not in note.state and (value := field_text(fields.get(key)))}
    lines = [shape.bullet_line(key, as_line(one), (FRONTMATTER,), None, NEEDS_UPGRADE) for key, one in values.items()]
    if lines:
        yield f"Copied {', '.join(values)} from the frontmatter into State.", shape.new_bullets(note, lines)
