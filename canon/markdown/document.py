"""A Markdown file with YAML frontmatter. An edit returns a new document in which only its own lines differ."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple, Self

import yaml

from canon.errors import BadInputError
from canon.markdown.scanner import SPACE, BlockKind, MarkdownBlock, find_marked, head, open_fence, replacing, scan
from canon.text import escape, name_key, unescape

MAX_CHARS = 1_000_000
MAX_DEPTH = 40
_ALIASED_CHARS = 10_000
"""How much more than the frontmatter's own length its aliases may stand for."""
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ODD_SPACE = re.compile(rf"(?![ \t]){SPACE}")
_LINE_OPENING = re.compile(rf"^{SPACE}*+(?:-{SPACE}++)?(?:(?:[\w-]|{SPACE})++:{SPACE}++)?", re.MULTILINE)
"""What gives a line of YAML its place. A no-break space there, as in text from a web page, is meant as a space."""
_NULLS = {"", "~", "null", "Null", "NULL"}


class FrontmatterKey(NamedTuple):
    """One top-level key. Every scalar is text, so `no` and `09:30` mean what they say."""

    value: Any
    start: int
    key_end: int
    end: int


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        found = head(text)
        self.has_frontmatter = found["yaml"] is not None
        self.unclosed = bool(found["opening"]) and not self.has_frontmatter
        self.frontmatter = found["yaml"] or ""
        self.body_start = found.end()
        self._yaml_start = found.start("yaml") if self.has_frontmatter else 0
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
        """Return the line of a frontmatter key, counted from 0."""
        return self.text.count("\n", 0, self._yaml_start + self._entries[name].start)

    @property
    def body(self) -> str:
        return self.text[self.body_start :]

    @cached_property
    def blocks(self) -> list[MarkdownBlock]:
        return list(scan(self.text))

    @property
    def title(self) -> str | None:
        if isinstance(named := self.fields.get("title"), str):
            return named
        heading = self.title_heading()
        return unescape(heading.text) if heading else None

    def title_heading(self) -> MarkdownBlock | None:
        return next((block for block in scan(self.text) if block.level == 1), None)  # It stops early, unlike `blocks`.

    def under(self, heading: MarkdownBlock) -> list[MarkdownBlock]:
        """Return a heading, and the blocks up to the next heading of its level or above."""
        after = self.blocks[self.blocks.index(heading) + 1 :]
        return [heading, *takewhile(lambda block: not 0 < block.level <= heading.level, after)]

    def section(self, name: str) -> list[MarkdownBlock]:
        """Return the first heading of this name, other than a title, and what is under it. Empty if there is none."""
        headings = (block for block in self.blocks if block.level > 1)
        return next((self.under(block) for block in headings if name_key(unescape(block.text)) == name_key(name)), [])

    def bullets(self, section: str) -> list[MarkdownBlock]:
        return [block for block in self.section(section) if block.kind is BlockKind.ITEM and block.text]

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
        if heading := self.title_heading():
            line = replacing(self.text[heading.start : heading.end], f"# {escape(title)}")
            return Document(self.text[: heading.start] + line + self.text[heading.end :])
        gap = "" if self.text[: self.body_start].endswith("\n") or not self.has_frontmatter else "\n"
        return self._spliced(self.body_start, self.body_start, f"{gap}# {escape(title)}\n")

    def with_bullet(self, section: str, markdown: str) -> "Document":
        """Add a bullet at the end of a section, which is made if it is missing."""
        written = [block for block in self.section(section) if block.kind is not BlockKind.BLANK]
        if not written:
            return self.closed().with_lines(f"\n## {section}\n\n- {markdown}\n")
        if written[-1] is self.blocks[-1] and open_fence(self.text):
            return self.closed().with_bullet(section, markdown)
        end = written[-1].end
        return self._spliced(end, end, f"\n- {markdown}" if written[1:] else f"\n\n- {markdown}")

    def with_marked(self, opening: str, closing: str, block: str) -> "Document":
        """Put `block`, marks and all, in place of the one that `find_marked` finds, or else at the end."""
        if found := find_marked(self.text, opening, closing):
            return self._spliced(found.start(), found.end(), block)
        return self.closed().with_lines(f"\n{block}\n")

    def with_lines(self, markdown: str) -> "Document":
        end = len(self.text)
        return self._spliced(end, end, markdown if self.text.endswith("\n") or not end else f"\n{markdown}")

    def closed(self) -> "Document":
        """Close a code block that runs to the end, so that what is added there will be read."""
        fence = open_fence(self.text)
        return self.with_lines(f"{fence}\n") if fence else self

    def require_line_ends(self) -> None:
        """Raise BadInputError, with a clause, if the lines end with CR alone."""
        if re.match(r"[^\r\n]*+\r++(?!\n)", self.text):
            raise BadInputError("its lines end with CR alone; save it with LF or CRLF line ends")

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
            line_end = end + len(self.text[end:].partition("\n")[0].removesuffix("\r"))
            return self._spliced(line_end, line_end, added)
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

    def _spliced(self, start: int, end: int, new: str) -> "Document":
        return Document(self.text[:start] + new.replace("\n", self.newline) + self.text[end:])


