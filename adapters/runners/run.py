"""One run of a runner. All that is known of it lies in its folder, so it needs no living parent."""

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.errors import AdapterError
from adapters.process import ChildResult, TooMuchOutputError, bare_environment, find_program, run_child, signal_group
from adapters.runners import RUNNERS, OutputEvent, RunReport, RunRequest, keeper

_READ_BYTES = 2_000_000
_QUERY_SECONDS = 20
_QUERY_BYTES = 20_000_000
_THREAD_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,127}", re.ASCII)  # It is passed back as an argument.


@dataclass(frozen=True, slots=True)
class DetachedRun:
    kind: str
    folder: Path

    def start(self, order: RunRequest) -> None:
        """Start the run and return at once. The lock is taken first, so a started run never looks idle."""
        runner = RUNNERS[self.kind]
        program = locate(order.command[0])
        environment = bare_environment(program)
        environment |= {name: os.environ[name] for name in order.passed if name in os.environ}
        if order.thread:
            environment["PULSE_HAND_THREAD"] = order.thread
        order.work.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(parents=True)
        schema = self.folder / "schema.json"
        schema.write_text(json.dumps(RunReport.strict_schema()), encoding="utf-8")
        (self.folder / "prompt").write_text(runner.prompt(order.prompt), encoding="utf-8")
        command = [str(program), *order.command[1:]]
        arguments = runner.arguments(order, schema, partial(_query, command, environment, order.work))
        with (
            (self.folder / "lock").open("w") as lock,
            (self.folder / "prompt").open("rb") as prompt,
            (self.folder / "output").open("ab") as output,
            (self.folder / "errors").open("ab") as errors,
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            script = [sys.executable, "-IS", keeper.__file__, str(self.folder), str(lock.fileno()), str(order.seconds)]
            process = subprocess.Popen(
                [*script, *command, *arguments],
                stdin=prompt,
                stdout=output,
                stderr=errors,
                cwd=order.work,
                env=environment,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()  # A parent that lives on leaves no zombie.

    @property
    def began(self) -> bool:
        return (self.folder / "group").exists()

    @property
    def running(self) -> bool:
        try:
            with (self.folder / "lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return not (self.folder / "ending").exists()
        except FileNotFoundError:
            pass
        return False

    @property
    def exit_status(self) -> int | None:
        """The runner's own exit status. None unless it ended by itself."""
        ending = self._read("ending")
        return int(ending) if ending.lstrip("-").isdecimal() else None

    @property
    def failure(self) -> str | None:
        """Why a run that is over did not end well, as a clause."""
        status = self.exit_status
        if status is None:
            return self._read("ending") or "it was interrupted"
        return f"it failed with status {status}" if status else None

    @property
    def thread(self) -> str | None:
        found = (RUNNERS[self.kind].thread(event) for event in _events(self._read("output", from_end=False)))
        return next((thread for thread in found if isinstance(thread, str) and _THREAD_ID.fullmatch(thread)), None)

    @property
    def report(self) -> RunReport | None:
        reports = list(filter(None, map(RUNNERS[self.kind].report, _events(self._read("output")))))
        return reports[-1] if reports else None

    def transcript(self) -> list[str]:
        """Return the end of what it said and did, then of what it complained of."""
        lines = []
        for line in self._read("output").split("\n"):
            event = _event(line)
            lines.append(line if event is None else RUNNERS[self.kind].words(event))
        return [line for line in (*lines, *self._read("errors").split("\n")) if line]

    def await_thread(self, seconds: float) -> None:
        _wait(lambda: not self.running or self.thread is not None, seconds)

    def stop(self) -> None:
        """End the run. While its lock is held its group exists, so that number cannot be another process's."""
        _wait(lambda: not self.running or self._read("group").endswith("\n"), keeper.GRACE_SECONDS)
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.running and (group := self._read("group")).endswith("\n"):
                signal_group(int(group), number)
                _wait(lambda: not self.running, keeper.GRACE_SECONDS + 1)

    def _read(self, name: str, *, from_end: bool = True) -> str:
        try:
            with (self.folder / name).open("rb") as file:
                file.seek(max(os.fstat(file.fileno()).st_size - _READ_BYTES, 0) if from_end else 0)
                return file.read(_READ_BYTES).decode("utf-8-sig", errors="replace")
        except FileNotFoundError:
            return ""


def locate(program: str) -> Path:
    """Return the full path of a runner's program. Raises AdapterError."""
    if path := find_program(program):
        return path
    fix = "Install it, or give its full path in `hands.command`."
    raise AdapterError(f"there is no program {program}", fix, permanent=True)


def _query(
    command: list[str], environment: dict[str, str], work: Path, arguments: Sequence[str], further: Mapping[str, str]
) -> ChildResult:
    try:
        return run_child(
            [*command, *arguments],
            _QUERY_SECONDS,
            environment={**environment, **further},
            cwd=work,
            capture_stderr=True,
            max_bytes=_QUERY_BYTES,
            kill_leftovers=True,
        )
    except (TimeoutError, TooMuchOutputError):
        raise AdapterError(f"{command[0]} did not answer a question about itself", "Approve the Task again.") from None


def _wait(over: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not over() and time.monotonic() < deadline:
        time.sleep(0.02)


def _event(line: str) -> OutputEvent | None:
    with suppress(ValueError, RecursionError):
        if line.lstrip().startswith("{"):
            return dict(json.loads(line))
    return None


def _events(output: str) -> Iterator[OutputEvent]:
    return filter(None, map(_event, output.split("\n")))
