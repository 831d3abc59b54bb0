"""Work that may hang: a child process that is ended in time, and a call that is walked away from."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def run_child(
    words: Sequence[str], environment: Mapping[str, str], seconds: float, *, text: str = "", capture: bool = False
) -> "subprocess.CompletedProcess[bytes]":
    """Raises TimeoutError, or another OSError if it cannot start. Its errors are dropped, as they may hold a secret."""
    with subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if capture else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    ) as child:
        try:
            output, _ = child.communicate(text.encode(), seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            if child.returncode is None:
                kill_group(child.pid)
    return subprocess.CompletedProcess(words, child.returncode, output)


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a finished group.
        os.killpg(leader, signal.SIGKILL)


def call_with_timeout(seconds: float, call: Callable[[], T]) -> T:
    """The call's result, or TimeoutError. Its thread is then left behind, and does not keep the process alive."""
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
