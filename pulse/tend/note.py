"""A note as tending sees it, and the Markdown that tending reads and writes."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from functools import cached_property, partial
from itertools import islice
from textwrap import dedent
from typing import Any, NamedTuple, TypeVar

from adapters.sources.items import digest
from canon.dates import read_day
from canon.kinds import as_list, file_stem
from canon.markdown.document import Document, inline
from canon.markdown.links import links_in
from canon.markdown.scanner import LIST_MARKER, BlockKind, MarkdownBlock, blanked, find_marked
from canon.records import Record
from canon.store import Canon, Change
from canon.text import one_line, unescape
from pulse.language.deadlines import find_due
from pulse.language.phrasing import shortened
from pulse.language.sentences import split_sentences
from pulse.language.tokens import fragments, plain_words, stem
from pulse.tasks.service import new_task
from pulse.tend.attached_links import split_off_links
from pulse.tend.memos import Memos
from pulse.tend.plugin_marks import MarkKind, MarkStyle, due_marks, without
from pulse.tend.prose_length import prose_length

RELATED = "Related"
BLOCK_ID = re.compile(r"(?<!\S)\^[A-Za-z0-9-]+(?=[ \t\r]*$)", re.MULTILINE)
UNLINKABLE = re.compile(r"[][|#^]")
TAG = re.compile(r"#(?!\d+$)[\w/-]+")
_USUAL_STYLE = MarkStyle()
_OPENING, _CLOSING = "<!-- pulse:{} -->", "<!-- /pulse:{} -->"
_LABEL_SIGNS = str.maketrans("[]|<>`{}", "()/‹›'()")
_COMPARED_CHARS = 20_000
_MAX_TITLE_CHARS = 200
_MAX_SENTENCES = 60
_MIN_PROSE_WORDS = 4
_ITEM_OPENING = re.compile(rf"^[ \t]*{LIST_MARKER}[ \t]+(?:\[.\] )?", re.MULTILINE)
T = TypeVar("T")


class Paragraph(NamedTuple):
    """A paragraph, list, heading or piece of code, and its place in the note's text."""

    text: str
    start: int
    end: int
    blocks: list[MarkdownBlock]


class NewTask(NamedTuple):
    id: str
    title: str
    due: date | None
    change: Change


class Summary(NamedTuple):
    words: str
    """A digest of what a note says, in any letter case."""
    word_count: int
    """Of its prose."""


