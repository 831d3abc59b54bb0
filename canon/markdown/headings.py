"""What the owner calls the State and Log sections. Whoever opens a vault sets the names for every note read in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from canon.text import name_key, unescape


class SectionHeadings(NamedTuple):
    state: str = "State"
    log: str = "Log"

    def section_of(self, heading: str) -> str:
        """Return `state` or `log` for those sections, under the owner's name or the default, else `heading_key`."""
        key = heading_key(heading)
        return {heading_key(self.state): "state", heading_key(self.log): "log"}.get(key, key)

    def line(self, section: str) -> str:
        """Return the heading that a new section gets."""
        return f"## {self._asdict().get(section, section.title())}"


DEFAULT_HEADINGS = SectionHeadings()
_HEADINGS = ContextVar("headings", default=DEFAULT_HEADINGS)


def heading_key(heading: str) -> str:
    """Spell a heading in lower case and without emphasis."""
    return name_key(unescape(heading)).strip("*_:# ")


def current_headings() -> SectionHeadings:
    return _HEADINGS.get()


@contextmanager
def using_headings(headings: SectionHeadings) -> Iterator[None]:
    token = _HEADINGS.set(headings)
    try:
        yield
    finally:
        _HEADINGS.reset(token)
