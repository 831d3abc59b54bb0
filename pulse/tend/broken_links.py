"""Tells the links that broke from those to notes not written yet, which Obsidian's users make on purpose."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from canon.graph import Edge
from canon.kinds import NOW, PORTFOLIO, file_stem
from canon.markdown.links import links_in
from canon.text import slug_words
from pulse.language.tokens import numbers_in
from pulse.tend.layout import within
from pulse.tend.library import NoteIndex
from pulse.tend.note import VaultNote
from pulse.tend.steps import TendContext

HEALTH_PAGE = "Vault health"
_ATTACHMENT = re.compile(
    r"\.(?:a?png|avif|bmp|gif|heic|jpe?g|svg|webp|flac|m4a|mp[34]|ogg|wav|mkv|mov|webm|pdf|epub|canvas|base|csv|txt"
    r"|zip|(?:doc|xls|ppt)x?)$",
    re.IGNORECASE,
)
_MIN_MISSPELT_CHARS = 6
"""Shorter names, such as Maria and Mario, often differ in one letter."""


class Unresolved(NamedTuple):
    broken: dict[Edge, str | None]
    """Each with the note that it probably means."""
    unwritten: list[Edge]


def unresolved_links(context: TendContext, index: NoteIndex) -> Unresolved:
    edges = list(_leading_nowhere(context, index))
    found = Unresolved({}, [])
    if not edges:
        return found
    former = {_name(path) for path in context.canon.history.former_paths()}
    names = _NearNames(path for path in index.everything if not index.is_bookkeeping(path))
    for edge in edges:
        source = index.everything.get(edge.source) or context.library.at(edge.source)
        is_no_wish = _ATTACHMENT.search(edge.target) or (source and edge.target in source.recall(_embedded_or_by_path))
        meant = None if edge.path else names.nearly(edge.target)
        if meant == edge.source:  # A note on one thing links to another with nearly its name.
            meant = None
        if edge.path or meant or is_no_wish or _name(edge.target) in former:
            found.broken[edge] = meant
        else:
            found.unwritten.append(edge)
    return found


def _leading_nowhere(context: TendContext, index: NoteIndex) -> Iterator[Edge]:
    layout = context.layout
    # This run may yet write these three, and the next must find the same.
    coming = {str(context.today), file_stem(layout.board).casefold(), HEALTH_PAGE.casefold()}
    for edge in index.graph.broken():
        is_put_away = within(edge.source, layout.archive, layout.processed) or layout.is_template(edge.source)
        is_pulses = index.is_bookkeeping(edge.source) or edge.source in (NOW, PORTFOLIO)
        if not is_put_away and not is_pulses and edge.target.casefold() not in coming:
            yield edge


def _embedded_or_by_path(note: VaultNote) -> list[str]:
    """Return the targets of the links that nobody writes to a file that is still to come."""
    return [link.target for link in links_in(note.text) if link.embed or link.markdown]


def _name(path: str) -> str:
    """Return a file's name without folder, letter case, accents or punctuation."""
    return " ".join(slug_words(path.rpartition("/")[2].removesuffix(".md"))) or path


class _NearNames:
    """Finds the note whose name is one slip of the hand away from a link's."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {_name(path): path for path in paths}
        # One slip leaves either the first two letters as they are, or the last two.
        self._by_end: dict[tuple[str, int], list[str]] = defaultdict(list)
        for name in self._paths:
            for end in (f"{name[:2]}-", f"-{name[-2:]}"):
                self._by_end[end, len(name)].append(name)

    def nearly(self, target: str) -> str | None:
        name = _name(target)
        if name in self._paths or len(name) < _MIN_MISSPELT_CHARS:
            return self._paths.get(name)
        keys = ((end, len(name) + more) for end in (f"{name[:2]}-", f"-{name[-2:]}") for more in (0, -1, 1))
        alike = (other for key in keys for other in self._by_end.get(key, ()))
        return next((self._paths[other] for other in alike if _is_slip(name, other)), None)


def _is_slip(name: str, other: str) -> bool:
    """Tell whether one letter is added, lost, changed or swapped. "Plan B" and "Part II" are the next of a series."""
    longer, shorter = sorted((name, other), key=len, reverse=True)
    at = next((place for place, letter in enumerate(shorter) if letter != longer[place]), len(shorter))
    if len(longer) > len(shorter):
        is_one_away = longer[at + 1 :] == shorter[at:]
    else:
        is_swap = longer[at : at + 2] == shorter[at : at + 2][::-1] and longer[at + 2 :] == shorter[at + 2 :]
        is_one_away = is_swap or longer[at + 1 :] == shorter[at + 1 :]
    if not is_one_away or numbers_in(name) != numbers_in(other):
        return False
    return not all(re.fullmatch(r"\w|[ivx]+", word) for word in set(name.split()) ^ set(other.split()))
