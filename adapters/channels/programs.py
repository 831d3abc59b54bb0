"""Channels that run a program on this machine, never through a shell."""

import html
import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import field_validator

from adapters.channels.contract import TITLE, Channel, ChannelError, Push, Settings
from adapters.process import run_child

_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<"}


class CommandSettings(Settings):
    command: str

    @field_validator("command")
    @classmethod
    def _whole(cls, typed: str) -> str:
        """With the program's full path, since a scheduler has another PATH and starts in another folder."""
        try:
            words = shlex.split(typed)
        except ValueError:
            raise ValueError("it has a quotation mark that is not closed") from None
        if not words or "\0" in typed:
            raise ValueError("it must name a program")
        if _SHELL_WORDS & set(words):
            raise ValueError("no shell runs it, so put pipes and redirections in a script, or inside sh -c '...'")
        program, *arguments = map(os.path.expanduser, words)
        found = shutil.which(program)
        return shlex.join([str(Path(found).absolute()) if found else program, *arguments])


class CommandChannel(Channel[CommandSettings]):
    settings_model = CommandSettings

    def send(self, push: Push) -> str:
        environment = {**os.environ, "PULSE_PUSH_KEY": push.key, "PULSE_PUSH_LOUDNESS": push.loudness}
        missing = f"Give its full path, with `pulse channel set {self.call.name} command=...`."
        _run(shlex.split(self.settings.command), f"{push.text}\n", environment, self.call.seconds, missing)
        return push.key


class DesktopChannel(Channel[Settings]):
    def send(self, push: Push) -> str:
        if sys.platform == "darwin":
            _run(osascript(push), "", os.environ, self.call.seconds, "Check that /usr/bin is on the PATH.")
        else:
            # Cron does not say where the desktop's bus is.
            environment = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{os.getuid()}/bus", **os.environ}
            _run(notify_send(push), "", environment, self.call.seconds, "Install libnotify (libnotify-bin on Debian).")
        return push.key


def osascript(push: Push) -> list[str]:
    """The text is an argument of the script, and never part of it."""
    sound = "" if push.loudness == "silent" else ' sound name "Glass"'
    show = f"display notification (item 2 of argv) with title (item 1 of argv){sound}"
    return ["osascript", "-e", "on run argv", "-e", show, "-e", "end run", TITLE, push.text]


def notify_send(push: Push) -> list[str]:
    """Its body is read as markup, after backslashes have been read as escapes."""
    urgency = {"silent": "low", "normal": "normal", "urgent": "critical"}[push.loudness]
    body = html.escape(push.text, quote=False).replace("\\", "\\\\")
    return ["notify-send", f"--app-name={TITLE}", f"--urgency={urgency}", "--", TITLE, body]


def _run(words: Sequence[str], text: str, environment: Mapping[str, str], seconds: float, if_missing: str) -> None:
    name = Path(words[0]).name
    try:
        status = run_child(
            words, seconds, environment=environment, stdin=text.encode(), capture_stdout=False
        ).returncode
    except TimeoutError:
        raise ChannelError(f"{name} did not finish in time", uncertain=True) from None
    except OSError:
        raise ChannelError(f"the program {name} cannot be started", if_missing, permanent=True) from None
    if status:
        fix = "Run it yourself to see why."
        raise ChannelError(f"{name} exited with {status}", fix, uncertain=status < 0, refused=status > 0)
