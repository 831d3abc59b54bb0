"""Promotes the fleeting notes that have proved useful, and names those that have not."""

import re
from collections.abc import Iterator
from itertools import chain

from pulse.english import AUXILIARIES, tokens
from pulse.tend.knowledge.study import KnowledgePass
from pulse.tend.likeness import RELATED_FROM
from pulse.tend.note import RELATED, VaultNote
from pulse.tend.pages import page_path
from pulse.tend.steps import Action

FORGOTTEN = "Keep or archive"
MAP = "Knowledge map"

_RIPE_DAYS, _STALE_DAYS = 7, 30
_OUTBOUND = 2
_CLAIMING_VERB = re.compile(r"(?:beat|make|turn|need|help|create|matter|require|lead|come|take|give)s?")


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
    words = tokens(note.name)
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
