"""A Markdown file with YAML frontmatter. An edit returns a new document in which only its own lines differ."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import yaml

from canon.errors import BadInputError
from canon.text import escape, unescape

MAX_CHARS = 1_000_000
MAX_DEPTH = 40
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PASTED_SPACE = re.compile(r"^([\w -]+:)\xa0", re.MULTILINE)  # Text from a web page has no-break spaces.
_NULLS = {"", "~", "null", "Null", "NULL"}
_OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*+---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FENCE_OR_HEADING = re.compile(r"^ {0,3}(?:(`{3,}+(?!.*`)|~{3,})|(#{1,6})[ \t\xa0]+)([^\r\n]*)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(\S[^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class FrontmatterKey:
    """One top-level key. Every scalar is text, so `no` and `09:30` mean what they say."""

    value: Any
    start: int
    key_end: int
    end: int


def field_name(key: str) -> str:
    return re.sub(r"[ -]", "_", key.strip().lower())


def read_entries(source: str, first_line: int) -> dict[str, FrontmatterKey]:
    if len(source) > MAX_CHARS:
        raise BadInputError(f"its frontmatter is longer than {MAX_CHARS:,} characters")
    try:
        return _FrontmatterReader(_PASTED_SPACE.sub(r"\1 ", source)).entries()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        place = f" near line {mark.line + first_line}" if mark else ""
        raise BadInputError(f"its frontmatter is not valid YAML{place} ({error.problem})") from None
    except yaml.YAMLError:
        raise BadInputError("its frontmatter holds a character that YAML forbids") from None


def inline(value: object) -> str:
    """A value as one line of YAML."""
    flow = isinstance(value, list | dict)
    dumped: str = yaml.dump([value] if flow else {"k": value}, Dumper=_Dumper, default_flow_style=flow,
                            allow_unicode=True, width=2**30, sort_keys=False).rstrip("\n")  # fmt: skip
    return dumped[1:-1] if flow else dumped.removeprefix("k: ")


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        # Only double quotes keep a line break on one line.
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')


class _FrontmatterReader:
    """Builds values from parser events, which unlike a loaded tree can be refused before they nest too deep."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.events: Iterator[Any] = yaml.parse(source, _LOADER)
        self.anchors: dict[str, Any] = {}
        self.end = 0

    def entries(self) -> dict[str, FrontmatterKey]:
        root = next((event for event in self.events if isinstance(event, yaml.NodeEvent)), None)
        if root is None:
            return {}
        if not isinstance(root, yaml.MappingStartEvent):
            raise BadInputError("its frontmatter is not made of `key: value` lines")
        entries: dict[str, FrontmatterKey] = {}
        for key in self._children():
            name = field_name(self._key(key, 1))
            key_end = self.end
            if name in entries:
                raise BadInputError(f"its frontmatter has the key `{name}` twice")
            value = self._value(next(self.events), 1)
            entries[name] = FrontmatterKey(value, key.start_mark.index, key_end, max(self.end, key_end))
        list(self.events)  # An error after the last key counts too.
        return entries

    def _children(self) -> Iterator[Any]:
        event: Any = next(self.events)
        while type(event) not in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            yield event
            event = next(self.events)
        if event.end_mark.index > event.start_mark.index:
            self.end = event.end_mark.index

    def _key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        return key if isinstance(key, str) else ""

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise BadInputError(f"its frontmatter nests deeper than {MAX_DEPTH} levels")
        value: Any
        if isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(child, depth + 1) for child in self._children()]
        elif isinstance(event, yaml.MappingStartEvent):
            value = {self._key(key, depth + 1): self._value(next(self.events), depth + 1) for key in self._children()}
        else:
            self.end = self._text_end(event)
            if isinstance(event, yaml.AliasEvent):
                return self.anchors.get(str(event.anchor))
            value = None if not event.style and event.value in _NULLS else event.value
        # An alias of anything nested reads as empty, since aliases of aliases grow without bound.
        if event.anchor and all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
            self.anchors[event.anchor] = value
        return value

    def _text_end(self, event: Any) -> int:
        """A block scalar's event takes in the blank lines after it."""
        start: int = event.start_mark.index
        return start + len(self.source[start : event.end_mark.index].rstrip())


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