class VaultNote:
    """One revision of a note. Its text is read only if something is asked that no earlier run has worked out."""

    def __init__(self, record: Record, canon: Canon, memos: Memos) -> None:
        self.record = record
        self.path = record.path
        self.name = file_stem(record.path)
        self._canon = canon
        self._memos = memos
        self.fields, self.length, self.has_marked_index = self.recall(_outline)
        self.by_ai = self.values("created_by") == ["ai"]  # Only then may its body be edited.
        self._types = set(self.values("type"))
        self.opted_out = self.values("tend") in (["no"], ["false"], ["off"])

    @cached_property
    def text(self) -> str:
        return self._canon.records.text(self.record)

    @cached_property
    def document(self) -> Document:
        return Document(self.text)

    def recall(self, work_out: Callable[["VaultNote"], T]) -> T:
        """Return what a function of nothing but the note gives, as JSON. It runs once for each revision."""
        return self._memos.recall(self.record.number, work_out.__name__, self.record.revision, partial(work_out, self))

    def values(self, *keys: str) -> list[str]:
        """Return the values of frontmatter keys, in lower case and without a tag's `#`."""
        values = (value for key in keys if key in self.fields for value in as_list(self.fields[key]))
        return [value.strip().lstrip("#").casefold() for value in values]

    def is_a(self, *types: str) -> bool:
        return not self._types.isdisjoint(types)

    def day(self, *keys: str) -> date | None:
        """Return the first date under these frontmatter keys."""
        days = (read_day(typed) for key in keys for typed in as_list(self.fields.get(key)))
        return next(filter(None, days), None)

    def change(self, document: Document, to: str | None = None) -> Change:
        return Change(self.path, self.record.revision, document.text, to)

    @cached_property
    def is_index(self) -> bool:
        return self.has_marked_index or bool(re.fullmatch(r"[_0 -]*index", self.name, re.IGNORECASE))

    @cached_property
    def is_hub(self) -> bool:
        return not {"hub", "moc"}.isdisjoint(self.values("type", "tags"))

    @cached_property
    def paragraphs(self) -> list[Paragraph]:
        """Its paragraphs, but for the title and the related notes."""
        blocks = [block for block in self.document.blocks if block.visible.strip() or block.kind is BlockKind.COMMENT]
        skipped = {*self.document.section(RELATED), *(first for first in blocks[:1] if first.level == 1)}
        groups: list[list[MarkdownBlock]] = []
        for block in (block for block in blocks if block not in skipped):
            if not groups or not _continues(block, groups[-1][-1]):
                groups.append([])
            groups[-1].append(block)
        spans = ((group[0].start, group[-1].start + len(group[-1].raw.rstrip()), group) for group in groups)
        return [Paragraph(self.text[start:end], start, end, group) for start, end, group in spans]

    @cached_property
    def words(self) -> str:
        """What it says, a line for each paragraph. The links and block ids that tending adds do not change this."""
        return "\n".join(plain(paragraph.text) for paragraph in self.paragraphs)

    @cached_property
    def sentences(self) -> list[str]:
        """Its first sentences, without headings."""
        texts = (paragraph.text for paragraph in self.paragraphs if not all(map(is_heading_or_tags, paragraph.blocks)))
        lines = (plain(item) for text in texts for item in _ITEM_OPENING.split(text))
        return list(islice((sentence for line in lines for sentence in sentences_in(line)), _MAX_SENTENCES))

    @cached_property
    def summary(self) -> Summary:
        return Summary(*self.recall(_summary))

    @cached_property
    def gist(self) -> str:
        """A digest of its title and words."""
        return digest(self.record.title, self.summary.words)

    @property
    def is_prose(self) -> bool:
        """Whether it has enough words of its own to repeat another note, or be repeated."""
        return self.summary.word_count >= _MIN_PROSE_WORDS and not self.is_a("question", "proxy")

    @property
    def has_a_topic(self) -> bool:
        """Whether its vector stands for more than a name. A jotted idea may be all in its title."""
        says_it_in_its_title = self.is_a("fleeting") or len(self.record.title.split()) >= _MIN_PROSE_WORDS
        return self.is_prose or ((self.is_hub or says_it_in_its_title) and not self.is_a("question", "proxy"))


def sentences_in(words: str) -> list[str]:
    return [place.of(line) for line in words.split("\n") for place in split_sentences(line)]


def terms(text: str) -> Counter[str]:
    """Count a text's stems, leaving out web addresses. A script without spaces counts in pairs of characters."""
    words = plain_words(" ".join(token for token in text[:_COMPARED_CHARS].split() if "://" not in token))
    return Counter(term for word in words for term in ([stem(word)] if word.isascii() else sorted(fragments({word}))))


def plain(markdown: str) -> str:
    """Return Markdown as one line, with each link as it is displayed."""
    pieces, position = [], 0
    for link in links_in(markdown):
        pieces += [markdown[position : link.span[0]], link.label or link.target]
        position = link.span[1]
    return one_line(unescape(BLOCK_ID.sub("", "".join([*pieces, markdown[position:]]))))


def is_heading_or_tags(block: MarkdownBlock) -> bool:
    words = block.visible.split()
    return bool(block.level) or (bool(words) and all(map(TAG.fullmatch, words)))


def marked(text: str, name: str) -> re.Match[str] | None:
    """Find the block between Pulse's two marks of this name, which is Pulse's to rewrite in any note."""
    return find_marked(text, _OPENING.format(name), _CLOSING.format(name))


def with_marked(document: Document, name: str, lines: Sequence[str]) -> Document:
    opening, closing = _OPENING.format(name), _CLOSING.format(name)
    return document.with_marked(opening, closing, "\n".join([opening, *lines, closing]))


