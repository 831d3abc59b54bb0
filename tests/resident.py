"""Drives one scratch resident. Commands run in this process, which is quick; `spawn` gives a real child."""

import contextlib
import copy
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from unittest import mock

from pulse.cli import main
from pulse.features import WAKE_STEPS
from pulse.home import Home
from pulse.home.identity import Registration, place_of
from pulse.run import Budget
from pulse.wake.resident import wake_up

LEASE = "Could you send me the signed lease by Friday?"


def at(clock, day=2):
    """A Brussels time in March 2026, whose 2nd is a Monday. Summer time starts on the 29th."""
    return f"2026-03-{day:02}T{clock}:00+01:00"


def files_under(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@dataclass
class Ran:
    code: int
    out: str
    err: str


class Resident:
    def __init__(self, root, *, vault=None, zone="Europe/Brussels", now=None):
        self.root = Path(root)
        self.vault = Path(vault or self.root / "vault")
        self.now = now or at("05:00")
        self.root.mkdir(parents=True, exist_ok=True)
        owner = ("--owner", "Sam Rivera", "--address", "sam@rivera.example", "--timezone", zone)
        self.run("init", "--vault", self.vault, *owner)

    def copied_to(self, root):
        """The same resident in another folder, which is quicker than setting one up."""
        shutil.copytree(self.root, root, dirs_exist_ok=True)
        other = copy.copy(self)
        other.root, other.vault = root, root / "vault"
        home = other.home
        home.config_path.write_text(home.config_path.read_text().replace(str(self.vault), str(other.vault)))
        replace(Registration.of(home), place=place_of(home)).save(home)
        return other

    @property
    def home(self):
        return Home(self.root / "home", lambda: datetime.fromisoformat(self.now))

    def env(self, **extra):
        kept = {name: value for name, value in os.environ.items() if not name.startswith("PULSE_")}
        return {**kept, "PULSE_HOME": str(self.root / "home"), "PULSE_NOW": self.now, **extra}

    def run(self, *args, code=0, stdin=b"", **env):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        argv = ["pulse", *map(str, args)]
        streams = {"argv": argv, "stdin": io.TextIOWrapper(io.BytesIO(stdin)), "stdout": out, "stderr": err}
        with mock.patch.dict(os.environ, self.env(**env), clear=True), mock.patch.multiple(sys, **streams):
            try:
                main()
            except SystemExit as stop:
                ran = Ran(int(stop.code or 0), out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert code is None or ran.code == code, ran
        return ran

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).out)

    def spawn(self, *args, **env):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-m", "pulse", *map(str, args)], env=self.env(**env), text=True, **pipes
        )

    def wake(self, now=None, *, judge=None, budget=None):
        """The wake's report."""
        self.now = now or self.now
        return wake_up(self.home, budget or Budget.starting_now(420, 480), WAKE_STEPS, judge and (lambda: judge))

    @contextlib.contextmanager
    def canon(self):
        with self.home.open() as canon:
            canon.sync()
            yield canon

    def tasks(self, *flags):
        return self.json("task", "list", *flags)

    def said(self, kind):
        """The texts of the delivered messages of one kind."""
        with self.home.open() as canon:
            return [message.text for message in canon.conversation.delivered() if message.kind == kind]

    def source(self, name):
        return next(source for source in self.json("source", "list") if source["name"] == name)

    def feed(self, name="feed", *settings):
        path = self.root / f"{name}.jsonl"
        if name not in self.home.config.sources:
            path.touch()
            values = {"kind": "jsonl", "path": str(path), **dict(setting.split("=", 1) for setting in settings)}
            with self.home.config_path.open("a", encoding="utf-8") as file:
                file.write(f"\n[sources.{name}]\n" + "".join(f"{key} = {json.dumps(values[key])}\n" for key in values))
        return path

    def hear(self, id, text, when=None, *, sender="Ana Silva", thread=None, source="feed", **more):
        line = {"id": id, "thread": thread or id, "at": when or at("08:30"), "sender": sender, "text": text, **more}
        with self.feed(source).open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def write(self, id, text, when=None, *, to="Ana Silva", **more):
        self.hear(id, text, when, sender="Sam Rivera", from_owner=True, to=to, **more)

    def note(self, path, text):
        file = self.vault / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def read(self, path):
        return (self.vault / path).read_bytes().decode()
