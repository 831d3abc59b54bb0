"""The passes that rewrite one note marked `created-by: ai`: block ids, links, embeds and splits."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from adapters.sources.items import digest
from canon.kinds import as_list
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import blanked, prose
from canon.store import Change
from pulse.language.names import NAME_WORD, find_names
from pulse.language.tokens import overlap_ratio, stems
from pulse.tend import MEMORY
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.note import BLOCK_ID, UNLINKABLE, VaultNote, file_name, new_note, plain, terms
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, TendContext

SHOWN = 20
"""How many suggestions of one kind the owner gets at a time."""
_CLAIM = re.compile(r"[*_]*(?:claim|thesis|key (?:point|insight)|takeaway)[*_]*:", re.IGNORECASE)
_NOT_A_SENTENCE = re.compile(
    r"^[ \t]*[#>|].*|(?<!\S)\S*?(?:://|@)\S+|[#^]\S+|<[^<>\n]*>|\[[^\[\]\n]*\](?:\([^()\n]*\))?", re.MULTILINE
)
_LONGEST_NAME, _SHORTEST_NAME = 12, 4
_ASK_IF_REPEATED = (
    "Say whether the paragraph only repeats the note, so that nothing is lost if the note stands in its place."
)
_LEAST_TERMS_REPEATED, _REPEATED = 5, 0.7
_ASK_TO_SPLIT = """\
If the note holds several separate concepts, give each its paragraphs' numbers and a short title made of the note's \
own words. Leave an introduction out. If it holds one concept, give no atoms."""
_LEAST_TERMS, _LEAST_PARAGRAPHS, _MOST_SHARED = 10, 3, 0.2
_MOST_ATOMS = 12


@dataclass
class KnowledgePass:
    """One round of passes."""

    tending: TendContext
    shelf: NoteIndex
    suggestions: dict[str, list[str]] = field(default_factory=dict)
    """Lines for the owner, by heading."""

    def suggest(self, heading: str, line: str) -> None:
        self.suggestions.setdefault(heading, []).append(line)

    def current(self, path: str) -> VaultNote | None:
        """The note as the passes so far have left it."""
        note = self.tending.library.at(path)
        return note if note and path in self.shelf.notes and "superseded_by" not in note.fields else None

    def ours(self) -> Iterator[VaultNote]:
        """The notes whose bodies may be edited."""
        return (note for path, one in self.shelf.notes.items() if one.by_ai and (note := self.current(path)))

    def verdict(self, key: str) -> str | None:
        found = self.tending.canon.state.get(MEMORY, key)
        return found if isinstance(found, str) else None


Pass = Callable[[KnowledgePass], Iterator[Action]]


def question_key(about: str, *texts: str) -> str:
    """A model is asked once about the same words. So what the owner undoes or turns down is not done again."""
    return f"{about} {digest(*sorted(texts))}"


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
    paths = _names(study)
    known = {name.casefold(): name for name in paths}
    starts = {NAME_WORD.findall(key)[0] for key in known}
    for path, was in study.shelf.notes.items():
        note = study.current(path) if was.by_ai or len(study.suggestions.get("Link", ())) < SHOWN else None
        found = _mentions(study, note, paths, known, starts) if note else {}
        if note and found and note.by_ai:
            text = note.text
            for target, (start, end) in reversed(found.items()):
                text = text[:start] + study.shelf.link(target, text[start:end]) + text[end:]
            yield Action.of("Linked up", note.name, note.change(Document(text)))
        elif found:
            study.suggest(
                "Link", f"{study.shelf.link(path)} mentions {', '.join(map(study.shelf.link, list(found)[:5]))}"
            )


def _names(study: KnowledgePass) -> dict[str, str]:
    """Return each name that only one note has, with that note's path."""
    claims = [
        (tuple(NAME_WORD.findall(name.casefold())), name, path)
        for path, note in study.shelf.notes.items()
        for name in {note.name, *as_list(note.fields.get("aliases"))}
        if len(name) >= _SHORTEST_NAME and re.search(r"[^\W\d]", name) and not UNLINKABLE.search(name + note.name)
    ]
    counts = Counter(words for words, _, _ in claims)
    return {name: path for words, name, path in claims if counts[words] == 1}


