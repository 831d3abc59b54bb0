"""Watches Pulse's durable steps from outside, so that a process can be stopped just before any one of them."""

import os
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest import mock

from canon.database import Database
from canon.vault import Vault
from pulse.channels.connection import ChannelConnection

_ACKNOWLEDGING = ("insert into receipts", "update signals set status")


class Crash(BaseException):
    """Stands for a kill within one process. No handler of Pulse's catches it."""


@dataclass
class Watch:
    before_step: Callable[[str], None] | None = None
    """Given `commit`, `acknowledgement`, `publish` or `send`."""
    before_read: Callable[[str], None] | None = None
    """Given a path in the vault."""
    _acknowledges: bool = False

    def step(self, kind):
        if self.before_step:
            self.before_step(kind)

    def statement(self, _, sql, *__):
        if sql == "commit":
            self.step("acknowledgement" if self._acknowledges else "commit")
        self._acknowledges = sql != "begin immediate" and (self._acknowledges or sql.startswith(_ACKNOWLEDGING))

    def change_of_file(self, path, *_, **__):
        if self.before_step and os.path.lexists(path):
            self.step("publish")

    def read(self, _, path):
        if self.before_read:
            self.before_read(path)


@contextmanager
def watching():
    watch = Watch()
    hooks = [
        (Database, "run", watch.statement),
        (ChannelConnection, "call", lambda *_: watch.step("send")),
        (Vault, "read", watch.read),
        *((os, name, watch.change_of_file) for name in ("replace", "rename", "unlink")),
    ]
    with ExitStack() as stack:
        for owner, name, hook in hooks:
            stack.enter_context(mock.patch.object(owner, name, _after(hook, getattr(owner, name))))
        yield watch


def stop_at(number, stop):
    """Calls `stop` before the step of that number, counted from 0, and before every later one."""
    taken = []

    def before_step(kind):
        taken.append(kind)
        if len(taken) > number:
            stop()

    return before_step


def crash():
    raise Crash


def _after(hook, function):
    def hooked(*arguments, **options):
        hook(*arguments, **options)
        return function(*arguments, **options)

    return hooked
