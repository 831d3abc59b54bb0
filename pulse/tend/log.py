"""The day's log of what tending did, and the skills that it suggests for work which keeps coming back."""

import calendar
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from canon.markdown.document import Document
from canon.markdown.scanner import BlockKind
from canon.store import Change
from canon.tasks import Scope
from canon.text import escape, slug
from pulse.language.english import PAST_TENSES
from pulse.language.phrasing import listed
from pulse.language.tokens import numbers_in, plain_words, stem
from pulse.tend.note import VaultNote, new_note, plain, shortened
from pulse.tend.pages import keep_page
from pulse.tend.steps import Action, LogItem, StepOutput, TendContext

_NAMED, _SUBJECT_CHARS = 2, 45
_OURS = re.compile(r"\d\d:\d\d tend ")
_SUGGESTED = 20
_OCCASIONS = {name.lower() for name in (*calendar.month_name, *calendar.day_name, "last", "next", "today", "another")}


class Unlogged:
    """Deeds wait here for the log, so that those of a run that was killed are told by the next."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.runs: dict[str, list[LogItem]] = {}
        for line in file.read_bytes().splitlines() if file and file.exists() else ():
            with suppress(ValueError):
                run_id, verb, subject = json.loads(line)
                self.runs.setdefault(run_id, []).append(LogItem(verb, subject))

    def add(self, run_id: str, deeds: Sequence[LogItem]) -> None:
        if deeds:
            self.runs.setdefault(run_id, []).extend(deeds)
        if deeds and self._file:
            with self._file.open("a", encoding="utf-8") as file:
                file.writelines(f"\n{json.dumps([run_id, deed.verb, deed.subject])}" for deed in deeds)

    def clear(self) -> None:
        self.runs = {}
        if self._file:
            self._file.unlink(missing_ok=True)


def grouped(deeds: Sequence[LogItem]) -> dict[str, list[str]]:
    """The subjects by verb. Pages and questions, which only follow from the rest, come last."""
    subjects: dict[str, dict[str, None]] = {}
    for deed in sorted(deeds, key=lambda deed: (deed.verb == "Asked you", deed.verb == "Updated")):
        subjects.setdefault(deed.verb, {})[deed.subject] = None
    return {verb: list(found) for verb, found in subjects.items()}


def told(deeds: Sequence[LogItem]) -> list[str]:
    """A short line for each kind of deed."""
    return [
        f"{verb}: {listed([shortened(subject, _SUBJECT_CHARS) for subject in subjects[:_NAMED]], len(subjects), '; ')}"
        for verb, subjects in grouped(deeds).items()
    ]


def log_entry(tending: TendContext, runs: dict[str, list[str]]) -> Action:
    path = f"{tending.layout.log}{tending.today}.md"
    note = tending.library.at(path)
    document = (
        note.document if note else Document(new_note(f"Log of {tending.today}", {"type": "log"}, "", tending.today))
    )
    for run_id, lines in runs.items():
        bullets = "".join(f"- {escape(line)}\n" for line in lines)
        heading = f"## {tending.now:%H:%M} tend {run_id}"
        document = document.with_lines(bullets if heading in document.text else f"\n{heading}\n\n{bullets}")
    return Action([], [note.change(document) if note else Change(path, 0, document.text)])


def others_lines(log: VaultNote) -> Iterator[str]:
    """The bullets that the owner or an agent wrote in a log."""
    ours = False
    for block in log.document.blocks:
        if block.level:
            ours = bool(_OURS.match(block.text))
        elif block.kind is BlockKind.ITEM and not block.indent and not ours:
            yield block.text


def suggest_skills(tending: TendContext) -> Iterator[StepOutput]:
    # By title and day, so that a Task which a log also names counts once.
    work = {(row.title, (row.closed or "")[:10]) for row in tending.canon.tasks.rows(Scope.DONE)}
    for note in tending.library.under(tending.layout.log):
        work |= {(plain(line), note.name) for line in others_lines(note)}
    kinds: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line, _ in sorted(work, key=lambda pair: pair[::-1]):
        if len(words := _gist(line)) >= 2:
            kinds[stem(words[0]), stem(words[-1])].append(line)
    repeated = sorted((lines for lines in kinds.values() if len(lines) > 1), key=lambda lines: (-len(lines), lines))
    entries = [
        f"- `{_name(lines)}`: done {len(lines)} times, last as “{escape(lines[-1][:120])}”" for lines in repeated
    ]
    yield from keep_page(tending, "Skill suggestions", entries[:_SUGGESTED], empty="Nothing has come up twice.")


def _gist(line: str) -> list[str]:
    """Return the verb and its object, without the occasion: "Sent the March invoice for Atlas" is "send invoice"."""
    undated = re.sub(r"^[\d: -]+", "", line[:300])
    clause = re.split(r" (?:for|to|from|with|into|in|on|about|at|by|and) |[,;(]", undated)[0]
    words = [word for word in plain_words(clause) if word not in _OCCASIONS and not numbers_in(word)]
    return [PAST_TENSES.get(word, word) for word in words]


def _name(lines: list[str]) -> str:
    shared = set.intersection(*({stem(word) for word in _gist(line)} for line in lines))
    return slug(" ".join(word for word in _gist(lines[-1]) if stem(word) in shared))
