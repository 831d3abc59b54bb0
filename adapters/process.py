"""Finds and runs other programs, and gives up on a call that hangs."""

import os
import re
import selectors
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

USUAL_FOLDERS = (
    "~/.local/bin",
    "~/.claude/local",
    "~/.npm-global/bin",
    "~/.bun/bin",
    "~/.volta/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "~/.nvm/versions/node/*/bin",
    "~/go/bin",
)
"""Where installers put programs, and Node. A scheduler's PATH has none of them."""
_INHERITED = (
    r"HOME|USER|LOGNAME|LANG|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|CLAUDE_CONFIG_DIR|CODEX_HOME"
    r"|(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_PIPE_BYTES = 65_536

T = TypeVar("T")


class ChildResult(NamedTuple):
    """How a child ended. Its output has plain line ends, and surrogates for bytes that are not UTF-8."""

    returncode: int
    stdout: str
    stderr: str


class TooMuchOutputError(OSError):
    """A child printed more than it was allowed to, and was ended."""


def run_child(
    command: Sequence[str],
    seconds: float,
    *,
    environment: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: bytes = b"",
    capture_stdout: bool = True,
    capture_stderr: bool = False,
    max_bytes: int = 100_000_000,
    keep_terminal: bool = False,
    kill_leftovers: bool = False,
) -> ChildResult:
    """Run a program in a session of its own, and kill its whole process group if it does not finish.

    Raises TimeoutError, TooMuchOutputError, or another OSError if it cannot start. With `keep_terminal` it stays in
    Pulse's session, where it can prompt. Processes that a finished child leaves live on, unless `kill_leftovers`.
    """
    if seconds <= 0:
        raise TimeoutError("No time was left to run it.")
    deadline = time.monotonic() + seconds
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE if capture_stdout else subprocess.DEVNULL,
        stderr=subprocess.PIPE if capture_stderr else subprocess.DEVNULL,  # Its errors may hold a secret.
        cwd=cwd,
        env=environment,
        start_new_session=not keep_terminal,
    ) as child:
        try:
            stdout, stderr = _communicate(child, stdin, deadline, max_bytes)
            return ChildResult(child.wait(max(deadline - time.monotonic(), 0)), _text(stdout), _text(stderr))
        except (TimeoutError, subprocess.TimeoutExpired):
            raise TimeoutError(f"It timed out after {seconds:g} seconds.") from None
        except KeyboardInterrupt:
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.25)  # Mostly enough for git to finish, where a kill would leave its lock.
            raise
        finally:
            if keep_terminal:
                child.kill()
            elif kill_leftovers or child.returncode is None:
                signal_group(child.pid, signal.SIGKILL)


def signal_group(leader: int, number: signal.Signals) -> None:
    """Send a signal to a process group, unless it is gone."""
    with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a finished group.
        os.killpg(leader, number)


def find_program(name: str) -> Path | None:
    """Return the full path of a program, given its path or its name on the PATH or in a usual folder."""
    found = shutil.which(os.path.expanduser(name), path=_search_path())  # noqa: PTH111 - Path would lose a "./".
    return Path(found).absolute() if found else None


def bare_environment(program: Path) -> dict[str, str]:
    """Return enough variables for a program to find its own sign-in and the network, and none of Pulse's secrets."""
    inherited = {name: value for name, value in os.environ.items() if re.fullmatch(_INHERITED, name)}
    # Its own folder is first, because npm's launchers look for the Node that lies beside them.
    return {**inherited, "PATH": f"{program.parent}{os.pathsep}{_search_path()}"}


def option(name: str, value: str | None) -> list[str]:
    """Return the arguments for an option, or none if it has no value."""
    return [name, value] if value else []


def call_with_timeout(seconds: float, call: Callable[[], T]) -> T:
    """Return the call's result, or raise TimeoutError and leave its thread, which keeps no process alive, behind."""
    if seconds <= 0:
        raise TimeoutError
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(call())
        except Exception as error:
            errors.append(error)

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    worker.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError
    return results[0]


def _communicate(
    child: "subprocess.Popen[bytes]", unsent: bytes, deadline: float, max_bytes: int
) -> tuple[bytearray, bytearray]:
    """Feed a child and read its two outputs, as `Popen.communicate` does, but with a bound on their size."""
    stdout, stderr = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        if child.stdin:
            os.set_blocking(child.stdin.fileno(), False)
            selector.register(child.stdin, selectors.EVENT_WRITE)
        for pipe, received in ((child.stdout, stdout), (child.stderr, stderr)):
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, received)
        while selector.get_map():
            if time.monotonic() >= deadline:
                raise TimeoutError
            for ready, _ in selector.select(deadline - time.monotonic()):
                if child.stdin and ready.fileobj is child.stdin:
                    unsent = _write_some(ready.fd, unsent)
                    if not unsent:
                        selector.unregister(child.stdin)
                        child.stdin.close()  # A program may wait for the end of its input.
                elif chunk := os.read(ready.fd, _PIPE_BYTES):
                    ready.data.extend(chunk)
                else:
                    selector.unregister(ready.fileobj)
            if len(stdout) + len(stderr) > max_bytes:
                raise TooMuchOutputError("It printed too much.")
    return stdout, stderr


def _write_some(pipe: int, unsent: bytes) -> bytes:
    """Write what the pipe takes, and return the rest."""
    try:
        return unsent[os.write(pipe, unsent) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return b""


def _text(output: bytearray) -> str:
    return output.decode(errors="surrogateescape").replace("\r\n", "\n").replace("\r", "\n")


def _search_path() -> str:
    folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]
    for usual in USUAL_FOLDERS:
        folder = Path(usual).expanduser()
        if folder.parent.name == "*":
            folders += map(str, sorted(folder.parents[1].glob(f"*/{folder.name}"), reverse=True))
        else:
            folders.append(str(folder))
    return os.pathsep.join(folders)
