"""A note as tending sees it, and the Markdown that tending writes."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from textwrap import dedent

from canon.dates import read_day
from canon.kinds import as_list, file_stem
from canon.markdown.document import Document, inline
from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind, blanked
from canon.records import Record
from canon.store import Canon, Change
from canon.text import one_line, unescape
from pulse.language.tokens import fragments, plain_words, stem
from pulse.language.when import find_due
from pulse.tasks.service import new_task

RELATED = "Related"
BLOCK_ID = re.compile(r"(?<!\S)\^[A-Za-z0-9-]+(?=[ \t\r]*$)", re.MULTILINE)
UNLINKABLE = re.compile(r"[][|#^]")
_COMPARED_CHARS = 20_000
_LABEL_SIGNS = str.maketrans("[]|<>`{}", "()/‹›'()")
DATE = re.compile(r"(?<!@)@\{([^{}]{0,40})\}|@\[\[([^\]]{0,40})\]\]|📅 ?(\d{4}-\d\d-\d\d)")
"""As the Kanban and Tasks plugins write one."""
_MAX_TITLE_CHARS = 200


class VaultNote:
    def __init__(self, record: Record, text: str) -> None:
        self.record, self.path, self.text = record, record.path, text
        self.name = file_stem(record.path)
        self.document = Document(text)
        self.fields = self.document.fields

    @property
    def by_ai(self) -> bool:
        """Only then may its body be edited."""
        return self.values("created_by") == ["ai"]

    def values(self, key: str) -> list[str]:
        return [value.strip().lstrip("#").casefold() for value in as_list(self.fields.get(key))]

    def is_a(self, *types: str) -> bool:
        return any(value in types for value in self.values("type"))

    def day(self, *keys: str) -> date | None:
        return next((day for key in keys for typed in as_list(self.fields.get(key)) if (day := read_day(typed))), None)

    def change(self, document: Document, to: str | None = None) -> Change:
        return Change(self.path, self.record.revision, document.text, to)

    def with_paragraphs(self, paragraphs: list[str]) -> Document:
        """After its last, and so before the related notes."""
        end = self.blocks[-1][1] if self.blocks else len(self.text)
        added = "".join(f"\n\n{paragraph}" for paragraph in paragraphs).replace("\n", self.document.newline)
        return Document(self.text[:end] + added + self.text[end:])

    @cached_property
    def blocks(self) -> list[tuple[int, int]]:
        """Where each paragraph, list, heading or piece of code is, but for the title and the related notes."""
        blocks = [block for block in self.document.blocks if block.visible.strip() or block.kind is BlockKind.COMMENT]
        skipped = {*self.document.section(RELATED), *(first for first in blocks[:1] if first.level == 1)}
        spans: list[tuple[int, int]] = []
        next_line = None  # The line that would go on with the last span.
        for block in (block for block in blocks if block not in skipped):
            words = block.raw.rstrip()
            goes_on = block.lines.start == next_line or block.indent or BLOCK_ID.fullmatch(words)
            start = spans.pop()[0] if spans and goes_on and not block.level else block.start
            spans.append((start, block.start + len(words)))
            next_line = None if block.level else block.lines.stop
        return spans

    @cached_property
    def paragraphs(self) -> list[str]:
        return [self.text[start:end] for start, end in self.blocks]

    @cached_property
    def words(self) -> str:
        """What it says. The links and block ids that tending adds do not change this."""
        return "\n".join(plain(paragraph) for paragraph in self.paragraphs)

    @cached_property
    def terms(self) -> Counter[str]:
        return terms(f"{self.record.title}\n{self.words}")


def terms(text: str) -> Counter[str]:
    """Count a text's stems, leaving out web addresses. A script without spaces counts in pairs of characters."""
    words = plain_words(" ".join(token for token in text[:_COMPARED_CHARS].split() if "://" not in token))
    return Counter(term for word in words for term in ([stem(word)] if word.isascii() else sorted(fragments({word}))))


def plain(markdown: str) -> str:
    """One line, with each link as it is displayed."""
    pieces, position = [], 0
    for link in links_in(markdown):
        pieces += [markdown[position : link.span[0]], link.label or link.target]
        position = link.span[1]
    return one_line(unescape(BLOCK_ID.sub("", "".join([*pieces, markdown[position:]]))))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit].rsplit(' ', 1)[0]}…"


def with_link(document: Document, key: str, link: str) -> Document:
    """A link in the frontmatter, in the double quotes that Obsidian writes."""
    text = document.with_fields({key: link}).text
    return Document(text.replace(f"{key}: {inline(link)}", f"{key}: {json.dumps(link, ensure_ascii=False)}", 1))


def label(text: str) -> str:
    """Text fit to stand in a wikilink, where nothing can be escaped."""
    return one_line(text).translate(_LABEL_SIGNS).replace("%%", "% %").rstrip("\\")


def file_name(title: str) -> str:
    """A title as a name that every system allows and a wikilink can hold."""
    name = one_line(re.sub(r'[][#|^\\/:*?"<>`%$]', " ", title))
    short = name.encode()[:120].decode(errors="ignore")
    return (short if short == name else short.rsplit(" ", 1)[0]).strip(". ") or "Note"


def new_note(title: str, fields: Mapping[str, object], body: str, today: date) -> str:
    head = Document.new({**fields, "created-by": "ai", "created": today}, title).text
    return f"{head}\n{body.strip(chr(10))}\n".replace("\r\n", "\n") if body else head


@dataclass(frozen=True, slots=True)
class NewTask:
    id: str
    title: str
    due: date | None
    change: Change


def marked_day(line: str) -> date | None:
    match = DATE.search(blanked(line))
    return read_day(match[match.lastindex or 0]) if match else None


def title_of(line: str) -> str:
    line = blanked(line)
    return plain(DATE.sub("", line, 1) if marked_day(line) else line)


def task_from_line(
    canon: Canon, line: str, fields: Mapping[str, object], origin: str, written: datetime, details: str = ""
) -> NewTask:
    """`written` is when "tomorrow" was meant from. `origin` differs for each Task of one commit."""
    words = title_of(line)
    title = shortened(words, _MAX_TITLE_CHARS)
    due = None if fields.get("status") == "done" else marked_day(line) or find_due(title, written)
    path, document = new_task(
        canon, title, {"due": due, **fields, "created-by": "ai"}, origin=origin, today=written.date()
    )
    # A title holds no link or comment, so the line itself is kept where it says more.
    says_more = links_in(line) or title != words or blanked(line) != line
    for text in (line if says_more else "", dedent(details.replace("\r\n", "\n"))):
        document = document.with_lines(f"\n{text.strip()}\n") if text.strip() else document
    return NewTask(file_stem(path), title, due, Change(path, 0, document.text))
