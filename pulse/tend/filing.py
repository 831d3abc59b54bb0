"""Chooses the folder for an item of the inbox, and the notes that it is linked to."""

import re
from collections import Counter
from contextlib import suppress

from pulse.judge.embedded.encoder import Floats
from pulse.language.tokens import stems
from pulse.tend import thresholds
from pulse.tend.layout import Route, within
from pulse.tend.library import NoteIndex
from pulse.tend.steps import Advice, NoAnswerError, TendContext
from pulse.tend.topics import vector_of, vectors_of

_ASK_FOR_FOLDER = "Choose the folder in which the note belongs, by its number."
_SHOWN_CHARS = 4000
_MAX_RELATED = 3
_VOTERS = 10
_MAX_PHRASES = 12


class _FolderChoice(Advice):
    folder: int


def choose_folder(context: TendContext, index: NoteIndex, title: str, text: str, tags: list[str]) -> str:
    """Return the layout's folder for a note: as the language model says, else by its tags, else by its meaning."""
    default = Route(context.layout.notes, "anything else")
    routes = [route for route in context.layout.routes if route.path != default.path]
    if not routes:
        return default.path
    offered = [*routes, default]
    folders = [{"number": number, "path": route.path, "holds": route.what} for number, route in enumerate(offered)]
    with suppress(NoAnswerError):
        note = {"title": title, "tags": tags, "text": text[:_SHOWN_CHARS]}
        choice = context.advisor.ask(_ASK_FOR_FOLDER, {"folders": folders, "note": note}, _FolderChoice)
        if choice and 0 <= choice.folder < len(offered):
            return offered[choice.folder].path
    return _by_tags(routes, tags) or _by_meaning(index, routes, default.path, _vector(title, text))


def related_notes(index: NoteIndex, title: str, text: str) -> list[str]:
    """Return the notes that a text names, and then those nearest in meaning."""
    named = [path for _, path in index.names.in_text(text[:_SHOWN_CHARS])]
    alike = [note.path for note, _ in index.likeness.nearest(_vector(title, text))] if index.likeness.notes else []
    return list(dict.fromkeys([*named[: _MAX_RELATED - 1], *alike, *named]))[:_MAX_RELATED]


def _vector(title: str, text: str) -> Floats:
    return vector_of(text if text.casefold().startswith(title.casefold()) else f"{title}: {text}")


def _by_tags(routes: list[Route], tags: list[str]) -> str | None:
    """Return the one folder whose row has the words of a tag. The owner has then said where the note goes."""
    labels = [words for words in map(stems, tags) if words - stems("note")]
    fitting = {route.path for route in routes for words in labels if words <= stems(f"{route.path} {route.what}")}
    return fitting.pop() if len(fitting) == 1 else None


def _by_meaning(index: NoteIndex, routes: list[Route], default: str, vector: Floats) -> str:
    """Return the folder whose description or notes fit best, if it is clearly ahead."""
    fit: dict[str, float] = {default: thresholds.FOLDER - thresholds.FOLDER_LEAD}
    for route in routes:
        fit[route.path] = max(fit.get(route.path, -1), described_fit(route, vector))
    first, *behind = sorted((score for path, score in fit.items() if path != default), reverse=True)
    if behind and first - behind[0] >= thresholds.FOLDER_ALONE_LEAD:
        fit[default] = thresholds.FOLDER_ALONE - thresholds.FOLDER_LEAD
    votes: Counter[str] = Counter()
    for note, likeness in index.likeness.nearest(vector, _VOTERS):
        if folder := max((path for path in fit if within(note.path, path)), key=len, default=None):
            votes[folder] += 1
            # One note that lies among the others may only be unfiled, and does not outweigh a description.
            if folder != default or votes[folder] > 1:
                fit[folder] = max(fit[folder], likeness - thresholds.HELD_OVER_DESCRIBED)
    best, *others = sorted(fit, key=lambda path: -fit[path])
    rivals = (path for path in others if (not within(best, path) and not within(path, best)) or path == default)
    return best if all(fit[best] - fit[path] >= thresholds.FOLDER_LEAD for path in rivals) else default


def described_fit(route: Route, vector: Floats) -> float:
    """Return the likeness to a row's description with its folder's name, or to one of the things that it lists."""
    name = re.sub(r"[\W\d_]+", " ", route.path).strip()
    listed = (part.strip() for part in re.split(r"[,;.()]", route.what))
    phrases = [f"{name}: {route.what}", *list(filter(None, listed))[:_MAX_PHRASES]]
    return float((vectors_of(phrases) @ vector).max())