def _mentions(
    study: KnowledgePass, note: VaultNote, paths: dict[str, str], known: dict[str, str], starts: set[str]
) -> dict[str, tuple[int, int]]:
    """Return where a note first names each note that it does not link to."""
    links = links_in(note.text)
    text = _NOT_A_SENTENCE.sub(lambda match: "\x1a" * len(match[0]), prose(note.text))
    linked = {note.path, *(study.shelf.graph.resolve(link.target, note.path) for link in links)}
    found: dict[str, tuple[int, int]] = {}
    for name, (start, end) in find_names(text, known, _LONGEST_NAME, starts):
        if len(NAME_WORD.findall(name)) == 1 and text[start:end] != name:
            continue  # One word is linked only as it is spelled, since any word may open a sentence.
        inside = any(link.span[0] <= start < link.span[1] for link in links)
        if paths[name] not in linked and not inside and text[start - 1 : start] not in ("!", "\\", "/", "-"):
            found.setdefault(paths[name], (start, end))
    return found


class _Verdict(Advice):
    only_repeats: bool


def embed_in_hubs(study: KnowledgePass) -> Iterator[Action]:
    for path in [path for path, note in study.shelf.notes.items() if note.is_a("hub", "moc")]:
        hub = study.current(path)
        sources = [note for other in study.shelf.graph.outbound(path) if (note := study.current(other))]
        for paragraph in hub.paragraphs if hub else ():
            source = _repeated(paragraph, sources)
            if source and (hub := study.current(path)):
                yield from _embed(study, hub, paragraph, source)


def _repeated(paragraph: str, sources: list[VaultNote]) -> VaultNote | None:
    """The note that has most of its words, and all of its numbers and addresses."""
    words, facts = set(terms(plain(paragraph))), re.findall(r"https?://\S+|\d+", plain(paragraph))
    if (
        len(words) < _LEAST_TERMS_REPEATED
        or paragraph.startswith(("#", "!", "-", "*", "|", "`"))
        or BLOCK_ID.search(paragraph)
        or blanked(paragraph).isspace()
    ):
        return None
    source = max(sources, key=lambda note: len(words & note.terms.keys()), default=None)
    if not source or source.is_a("hub", "moc") or len(words & source.terms.keys()) < _REPEATED * len(words):
        return None
    return source if all(fact in source.words for fact in facts) else None


def _embed(study: KnowledgePass, hub: VaultNote, paragraph: str, source: VaultNote) -> Iterator[Action]:
    key, link = question_key("hub", plain(paragraph), source.words), study.shelf.link(source.path)
    if study.verdict(key) or paragraph not in hub.paragraphs:
        return
    verbatim = plain(paragraph) in source.words
    try:
        if not hub.by_ai:
            raise NoAnswerError
        material = {"paragraph": paragraph, "note": source.words}
        verdict = (
            _Verdict(only_repeats=True) if verbatim else study.tending.advisor.ask(_ASK_IF_REPEATED, material, _Verdict)
        )
    except NoAnswerError:
        study.suggest("Embed", f"{study.shelf.link(hub.path)} repeats {link}")
        return
    if not verdict or not verdict.only_repeats:
        yield Action([], (), {key: "asked"})
        return
    start, end = hub.blocks[hub.paragraphs.index(paragraph)]
    # The other wording stays in the file, as a comment that Obsidian does not show.
    kept = "" if verbatim else f"{hub.document.newline}%% {plain(paragraph).replace('%%', '% %')} %%"
    document = Document(f"{hub.text[:start]}!{link}{kept}{hub.text[end:]}")
    yield Action([LogItem("Linked up", hub.name)], [hub.change(document)], {key: "asked"})


