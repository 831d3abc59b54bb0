"""Chooses the folder for an item of the inbox, among those that the layout names."""

from collections import Counter
from contextlib import suppress

from pulse.tend.advisor import Advice, NoAnswerError
from pulse.tend.layout import Route, within
from pulse.tend.library import NoteIndex
from pulse.tend.likeness import RELATED_FROM
from pulse.tend.note import terms
from pulse.tend.steps import TendContext
from pulse.words import stems

_TASK = "Choose the folder in which the note belongs, by its number."
_VAGUE = stems("note file thing anything everything else misc other general one per etc md")
_ENOUGH = 2


class _FolderChoice(Advice):
    folder: int


def route(tending: TendContext, shelf: NoteIndex, title: str, text: str, tags: list[str]) -> str:
    layout = tending.layout
    routes = [one for one in layout.routes if one.path != layout.notes]
    if not routes:
        return layout.notes
    routes.append(Route(layout.notes, "anything else"))
    folders = [{"number": number, "path": one.path, "holds": one.what} for number, one in enumerate(routes)]
    with suppress(NoAnswerError):
        note = {"title": title, "tags": tags, "text": text[:4000]}
        choice = tending.advisor.ask(_TASK, {"folders": folders, "note": note}, _FolderChoice)
        if choice and 0 <= choice.folder < len(routes):
            return routes[choice.folder].path
    return _by_words(shelf, routes[:-1], title, text, tags) or layout.notes


def related(shelf: NoteIndex, title: str, text: str) -> list[str]:
    return [
        path for path, likeness in shelf.likeness.like_text(terms(f"{title}\n{text}"))[:3] if likeness >= RELATED_FROM
    ]


def _by_words(shelf: NoteIndex, routes: list[Route], title: str, text: str, tags: list[str]) -> str | None:
    """Points for the words of a folder's description, and for the notes like it that are there already."""
    tagged, titled, said, alike = stems(" ".join(tags)), stems(title), terms(text), related(shelf, title, text)
    points: Counter[str] = Counter()
    for one in routes:
        words = stems(f"{one.path} {one.what}") - _VAGUE
        points[one.path] += 3 * len(words & tagged) + 2 * len(words & titled) + len(words & said.keys())
        points[one.path] += sum(2 if not rank else 1 for rank, path in enumerate(alike) if within(path, one.path))
    (best, most), *others = points.most_common(2)
    return best if most >= _ENOUGH and all(fewer < most for _, fewer in others) else None
