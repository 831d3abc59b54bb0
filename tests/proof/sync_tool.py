"""A sync tool and git, which copy files, put old ones back and take some away for a while."""

import re
from collections import Counter
from dataclasses import dataclass, field

from canon.audit import Breach
from tests.proof.owner import Editor

_COPY_NAMES = (
    "{} 2",
    "{} (1)",
    "{}-SAMS-LAPTOP",
    "{}.conflict1",
    "{}.sync-conflict-20260302-090000-ABCDEFG",
    "{} (Sam's conflicted copy 2026-03-02)",
)
_INVARIANT = "nothing doubled, reopened or dropped in silence"


@dataclass
class SyncTool:
    editor: Editor
    seen: dict = field(default_factory=dict)
    """The text that another device has of a file."""
    away: dict = field(default_factory=dict)
    reopened: list = field(default_factory=list)

    def copy(self):
        if file := self._a_task():
            copy = file.with_stem(self.editor.chance.choice(_COPY_NAMES).format(file.stem))
            if not copy.exists():
                self.editor.copies.add(copy)
                self.editor.save(copy, text := file.read_text(encoding="utf-8"))
                if self.editor.chance.random() < 0.5:
                    self.editor.add_line(copy, text)

    def delete_a_copy(self):
        if self.editor.copies:
            self.editor.copies.remove(copy := self.editor.chance.choice(sorted(self.editor.copies)))
            if copy.exists():
                self.editor.delete(copy, copy.read_text(encoding="utf-8"))

    def upload(self):
        if file := self._a_task():
            self.seen[file] = file.read_text(encoding="utf-8")

    def put_back(self):
        if self.seen and (file := self.editor.chance.choice(sorted(self.seen))).exists():
            self._overwrite(file, self.seen.pop(file))

    def take_away(self):
        if file := self._a_task():
            self.away[file] = file.read_text(encoding="utf-8")
            file.unlink()

    def bring_back(self):
        while self.away:
            self._overwrite(*self.away.popitem())

    def breaches(self, canon):
        """Call it after a whole wake. A Task that an older text reopened is closed again, or the owner was told."""
        said = " ".join(message.text for message in canon.conversation.every())
        titles = Counter(canon.db.column("select title from records where kind = 'task' and title like 'Fix the %'"))
        harm = [f"“{title}” is {count} Tasks" for title, count in titles.items() if count > 1]
        for path in self.reopened:
            if (record := canon.find(path)) and record.is_open and path not in said:
                harm.append(f"{path} is open again")
        dropped = (
            "select id, title from records join revisions on record = number and revisions.revision = records.revision"
        )
        for task_id, title in canon.db.rows(
            f"{dropped} where why = 'its file was deleted' and seq < ?", canon.wakes.last_seq()
        ):
            if title not in said:
                harm.append(f"{task_id} was dropped")
        self.reopened.clear()
        return [Breach(_INVARIANT, one) for one in harm]

    def _a_task(self):
        files = [file for file in self.editor.files("tasks/*.md") if "system-role:" not in file.read_text("utf-8")]
        return self.editor.chance.choice(files) if files else None

    def _overwrite(self, file, text):
        """What the owner typed into the newer text goes with it, and that is the tool's doing."""
        if file.exists():
            newer = file.read_text(encoding="utf-8")
            self.editor.typed -= set(re.findall(r"Thought \d+\.", newer))
            if "status: done" in newer and "status: todo" in text:
                self.reopened.append(str(file.relative_to(self.editor.vault)))
        self.editor.save(file, text)
