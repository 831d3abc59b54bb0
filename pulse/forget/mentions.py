"""What counts as a mention of the target of `pulse forget`. More does in what Pulse wrote than in the owner's text."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from adapters.sources.items import Message, Person
from canon.errors import BadInputError
from canon.kinds import OBLIGATION_KINDS, PORTFOLIO_ENTRY, Kind, file_stem
from canon.markdown.document import Document
from canon.markdown.scanner import LIST_MARKER
from canon.records import Record
from canon.store import Canon
from pulse.forget.redactor import MARK, Redactor
from pulse.forget.target import ForgetTarget
from pulse.judge.mind import Mind
from pulse.language.privacy import HIDDEN

_GENERATED_ID = re.compile(r".+-[0-9a-f]{4}")
_PLACE_TO_CUT = re.compile(r"(?<=.{20}) ", re.DOTALL)
"""Where a log may shorten a title."""
# What is forgotten goes from code, comments and damaged blocks too, so these match the raw text.
_NOW_BLOCK = re.compile(r"<!-- pulse:begin.*?(?:<!-- pulse:end|\Z)", re.DOTALL)
_DISMISSAL = re.compile(rf"^{LIST_MARKER} [“\"].* is not a Task\.[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_NEXT_MOVE = re.compile(r"^next_move:.*", re.MULTILINE)
_BULLET_OR_ENTRY = re.compile(r"^### .*(?:\n- \*\*.*)*|^- \*\*.*", re.MULTILINE)


class Mentions:
    """Finds a target in text, at three levels of certainty.

    `certain` finds names, links and ids, which go wherever they stand. `probable` also finds the titles of what goes
    and a first name that nobody else has, which go from what Pulse wrote. What `doubtful` finds is only pointed out.
    """

    def __init__(self, canon: Canon, target: ForgetTarget) -> None:
        self.target = target
        self.numbers = {record.number for record in target.records}
        self.obligations = [record for record in target.records if record.kind in OBLIGATION_KINDS]
        self.ids = {name for record in target.records for name in (record.id, record.path)}
        self.refs = {ref for record in self.obligations for ref in record.fields.get("evidence", ())}
        self.ignore_rules = _ignore_rules(canon, target.names)
        self._made_by_pulse = canon.history.notes_made_by_pulse()

        surviving = [record for record in canon.index.present() if record.number not in self.numbers]
        stems = {file_stem(record.path) for record in target.records}
        taken = {file_stem(record.path).casefold() for record in surviving}
        stems |= {file_stem(revision.path) for number in self.numbers for revision in canon.history.of(number)}
        self._links = links = sorted(name for name in stems if name.casefold() not in taken)
        tasks = [record for record in self.obligations if record.kind is Kind.TASK]
        task_stems = {file_stem(revision.path) for task in tasks for revision in canon.history.of(task.number)}
        self._task_ids = {task.id for task in tasks} | task_stems.intersection(links)
        generated_ids = [record.id for record in self.obligations if _GENERATED_ID.fullmatch(record.id)]
        self.certain = Redactor(target.names, generated_ids, links, spared=[*target.others, *self.ignore_rules])

        # A namesake's name is not spared here: it is pointed out because it could be either.
        unlike = [name for name in target.others if name not in target.doubtful]
        self.doubtful = Redactor(exact=target.doubtful, spared=unlike)

        titles = sorted({*target.asked, *(title for record in self.obligations for title in _titles_of(canon, record))})
        cut_titles = [f"{title[: cut.start()]}…" for title in titles for cut in _PLACE_TO_CUT.finditer(title)]
        other_titles = [record.title for record in surviving if record.kind in OBLIGATION_KINDS]
        other_titles = [title for title in other_titles if not self.certain.finds(title)]
        self._titles = Redactor(titles, cut_titles, links, spared=other_titles)

        namesakes = " / ".join(filter(Redactor(target.doubtful).finds, target.others))
        exact = [*generated_ids, *cut_titles, *(name for name in target.doubtful if name not in namesakes)]
        self.spellings = sorted({*target.names, *titles, *generated_ids}, key=lambda text: (-len(text), text))
        """What another program would have to replace, longest first."""
        self.probable = Redactor([*target.names, *titles], exact, links, spared=[*target.others, *other_titles])

    def redact_file(self, record: Record, text: str) -> str:
        """Take the target out of a revision of a record that stays."""
        if record.kind is Kind.NOW:
            text = _NOW_BLOCK.sub(lambda block: self.probable.without_items(block[0]), text)
        elif record.kind is Kind.MIND:
            text = _DISMISSAL.sub(lambda line: "" if self.probable.finds(line[0]) else line[0], text)
        elif record.kind is Kind.WORK_THREAD:
            text = _NEXT_MOVE.sub(lambda line: self.probable.redact(line[0]), text)
        elif record.kind is Kind.ENTITY:
            text = _BULLET_OR_ENTRY.sub(self._redact_if_cited, text)
        if self.certain.finds(text):
            lines = (line for line in text.splitlines(keepends=True) if not self._goes_whole(line, record.kind, text))
            text = self.certain.redact("".join(lines))
        # Pulse's own plain notes, such as the log of upkeep, name Tasks by their titles.
        return self._titles.redact(text) if record.number in self._made_by_pulse else text

    def redact_message(self, message: str) -> str:
        """Take the target out of a commit's message, which may be anyone's words about a Task."""
        return self.certain.redact(self._titles.redact(message))

    def redact_author(self, author: str) -> str:
        """Take the target out of a revision's author. A hand signs with its Task's id."""
        return f"hand {MARK}" if author.removeprefix("hand ") in self.ids else self.certain.redact(author)

    def redact_task_id(self, task_id: str) -> str:
        """Take the target out of a brief's list of Tasks, which keeps the id that each had then."""
        return MARK if task_id in self._task_ids else self.certain.redact(task_id)

    def _redact_if_cited(self, part: re.Match[str]) -> str:
        """Take out what a wake put in a note about a Task that goes. The note's own person stays."""
        return self._titles.redact(part[0]) if any(f"`{ref}`" in part[0] for ref in self.refs) else part[0]

    def _goes_whole(self, line: str, kind: Kind, text: str) -> bool:
        if kind is Kind.MIND and self.certain.opens_item(line):
            return True
        lists_tasks = kind is Kind.PORTFOLIO or "kanban-plugin" in text[:1000]
        entry = PORTFOLIO_ENTRY.match(line) if lists_tasks else None
        return (entry is not None and entry["target"].strip() in self._links) or self.certain.is_bare_item(line)


def _ignore_rules(canon: Canon, names: list[str]) -> list[str]:
    """Return the sentences of MIND.md that keep their messages unread. Without the name, these would stop working."""
    mind = Mind(canon)
    now = datetime.now(UTC)
    probes = (Message(id="", key="", thread="", at=now, medium="mail", sender=Person(name), text="") for name in names)
    return sorted({sentence.rstrip(HIDDEN) for sentence in map(mind.ignores, probes) if sentence})


def _titles_of(canon: Canon, obligation: Record) -> list[str]:
    """Return every title that a Task or WorkThread has had, and its next action and outcome."""
    titles = [obligation.title, obligation.fields.get("next_action"), obligation.fields.get("outcome")]
    for revision in canon.history.of(obligation.number):
        with suppress(BadInputError):
            titles.append(Document(revision.text).title)
    return [title[:300] for title in titles if title]
