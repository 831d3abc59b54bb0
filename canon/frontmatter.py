"""Reads YAML frontmatter with the place of each value, so that one can change and the rest stay as written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from canon.errors import BadInputError

MAX_CHARS = 1_000_000
MAX_DEPTH = 40

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PASTED_SPACE = re.compile(r"^([\w -]+:)\xa0", re.MULTILINE)  # Text from a web page has no-break spaces.
_NULLS = {"", "~", "null", "Null", "NULL"}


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