def read_entries(source: str, first_line: int) -> dict[str, FrontmatterKey]:
    """Parse frontmatter that starts on `first_line` of its file. Raises BadInputError, with a clause."""
    if not source:
        return {}
    if len(source) > MAX_CHARS:
        raise BadInputError(f"its frontmatter is longer than {MAX_CHARS:,} characters")
    if _ODD_SPACE.search(source):
        source = _LINE_OPENING.sub(lambda opening: _ODD_SPACE.sub(" ", opening[0]), source)
    try:
        return _FrontmatterReader(source).entries()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        place = f" near line {mark.line + first_line}" if mark else ""
        raise BadInputError(f"its frontmatter is not valid YAML{place} ({error.problem})") from None
    except yaml.YAMLError:
        raise BadInputError("its frontmatter holds a character that YAML forbids") from None


def inline(value: object) -> str:
    """Write a value as one line of YAML."""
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
        self.anchors: dict[str, tuple[Any, int]] = {}  # Each value, and the length of its source.
        self.aliased = 0
        self.end = 0

    def entries(self) -> dict[str, FrontmatterKey]:
        root = next((event for event in self.events if isinstance(event, yaml.NodeEvent)), None)
        if root is None:
            return {}
        if not isinstance(root, yaml.MappingStartEvent):
            raise BadInputError("its frontmatter is not made of `key: value` lines")
        entries: dict[str, FrontmatterKey] = {}
        for key in self._children():
            name = re.sub(r"[ -]", "_", self._key(key, 1).strip().lower())
            key_end = self.end
            if name in entries:
                raise BadInputError(f"its frontmatter has the key `{name}` twice")
            value = self._value(next(self.events), 1)
            entries[name] = FrontmatterKey(value, key.start_mark.index, key_end, max(self.end, key_end))
        # An error after the last key counts too.
        if any(isinstance(event, yaml.NodeEvent) for event in self.events):
            raise BadInputError("its frontmatter holds a second YAML document")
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
            # A block scalar's event takes in the blank lines after it.
            start = event.start_mark.index
            self.end = start + len(self.source[start : event.end_mark.index].rstrip())
            if isinstance(event, yaml.AliasEvent):
                return self._aliased(str(event.anchor))
            value = None if not event.style and event.value in _NULLS else event.value
        # An alias of anything nested reads as empty, since aliases of aliases grow without bound.
        if event.anchor and all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
            self.anchors[event.anchor] = value, self.end - event.start_mark.index
        return value

    def _aliased(self, anchor: str) -> Any:
        value, length = self.anchors.get(anchor, (None, 0))
        self.aliased += length
        if self.aliased > len(self.source) + _ALIASED_CHARS:
            raise BadInputError("its frontmatter's aliases repeat more text than it holds; write the values out")
        return value


def _rendered(value: object, indent: str) -> str:
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}  - {inline(item)}" for item in value)
    return f" {inline(value)}"
