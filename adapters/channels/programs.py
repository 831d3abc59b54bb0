"""Channels that hand a push to other software on this machine: a command, the desktop, or Apprise. No shell runs."""

import html
import logging
import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import field_validator

from adapters.channels import TITLE, Channel, ChannelError, ChannelSettings, Push
from adapters.process import run_child

_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<"}
_ALLOW_SCRIPT_EDITOR = (
    'If nothing appeared, run `display notification "Hi"` once in Script Editor, '
    "and allow Script Editor under System Settings > Notifications."
)


class CommandSettings(ChannelSettings):
    command: str

    @field_validator("command")
    @classmethod
    def _with_full_path(cls, typed: str) -> str:
        """Give the program its full path, since a scheduler has another PATH and starts in another folder."""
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


class DesktopChannel(Channel[ChannelSettings]):
    def send(self, push: Push) -> str:
        if sys.platform == "darwin":
            _run(osascript(push), "", os.environ, self.call.seconds, "Check that /usr/bin is on the PATH.")
        else:
            # Cron does not say where the desktop's bus is.
            environment = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path=/run/user/{os.getuid()}/bus", **os.environ}
            _run(_notify_send(push), "", environment, self.call.seconds, "Install libnotify (libnotify-bin on Debian).")
        return push.key

    def if_not_shown(self) -> str | None:
        # osascript exits with 0 whether or not macOS lets it notify.
        return _ALLOW_SCRIPT_EDITOR if sys.platform == "darwin" else None


class AppriseChannel(Channel[ChannelSettings]):
    """Any service that Apprise reaches. Its URL holds the credentials, so the whole of it is the secret."""

    secret_name = "Apprise URL"

    def send(self, push: Push) -> str:
        try:
            import apprise
        except ImportError:
            fix = "Install Pulse with its `apprise` extra."
            raise ChannelError("Apprise is not installed", fix, permanent=True) from None
        logging.getLogger("apprise").disabled = True  # It logs addresses.
        service = apprise.Apprise.instantiate(self.secret())
        if service is None:
            raise self.needs_login("Apprise does not understand the stored URL")
        result = apprise.Apprise(service).notify(
            push.text,
            TITLE,
            notify_type=apprise.NotifyType.WARNING if push.loudness == "urgent" else apprise.NotifyType.INFO,
            body_format=apprise.NotifyFormat.TEXT,
            timeout=self.call.seconds,
        )
        if not result:
            # It reports a service that was slow to answer as it does one that refused.
            slow = result.status != apprise.AppriseResultStatus.FAILURE or result.elapsed >= service.socket_read_timeout
            fix = f"If it goes on, store the URL again with `pulse channel login {self.call.name}`."
            raise ChannelError("Apprise could not deliver it", fix, uncertain=slow, refused=not slow)
        return push.key


def osascript(push: Push) -> list[str]:
    """Return macOS's command for a notification. The text is an argument of the script, and never part of it."""
    sound = "" if push.loudness == "silent" else ' sound name "Glass"'
    show = f"display notification (item 2 of argv) with title (item 1 of argv){sound}"
    return ["osascript", "-e", "on run argv", "-e", show, "-e", "end run", TITLE, push.text]


def _notify_send(push: Push) -> list[str]:
    """Return Linux's command for a notification. It reads backslashes as escapes, and then the body as markup."""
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
