"""An *order* is what the owner's words come to. The grammar or a language model gives it, and code does the rest."""

from typing import Literal

from pulse.frozen import Frozen

Verb = Literal[
    "yes", "no", "thanks", "leave", "pick", "when", "undo",
    "done", "did", "dismiss", "drop", "reopen", "start", "wait", "move", "snooze", "rename",
    "remind", "unremind", "promise", "add", "draft",
    "ignore", "heed", "remember", "focus", "unfocus", "keep_going", "prioritize", "goal",
    "status", "list", "waiting", "reminders", "why", "help",
]  # fmt: skip


class Command(Frozen):
    """Its parts are still the owner's own words."""

    verb: Verb
    target: str = ""
    """A number, words of a title, or nothing for what was last spoken of."""
    when: str = ""
    text: str = ""
