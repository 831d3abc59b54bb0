"""Empties the inbox. Each item becomes Tasks and a note of Pulse's; the owner's file is stamped, and moved aside."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, count
from textwrap import dedent

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.markdown.links import Link, links_in, retarget
from canon.store import Change
from canon.text import escape, one_line
from pulse.language.tokens import stems
from pulse.tend.inbox_reading import (
    Capture,
    captures,
    idea_in,
    is_capture_list,
    is_owners,
    is_preference,
    lone_link,
    quoted_page,
    spoken_to_dos,
    without_to_dos,
)
from pulse.tend.layout import Route, folder_of, within
from pulse.tend.library import RELATED_FROM, NoteIndex, is_opted_out
from pulse.tend.note import (
    RELATED,
    UNLINKABLE,
    VaultNote,
    file_name,
    new_note,
    plain,
    task_from_line,
    terms,
    title_of,
    with_link,
)
from pulse.tend.pages import is_index, keep_indexes
from pulse.tend.steps import Action, Advice, LogItem, NoAnswerError, OwnerQuestion, Remark, StepOutput, TendContext

_TASK = "Choose the folder in which the note belongs, by its number."
_VAGUE_IN_A_LAYOUT = stems("note file thing anything everything else misc other general one per etc md")
_ENOUGH = 2
PATIENCE = timedelta(hours=48)
"""How long an unclear item may stay, in case the owner is still writing it."""
_LEAST_TERMS = 3
_VAGUE = set(terms("thing stuff something maybe later remember hmm"))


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
        words = stems(f"{one.path} {one.what}") - _VAGUE_IN_A_LAYOUT
        points[one.path] += 3 * len(words & tagged) + 2 * len(words & titled) + len(words & said.keys())
        points[one.path] += sum(2 if not rank else 1 for rank, path in enumerate(alike) if within(path, one.path))
    (best, most), *others = points.most_common(2)
    return best if most >= _ENOUGH and all(fewer < most for _, fewer in others) else None


@dataclass
class InboxItem:
    tending: TendContext
    shelf: NoteIndex
    note: VaultNote
    aside: str | None
    """Where its file goes. None if it stays."""
    made: dict[str, Change] = field(default_factory=dict)
    deeds: list[LogItem] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)

    def process(self) -> Action | None:
        """Raises BadInputError for a file that cannot be read by lines, or stamped."""
        note = self.note
        note.document.require_line_ends()
        if "processed_to" in note.fields:
            return Action.of("Put away", note.name, note.change(note.document, self.aside)) if self.aside else None
        own = is_owners(self.tending.canon, note)
        document = self._ticked() if own else note.document
        if is_capture_list(note):
            return Action(self.deeds, [*self.made.values(), note.change(document)]) if self.made else None
        spoken = spoken_to_dos(note) if own and not self.made else []
        for capture in spoken:
            self._add_task(capture)
        one_order = [one.line.casefold() for one in spoken] == [note.words.rstrip(".").casefold()]
        says_more = not one_order and len(terms(without_to_dos(note))) >= _LEAST_TERMS
        target = self.tending.layout.board
        if says_more if self.made else self._is_clear():
            self._file(own)
            target = next(reversed(self.made))
        elif len(self.made) == 1 or self.folders:
            target = next(reversed(self.made))
        elif not self.made:
            if self.tending.now - self.tending.library.arrived(note.record) < PATIENCE:
                return None
            document = document.with_fields({"unclear": True})
            self.deeds.append(LogItem("Could not place", note.name))
        stamped = with_link(document, "processed_to", f"[[{target.removesuffix('.md')}]]")
        return Action(self.deeds, [*self.made.values(), note.change(stamped, self.aside)])

    def _is_clear(self) -> bool:
        note = self.note
        said = note.words + " " + note.record.title * (note.record.title != note.name)
        linked = "://" in note.text or links_in(note.document.body)
        signs = linked or is_preference(note.words) or note.values("type")
        return bool(note.words) and (bool(signs) or len(terms(said).keys() - _VAGUE) >= _LEAST_TERMS)

    def _ticked(self) -> Document:
        text = list(self.note.text)
        for capture in captures(self.note):
            if title_of(capture.line) and capture.box is not None:
                self._take(capture)
                text[capture.box] = "x"
        return Document("".join(text))

    def _take(self, capture: Capture) -> None:
        line, details = one_line(capture.line), dedent(capture.details.replace("\r\n", "\n"))
        if is_preference(plain(line)):
            self._add_note(self.tending.layout.meta, plain(line), "preference", line + details)
        elif idea := idea_in(line):
            self._add_note(None, plain(idea), "fleeting", idea + details)
        elif url := lone_link(line):
            shown = line[1:].partition("]")[0] if line[0] == "[" else plain(line)
            title = re.sub(r"^https?://(?:[^/@]*@)?(?:www\.)?|[?#].*", "", shown)
            self._add_note(None, title, "link", f"{line}{details}\n\n{quoted_page(self.tending, url)}")
        else:
            self._add_task(capture)

    def _add_task(self, capture: Capture) -> None:
        record, canon = self.note.record, self.tending.canon
        # A standing list is old, but its lines are new.
        written = self.tending.now if is_capture_list(self.note) else self.tending.library.arrived(record)
        origin = f"{record.path}@{record.revision}#{len(self.made)}"
        task = task_from_line(canon, capture.line, {}, origin, written, capture.details)
        self.made[task.change.path] = task.change
        self.deeds.append(LogItem("Added", task.title))

    def _add_note(self, folder: str | None, title: str, kind: str, body: str) -> None:
        folder = folder or route(self.tending, self.shelf, title, body, [])
        said_by_title = body.strip() == title[:200]
        title = title if kind == "link" else title[:1].upper() + title[1:]
        text = new_note(title[:200], {"type": kind}, "" if said_by_title else body, self.tending.today)
        self._keep(folder, file_name(title), Document(text), title, body)

    def _file(self, own: bool) -> None:
        note, layout = self.note, self.tending.layout
        title, tags = note.record.title, note.values("type") + note.values("tags")
        labelled = any(one.startswith("preference") for one in (*tags, note.name.casefold()))
        preference = own and (labelled or is_preference(note.words))
        folder = layout.meta if preference else route(self.tending, self.shelf, title, note.words, tags)
        moved = self.aside or note.path
        original = moved if UNLINKABLE.search(moved) else f"[[{moved.removesuffix('.md')}]]"
        if note.record.kind is Kind.ENTITY:  # A copy would be a second person.
            proxy = new_note(title, {"type": "proxy"}, f"!{original}", self.tending.today)
            self._keep(folder, f"About {file_name(note.name)}", Document(proxy), title, note.words)
            return
        by_ai = {"created_by" if "created_by" in note.fields else "created-by": "ai"}
        created = {} if "created" in note.fields else {"created": self.tending.library.created(note)}
        copy = Document(retarget(note.text, self._from_anywhere))
        copy = with_link(copy.with_fields({"id": None, "aliases": None, **by_ai, **created}), "original", original)
        url = lone_link(note.paragraphs[0]) if own and len(note.paragraphs) == 1 else None
        if url and (page := quoted_page(self.tending, url)):
            copy = copy.with_lines(f"\n{page}\n")
        self._keep(folder, file_name(note.name), copy, title, note.words)

    def _from_anywhere(self, link: Link) -> str | None:
        path = self.shelf.graph.resolve(link.target, self.note.path) if link.target.startswith(("./", "../")) else None
        return path if link.markdown or not path else path.removesuffix(".md")

    def _keep(self, folder: str, name: str, document: Document, title: str, words: str) -> None:
        linked = set(self.shelf.graph.outbound(self.note.path))
        for path in related(self.shelf, title, words):
            document = document if path in linked else document.with_bullet(RELATED, self.shelf.link(path))
        path = self.shelf.free_path(folder, name, self.made, copy_of=self.note.path)
        self.made[path] = Change(path, 0, document.text)
        self.folders.add(folder_of(path))
        self.deeds.append(LogItem("Filed", path.removesuffix(".md")))


def triage(tending: TendContext) -> Iterator[StepOutput]:
    layout, shelf = tending.layout, tending.library.shelf()
    leaving = [note.path for note in _items(tending) if not is_capture_list(note)]
    moves = {path: _aside(tending, path[len(layout.inbox) :]) for path in leaving}
    # Obsidian matches a link against the end of a path, so `[[inbox/Walks]]` finds `processed/inbox/Walks.md`.
    moves |= {path: _aside(tending, path) for path in shelf.held_by_links(moves)}
    held = shelf.held_by_links(moves)
    filled: set[str] = set()
    for note in _items(tending):
        item = InboxItem(tending, shelf, note, None if note.path in held else moves.get(note.path))
        try:
            if action := item.process():
                yield action
        except BadInputError as error:
            yield Remark(f"{note.path} stays in the inbox, because {error}.")
        filled |= item.folders
    yield from keep_indexes(tending, filled - {layout.meta})
    yield from _questions(tending, held)


def _items(tending: TendContext) -> list[VaultNote]:
    layout = tending.layout
    return [
        note
        for note in tending.library.under(layout.inbox)
        if not within(note.path, layout.processed, layout.log, layout.daily)
        and note.path != layout.board
        and not is_index(note)
        and not is_opted_out(note)
    ]


def _aside(tending: TendContext, ending: str) -> str:
    """A free path in the processed folder. The file keeps its name, because links go by name."""
    between = chain(["", f"{tending.today}/"], (f"{tending.today} {number}/" for number in count(2)))
    places = (f"{tending.layout.processed}{folder}{ending}" for folder in between)
    return next(path for path in places if not tending.canon.find(path))


def _questions(tending: TendContext, held: set[str]) -> Iterator[OwnerQuestion]:
    layout, shelf = tending.layout, tending.library.shelf()
    for note in tending.library.under(layout.processed) + _items(tending):
        if note.values("unclear") in (["yes"], ["true"]):
            yield OwnerQuestion(
                f"unclear-{digest(note.name, note.words)[:8]}",
                f"Decide what to do with the unclear {shelf.link(note.path)}",
            )
        elif note.path in held and "processed_to" in note.fields:
            text = f"Move {shelf.link(note.path)} to {escape(layout.processed)} in Obsidian, which mends its links"
            yield OwnerQuestion(f"linked-{digest(note.path)[:8]}", text)
    if (tending.canon.vault.root / layout.inbox).is_dir():
        files = [
            path
            for path in tending.canon.vault.attachments()
            if within(path, layout.inbox) and not within(path, layout.processed, layout.log) and _is_old(tending, path)
        ]
        if loose := sorted(path for path in files if not shelf.graph.inbound(path)):
            names = ", ".join(escape(path[len(layout.inbox) :]) for path in loose[:3])
            yield OwnerQuestion(
                "files", f"File what is no note in the inbox: {names}{' and more' * (len(loose) > 3)}", loose
            )


def _is_old(tending: TendContext, path: str) -> bool:
    try:
        return tending.now.timestamp() - (tending.canon.vault.root / path).lstat().st_mtime >= PATIENCE.total_seconds()
    except OSError:
        return False
