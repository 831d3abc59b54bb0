"""Reads the exact forms that Pulse's own messages and its manual offer. They load no model, and are never misread."""

import re
from collections.abc import Callable
from datetime import datetime

from pulse.language.when import parse_when, split_when
from pulse.replies.context import Command, Verb

_ALONE: dict[Verb, str] = {
    "thanks": "thanks|thank you|thx|🙏",
    "leave": "never mind|cancel",
    "undo": "undo",
    "keep_going": "keep going|keep going with what i'm doing",
    "unfocus": "stop focusing",
    "unremind": "cancel the reminder",
    "chase": "draft a nudge",
    "status": "what's up|whats up|status",
    "waiting": "what am i waiting for|waiting",
    "list": "list",
    "unanswered": "unanswered",
    "reminders": "reminders",
    "help": "help|start|",
}
_WITH_NUMBERS: dict[Verb, str] = {
    "yes": "yes|y|yeah|yep",
    "no": "no|n|nope|👎",
    "done": "done|✅|✔|☑|✓",
    "dismiss": "not a task",
    "drop": "drop|drop it",
    "reopen": "reopen|reopen it",
    "snooze": "snooze",
    "no_reply": "no reply needed",
    "make_task": "make it a task",
    "why": "why",
}
"""These stand alone too."""
_VERB_OF = {words: verb for verb, forms in (_ALONE | _WITH_NUMBERS).items() for words in forms.split("|")}
_QUESTIONS = ("status", "waiting", "list", "unanswered", "reminders", "help", "why")
_CONSENT = ("ok", "okay", "k", "👍", "👌")
_NUMBERS = r"#?\d\d?(?:(?:, ?| and | to (?=\d\d? done)| ?[&+-] ?| )#?\d\d?)*"
_NUMBERED = re.compile(
    rf"(?P<before>{_NUMBERS})[.:)]? ?(?:[-–—=] )?(?P<words>\D.*)?|(?P<verb>\D+) (?P<after>{_NUMBERS})"
)
_TITLED: tuple[tuple[Verb, str], ...] = (
    ("done", r"done:? (?!.*\b(?:not|no|but|except|if|or)\b)(?P<target>[\w' -]+)"),
    ("reopen", r"reopen (?P<target>.+)"),
    ("drop", r"(?P<text>drop) (?P<target>.+)"),
    ("move", r"move (?P<target>.+) (?P<when>to .+)"),
    ("snooze", r"snooze(?: (?P<target>.+?))? (?P<when>until .+)"),
    ("note", r"note (?:on|for) (?P<target>[^:]+): (?P<text>.+)"),
    ("rename", r"rename (?P<target>.+?) to (?P<text>.+)"),
)
"""These count only if the target is a number, "it" or the very words of a title, and the time can be read."""
_VERBATIM: tuple[tuple[Verb, str], ...] = (
    ("ignore", r"(?P<text>ignore messages (?:from|about) .+)"),
    ("heed", r"stop ignoring (?P<text>.+)"),
    ("remember", r"remember that (?P<text>.+)"),
    ("chase", r"draft a nudge to (?P<person>[^\W\d]+)"),
    ("goal", r"goal this (?P<when>week|month|year): (?P<text>.+)"),
)
_NEW_TASK = re.compile(r"add task:? (?P<text>(?:(?!, |; | and ).)+)", re.IGNORECASE)
_BETWEEN_FORMS = re.compile(r"[;\n]|(?<!\d)[,.] |(?:(?<=\d yes)|(?<=\d no)|(?<=\d done)) (?=\d)", re.IGNORECASE)

NamesOne = Callable[[str, Verb], bool]
"""Whether some words are those of a title to which a verb applies."""


def read_short_forms(text: str, now: datetime, is_title: NamesOne) -> list[Command]:
    """Return the commands of a reply such as "1 done, 2 to Friday". Empty unless all of it is short forms."""
    parts = [_short_form(part, now, is_title) for part in _BETWEEN_FORMS.split(text) if part.strip()]
    series = [command for command in parts if command and command.target and command.verb != "pick"]
    if len(series) == len(parts) > 1:
        return series
    if len(parts) == 2 and parts[0] == Command(verb="yes") and parts[1]:  # As in "yes, by Friday".
        return [parts[0], parts[1]]
    if len(parts) == 2 and parts[0] == Command(verb="no") and parts[1] and parts[1].verb in ("when", "dismiss", "drop"):
        return [parts[1]]
    whole = None if "\n" in text else _short_form(text, now, is_title)
    return [whole] if whole else []


def _short_form(text: str, now: datetime, is_title: NamesOne) -> Command | None:
    typed = " ".join(text.split())
    words = typed.rstrip("?!.…, ").removeprefix("/")
    command = _fixed_form(words.lower(), now) or _open_form(words, now, is_title)
    is_asked = "?" in typed[len(words) :]
    return None if command and is_asked and command.verb not in _QUESTIONS else command  # "Done?" closes nothing.


def _fixed_form(words: str, now: datetime) -> Command | None:
    if words in _CONSENT:
        return Command(verb="thanks", text=words)
    if words in _VERB_OF:
        return Command(verb=_VERB_OF[words])
    if parse_when(words, now):
        return Command(verb="when", when=words)
    if not (numbered := _NUMBERED.fullmatch(words)):
        return None
    numbers, rest = numbered["before"] or numbered["after"], numbered["words"] or numbered["verb"]
    if not rest:
        return Command(verb="pick", target=numbers)
    if _VERB_OF.get(rest) in _WITH_NUMBERS:
        return Command(verb=_VERB_OF[rest], target=numbers)
    is_moved = rest.startswith("to ") and parse_when(rest, now)
    return Command(verb="move", target=numbers, when=rest) if is_moved else None


def _open_form(words: str, now: datetime, is_title: NamesOne) -> Command | None:
    for verb, pattern in (*_TITLED, *_VERBATIM):
        if match := re.fullmatch(pattern, words, re.IGNORECASE):
            command = Command(verb=verb).changed(
                **{name: part.strip('“”"') for name, part in match.groupdict("").items()}
            )
            if (verb, pattern) in _VERBATIM:
                return command
            if (not command.when or parse_when(command.when, now)) and is_title(command.target, verb):
                return command
    if match := _NEW_TASK.fullmatch(words):
        title, when = split_when(match["text"], now, after_a_target=True)
        return Command(verb="add", text=title.removesuffix(" due"), when=when) if title else None
    return None
