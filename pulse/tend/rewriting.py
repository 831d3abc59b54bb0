"""The passes that rewrite one note marked `created-by: ai`: splits, embeds, links and block ids."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from adapters.sources.items import digest
from canon.kinds import Kind, as_list
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import BlockKind, prose
from canon.store import Change
from pulse.language.names import NAME_WORD, find_names
from pulse.language.tokens import overlap_ratio, stems
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.note import BLOCK_ID, UNLINKABLE, Paragraph, VaultNote, file_name, is_heading_or_tags, plain, terms
from pulse.tend.pages import MAX_SUGGESTIONS
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, PassContext

_ASK_TO_SPLIT = """\
If the note holds several separate concepts, give each its paragraphs' numbers and a short title made of the note's \
own words. Leave an introduction out. If it holds one concept, give no atoms."""
_MIN_CONCEPT_TERMS = 10
_MAX_CONCEPT_OVERLAP = 0.2
_MAX_ATOMS = 12
_ASK_IF_REPEATED = (
    "Say whether the paragraph only repeats the note, so that nothing is lost if the note stands in its place."
)
_MIN_REPEATED_TERMS = 5
_MIN_REPEATED_SHARE = 0.7
_MIN_NAME_CHARS = 4
_MAX_NAME_WORDS = 12
_NOT_A_SENTENCE = re.compile(
    r"^[ \t]*[#>|].*|(?<!\S)\S*?(?:://|@)\S+|[#^]\S+|<[^<>\n]*>|\[[^\[\]\n]*\](?:\([^()\n]*\))?", re.MULTILINE
)
_CLAIM = re.compile(r"[*_]*(?:claim|thesis|key (?:point|insight)|takeaway)[*_]*:", re.IGNORECASE)
_QUOTATION = re.compile(r">(?!\s*\[!(?!quote|cite))")  # Other callouts are none.


class _Atom(Advice):
    title: str
    paragraphs: list[int]


class _Split(Advice):
    atoms: list[_Atom]


class _Verdict(Advice):
    only_repeats: bool


def split_notes(context: PassContext) -> Iterator[Action]:
    """Split a note of several concepts into a note for each (an atom), and a hub that embeds them."""
    anchored = {edge.path for edge in context.index.graph.edges if edge.fragment}
    for path, note in context.index.notes.items():
        key = context.verdict_key("split", note.words)
        is_knowledge = note.record.kind is Kind.NOTE and (note.by_ai or within(path, context.layout.notes))
        if not is_knowledge or not _has_several_concepts(note) or context.verdict(key):
            continue
        # Links into the note and footnotes would lose what they point at.
        if note.by_ai and path not in anchored and "[^" not in note.text:
            with suppress(NoAnswerError):
                yield _ask_to_split(context, note, key)
                continue
        context.suggest("Split", f"{context.index.link(path)} seems to hold several concepts")


def embed_in_hubs(context: PassContext) -> Iterator[Action]:
    """Replace a hub's paragraph that only repeats a linked note with an embed of that note."""
    hubs = (context.current(path) for path, note in context.index.notes.items() if note.is_a("hub", "moc"))
    for hub in filter(None, hubs):
        linked = list(filter(None, map(context.current, context.index.graph.outbound(hub.path))))
        for paragraph in hub.paragraphs:
            source = _repeated_note(paragraph, linked)
            if source and (current := context.current(hub.path)):
                yield from _embed(context, current, paragraph.text, source)


def link_mentions(context: PassContext) -> Iterator[Action]:
    """Turn a note's first mention of another into a link."""
    finder = _MentionFinder(context.index)
    link = context.index.link
    for path, indexed in context.index.notes.items():
        wanted = indexed.by_ai or len(context.suggestions.get("Link", ())) < MAX_SUGGESTIONS
        if not wanted or not (note := context.current(path)):
            continue
        mentions = finder.unlinked_in(note)
        if mentions and note.by_ai:
            text = note.text
            for target, (start, end) in reversed(mentions.items()):
                text = text[:start] + link(target, text[start:end]) + text[end:]
            yield Action.of("Linked up", note.name, note.change(Document(text)))
        elif mentions:
            context.suggest("Link", f"{link(path)} mentions {', '.join(map(link, list(mentions)[:5]))}")


