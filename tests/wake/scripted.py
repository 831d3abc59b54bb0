"""A jsonl source that can also fail, hang, lag and expire on cue, as no local store does."""

import threading
from dataclasses import dataclass, field, replace

import pytest

from adapters.sources import KINDS
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.jsonl import JsonlSource
from pulse.run import Budget


@dataclass
class Script:
    failure: SourceError | None = None
    account: str | None = None
    credential: str = "first"
    expires_at: object = None
    gap: object = None
    backlog: int = 0
    """How many more batches say that there is more."""
    seconds: float = 0
    """What each poll costs of the budget."""
    hangs: bool = False
    first: bool = False
    after_poll: object = None

    def fail(self, outcome, retry_after=None):
        self.failure = SourceError(Outcome(outcome), "the server said no", "Sign in again.", retry_after)


@dataclass
class Stage:
    sam: object
    scripts: dict = field(default_factory=dict)
    polls: list = field(default_factory=list)
    elapsed: float = 0
    over: threading.Event = field(default_factory=threading.Event)

    def add(self, name, *settings, **cues):
        path = self.sam.root / f"{name}.jsonl"
        path.touch()
        self.scripts[name] = Script(**cues)
        self.sam.run("source", "add", name, "scripted", f"path={path}", *settings)
        return self.scripts[name]

    def wake(self, now):
        self.polls.clear()
        self.elapsed = 0
        return self.sam.wake(now, budget=Budget(420, 480, lambda: self.elapsed))


class ScriptedSource(JsonlSource):
    stage = None

    def __init__(self, settings, visit):
        super().__init__(settings, visit)
        self.script = self.stage.scripts[visit.source_name]
        self.first = self.critical = self.script.first

    def condition(self):
        return self.script.credential

    def credential_expires_at(self):
        return self.script.expires_at

    def account(self):
        return self.script.account

    def poll(self, checkpoint):
        script, stage = self.script, self.stage
        stage.polls.append(self.visit.source_name)
        stage.elapsed += script.seconds
        if script.hangs:
            stage.over.wait()
        if script.failure:
            raise script.failure
        batch = super().poll(checkpoint)
        batch = replace(batch, more=batch.more or script.backlog > 0, gap=script.gap)
        script.backlog, script.gap = max(script.backlog - 1, 0), None
        if script.after_poll:
            script.after_poll()
        return batch


@pytest.fixture
def stage(sam, monkeypatch):
    stage = Stage(sam)
    monkeypatch.setitem(KINDS, "scripted", f"{__name__}:ScriptedSource")
    monkeypatch.setattr(ScriptedSource, "stage", stage)
    yield stage
    stage.over.set()
