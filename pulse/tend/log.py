"""The day's log in the vault, which tells what tending did. The owner and agents may write in it too."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from canon.markdown.scanner import BlockKind
from canon.store import Change
from canon.text import escape
from pulse.language.phrasing import listed
from pulse.tend.note import VaultNote, shortened
from pulse.tend.steps import Action, LogItem, TendContext

_NAMED_SUBJECTS = 2
_SUBJECT_CHARS = 45
_OUR_HEADING = re.compile(r"\d\d:\d\d tend ")


class PendingLog:
    """The items not yet in the log, by run. They wait in a file, so that the next run logs those of a killed one."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self.runs: dict[str, list[LogItem]] = {}
        if file and file.exists():
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):
                    run_id, verb, subject = json.loads(line)
                    self.runs.setdefault(run_id, []).append(LogItem(verb, subject))

    def add(self, run_id: str, items: Sequence[LogItem]) -> None:
        if items:
            self.runs.setdefault(run_id, []).extend(items)
        if items and self._file:
            with self._file.open("a", encoding="utf-8") as file:
                file.writelines(f"\n{json.dumps([run_id, item.verb, item.subject])}" for item in items)

    def clear(self) -> None:
        self.runs = {}
        if self._file:
            self._file.unlink(missing_ok=True)


def subjects_by_verb(items: Sequence[LogItem]) -> dict[str, list[str]]:
    """Group the items. Pages and questions, which only follow from the rest, come last."""
    subjects: dict[str, list[str]] = {}
    for item in sorted(dict.fromkeys(items), key=lambda item: (item.verb == "Asked you", item.verb == "Updated")):
        subjects.setdefault(item.verb, []).append(item.subject)
    return subjects


def log_lines(items: Sequence[LogItem]) -> Iterator[str]:
    """Yield a short line for each verb."""
    for verb, subjects in subjects_by_verb(items).items():
        named = [shortened(subject, _SUBJECT_CHARS) for subject in subjects[:_NAMED_SUBJECTS]]
        yield f"{verb}: {listed(named, len(subjects), '; ')}"


def append_to_log(context: TendContext, lines_by_run: Mapping[str, Iterable[str]]) -> Action:
    path = f"{context.layout.log}{context.today}.md"
    note = context.library.at(path)
    document = note.document if note else context.new_note(f"Log of {context.today}", {"type": "log"})
    for run_id, lines in lines_by_run.items():
        bullets = "".join(f"- {escape(line)}\n" for line in lines)
        heading = f"## {context.now:%H:%M} tend {run_id}"
        document = document.with_lines(bullets if heading in document.text else f"\n{heading}\n\n{bullets}")
    return Action(changes=[note.change(document) if note else Change(path, 0, document.text)])


def others_lines(log: VaultNote) -> Iterator[str]:
    """Yield the bullets that the owner or an agent wrote in a log."""
    ours = False
    for block in log.document.blocks:
        if block.level:
            ours = bool(_OUR_HEADING.match(block.text))
        elif block.kind is BlockKind.ITEM and not block.indent and not ours:
            yield block.text
