"""The owner at their editor, who may strike at any moment of a wake."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

_BROKEN = "\nstatus: [\n"


@dataclass
class Editor:
    vault: Path
    chance: Random
    typed: set[str] = field(default_factory=set)
    count: int = 0
    copies: set[Path] = field(default_factory=set)
    """What a sync tool left, which the owner does not edit."""

    def files(self, pattern="**/*.md"):
        return sorted(set(self.vault.glob(pattern)) - self.copies)

    def edit(self, path=None):
        """Of any file, if there is no such one."""
        file = self.vault / (path or "nothing")
        if not file.is_file() or file in self.copies:
            file = self.chance.choice(self.files(self.chance.choice(["*.md", "**/*.md"])) or self.files())
        text = file.read_text(encoding="utf-8")
        if _BROKEN in text:
            return self.save(file, text.replace(_BROKEN, "\n"))
        acts = [self.add_line] * 4
        if "system-role:" in text:  # Damage to the binding stops every wake, and so does renaming it twice in one.
            acts += [self.rename] * (file.stem == "resident-pulse")
        elif "\ntype: task\n" in text:
            acts += [self.rename, self.rename, self.break_frontmatter, self.delete]
        elif file.name == "NOW.md":
            acts += [self.type_in_the_block] * 2 + [self.break_frontmatter, self.delete]
        return self.chance.choice(acts)(file, text)

    def write_task(self, thing):
        self.save(self.vault / f"tasks/{thing}.md", f"---\nstatus: todo\n---\n# Fix the {thing}\n")

    def add_line(self, file, text):
        self.save(file, f"{text}\n{self._words()}\n")

    def type_in_the_block(self, file, text):
        if "<!-- pulse:end" in text:
            self.save(file, text.replace("<!-- pulse:end", f"{self._words()}\n<!-- pulse:end", 1))

    def rename(self, file, _):
        self.count += 1
        target = self.vault / self.chance.choice(["tasks", "tasks", "projects"]) / f"renamed {self.count}.md"
        target.parent.mkdir(exist_ok=True)
        file.rename(target)

    def break_frontmatter(self, file, text):
        """The next edit of the file mends it."""
        self.save(file, text.replace("\n", _BROKEN, 1))

    def delete(self, file, text):
        self.typed -= set(re.findall(r"Thought \d+\.", text))
        file.unlink()

    def set_field(self, thing, line):
        """In the Task about a thing, if it has one yet. Returns whether it has."""
        for file in (files := self.files(f"tasks/*{thing}*.md")):
            text = re.sub(rf"(?m)^{line.partition(':')[0]}: [^\[\n]*\n", "", file.read_text(encoding="utf-8"))
            self.save(file, text.replace("\n", f"\n{line}\n", 1))
        return bool(files)

    def _words(self):
        self.count += 1
        self.typed.add(words := f"Thought {self.count}.")
        return words

    def save(self, file, text):
        """By a rename, as editors do. The new inode also shows a change that the clock is too coarse for."""
        draft = file.with_name(".draft")
        draft.write_text(text, encoding="utf-8")
        draft.replace(file)