def add_block_ids(context: PassContext) -> Iterator[Action]:
    """Give quotations and claims a block id, so that other notes can link to them."""
    ours = (context.current(path) for path, note in context.index.notes.items() if note.by_ai)
    for note in filter(None, ours):
        text = note.text
        for paragraph in reversed(note.paragraphs):
            is_quotation = _QUOTATION.match(paragraph.text)
            if (is_quotation or _is_claim(note, paragraph)) and not BLOCK_ID.search(paragraph.text):
                gap = note.document.newline * 2 if is_quotation else " "  # Obsidian wants that id on its own line.
                block_id = digest(paragraph.text, paragraph.end)[:6]
                text = f"{text[: paragraph.end]}{gap}^{block_id}{text[paragraph.end :]}"
        if text != note.text:
            yield Action.of("Linked up", note.name, note.change(Document(text)))


def _has_several_concepts(note: VaultNote) -> bool:
    """Tell whether a note's sections, or else its paragraphs, have few words in common."""
    if note.is_a("atom", "hub", "moc", "question", "link") or len(note.terms) < 2 * _MIN_CONCEPT_TERMS:
        return False
    lines = note.words.split("\n")
    starts = [number for number, paragraph in enumerate(note.paragraphs) if paragraph.blocks[0].level == 2]
    sections = ["\n".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]
    parts = [set(found) for found in map(terms, sections or lines) if len(found) >= _MIN_CONCEPT_TERMS]
    enough = len(parts) >= (2 if sections else 3)
    return enough and all(overlap_ratio(first, second) <= _MAX_CONCEPT_OVERLAP for first, second in pairwise(parts))


def _ask_to_split(context: PassContext, note: VaultNote, key: str) -> Action:
    """Split a note as the model says. Each paragraph ends up, byte for byte, in one atom or in the hub."""
    numbered = [{"number": number, "text": paragraph.text} for number, paragraph in enumerate(note.paragraphs)]
    split = context.advisor.ask(_ASK_TO_SPLIT, {"title": note.record.title, "paragraphs": numbered}, _Split)
    if not split or not _is_valid_split(note, split.atoms):
        return Action(remember={key: "asked"})
    made: dict[str, Change] = {}
    embeds: dict[int, str] = {}  # What takes each moved paragraph's place.
    for atom in split.atoms:
        numbers = sorted(atom.paragraphs)
        body = "\n\n".join(note.paragraphs[number].text for number in numbers)
        name = file_name(_atom_title(note, atom.title, body))
        path = context.index.free_path(folder_of(note.path), name, made)
        fields = {"type": "atom", "hub": context.index.link(note.path)}
        made[path] = Change(path, 0, context.new_note(name, fields, body).text)
        embeds |= dict.fromkeys(numbers, "") | {numbers[0]: f"!{context.index.link(path)}"}
    text = note.text
    for number, embed in sorted(embeds.items(), reverse=True):
        start = note.paragraphs[number].start if embed else note.paragraphs[number - 1].end
        text = text[:start] + embed + text[note.paragraphs[number].end :]
    hub = note.change(Document(text).with_fields({"type": "hub"}))
    return Action([LogItem("Split", note.name)], [*made.values(), hub], {key: "asked"})


def _is_valid_split(note: VaultNote, atoms: list[_Atom]) -> bool:
    numbers = [number for atom in atoms for number in atom.paragraphs]
    each_once = len(set(numbers)) == len(numbers) and set(numbers) <= set(range(len(note.paragraphs)))
    return 2 <= len(atoms) <= _MAX_ATOMS and all(atom.paragraphs for atom in atoms) and each_once


def _atom_title(note: VaultNote, proposed: str, body: str) -> str:
    """Return the model's title if it brings no word of its own, or else the atom's first words."""
    words = stems(proposed[:200])
    known = stems(f"{note.record.title} {note.words}")
    if words and words <= known and len(proposed) <= 100 and not links_in(proposed):
        return proposed
    return " ".join(plain(body.partition("\n")[0]).lstrip("#>-* ").split()[:8])


