"""Splits a note of Pulse's that holds several concepts. For the owner's notes it suggests that."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.store import Change
from pulse.language.tokens import overlap_ratio, stems
from pulse.tend.layout import folder_of, within
from pulse.tend.note import VaultNote, file_name, plain, terms
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, PassContext

_ASK_TO_SPLIT = """\
If the note holds several separate concepts, give each its paragraphs' numbers and a short title made of the note's \
own words. Leave an introduction out. If it holds one concept, give no atoms."""
_MIN_CONCEPT_TERMS = 10
_MAX_CONCEPT_OVERLAP = 0.2
_MAX_ATOMS = 12


class _Atom(Advice):
    title: str
    paragraphs: list[int]


class _Split(Advice):
    atoms: list[_Atom]


def split_notes(context: PassContext) -> Iterator[Action]:
    """Split a note of several concepts into a note for each (an atom), and a hub that embeds them."""
    anchored = {edge.path for edge in context.index.graph.edges if edge.fragment}
    for path, note in context.index.notes.items():
        is_knowledge = note.record.kind is Kind.NOTE and (note.by_ai or within(path, context.layout.notes))
        if not is_knowledge or not (key := note.recall(_key_if_several_concepts)) or context.verdict(key):
            continue
        # Links into the note and footnotes would lose what they point at.
        if note.by_ai and context.advisor.can_ask and path not in anchored and "[^" not in note.text:
            with suppress(NoAnswerError):
                yield _ask_to_split(context, note, key)
                continue
        context.suggest("Split", f"{context.index.link(path)} seems to hold several concepts")


def _key_if_several_concepts(note: VaultNote) -> str | None:
    return PassContext.verdict_key("split", note.words) if _has_several_concepts(note) else None


def _has_several_concepts(note: VaultNote) -> bool:
    """Tell whether a note's sections, or else its paragraphs, have few words in common."""
    if note.is_hub or note.is_a("atom", "question", "link") or len(note.paragraphs) < 3:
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
