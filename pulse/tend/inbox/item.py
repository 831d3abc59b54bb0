"""Decides what becomes of one file in the inbox."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from textwrap import dedent

from canon.document import Document
from canon.kinds import Kind
from canon.store import Change
from canon.text import one_line
from canon.wikilinks import Link, links_in, retarget
from pulse.tend.inbox import reading
from pulse.tend.inbox.fetching import quoted_page
from pulse.tend.inbox.routing import related, route
from pulse.tend.layout import folder_of
from pulse.tend.library import NoteIndex
from pulse.tend.new_tasks import new_task, title_of
from pulse.tend.note import (
    RELATED,
    UNLINKABLE,
    VaultNote,
    file_name,
    new_note,
    plain,
    require_line_ends,
    terms,
    with_link,
)
from pulse.tend.steps import Action, LogItem, TendContext

PATIENCE = timedelta(hours=48)
"""How long an unclear item may stay, in case the owner is still writing it."""

_LEAST_TERMS = 3
_VAGUE = set(terms("thing stuff something maybe later remember hmm"))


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
        require_line_ends(note.text)
        if "processed_to" in note.fields:
            return Action.of("Put away", note.name, note.change(note.document, self.aside)) if self.aside else None
        own = reading.is_owners(self.tending.canon, note)
        document = self._ticked() if own else note.document
        if reading.is_capture_list(note):
            return Action(self.deeds, [*self.made.values(), note.change(document)]) if self.made else None
        spoken = reading.spoken_to_dos(note) if own and not self.made else []
        for capture in spoken:
            self._add_task(capture)
        one_order = [one.line.casefold() for one in spoken] == [note.words.rstrip(".").casefold()]
        says_more = not one_order and len(terms(reading.without_to_dos(note))) >= _LEAST_TERMS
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
        signs = linked or reading.is_preference(note.words) or note.values("type")
        return bool(note.words) and (bool(signs) or len(terms(said).keys() - _VAGUE) >= _LEAST_TERMS)

    def _ticked(self) -> Document:
        text = list(self.note.text)
        for capture in reading.captures(self.note):
            if title_of(capture.line) and capture.box is not None:
                self._take(capture)
                text[capture.box] = "x"
        return Document("".join(text))

    def _take(self, capture: reading.Capture) -> None:
        line, details = one_line(capture.line), dedent(capture.details.replace("\r\n", "\n"))
        if reading.is_preference(plain(line)):
            self._add_note(self.tending.layout.meta, plain(line), "preference", line + details)
        elif idea := reading.idea_in(line):
            self._add_note(None, plain(idea), "fleeting", idea + details)
        elif url := reading.lone_link(line):
            shown = line[1:].partition("]")[0] if line[0] == "[" else plain(line)
            title = re.sub(r"^https?://(?:[^/@]*@)?(?:www\.)?|[?#].*", "", shown)
            self._add_note(None, title, "link", f"{line}{details}\n\n{quoted_page(self.tending, url)}")
        else:
            self._add_task(capture)

    def _add_task(self, capture: reading.Capture) -> None:
        record, canon = self.note.record, self.tending.canon
        # A standing list is old, but its lines are new.
        written = self.tending.now if reading.is_capture_list(self.note) else self.tending.library.arrived(record)
        origin = f"{record.path}@{record.revision}#{len(self.made)}"
        task = new_task(canon, capture.line, {}, origin, written, capture.details)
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
        preference = own and (labelled or reading.is_preference(note.words))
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
        url = reading.lone_link(note.paragraphs[0]) if own and len(note.paragraphs) == 1 else None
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
