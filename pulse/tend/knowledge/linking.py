"""Gives quotes and claims block ids, and turns plain mentions into wikilinks."""

import re
from collections import Counter
from collections.abc import Iterator

from adapters.sources.items import digest
from canon.document import Document
from canon.fields import as_list
from canon.prose import prose
from canon.wikilinks import links_in
from pulse.tend.knowledge.study import SHOWN, KnowledgePass
from pulse.tend.note import BLOCK_ID, UNLINKABLE, VaultNote
from pulse.tend.steps import Action

_CLAIM = re.compile(r"[*_]*(?:claim|thesis|key (?:point|insight)|takeaway)[*_]*:", re.IGNORECASE)
_NOT_A_SENTENCE = re.compile(
    r"^[ \t]*[#>|].*|(?<!\S)\S*?(?:://|@)\S+|[#^]\S+|<[^<>\n]*>|\[[^\[\]\n]*\](?:\([^()\n]*\))?", re.MULTILINE
)
_WORD = re.compile(r"\w+")
_LONGEST_NAME, _SHORTEST_NAME = 12, 4


def add_block_ids(study: KnowledgePass) -> Iterator[Action]:
    for note in study.ours():
        text, gap = note.text, note.document.newline * 2
        is_claim = note.is_a("atom", "permanent", "claim")
        claim = next((one for one in note.paragraphs if is_claim and not one.startswith("#")), "")
        for (_, end), paragraph in reversed(list(zip(note.blocks, note.paragraphs, strict=True))):
            quote = paragraph.startswith(">") and not re.match(r">\s*\[!(?!quote|cite)", paragraph)
            said = _CLAIM.match(paragraph) or (paragraph is claim and paragraph[0].isalpha() and "\n" not in paragraph)
            if (quote or said) and not BLOCK_ID.search(paragraph):
                # Obsidian wants a quotation's id on a line of its own.
                text = f"{text[:end]}{gap if quote else ' '}^{digest(paragraph, end)[:6]}{text[end:]}"
        if text != note.text:
            yield Action.of("Linked up", note.name, note.change(Document(text)))


def link_mentions(study: KnowledgePass) -> Iterator[Action]:
    names = _names(study)
    starts = {words[0] for words in names}
    for path, was in study.shelf.notes.items():
        note = study.current(path) if was.by_ai or len(study.suggestions.get("Link", ())) < SHOWN else None
        found = _mentions(study, note, names, starts) if note else {}
        if note and found and note.by_ai:
            text = note.text
            for target, (start, end) in reversed(found.items()):
                text = text[:start] + study.shelf.link(target, text[start:end]) + text[end:]
            yield Action.of("Linked up", note.name, note.change(Document(text)))
        elif found:
            study.suggest(
                "Link", f"{study.shelf.link(path)} mentions {', '.join(map(study.shelf.link, list(found)[:5]))}"
            )


def _names(study: KnowledgePass) -> dict[tuple[str, ...], tuple[str, str]]:
    """By its words in lower case, each name that only one note has, with that note."""
    claims = [
        (tuple(_WORD.findall(name.casefold())), name, path)
        for path, note in study.shelf.notes.items()
        for name in {note.name, *as_list(note.fields.get("aliases"))}
        if len(name) >= _SHORTEST_NAME and re.search(r"[^\W\d]", name) and not UNLINKABLE.search(name + note.name)
    ]
    counts = Counter(words for words, _, _ in claims)
    return {words: (name, path) for words, name, path in claims if counts[words] == 1 and len(words) <= _LONGEST_NAME}


def _mentions(
    study: KnowledgePass, note: VaultNote, names: dict[tuple[str, ...], tuple[str, str]], starts: set[str]
) -> dict[str, tuple[int, int]]:
    """By note, the place of its first mention. The longest name wins."""
    links, graph = links_in(note.text), study.shelf.graph
    text = prose(note.text, note.document.body_start)
    text = _NOT_A_SENTENCE.sub(lambda match: "\x1a" * len(match[0]), text)
    words = list(_WORD.finditer(text))
    folded = [word[0].casefold() for word in words]
    linked = {note.path, *(graph.resolve(link.target, note.path) for link in links)}
    found: dict[str, tuple[int, int]] = {}
    done = 0
    for first in (place for place, word in enumerate(folded) if word in starts):
        for last in reversed(range(first, min(first + _LONGEST_NAME, len(words)))) if first >= done else ():
            name, path = names.get(tuple(folded[first : last + 1]), ("", ""))
            start, end = words[first].start(), words[last].end()
            # One word counts only as it is spelled: "will" is not Will.
            if name and (text[start:end] == name if first == last else text[start:end].casefold() == name.casefold()):
                inside = any(link.span[0] <= start < link.span[1] for link in links)
                if path not in linked and not inside and text[start - 1 : start] not in ("!", "\\", "/", "-"):
                    found.setdefault(path, (start, end))
                done = last + 1
                break
    return found
