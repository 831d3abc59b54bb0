"""Empties the inbox. Each item becomes Tasks and notes; its file is stamped, and moved aside."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, count
from textwrap import dedent

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.markdown.links import Link, retarget
from canon.store import Change
from canon.tasks import Task
from canon.text import escape, name_key, one_line
from pulse.language.deadlines import find_due
from pulse.language.phrasing import capitalised
from pulse.tend import inbox_reading as reading
from pulse.tend.filed_copies import give_copies_back
from pulse.tend.filing import choose_folder, related_notes
from pulse.tend.inbox_repeats import InboxMemory, lines_in
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.note import UNLINKABLE, VaultNote, file_name, plain, task_from_line, title_of, with_link, with_related
from pulse.tend.pages import keep_indexes
from pulse.tend.preferences import is_preference, states_preferences
from pulse.tend.saved_pages import quoted_page
from pulse.tend.steps import Action, LogItem, OwnerQuestion, Remark, StepOutput, TendContext

_GRACE = timedelta(hours=48)  # How long an unclear item may stay, in case the owner is still writing it.


def empty_inbox(context: TendContext) -> Iterator[StepOutput]:
    yield from give_copies_back(context)
    index = context.library.index()
    leaving = [note.path for note in _inbox_notes(context) if not reading.is_capture_list(note)]
    moves = {path: _processed_path(context, path[len(context.layout.inbox) :]) for path in leaving}
    # Obsidian matches a link against the end of a path, so `[[inbox/Walks]]` finds `processed/inbox/Walks.md`.
    moves |= {path: _processed_path(context, path) for path in index.held_by_links(moves)}
    held = index.held_by_links(moves)
    filled: set[str] = set()
    memory = InboxMemory(context)
    for note in _inbox_notes(context):
        item = _InboxItem(context, index, memory, note, None if note.path in held else moves.get(note.path))
        try:
            if action := item.process():
                yield action
        except BadInputError as error:
            yield Remark(f"{note.path} stays in the inbox, because {error}.")
        filled |= item.folders
    yield from keep_indexes(context, filled - {context.layout.meta})
    yield from _questions(context, held)


@dataclass
class _InboxItem:
    """One file of the inbox, and the Tasks and notes that are made of it."""

    context: TendContext
    index: NoteIndex
    memory: InboxMemory
    note: VaultNote
    move_to: str | None  # None if its file stays.
    made: dict[str, Change] = field(default_factory=dict)
    log_items: list[LogItem] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # Those that got a note.
    taken: set[str] = field(default_factory=set)  # The lines that were taken in before.

    def process(self) -> Action | None:
        """Return what to do with it. Raises BadInputError for a file that cannot be read by lines, or stamped."""
        note = self.note
        note.document.require_line_ends()
        if "processed_to" in note.fields:
            return Action.of("Put away", note.name, note.change(note.document, self.move_to)) if self.move_to else None
        is_owners = reading.is_owners(self.context.canon, note)
        original = self.memory.original_of(note)
        self.taken = self.memory.lines_of(original) if original else self.memory.lost_ticks(note)
        is_repeat = bool(original) and lines_in(note.text) <= self.taken | _unticked_lines(note, is_owners=is_owners)
        document = self._take_captures() if is_owners else note.document
        if reading.is_capture_list(note):
            return Action(self.log_items, [*self.made.values(), note.change(document)]) if self.log_items else None
        if original and is_repeat:
            self.log_items.append(LogItem("Put away", f"{note.name}, a copy of {original.name}"))
            stamped = with_link(document, "processed_to", f"[[{original.path.removesuffix('.md')}]]")
            return Action(self.log_items, [*self.made.values(), note.change(stamped, self.move_to)])
        worded = reading.worded_to_dos(note) if is_owners and not self.log_items else []
        repeated = {name_key(old.line) for old in reading.worded_to_dos(original)} if original and worded else set()
        for capture in worded:
            if name_key(capture.line) not in repeated:
                self._add_task(capture)
        has_to_dos = bool(self.log_items or worded)
        worth_filing = reading.says_more_than_to_dos(note, worded) if has_to_dos else reading.is_clear(note)
        if worth_filing:
            self._file_copy(is_owners)
        elif not has_to_dos:
            if self.context.now - self.context.library.arrived(note.record) < _GRACE:
                return None
            document = document.with_fields({"unclear": True})
            self.log_items.append(LogItem("Could not place", note.name))
        # What became several Tasks and no note, or nothing at all, is found on the board.
        target = list(self.made)[-1] if len(self.made) == 1 or self.folders else self.context.layout.board
        stamped = with_link(document, "processed_to", f"[[{target.removesuffix('.md')}]]")
        return Action(self.log_items, [*self.made.values(), note.change(stamped, self.move_to)])

    def _take_captures(self) -> Document:
        """Make a Task or a note of each unchecked box, and return the file with those boxes ticked."""
        characters = list(self.note.text)
        for capture in reading.captures(self.note):
            if title_of(capture.line) and capture.box is not None:
                self._take_capture(capture)
                characters[capture.box] = "x"
        return Document("".join(characters))

    def _take_capture(self, capture: reading.Capture) -> None:
        line = one_line(capture.line)
        details = dedent(capture.details.replace("\r\n", "\n"))
        if name_key(line) in self.taken:
            self._add_to_task(self.memory.open_task(title_of(line)), title_of(line), details)
        elif idea := reading.idea_in(line):
            self._add_note(plain(idea), "fleeting", idea + details)
        elif url := reading.lone_link(line):
            shown = line[1:].partition("]")[0] if line[0] == "[" else plain(line)
            title = re.sub(r"^https?://(?:[^/@]*@)?(?:www\.)?|[?#].*", "", shown)
            self._add_note(title, "link", f"{line}{details}\n\n{quoted_page(self.context, url)}")
        elif is_preference(plain(line)):
            self._add_note(plain(line), "preference", line + details, self.context.layout.meta)
        else:
            self._add_task(capture)

    def _add_task(self, capture: reading.Capture) -> None:
        record = self.note.record
        # A standing list is old, but its lines are new.
        written = self.context.now if reading.is_capture_list(self.note) else self.context.library.arrived(record)
        origin = f"{record.path}@{record.revision}#{len(self.made)}"
        task = task_from_line(self.context.canon, capture.line, {}, origin, written, capture.details)
        twin = self.memory.open_task(task.title)
        # "By Friday" is another day a week later, and still the same line.
        if twin and task.due in (twin.due_day, find_due(task.title, written)):
            self._add_to_task(twin, task.title, dedent(capture.details.replace("\r\n", "\n")))
            return
        self.made[task.change.path] = task.change
        self.log_items.append(LogItem("Added", task.title))

    def _add_to_task(self, task: Task | None, title: str, details: str) -> None:
        """Pass over a line that was taken in before. What has been written under it since goes to its Task."""
        self.log_items.append(LogItem("Had already", title))
        if task is None:
            return
        record = task.record
        text = self.context.canon.records.text(record)
        if new := [line for line in details.splitlines() if line.strip() not in text]:
            extended = Document(text).closed().with_lines("\n".join(["", *new, ""]))
            self.made[record.path] = Change(record.path, record.revision, extended.text)

    def _add_note(self, title: str, kind: str, body: str, folder: str = "") -> None:
        folder = folder or choose_folder(self.context, self.index, title, body, [])
        said_by_title = body.strip() == title[:200]
        if kind != "link":
            title = capitalised(title)
        document = self.context.new_note(title[:200], {"type": kind}, "" if said_by_title else body)
        self._file(folder, file_name(title), document, title, body)

    def _file_copy(self, is_owners: bool) -> None:
        """File a copy of the whole item, which names its original. One of the owner's words is theirs too."""
        note, title = self.note, self.note.record.title
        tags = note.values("type", "tags")
        if is_owners and note.recall(states_preferences):
            folder = self.context.layout.meta
        else:
            folder = choose_folder(self.context, self.index, title, note.words, tags)
        moved = self.move_to or note.path
        original = moved if UNLINKABLE.search(moved) else f"[[{moved.removesuffix('.md')}]]"
        if note.record.kind is Kind.ENTITY:  # A copy would be a second person.
            proxy = self.context.new_note(title, {"type": "proxy"}, f"!{original}")
            self._file(folder, f"About {file_name(note.name)}", proxy, title, note.words)
            return
        url = reading.lone_link(note.paragraphs[0].text) if is_owners and len(note.paragraphs) == 1 else None
        fields: dict[str, object] = {"id": None, "aliases": None}
        if url or not reading.may_be_owners(self.context.canon, note):
            fields["created_by" if "created_by" in note.fields else "created-by"] = "ai"
        if "created" not in note.fields:
            fields["created"] = self.context.library.created(note)
        copy = with_link(Document(retarget(note.text, self._absolute_target)).with_fields(fields), "original", original)
        if url and (page := quoted_page(self.context, url)):
            copy = copy.with_lines(f"\n{page}\n")
        self._file(folder, file_name(note.name), copy, title, note.words)

    def _absolute_target(self, link: Link) -> str | None:
        """Return the whole path for a relative link, which would break in another folder."""
        if not link.target.startswith(("./", "../")):
            return None
        path = self.index.graph.resolve(link.target, self.note.path)
        return path.removesuffix(".md") if path and not link.markdown else path

    def _file(self, folder: str, name: str, document: Document, title: str, words: str) -> None:
        """Put a new note in a folder, with links to the notes like it."""
        linked = self.index.graph.outbound(self.note.path)
        related = [other for other in related_notes(self.index, title, words) if other not in linked]
        document = with_related(document, [self.index.link(other) for other in related])
        path = self.index.free_path(folder, name, self.made, copy_of=self.note.path)
        self.made[path] = Change(path, 0, document.text)
        self.folders.add(folder_of(path))
        self.log_items.append(LogItem("Filed", path.removesuffix(".md")))


