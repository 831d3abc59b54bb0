"""Canon over a real folder and database, with nothing of the resident around it."""

from datetime import UTC, datetime, timedelta
from unittest import mock

from canon.database import Database
from canon.store import Canon, Change
from canon.vault import Vault


def task(name, status="todo", *, declared=True):
    head = f"id: {name}\n" if declared else ""
    return f"---\n{head}status: {status}\nperson: Ana\n---\n\n# Fix the {name}\n\nFirst.\n\nSecond.\n"


class Desk:
    def __init__(self, root):
        self.root = root
        self.vault = root / "vault"
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.canon = self.open()
        self.save("Welcome.md", "# Welcome\n")

    def open(self):
        return Canon(Database(self.root / "pulse.db", lambda: self.now), Vault(self.vault))

    def save(self, path, text):
        """As the owner's editor does."""
        file = self.vault / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def read(self, path):
        return (self.vault / path).read_bytes().decode()

    def move(self, old, new):
        (self.vault / new).parent.mkdir(parents=True, exist_ok=True)
        (self.vault / old).rename(self.vault / new)

    def put(self, path, text, expected=None):
        if expected is None:
            record = self.canon.find(path)
            expected = record.revision if record else 0
        return self.canon.commit([Change(path, expected, text)], author="pulse", why="put")[0]

    def put_unpublished(self, path, text):
        """What a crash just after the commit leaves behind."""
        with mock.patch.object(Canon, "_publish"):
            return self.put(path, text)

    def add(self, *names):
        self.canon.sync()
        return [self.put(f"tasks/{name}.md", task(name)) for name in names]

    def close_task(self, record):
        return self.canon.edit(record, lambda text: text.with_fields({"status": "done"}), author="pulse", why="done")

    def later(self, **delta):
        self.now += timedelta(**delta)
        return self.canon.sync()

    def history(self, path):
        return self.canon.history.of(self.canon.records.at(path).number)

    def authors(self, path):
        return [revision.author for revision in self.history(path)]

    def tasks(self):
        return {task.id: (task.record.path, task.status) for task in self.canon.tasks.every()}