def with_link(document: Document, key: str, link: str) -> Document:
    """Set a link in the frontmatter, in the double quotes that Obsidian writes."""
    text = document.with_fields({key: link}).text
    return Document(text.replace(f"{key}: {inline(link)}", f"{key}: {json.dumps(link, ensure_ascii=False)}", 1))


def with_related(document: Document, links: Sequence[str]) -> Document:
    """Add links to related notes: under a heading in a note of Pulse's, and in the frontmatter of any other."""
    fields = document.fields
    if fields.get("created_by") == "ai":
        for link in links:
            document = document.with_bullet(RELATED, link)
        return document
    had = fields.get("related") or []
    if not links or as_list(had) not in (had, [had]):  # What YAML reads as nested lists could not be written back.
        return document
    return document.with_fields({"related": [*as_list(had), *links]})


def link_label(text: str) -> str:
    """Make a text fit to stand in a wikilink, where nothing can be escaped."""
    return re.sub(r"%(?=%)", "% ", one_line(text).translate(_LABEL_SIGNS)).rstrip("\\")


def file_name(title: str) -> str:
    """Turn a title into a name that every system allows and a wikilink can hold."""
    name = one_line(re.sub(r'[][#|^\\/:*?"<>`%$]', " ", title))
    short = name.encode()[:120].decode(errors="ignore")
    return (short if short == name else short.rsplit(" ", 1)[0]).strip(". ") or "Note"


def title_of(line: str, style: MarkStyle | None = None) -> str:
    """Return a to-do's words, without comments, attached links and plugins' marks. A board gives its style."""
    line, _ = split_off_links(line, (style or _USUAL_STYLE).marks(line))
    marks = (style or _USUAL_STYLE).marks(line)
    if style is None:  # Only a card can keep a date that cannot be read.
        marks = [mark for mark in marks if mark.day or not mark.value]
    return plain(without(blanked(line), marks))


def task_from_line(
    canon: Canon,
    line: str,
    fields: Mapping[str, object],
    origin: str,
    written: datetime,
    details: str,
    style: MarkStyle | None = None,
) -> NewTask:
    """Draft the Task for a to-do. "Tomorrow" counts from `written`. `origin` differs for each Task of one commit."""
    words = title_of(line, style)
    title = shortened(words, _MAX_TITLE_CHARS)
    marks = (style or _USUAL_STYLE).marks(f"{line}\n{details}")
    dates = due_marks(marks)
    if fields.get("status") == "done":  # The Kanban plugin's date is then the day on which it was done.
        due = next((mark.day for mark in reversed(dates) if mark.kind is MarkKind.DUE), None)
    else:
        due = (dates[-1].day if dates else None) or find_due(title, written)
    fields = {"due": due, **fields, "created-by": "ai"}
    path, document = new_task(canon, title, fields, origin=origin, today=written.date())
    # A title holds no link or comment, so the line itself is kept where it says more.
    has_other_marks = any(mark.start < len(line) and mark not in dates[-1:] for mark in marks)
    if links_in(line) or title != words or blanked(line) != line or has_other_marks:
        document = document.with_lines(f"\n{line.strip()}\n")
    if details := dedent(details.replace("\r\n", "\n")).strip():
        document = document.with_lines(f"\n{details}\n")
    return NewTask(file_stem(path), title, due, Change(path, 0, document.text))


def _outline(note: VaultNote) -> tuple[dict[str, Any], int, bool]:
    return note.document.fields, len(note.text), marked(note.text, "index") is not None


def _summary(note: VaultNote) -> Summary:
    return Summary(
        digest(note.words.casefold()), prose_length(block for part in note.paragraphs for block in part.blocks)
    )


def _continues(block: MarkdownBlock, previous: MarkdownBlock) -> bool:
    adjacent = block.lines.start == previous.lines.stop and not previous.level
    return not block.level and bool(adjacent or block.indent or BLOCK_ID.fullmatch(block.raw.rstrip()))
