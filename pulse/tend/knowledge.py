"""Keeps the notes in order, in passes until nothing changes, and lists what is left to the owner."""

from collections.abc import Iterator

from canon.markdown.document import Document
from canon.store import Change
from pulse.home.starters import AGENTS, with_pulse_block
from pulse.language.phrasing import counted
from pulse.tend.block_ids import add_block_ids
from pulse.tend.hubs import embed_in_hubs
from pulse.tend.knowledge_map import MAP, map_lines, open_questions
from pulse.tend.mentions import link_mentions
from pulse.tend.pages import MAX_SUGGESTIONS, keep_indexes, keep_page, page_path, section
from pulse.tend.pairs import compare_notes
from pulse.tend.promotion import KEEP_OR_ARCHIVE, promote_notes
from pulse.tend.splitting import split_notes
from pulse.tend.steps import Action, OwnerQuestion, PassContext, StepOutput, TendContext

_SUGGESTIONS = "Suggestions"
_MIN_NOTES = 5
_MAX_ROUNDS = 6


def consolidate(shared: TendContext) -> Iterator[StepOutput]:
    """Run the passes over the notes, then bring the pages up to date and ask about what is left to the owner."""
    if len(shared.library.index().notes) < _MIN_NOTES:
        return
    # One pass makes work for another, as a new link gets a note promoted. The next run must find none.
    for _ in range(_MAX_ROUNDS):
        context = PassContext(**vars(shared), index=shared.library.index())
        for run_pass in (split_notes, compare_notes, embed_in_hubs, link_mentions, promote_notes, add_block_ids):
            yield from run_pass(context)
        if context.library.index() is context.index:
            break
    suggestions = sorted(context.suggestions.items())
    lines = [line for heading, found in suggestions for line in section(heading, found, MAX_SUGGESTIONS)]
    yield from keep_page(context, _SUGGESTIONS, lines, empty="There are none.")
    yield from keep_page(context, MAP, map_lines(context), empty="")
    yield from keep_indexes(context, set())
    yield from _keep_guidance(context)
    yield from _questions(context)


def _keep_guidance(context: TendContext) -> Iterator[Action]:
    note = context.library.at(AGENTS)
    if note and (text := with_pulse_block(note.text)) != note.text:
        yield Action.of("Updated", AGENTS, note.change(Document(text)))
    elif not context.canon.records.at(AGENTS):  # Not again, once the owner has deleted it.
        yield Action.of("Updated", AGENTS, Change(AGENTS, 0, with_pulse_block("---\ncreated-by: ai\n---\n")))


def _questions(context: PassContext) -> Iterator[OwnerQuestion]:
    index = context.library.index()
    page = index.link(page_path(context, _SUGGESTIONS))
    others = [line for heading, lines in context.suggestions.items() if heading != KEEP_OR_ARCHIVE for line in lines]
    if forgotten := context.suggestions.get(KEEP_OR_ARCHIVE):
        text = f"Keep or archive {counted(len(forgotten), 'fleeting note')}, listed in {page}"
        yield OwnerQuestion("fleeting", text, forgotten)
    if others:
        yield OwnerQuestion("suggestions", f"Look at {counted(len(others), 'suggestion')} in {page}", others)
    if questions := open_questions(index):
        text = f"Settle {counted(len(questions), 'contradiction')}, first {index.link(questions[0])}"
        yield OwnerQuestion("contradictions", text, questions)
