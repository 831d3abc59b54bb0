"""Runs a model's command-line program: in an empty folder, with little environment, and never past its deadline."""

import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from adapters.models import failures
from adapters.models.contract import MAX_REPLY_BYTES, ModelError, ModelSettings
from adapters.process import ChildResult, TooMuchOutputError, bare_environment, find_program, run_child

_SIGNED_OUT = re.compile(r"not logged in|/login|(?:log|sign) in again|unauthorized|invalid api key", re.IGNORECASE)
_USED_UP = re.compile(r"usage limit|hit your .{0,20}limit", re.IGNORECASE)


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
        if finished.returncode:
            raise self.unsafe(f"fails at `{self.name} {' '.join(command)}`")
        return finished.stdout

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

    def run(self, arguments: Sequence[str], prompt: str = "") -> ChildResult:
        try:
            return run_child(
                [str(self.path), *arguments],
                self.deadline - time.monotonic(),
                environment=self.environment,
                cwd=self.scratch / "empty",
                stdin=prompt.encode(errors="replace"),
                max_bytes=MAX_REPLY_BYTES,
                kill_leftovers=True,
            )
        except TimeoutError:
            raise failures.too_slow() from None
        except TooMuchOutputError:
            raise failures.too_large() from None
        except (OSError, ValueError):
            fix = f"Install {self.name} again. If a key is stored for it, check that too."
            raise ModelError(f"the program {self.path} cannot be started", fix, permanent=True) from None


@contextmanager
def prepared(settings: ModelSettings, environment: Mapping[str, str], seconds: float) -> Iterator[Program]:
    """Find a model's program, and give it a scratch folder for one question."""
    deadline = time.monotonic() + min(seconds, settings.timeout)
    wanted = settings.program or settings.kind
    path = find_program(wanted)
    if not path:
        fix = f"Install {settings.kind}, or set program to its full path."
        raise ModelError(f"there is no program {wanted}", fix, permanent=True)
    try:
        with tempfile.TemporaryDirectory(prefix="pulse-", ignore_cleanup_errors=True) as scratch:
            Path(scratch, "empty").mkdir()
            yield Program(settings.kind, path, {**bare_environment(path), **environment}, Path(scratch), deadline)
    except OSError:
        raise ModelError("the temporary folder cannot be written", "Free some space, or check TMPDIR.") from None
