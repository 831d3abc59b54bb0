"""What counts as a mention of a subject. More does in what Pulse wrote than in what the owner did."""

import re
from datetime import UTC, datetime
from functools import cached_property

from adapters.sources.items import Message, Person
from canon.errors import BadInputError
from canon.kinds import PORTFOLIO_ENTRY, Kind, file_stem
from canon.markdown.document import Document
from canon.markdown.scanner import LIST_MARKER
from canon.records import Record
from canon.store import Canon
from pulse.forget.redactor import MARK, Redactor
from pulse.forget.subject import MATTERS, ForgetTarget
from pulse.judge.mind import Mind
from pulse.language.privacy import HIDDEN

_MADE_ID = re.compile(r".+-[0-9a-f]{4}")
_SHORTEST_CUT = 20
# What is forgotten goes from code, comments and damaged blocks too, so these match the raw text.
_NOW_BLOCK = re.compile(r"<!-- pulse:begin.*?(?:<!-- pulse:end|\Z)", re.DOTALL)
_DISMISSAL = re.compile(rf"^{LIST_MARKER} [“\"].* is not a Task\.[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_NEXT_MOVE = re.compile(r"^next_move:.*", re.MULTILINE)
_BULLET_OR_ENTRY = re.compile(r"^### .*(?:\n- \*\*.*)*|^- \*\*.*", re.MULTILINE)


class Mentions:
    def __init__(self, canon: Canon, subject: ForgetTarget) -> None:
        self.canon = canon
        self.subject = subject
        self.numbers = {record.number for record in subject.records}
        self.matters = [record for record in subject.records if record.kind in MATTERS]
        self.ids = {name for record in subject.records for name in (record.id, record.path)}
        self._refs = {f"`{ref}`" for matter in self.matters for ref in matter.fields.get("evidence", ())}
        self._surviving = [one for one in canon.index.present() if one.number not in self.numbers]
        taken = {file_stem(record.path).casefold() for record in self._surviving}
        stems = {file_stem(one.path) for record in subject.records for one in canon.history.of(record.number)}
        self._links = sorted(name for name in stems if name.casefold() not in taken)
        self._made_ids = [record.id for record in self.matters if _MADE_ID.fullmatch(record.id)]

    @cached_property
    def certain(self) -> Redactor:
        """Names, links and ids."""
        spared = [*self.subject.others, *self.standing_orders]
        return Redactor(phrases=self.subject.names, exact=self._made_ids, links=self._links, spared=spared)

    @cached_property
    def doubtful(self) -> Redactor:
        return Redactor(exact=self.subject.doubtful, spared=self._others)

    @cached_property
    def ours(self) -> Redactor:
        """Also the titles of what goes, and a first name that nobody else has."""
        subject = self.subject
        shared = Redactor(phrases=subject.doubtful)
        namesakes = " / ".join(name for name in subject.others if shared.finds(name))
        return Redactor(
            phrases=[*subject.names, *self._titles],
            exact=[*self._made_ids, *self._cut_titles, *(name for name in subject.doubtful if name not in namesakes)],
            links=self._links,
            spared=[*subject.others, *self._other_titles],
        )

    @cached_property
    def standing_orders(self) -> list[str]:
        """The sentences of MIND.md that keep their messages unread. Without the name, these would stop working."""
        mind, now = Mind(self.canon), datetime.now(UTC)
        probes = (
            Message(id="", key="", thread="", at=now, medium="mail", sender=Person(name), text="")
            for name in self.subject.names
        )
        return sorted({sentence.rstrip(HIDDEN) for probe in probes if (sentence := mind.ignores(probe))})

    def in_file(self, record: Record, text: str) -> str:
        """A revision of a record that stays, without the subject."""
        if record.kind is Kind.NOW:
            text = _NOW_BLOCK.sub(lambda block: self.ours.without_items(block[0]), text)
        elif record.kind is Kind.MIND:
            text = _DISMISSAL.sub(lambda line: "" if self.ours.finds(line[0]) else line[0], text)
        elif record.kind is Kind.WORK_THREAD:
            text = _NEXT_MOVE.sub(lambda line: self.ours.redact(line[0]), text)
        elif record.kind is Kind.ENTITY:
            text = _BULLET_OR_ENTRY.sub(self._in_sourced, text)
        if self.certain.finds(text):
            lines = (line for line in text.splitlines(keepends=True) if not self._goes_whole(line, record.kind, text))
            text = self.certain.redact("".join(lines))
        return self._titled.redact(text) if record.number in self._made_by_pulse else text

    def in_author(self, author: str) -> str:
        """A hand signs with its Task's id."""
        return f"hand {MARK}" if author.removeprefix("hand ") in self.ids else self.certain.redact(author)

    @cached_property
    def _made_by_pulse(self) -> set[int]:
        """Plain notes such as the log of upkeep, which name Tasks by their titles."""
        return self.canon.history.notes_made_by_pulse()

    def _in_sourced(self, part: re.Match[str]) -> str:
        """What a wake put in a note about a Task that goes. The note's own person stays."""
        return self._titled.redact(part[0]) if any(ref in part[0] for ref in self._refs) else part[0]

    @cached_property
    def _titled(self) -> Redactor:
        return Redactor(phrases=self._titles, exact=self._cut_titles, links=self._links, spared=self._other_titles)

    @cached_property
    def _titles(self) -> list[str]:
        return sorted({*self.subject.asked, *(text for matter in self.matters for text in self._wordings(matter))})

    @cached_property
    def _cut_titles(self) -> list[str]:
        """As a log shortens them."""
        cuts = ((title, gap.start()) for title in self._titles for gap in re.finditer(" ", title))
        return [f"{title[:end]}…" for title, end in cuts if end >= _SHORTEST_CUT]

    @cached_property
    def _other_titles(self) -> list[str]:
        return [one.title for one in self._surviving if one.kind in MATTERS and not self.certain.finds(one.title)]

    @property
    def _others(self) -> list[str]:
        """A namesake's name is not spared here: it is pointed out because it could be either."""
        return [name for name in self.subject.others if name not in self.subject.doubtful]

    def _goes_whole(self, line: str, kind: Kind, text: str) -> bool:
        if kind is Kind.MIND and self.certain.opens_item(line):
            return True
        lists_tasks = kind is Kind.PORTFOLIO or "kanban-plugin" in text[:1000]
        entry = PORTFOLIO_ENTRY.match(line) if lists_tasks else None
        return (entry is not None and entry["target"].strip() in self._links) or self.certain.is_bare_item(line)

    def _wordings(self, matter: Record) -> set[str]:
        found = {matter.title, *(matter.fields.get(name) for name in ("next_action", "outcome"))}
        for revision in self.canon.history.of(matter.number):
            try:
                found.add(Document(revision.text).title)
            except BadInputError:
                continue
        return {text[:300] for text in found if text}