def _unticked_lines(note: VaultNote, *, is_owners: bool) -> set[str]:
    """Return the lines that become Tasks and notes by themselves: each unticked box, and what is under it."""
    captures = reading.captures(note) if is_owners else ()
    return {line for capture in captures for line in lines_in(f"- {capture.line}{capture.details}")}


def _inbox_notes(context: TendContext) -> list[VaultNote]:
    layout = context.layout
    notes = (note for note in context.library.under(layout.inbox) if not note.is_index and not note.opted_out)
    apart = layout.processed, layout.log, layout.daily
    return [note for note in notes if not within(note.path, *apart) and note.path != layout.board]


def _processed_path(context: TendContext, ending: str) -> str:
    """Return a free path in the processed folder. The file keeps its name, because links go by name."""
    subfolders = chain(["", f"{context.today}/"], (f"{context.today} {number}/" for number in count(2)))
    paths = (f"{context.layout.processed}{subfolder}{ending}" for subfolder in subfolders)
    return next(path for path in paths if not context.canon.find(path))


def _questions(context: TendContext, held: set[str]) -> Iterator[OwnerQuestion]:
    layout = context.layout
    index = context.library.index()
    for note in context.library.under(layout.processed) + _inbox_notes(context):
        if note.values("unclear") in (["yes"], ["true"]):
            text = f"Decide what to do with the unclear {index.link(note.path)}"
            yield OwnerQuestion(f"unclear-{digest(note.name, note.words)[:8]}", text)
        elif note.path in held and "processed_to" in note.fields:
            text = f"Move {index.link(note.path)} to {escape(layout.processed)} in Obsidian, which mends its links"
            yield OwnerQuestion(f"linked-{digest(note.path)[:8]}", text)
    if not (context.canon.vault.root / layout.inbox).is_dir():
        return
    files = (path for path in context.canon.vault.attachments() if _is_left_in_inbox(context, path))
    if loose := sorted(path for path in files if not index.graph.inbound(path)):
        names = ", ".join(escape(path[len(layout.inbox) :]) for path in loose[:3])
        more = " and more" if len(loose) > 3 else ""
        yield OwnerQuestion("files", f"File what is no note in the inbox: {names}{more}", loose)


def _is_left_in_inbox(context: TendContext, path: str) -> bool:
    if not within(path, context.layout.inbox) or within(path, context.layout.processed, context.layout.log):
        return False
    try:
        return context.now.timestamp() - (context.canon.vault.root / path).lstat().st_mtime >= _GRACE.total_seconds()
    except OSError:
        return False