def _repeated_note(paragraph: Paragraph, notes: list[VaultNote]) -> VaultNote | None:
    """Return the note that has most of the words of a paragraph of prose, and all of its numbers and addresses."""
    is_prose = paragraph.blocks[0].kind is BlockKind.PROSE and not is_heading_or_tags(paragraph.blocks[0])
    is_embed_or_table = paragraph.text.startswith(("!", "|"))
    words = set(terms(plain(paragraph.text)))
    if not is_prose or is_embed_or_table or BLOCK_ID.search(paragraph.text) or len(words) < _MIN_REPEATED_TERMS:
        return None
    best = max(notes, key=lambda note: len(words & note.terms.keys()), default=None)
    if not best or best.is_a("hub", "moc") or len(words & best.terms.keys()) < _MIN_REPEATED_SHARE * len(words):
        return None
    facts = re.findall(r"https?://\S+|\d+", plain(paragraph.text))
    return best if all(fact in best.words for fact in facts) else None


def _embed(context: PassContext, hub: VaultNote, text: str, source: VaultNote) -> Iterator[Action]:
    words = plain(text)
    key = context.verdict_key("hub", words, source.words)
    paragraph = next((paragraph for paragraph in hub.paragraphs if paragraph.text == text), None)
    if context.verdict(key) or not paragraph:
        return
    link = context.index.link(source.path)
    suggestion = f"{context.index.link(hub.path)} repeats {link}"
    if not hub.by_ai:
        context.suggest("Embed", suggestion)
        return
    embed = f"!{link}"
    if words not in source.words:
        try:
            verdict = context.advisor.ask(_ASK_IF_REPEATED, {"paragraph": text, "note": source.words}, _Verdict)
        except NoAnswerError:
            context.suggest("Embed", suggestion)
            return
        if not verdict or not verdict.only_repeats:
            yield Action(remember={key: "asked"})
            return
        # The other wording stays in the file, as a comment that Obsidian does not show.
        embed += f"{hub.document.newline}%% {words.replace('%%', '% %')} %%"
    document = Document(hub.text[: paragraph.start] + embed + hub.text[paragraph.end :])
    yield Action([LogItem("Linked up", hub.name)], [hub.change(document)], {key: "asked"})


class _MentionFinder:
    """Finds the names and aliases that only one note has."""

    def __init__(self, index: NoteIndex) -> None:
        names = [
            (tuple(NAME_WORD.findall(name.casefold())), name, path)
            for path, note in index.notes.items()
            for name in {note.name, *as_list(note.fields.get("aliases"))}
            if len(name) >= _MIN_NAME_CHARS and re.search(r"[^\W\d]", name) and not UNLINKABLE.search(name + note.name)
        ]
        counts = Counter(words for words, _, _ in names)
        self._index = index
        self._paths = {name: path for words, name, path in names if counts[words] == 1}
        self._spellings = {name.casefold(): name for name in self._paths}
        self._first_words = {NAME_WORD.findall(name)[0] for name in self._spellings}

    def unlinked_in(self, note: VaultNote) -> dict[str, tuple[int, int]]:
        """Return where a note first names each note that it does not link to."""
        links = links_in(note.text)
        text = _NOT_A_SENTENCE.sub(lambda match: "\x1a" * len(match[0]), prose(note.text))
        linked = {note.path, *(self._index.graph.resolve(link.target, note.path) for link in links)}
        found: dict[str, tuple[int, int]] = {}
        for name, (start, end) in find_names(text, self._spellings, _MAX_NAME_WORDS, self._first_words):
            if len(NAME_WORD.findall(name)) == 1 and text[start:end] != name:
                continue  # One word is linked only as it is spelled, since any word may open a sentence.
            in_a_link = any(link.span[0] <= start < link.span[1] for link in links)
            if self._paths[name] not in linked and not in_a_link and not text.endswith(("!", "\\", "/", "-"), 0, start):
                found.setdefault(self._paths[name], (start, end))
        return found


def _is_claim(note: VaultNote, paragraph: Paragraph) -> bool:
    """Tell whether a paragraph is labelled as a claim, or is the one line that opens a note of a claim."""
    opening = next((other for other in note.paragraphs if not is_heading_or_tags(other.blocks[0])), None)
    is_one_line = paragraph.text[0].isalpha() and "\n" not in paragraph.text
    opens_a_claim = paragraph is opening and is_one_line and note.is_a("atom", "permanent", "claim")
    return opens_a_claim or bool(_CLAIM.match(paragraph.text))
