"""A Markdown file with frontmatter. An edit returns a new document in which only its own lines differ."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from canon.errors import BadInputError
from canon.frontmatter import FrontmatterKey, inline, read_entries
from canon.text import escape, unescape

_OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*+---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FENCE_OR_HEADING = re.compile(r"^ {0,3}(?:(`{3,}+(?!.*`)|~{3,})|(#{1,6})[ \t\xa0]+)([^\r\n]*)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(\S[^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    start: int
    end: int


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        opening = _OPENING.match(text)
        closing = _CLOSING.search(text, opening.end()) if opening else None
        self.unclosed = opening is not None and closing is None
        self.has_frontmatter = closing is not None
        self.body_start = closing.end() if closing else int(text.startswith("\ufeff"))
        self._yaml_start = opening.end() if opening and closing else 0
        self.frontmatter = text[self._yaml_start : closing.start()] if closing else ""
        self.newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"

    @classmethod
    def new(cls, fields: Mapping[str, object], title: str) -> Self:
        lines = (f"{name}:{_rendered(value, '')}\n" for name, value in fields.items() if value not in (None, []))
        return cls(f"---\n{''.join(lines)}---\n\n# {escape(title)}\n")

    @cached_property
    def _entries(self) -> dict[str, FrontmatterKey]:
        return read_entries(self.frontmatter, self.text.count("\n", 0, self._yaml_start) + 1)

    @property
    def fields(self) -> dict[str, Any]:
        """The frontmatter, by keys in lower case with underscores. Raises BadInputError if it does not parse."""
        return {name: entry.value for name, entry in self._entries.items()}

    def line_of(self, name: str) -> int:
        """The line of a frontmatter key, counted from 0."""
        return self.text.count("\n", 0, self._yaml_start + self._entries[name].start)

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    def headings(self) -> Iterator[Heading]:
        fence = ""
        for match in _FENCE_OR_HEADING.finditer(self.body):
            if match[1] and not fence:
                fence = match[1]
            elif match[1] and match[1].startswith(fence) and not match[3].strip():
                fence = ""
            elif not fence:
                start, end = (self.body_start + offset for offset in match.span())
                yield Heading(len(match[2]), unescape(match[3].strip()), start, end)

    @property
    def title(self) -> str | None:
        named = self.fields.get("title")
        heading = self._title_heading()
        return named if isinstance(named, str) else heading.text if heading else None

    def section(self, name: str) -> tuple[int, int] | None:
        """Where the text under a heading starts and ends."""
        headings = self.headings()
        found = next((one for one in headings if one.level > 1 and one.text.casefold() == name.casefold()), None)
        if found is None:
            return None
        return found.end, next((one.start for one in headings if one.level <= found.level), len(self.text))

    def bullets(self, section: str) -> list[str]:
        start, end = self.section(section) or (0, 0)
        return [match[1].rstrip() for match in _BULLET.finditer(self.text, start, end)]

    def with_fields(self, changes: Mapping[str, object]) -> "Document":
        """Set each key, or remove it for None."""
        document = self
        for name, value in changes.items():
            document = document._with_field(name, value)
        before, after = self.fields, document.fields
        if any(after.get(name) != before[name] for name in before.keys() - changes.keys()):
            raise BadInputError("its frontmatter cannot be changed line by line; write it as plain `key: value` lines")
        return document

    def with_title(self, title: str) -> "Document":
        if isinstance(self.fields.get("title"), str):
            return self.with_fields({"title": title})
        if heading := self._title_heading():
            return self._spliced(heading.start, heading.end, f"# {escape(title)}")
        gap = "" if self.text[: self.body_start].endswith("\n") or not self.has_frontmatter else "\n"
        return self._spliced(self.body_start, self.body_start, f"{gap}# {escape(title)}\n")

    def with_bullet(self, section: str, markdown: str) -> "Document":
        """Add a bullet at the end of a section, which is made if it is missing."""
        found = self.section(section)
        if found is None:
            return self.with_lines(f"\n## {section}\n\n- {markdown}\n")
        start, end = found
        content = self.text[start:end].rstrip()
        end = self._line_end(start + len(content))
        return self._spliced(end, end, f"\n- {markdown}" if content else f"\n\n- {markdown}")

    def with_lines(self, markdown: str) -> "Document":
        end = len(self.text)
        return self._spliced(end, end, markdown if self.text.endswith("\n") or not end else f"\n{markdown}")

    def _title_heading(self) -> Heading | None:
        return next((heading for heading in self.headings() if heading.level == 1), None)

    def _with_field(self, name: str, value: object) -> "Document":
        entry = self._entries.get(name)
        if entry is None:
            return self if value is None else self._with_new_field(name, value)
        start, key_end, end = (self._yaml_start + offset for offset in (entry.start, entry.key_end, entry.end))
        line_start = self.text.rfind("\n", 0, start) + 1
        indent = self.text[line_start:start]
        if value == entry.value:
            return self
        if indent.strip() or self._braced:
            return self._spliced(key_end, end, f": {inline([value])[1:-1]}")
        if value is None:
            return self._spliced(line_start, self.text.index("\n", end) + 1, "")
        last_item = re.match(r"[ \t]*- ", self.text[self.text.rfind("\n", 0, end) + 1 : end])
        flat = isinstance(entry.value, list) and all(isinstance(item, str) for item in entry.value)
        if last_item and flat and isinstance(value, list) and value[: len(entry.value)] == entry.value:
            added = "".join(f"\n{last_item[0]}{inline(item)}" for item in value[len(entry.value) :])
            return self._spliced(self._line_end(end), self._line_end(end), added)
        return self._spliced(key_end, end, f":{_rendered(value, indent)}")

    def _with_new_field(self, name: str, value: object) -> "Document":
        if not self.has_frontmatter:
            return self._spliced(self.body_start, self.body_start, f"---\n{name}:{_rendered(value, '')}\n---\n")
        if self._braced:
            brace = self.text.index("{", self._yaml_start) + 1
            return self._spliced(brace, brace, f"{inline({name: value})[1:-1]}, ")
        first = min((entry.start for entry in self._entries.values()), default=0)
        indent = self.frontmatter[self.frontmatter.rfind("\n", 0, first) + 1 : first]
        end = self._yaml_start + len(self.frontmatter)
        return self._spliced(end, end, f"{indent}{name}:{_rendered(value, indent)}\n")

    @property
    def _braced(self) -> bool:
        return self.frontmatter.lstrip().startswith("{")

    def _line_end(self, offset: int) -> int:
        match = re.compile(r"\r?\n").search(self.text, offset)
        return match.start() if match else len(self.text)

    def _spliced(self, start: int, end: int, new: str) -> "Document":
        return Document(self.text[:start] + new.replace("\n", self.newline) + self.text[end:])


def _rendered(value: object, indent: str) -> str:
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}  - {inline(item)}" for item in value)
    return f" {inline(value)}"
