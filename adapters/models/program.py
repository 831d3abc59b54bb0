"""Runs a model's command-line program: in an empty folder, with little environment, and never past its deadline."""

import os
import re
import selectors
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from adapters.models import failures
from adapters.models.contract import MAX_REPLY_BYTES, ModelError, ModelSettings
from adapters.process import kill_group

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
)
"""Where installers put these programs, and Node. A scheduler's PATH has none of them."""

# Enough to find its own sign-in and the network. Pulse's secrets are not its business.
_INHERITED = re.compile(
    r"HOME|USER|LOGNAME|LANG|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|CLAUDE_CONFIG_DIR|CODEX_HOME"
    r"|(?i:(?:https?|all|no)_proxy)|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_SIGNED_OUT = re.compile(r"not logged in|/login|(?:log|sign) in again|unauthorized|invalid api key", re.IGNORECASE)
_USED_UP = re.compile(r"usage limit|hit your .{0,20}limit", re.IGNORECASE)
_PIPE_BYTES = 65_536


@dataclass(frozen=True, slots=True)
class Finished:
    status: int
    output: bytes


@dataclass(frozen=True, slots=True)
class Program:
    """A program, for the length of one question."""

    name: str
    path: Path
    environment: Mapping[str, str]
    scratch: Path
    deadline: float

    def file(self, name: str, text: str) -> str:
        """Kept beside the working folder, which stays empty."""
        path = self.scratch / name
        path.write_text(text, encoding="utf-8", errors="replace")
        return str(path)

    def require(self, help_command: Sequence[str], flags: Iterable[str]) -> None:
        offered = set(re.findall(r"--[\w-]+", self.describe(help_command)))
        if missing := [flag for flag in flags if flag not in offered]:
            raise self.unsafe(f"lacks {', '.join(missing)}")

    def describe(self, command: Sequence[str]) -> str:
        """What the program says about itself."""
        finished = self.run(command)
        if finished.status:
            raise self.unsafe(f"fails at `{self.name} {' '.join(command)}`")
        return finished.output.decode(errors="replace")

    def unsafe(self, reason: str) -> ModelError:
        cause = f"this {self.name} program {reason}, so its tools cannot be turned off"
        return ModelError(cause, f"Update {self.name}, or choose another kind of model.", permanent=True)

    def failure(self, status: int | None, said: str) -> ModelError:
        """From the HTTP status and the explanation that the program passed on."""
        if status == 401 or _SIGNED_OUT.search(said):
            return ModelError(
                f"{self.name} is not signed in", f"Run `{self.name}` and sign in, or store a key.", permanent=True
            )
        if _USED_UP.search(said):
            return ModelError(f"the plan's limit for {self.name} is used up", "Wait for it to reset.")
        if "reason: content_filter" in said:
            return failures.refused()
        if "reason: max_output_tokens" in said:
            return failures.cut_off()
        if known := failures.from_words(said):
            return known
        if status and status >= 400:
            return failures.from_status(status, said)
        return ModelError(f"the {self.name} program failed", f"If it goes on, run `{self.name}` yourself to see why.")

    def run(self, arguments: Sequence[str], text: str = "") -> Finished:
        if self.deadline <= time.monotonic():
            raise failures.too_slow()
        try:
            process = subprocess.Popen(
                [self.path, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self.scratch / "empty",
                env=self.environment,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError):
            fix = f"Install {self.name} again. If a key is stored for it, check that too."
            raise ModelError(f"the program {self.path} cannot be started", fix, permanent=True) from None
        with process:
            try:
                assert process.stdin and process.stdout
                output = self._converse(process.stdin, process.stdout, text.encode(errors="replace"))
                return Finished(process.wait(max(self.deadline - time.monotonic(), 0)), output)
            except subprocess.TimeoutExpired:
                raise failures.too_slow() from None
            finally:
                kill_group(process.pid)

    def _converse(self, stdin: IO[bytes], stdout: IO[bytes], unsent: bytes) -> bytes:
        """As `communicate`, but with a bound on the output."""
        output = bytearray()
        os.set_blocking(stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(stdin, selectors.EVENT_WRITE)
            selector.register(stdout, selectors.EVENT_READ)
            while (left := self.deadline - time.monotonic()) > 0:
                for ready, _ in selector.select(left):
                    if ready.fileobj is stdin:
                        if not (unsent := _write_some(stdin, unsent)):
                            selector.unregister(stdin)
                            stdin.close()  # codex waits for the end of its input.
                    elif chunk := stdout.read(_PIPE_BYTES):
                        output += chunk
                    else:
                        return bytes(output)
                if len(output) > MAX_REPLY_BYTES:
                    raise failures.too_large()
        raise failures.too_slow()


@contextmanager
def prepared(settings: ModelSettings, environment: Mapping[str, str], seconds: float) -> Iterator[Program]:
    deadline = time.monotonic() + min(seconds, settings.timeout)
    search = os.pathsep.join(_search_path())
    wanted = settings.program or settings.kind
    found = locate(wanted)
    if not found:
        fix = f"Install {settings.kind}, or set program to its full path."
        raise ModelError(f"there is no program {wanted}", fix, permanent=True)
    path = Path(found).absolute()
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    # Its own folder is first, because npm's launchers look for the Node that lies beside them.
    complete = {**inherited, "PATH": f"{path.parent}{os.pathsep}{search}", **environment}
    try:
        with tempfile.TemporaryDirectory(prefix="pulse-", ignore_cleanup_errors=True) as scratch:
            Path(scratch, "empty").mkdir()
            yield Program(settings.kind, path, complete, Path(scratch), deadline)
    except OSError:
        raise ModelError("the temporary folder cannot be written", "Free some space, or check TMPDIR.") from None


def locate(program: str) -> str | None:
    search = os.pathsep.join(_search_path())
    return shutil.which(os.path.expanduser(program), path=search)  # noqa: PTH111 - Path would lose a leading "./".


def _search_path() -> list[str]:
    folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]
    for usual in map(Path.expanduser, map(Path, USUAL_FOLDERS)):
        versioned = usual.parent.name == "*"
        folders += map(str, sorted(usual.parents[1].glob(f"*/{usual.name}"), reverse=True) if versioned else [usual])
    return folders


def _write_some(stdin: IO[bytes], unsent: bytes) -> bytes:
    try:
        return unsent[stdin.write(unsent) or 0 :]
    except BrokenPipeError:
        return b""
