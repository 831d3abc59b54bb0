"""A resident with a fake runner."""

import json
import sys
import time
from pathlib import Path

from pulse.hands.hand import hands
from pulse.home.config_file import editing

DONE = {"proposal": "done", "reason": "All three quotes are compared", "changed": "Wrote quotes.md"} | {
    "why": "To choose one",
    "checked": "Added the sums twice",
    "remains": "Nothing",
}
MORE = {"proposal": "continue", "changed": "Read two quotes", "remains": "The third", "steps_done": [1]}
HOLD = {"hold": True, "report": DONE}


class Crew:
    def __init__(self, sam):
        self.sam, self.folder = sam, sam.root / "runner"
        self.folder.mkdir()
        (self.folder / "starts").touch()

    def use(self, *script, kind="codex", **settings):
        (self.folder / "script").write_text(json.dumps(script))
        program = Path(__file__).with_name("fake_runner.py")
        command = f'"{sys.executable}" -IS "{program}" {kind} "{self.folder}"'
        with editing(self.sam.home.config_path) as config:
            config["hands"].update(runner=kind, command=command, **settings)

    def task(self, name="quotes", fields="", body="", *, approve=True):
        self.sam.note(f"tasks/{name}.md", f"---\nstatus: todo\n{fields}---\n# Compare the {name}\n{body}")
        return self.sam.json("hand", "approve", name) if approve else None

    @property
    def starts(self):
        return [json.loads(line) for line in (self.folder / "starts").read_text().splitlines()]

    @property
    def states(self):
        return {hand["task"]: hand["state"] for hand in self.sam.json("hand", "list", "--all")}

    def runs(self):
        with self.sam.home.open() as canon:
            return [hand.run(self.sam.home) for hand in hands(canon, include_stopped=True)]

    def finish(self):
        (self.folder / "release").touch()
        self.wait()
        (self.folder / "release").unlink()

    def wait(self):
        deadline = time.monotonic() + 20
        while any(run.running for run in self.runs()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