class _Atom(Advice):
    title: str
    paragraphs: list[int]


class _Split(Advice):
    atoms: list[_Atom]


def split_notes(study: KnowledgePass) -> Iterator[Action]:
    shelf = study.shelf
    anchored = {edge.path for edge in shelf.graph.edges if edge.fragment}
    for note in shelf.notes.values():
        key = question_key("split", note.words)
        knowledge = note.by_ai or within(note.path, study.tending.layout.notes)
        if not knowledge or note.record.kind != "note" or not _seems_several(note) or study.verdict(key):
            continue
        try:
            # Links into the note and footnotes would lose what they point at.
            if not note.by_ai or note.path in anchored or "[^" in note.text:
                raise NoAnswerError
            paragraphs = [{"number": number, "text": text} for number, text in enumerate(note.paragraphs)]
            split = study.tending.advisor.ask(
                _ASK_TO_SPLIT, {"title": note.record.title, "paragraphs": paragraphs}, _Split
            )
        except NoAnswerError:
            study.suggest("Split", f"{shelf.link(note.path)} seems to hold several concepts")
            continue
        changes = _changes(study, note, split.atoms) if split and _is_sound(note, split.atoms) else []
        yield Action([LogItem("Split", note.name)] * bool(changes), changes, {key: "asked"})


def _seems_several(note: VaultNote) -> bool:
    """Its sections, or else its paragraphs, have few words in common."""
    if note.is_a("atom", "hub", "moc", "question", "link") or len(note.terms) < 2 * _LEAST_TERMS:
        return False
    sections = re.split(r"\n(?=## )", f"\n{note.words}")[1:]
    parts = [set(found) for part in sections or note.words.split("\n") if len(found := terms(part)) >= _LEAST_TERMS]
    enough = len(parts) >= (2 if sections else _LEAST_PARAGRAPHS)
    return enough and all(overlap_ratio(one, other) <= _MOST_SHARED for one, other in pairwise(parts))


def _is_sound(note: VaultNote, atoms: list[_Atom]) -> bool:
    numbers = [number for atom in atoms for number in atom.paragraphs]
    each_once = len(set(numbers)) == len(numbers) and set(numbers) <= set(range(len(note.blocks)))
    return 2 <= len(atoms) <= _MOST_ATOMS and all(atom.paragraphs for atom in atoms) and each_once


def _changes(study: KnowledgePass, note: VaultNote, atoms: list[_Atom]) -> list[Change]:
    """Each paragraph ends up, byte for byte, in one atom or in the hub."""
    made: dict[str, Change] = {}
    in_its_place: dict[int, str] = {}
    for atom in atoms:
        numbers = sorted(atom.paragraphs)
        body = "\n\n".join(note.paragraphs[number] for number in numbers)
        name = file_name(_title(note, atom.title, body))
        path = study.shelf.free_path(folder_of(note.path), name, made)
        fields = {"type": "atom", "hub": study.shelf.link(note.path)}
        made[path] = Change(path, 0, new_note(name, fields, body, study.tending.today))
        in_its_place |= dict.fromkeys(numbers, "") | {numbers[0]: f"!{study.shelf.link(path)}"}
    text = note.text
    for number, embed in sorted(in_its_place.items(), reverse=True):
        start, end = note.blocks[number]
        text = text[: start if embed else note.blocks[number - 1][1]] + embed + text[end:]
    return [*made.values(), note.change(Document(text).with_fields({"type": "hub"}))]


def _title(note: VaultNote, proposed: str, body: str) -> str:
    """The model's, if it brings no word of its own."""
    words = stems(proposed[:200])
    borrowed = words and words <= stems(f"{note.record.title} {note.words}")
    if borrowed and len(proposed) <= 100 and not links_in(proposed):
        return proposed
    return " ".join(plain(body.partition("\n")[0]).lstrip("#>-* ").split()[:8])
