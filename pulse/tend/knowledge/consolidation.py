"""The step itself: the passes until nothing changes, then the map, the suggestions and the guidance."""

import heapq
from collections import Counter
from collections.abc import Iterator

from canon.document import Document
from canon.store import Change
from canon.text import escape
from pulse.records.guidance import AGENTS, with_pulse_block
from pulse.tend.knowledge.hubs import embed_in_hubs
from pulse.tend.knowledge.linking import add_block_ids, link_mentions
from pulse.tend.knowledge.pairs import compare_notes
from pulse.tend.knowledge.ripening import FORGOTTEN, MAP, ripen
from pulse.tend.knowledge.splitting import split_notes
from pulse.tend.knowledge.study import SHOWN, KnowledgePass, Pass
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.pages import keep_indexes, keep_page, page_path, section
from pulse.tend.steps import Action, OwnerQuestion, StepOutput, TendContext
from pulse.voice.phrasing import counted

_PASSES: tuple[Pass, ...] = (split_notes, compare_notes, embed_in_hubs, link_mentions, ripen, add_block_ids)
_LEAST_NOTES = 5
_ROUNDS = 6
_SUGGESTIONS = "Suggestions"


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
