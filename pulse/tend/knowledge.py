"""Keeps the notes in order: duplicates, contradictions, fleeting notes and the map, in passes until nothing changes."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from canon.markdown.document import Document
from canon.store import Change
from canon.text import escape
from pulse.home.starters import AGENTS, with_pulse_block
from pulse.language.english import AUXILIARIES
from pulse.language.phrasing import counted
from pulse.language.tokens import split_words
from pulse.tend.layout import folder_of, within
from pulse.tend.library import RELATED_FROM, NoteIndex
from pulse.tend.note import RELATED, VaultNote, file_name, new_note, plain, terms, with_link
from pulse.tend.pages import keep_indexes, keep_page, page_path, section
from pulse.tend.rewriting import (
    SHOWN,
    KnowledgePass,
    Pass,
    add_block_ids,
    embed_in_hubs,
    link_mentions,
    question_key,
    split_notes,
)
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, OwnerQuestion, StepOutput, TendContext

_LEAST_NOTES = 5
_ROUNDS = 6
_SUGGESTIONS = "Suggestions"
_TASK = """\
Say whether the two notes are duplicates, contradict each other, or are merely different. For a contradiction, give \
the number of the sentence in each that cannot both be true. Otherwise give 0 for both."""
_RELATED, _WORTH_ASKING, _DUPLICATE = 0.25, 0.45, 0.75
_SAME_SENTENCE, _LEAST_TERMS, _SENTENCES = 0.6, 3, 60
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
FORGOTTEN = "Keep or archive"
MAP = "Knowledge map"
_RIPE_DAYS, _STALE_DAYS = 7, 30
_OUTBOUND = 2
_CLAIMING_VERB = re.compile(r"(?:beat|make|turn|need|help|create|matter|require|lead|come|take|give)s?")


def consolidate(tending: TendContext) -> Iterator[StepOutput]:
    if len(tending.library.shelf().notes) < _LEAST_NOTES:
        return
    # One pass makes work for another, as a new link ripens a note. The next run must find none.
    for _ in range(_ROUNDS):
        study = KnowledgePass(tending, tending.library.shelf())
        for each in _PASSES:
            yield from each(study)
        if tending.library.shelf() is study.shelf:
            break
    lines = [line for heading, found in sorted(study.suggestions.items()) for line in section(heading, found, SHOWN)]
    yield from keep_page(tending, _SUGGESTIONS, lines, empty="There are none.")
    yield from keep_page(tending, MAP, _map(tending, study.shelf), empty="")
    yield from keep_indexes(tending, set())
    yield from _guidance(tending)
    yield from _questions(tending, study)


def _map(tending: TendContext, shelf: NoteIndex) -> list[str]:
    notes = shelf.notes
    folders = Counter(folder_of(path) or "/" for path in notes)
    inbound = {path: count for path in notes if (count := len(shelf.inbound(path))) > 1}
    central = heapq.nsmallest(SHOWN, inbound, key=lambda path: (-inbound[path], path))
    return [
        *section(
            "Folders", [f"{escape(folder)}: {counted(count, 'note')}" for folder, count in sorted(folders.items())], 50
        ),
        *section("Hubs", [shelf.link(path) for path, note in notes.items() if note.is_a("hub", "moc")], 50),
        *section("Most linked", [f"{shelf.link(path)}, from {inbound[path]} notes" for path in central]),
        *section("Open questions", [shelf.link(path) for path in _open_questions(shelf)], 50),
        *section("About you", [shelf.link(path) for path in notes if within(path, tending.layout.meta)]),
    ]


def _guidance(tending: TendContext) -> Iterator[Action]:
    note = tending.library.at(AGENTS)
    if note and (text := with_pulse_block(note.text)) != note.text:
        yield Action.of("Updated", AGENTS, note.change(Document(text)))
    elif not tending.canon.records.at(AGENTS):  # Not again, once the owner has deleted it.
        yield Action.of("Updated", AGENTS, Change(AGENTS, 0, with_pulse_block("---\ncreated-by: ai\n---\n")))


def _questions(tending: TendContext, study: KnowledgePass) -> Iterator[OwnerQuestion]:
    shelf = tending.library.shelf()
    page = shelf.link(page_path(tending, _SUGGESTIONS))
    others = [line for heading, found in study.suggestions.items() if heading != FORGOTTEN for line in found]
    if forgotten := study.suggestions.get(FORGOTTEN):
        yield OwnerQuestion(
            "fleeting", f"Keep or archive {counted(len(forgotten), 'fleeting note')}, listed in {page}", forgotten
        )
    if others:
        yield OwnerQuestion("suggestions", f"Look at {counted(len(others), 'suggestion')} in {page}", others)
    if questions := _open_questions(shelf):
        text = f"Settle {counted(len(questions), 'contradiction')}, first {shelf.link(questions[0])}"
        yield OwnerQuestion("contradictions", text, questions)


def _open_questions(shelf: NoteIndex) -> list[str]:
    return [path for path, note in shelf.notes.items() if note.is_a("question") and note.values("status") == ["open"]]


class _Relation(Advice):
    relation: Literal["duplicates", "contradiction", "different"]
    first_sentence: int
    second_sentence: int


def compare_notes(study: KnowledgePass) -> Iterator[Action]:
    likeness = study.shelf.likeness
    pairs = {
        (min(path, other), max(path, other)): score
        for path in study.shelf.notes
        for other, score in likeness.like_note(path)[:3]
        if score >= _RELATED
    }
    for paths, score in sorted(pairs.items(), key=lambda pair: (-pair[1], pair[0])):
        one, other = map(study.current, paths)
        if one and other and _is_comparable(one) and _is_comparable(other):
            yield from _compare(study, one, other, score)


def _is_comparable(note: VaultNote) -> bool:
    return (
        note.record.kind == "note"
        and not note.is_a("hub", "moc", "question", "proxy")
        and len(note.words.split()) > _LEAST_TERMS
    )


def _compare(study: KnowledgePass, one: VaultNote, other: VaultNote, score: float) -> Iterator[Action]:
    both = f"{study.shelf.link(one.path)} and {study.shelf.link(other.path)}"
    copies = one.words.casefold() == other.words.casefold()
    key = question_key("pair", *((one.path, other.path) if copies else ()), one.words, other.words)
    clash = None if copies else _clash(one, other)
    alike = copies and not (one.by_ai and other.by_ai)
    if not alike and not study.verdict(key) and (clash or score >= _WORTH_ASKING):
        try:
            action = _merged(study, one, other, key) if copies else _as_the_model_says(study, one, other, key)
        except NoAnswerError:
            alike = not clash and score >= _DUPLICATE
            if clash:
                study.suggest("Check", f"{both} may disagree: “{escape(clash[0])}” and “{escape(clash[1])}”")
        else:
            yield action
    if alike or study.verdict(key) == "duplicates":
        study.suggest("Merge", f"{both} seem to say the same")


def _as_the_model_says(study: KnowledgePass, one: VaultNote, other: VaultNote, key: str) -> Action:
    first, second = _sentences(one), _sentences(other)
    material = {
        name: {"title": note.record.title, "sentences": dict(enumerate(sentences))}
        for name, note, sentences in (("first", one, first), ("second", other, second))
    }
    found = study.tending.advisor.ask(_TASK, material, _Relation)
    if found and found.relation == "duplicates":
        return _merged(study, one, other, key) if one.by_ai and other.by_ai else Action([], (), {key: "duplicates"})
    if found and found.relation == "contradiction":
        claims = dict(enumerate(first)).get(found.first_sentence), dict(enumerate(second)).get(found.second_sentence)
        if claims[0] and claims[1] and claims[0] != claims[1]:
            return _question(study, {one: claims[0], other: claims[1]}, key)
    return Action([], (), {key: "different"})


def _merged(study: KnowledgePass, one: VaultNote, other: VaultNote, key: str) -> Action:
    """The note with more links to it takes in every paragraph that it lacks. The other keeps its text."""
    shelf, library = study.shelf, study.tending.library
    keeper, gone = sorted(
        (one, other), key=lambda note: (-len(shelf.inbound(note.path)), library.created(note), len(note.path))
    )
    known = {plain(paragraph).casefold() for paragraph in keeper.paragraphs}
    lacking = [
        paragraph.replace("\r\n", "\n") for paragraph in gone.paragraphs if plain(paragraph).casefold() not in known
    ]
    document = keeper.with_paragraphs(lacking).with_bullet(RELATED, f"Merged from {shelf.link(gone.path)}")
    superseded = with_link(gone.document, "superseded_by", shelf.link(keeper.path))
    return Action(
        [LogItem("Merged", f"{gone.name} into {keeper.name}")],
        [keeper.change(document), gone.change(superseded)],
        {key: "merged"},
    )


def _question(study: KnowledgePass, claims: dict[VaultNote, str], key: str) -> Action:
    tending = study.tending
    title = f"Which holds, {' or '.join(note.name for note in claims)}?"
    body = "\n\n".join(f"{study.shelf.link(note.path)} says: “{escape(claim)}”" for note, claim in claims.items())
    path = study.shelf.free_path(tending.layout.notes, file_name(title))
    text = new_note(title, {"type": "question", "status": "open"}, body, tending.today)
    return Action([LogItem("Raised", title)], [Change(path, 0, text)], {key: "raised"})


def _sentences(note: VaultNote) -> list[str]:
    found = re.split(r"(?<=[.!?])\s+|\n", note.words)
    return [sentence[:300] for sentence in found if sentence and not sentence.startswith("#")][:_SENTENCES]


def _clash(one: VaultNote, other: VaultNote) -> tuple[str, str] | None:
    """Two sentences with nearly the same words, of which only one is denied."""
    for denying, affirming in ((one, other), (other, one)):
        for denial in filter(_NEGATION.search, _sentences(denying)) if _NEGATION.search(denying.words) else ():
            words = set(terms(_NEGATION.sub(" ", re.sub(r"\b(?:does|did|doesn|didn|don)\b", "", denial))))
            for claim in (claim for claim in _sentences(affirming) if not _NEGATION.search(claim)):
                said = set(terms(claim))
                if len(words & said) >= max(_LEAST_TERMS, _SAME_SENTENCE * len(words | said)):
                    return (denial, claim) if denying is one else (claim, denial)
    return None


def ripen(study: KnowledgePass) -> Iterator[Action]:
    shelf, tending = study.shelf, study.tending
    for path, was in shelf.notes.items():
        fleeting = was.is_a("fleeting")
        if not (fleeting or (not was.by_ai and _may_be_evergreen(was))) or not (note := study.current(path)):
            continue
        age, inbound, link = (tending.today - tending.library.created(note)).days, shelf.inbound(path), shelf.link(path)
        if fleeting and age > _RIPE_DAYS and inbound and note.by_ai:
            yield _promoted(study, note, inbound)
        elif fleeting and age > _RIPE_DAYS and inbound:
            study.suggest("Promote", f"{link} is fleeting, but other notes lean on it")
        elif fleeting and age > _STALE_DAYS:
            study.suggest(FORGOTTEN, f"{link} is fleeting, and nothing links to it")
        elif not fleeting and age >= _RIPE_DAYS and len(inbound) >= 2:
            study.suggest("Promote", f"{link} could be an evergreen note")


def _may_be_evergreen(note: VaultNote) -> bool:
    """Its title reads as a sentence, and it is not called evergreen already."""
    words = split_words(note.name.lower(), compounds=True)
    verb = any(word in AUXILIARIES or _CLAIMING_VERB.fullmatch(word) for word in words[1:])
    sentence = len(words) >= 3 and not words[0].isdigit() and (verb or (len(words) >= 4 and note.name[1:].islower()))
    called = " ".join(value for key in ("type", "tags", "categories", "status") for value in note.values(key))
    return sentence and not any(sign in called for sign in ("evergreen", "permanent", "🌲"))


def _promoted(study: KnowledgePass, note: VaultNote, inbound: list[str]) -> Action:
    shelf, graph = study.shelf, study.shelf.graph
    linked = [path for path in graph.outbound(note.path) if path in shelf.notes]
    # Notes with its words first, then those that link to it, then those that they link to beside it.
    nearby = chain(
        (path for path, score in shelf.likeness.like_note(note.path) if score >= RELATED_FROM),
        inbound,
        (path for source in inbound for path in graph.outbound(source)),
    )
    candidates = [path for path in dict.fromkeys(nearby) if path != note.path and path not in linked]
    lacking = max(_OUTBOUND - len(linked), 0)
    added = [one for path in candidates if (one := study.current(path))][:lacking]
    document = note.document.with_fields({"type": "permanent", "promoted": study.tending.today})
    # A note with no kin is tied to where it is mentioned, and to the map.
    last = [path for path in (*inbound, page_path(study.tending, MAP)) if path not in shelf.notes]
    for path in ([other.path for other in added] + last)[:lacking]:
        document = document.with_bullet(RELATED, shelf.link(path))
    neighbours = [*added, *filter(None, map(study.current, linked[:_OUTBOUND]))]
    back = [
        other.change(other.document.with_bullet(RELATED, shelf.link(note.path)))
        for other in neighbours
        if other.by_ai and other.path not in inbound and shelf.link(note.path) not in other.text
    ]
    return Action.of("Promoted", note.name, note.change(document), *back)


_PASSES: tuple[Pass, ...] = (split_notes, compare_notes, embed_in_hubs, link_mentions, ripen, add_block_ids)
