"""Splits a note of several concepts into atoms and a hub. A model groups paragraphs by number; code moves them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from canon.document import Document
from canon.store import Change
from canon.wikilinks import links_in
from pulse.tend.advisor import Advice, NoAnswerError
from pulse.tend.knowledge.study import KnowledgePass, question_key
from pulse.tend.layout import folder_of, within
from pulse.tend.note import VaultNote, file_name, new_note, plain, terms
from pulse.tend.steps import Action, LogItem
from pulse.words import overlap_ratio, stems

_TASK = """\
If the note holds several separate concepts, give each its paragraphs' numbers and a short title made of the note's \
own words. Leave an introduction out. If it holds one concept, give no atoms."""
_LEAST_TERMS, _LEAST_PARAGRAPHS, _MOST_SHARED = 10, 3, 0.2
_MOST_ATOMS = 12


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
            split = study.tending.advisor.ask(_TASK, {"title": note.record.title, "paragraphs": paragraphs}, _Split)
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
