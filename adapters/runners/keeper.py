"""The detached process that keeps one run within its limits, and notes how it ended.

It is run as a script, leads a process group, and is handed the run's lock, which it shares with the runner.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

MAX_OUTPUT_BYTES = 50_000_000
GRACE_SECONDS = 3


def keep(folder: Path, lock: int, seconds: float, command: list[str]) -> str:
    """Run the command, and return its exit status or why it was ended."""
    stopped: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stopped.append(number))
    (folder / "group").write_text(f"{os.getpid()}\n")
    deadline = time.monotonic() + seconds
    try:
        runner = subprocess.Popen(command, pass_fds=[lock])
    except OSError as error:
        return f"it could not be started ({error.strerror})"
    while True:
        with suppress(subprocess.TimeoutExpired):
            runner.wait(0.25)
        if stopped:
            return _end(runner, "it was stopped")
        if runner.returncode is not None:
            return str(runner.returncode)
        if time.monotonic() > deadline:
            return _end(runner, "it ran out of time")
        if os.fstat(1).st_size + os.fstat(2).st_size > MAX_OUTPUT_BYTES:
            return _end(runner, f"it printed more than {MAX_OUTPUT_BYTES // 1_000_000} MB")


def _end(runner: "subprocess.Popen[bytes]", why: str) -> str:
    os.killpg(0, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        runner.wait(GRACE_SECONDS)
    return why


if __name__ == "__main__":
    run = Path(sys.argv[1])
    try:
        (run / "ending.new").write_text(keep(run, int(sys.argv[2]), float(sys.argv[3]), sys.argv[4:]))
        (run / "ending.new").replace(run / "ending")
    finally:
        os.killpg(0, signal.SIGKILL)  # Nothing that a run started outlives it.
