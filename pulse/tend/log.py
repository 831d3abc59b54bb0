"""The day's log in the vault, which tells what tending did. The owner and agents may write in it too."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from canon.markdown.scanner import BlockKind
from canon.store import Canon, Change
from canon.text import escape
from pulse.language.phrasing import listed, shortened
from pulse.tend import MEMORY, Remembered
from pulse.tend.note import VaultNote, plain
from pulse.tend.steps import Action, LogItem, TendContext

_NAMED_SUBJECTS = 2
_SUBJECT_CHARS = 45
_UNLOGGED = "unlogged "
_OUR_HEADING = re.compile(r"\d\d:\d\d tend ")


class PendingLog:
    """The items not yet in the log. They wait in the state, so that the next run logs those of a killed one."""

    def __init__(self, canon: Canon) -> None:
        self._state = canon.state
        self._numbers = count(max((int(key.removeprefix(_UNLOGGED)) for key in self._stored()), default=0) + 1)

    def entry(self, run_id: str, items: Sequence[LogItem]) -> dict[str, Remembered]:
        """Return what to remember with the action that did these."""
        words = [word for item in items for word in (item.verb, item.subject)]
        return {f"{_UNLOGGED}{next(self._numbers):09}": [run_id, *words]} if items else {}

    def by_run(self) -> dict[str, list[LogItem]]:
        runs: dict[str, list[LogItem]] = {}
        for run_id, *words in self._stored().values():
            runs.setdefault(run_id, []).extend(map(LogItem, words[::2], words[1::2]))
        return runs

    def cleared(self) -> dict[str, None]:
        """Return what to remember with the action that writes the log."""
        return dict.fromkeys(self._stored())

    def _stored(self) -> dict[str, list[str]]:
        remembered = sorted(self._state.all(MEMORY).items())
        return {key: list(map(str, value)) for key, value in remembered if key.startswith(_UNLOGGED)}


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


def others_lines(log: VaultNote) -> list[str]:
    """Return the bullets that the owner or an agent wrote in a log."""
    lines = []
    ours = False
    for block in log.document.blocks:
        if block.level:
            ours = bool(_OUR_HEADING.match(block.text))
        elif block.kind is BlockKind.ITEM and not block.indent and not ours:
            lines.append(plain(block.text))
    return lines
