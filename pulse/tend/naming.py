"""Finds where a text names a note, by the names and aliases that only one note has."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from canon.kinds import as_list
from canon.markdown.links import links_in
from canon.markdown.scanner import prose
from pulse.language.names import NAME_WORD, find_names
from pulse.language.sentences import Extent
from pulse.tend.note import UNLINKABLE, VaultNote
from pulse.tend.quotations import attributions

_MIN_NAME_CHARS = 4
_MAX_NAME_WORDS = 12
_NOT_A_SENTENCE = re.compile(
    r"^[ \t]*[#>|].*|(?<!\S)\S*?(?:://|@)\S+|[#^]\S+|<[^<>\n]*>|\[[^\[\]\n]*\](?:\([^()\n]*\))?", re.MULTILINE
)
_OF_PEOPLE = re.compile(r"\b(?:persons?|people|authors?)\b", re.IGNORECASE)
_WHOLE_NAME = re.compile(r"(?:\w\. ?)*(?:[\w'’-]+ )*?[\w'’-]+(?=\.| (?!(?:van|von|de|der|la|le|di|da)\b)[a-z]|$)")


class NoteNames:
    def __init__(self, notes: Mapping[str, VaultNote], resolve: Callable[[str, str], str | None]) -> None:
        names = [
            (tuple(NAME_WORD.findall(name.casefold())), name, path)
            for path, note in notes.items()
            for name in {note.name, *as_list(note.fields.get("aliases"))}
            if len(name) >= _MIN_NAME_CHARS and re.search(r"[^\W\d]", name) and not UNLINKABLE.search(name + note.name)
        ]
        counts = Counter(words for words, _, _ in names)
        self._resolve = resolve
        self.paths = {name: path for words, name, path in names if counts[words] == 1}
        self._spellings = {name.casefold(): name for name in self.paths}
        self._first_words = {words[0] for words, _, _ in names}
        people = [note for note in notes.values() if note.name in self.paths and _is_on_a_person(note)]
        surnames = Counter(note.name.split()[-1] for note in people)
        self.surnames = {name: note.path for note in people if surnames[name := note.name.split()[-1]] == 1}

    def in_text(self, text: str) -> Iterator[tuple[Extent, str]]:
        """Yield each place at which a text names a note, and that note's path."""
        for name, place in find_names(text, self._spellings, _MAX_NAME_WORDS, self._first_words):
            # One word counts only as it is spelled, since any word may open a sentence.
            is_spelled = len(NAME_WORD.findall(name)) > 1 or place.of(text) == name
            if is_spelled and not text.endswith(("!", "\\", "/", "-"), 0, place.start):
                yield place, self.paths[name]

    def unlinked_in(self, note: VaultNote) -> dict[Extent, str]:
        """Return where a note names a quotation's author, and where it first names each note that it has no link to."""
        links = links_in(note.text)
        found: dict[Extent, str] = {}
        for place in attributions(note):
            if (author := self.author(place.of(note.text))) and author[1] != note.path:
                found[Extent(place.start, place.start + len(author[0]))] = author[1]
        taken = [*found, *(Extent(*link.span) for link in links)]
        linked = {note.path, *found.values(), *(self._resolve(link.target, note.path) for link in links)}
        for place, path in self.in_text(_NOT_A_SENTENCE.sub(lambda match: "\x1a" * len(match[0]), prose(note.text))):
            if path not in linked and not any(map(place.overlaps, taken)):
                found[place] = path
                linked.add(path)
        return found

    def author(self, words: str) -> tuple[str, str] | None:
        """Return the name with which some words begin, and the path of its note. A surname will do, or initials."""
        whole = _WHOLE_NAME.match(words)
        for name in (words, words.rstrip("."), whole[0] if whole else ""):
            if known := self._spellings.get(name.casefold()):
                return name, self.paths[known]
            *initials, surname = name.replace(".", " ").split() or [""]
            path = self.surnames.get(surname)
            if path and not name.endswith(".") and all(len(initial) == 1 for initial in initials):
                return (name, path) if path.rpartition("/")[2].startswith("".join(initials[:1])) else None
        return None


def _is_on_a_person(note: VaultNote) -> bool:
    return bool(_OF_PEOPLE.search(" ".join([note.path.rpartition("/")[0], *note.values("type", "tags", "categories")])))
