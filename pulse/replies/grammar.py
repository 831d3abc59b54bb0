"""Reads the owner's words as commands, with no language model. What does not fit whole is not understood."""

import re
from datetime import datetime

from pulse.language.english import TASK_VERBS
from pulse.language.when import parse_when, split_when
from pulse.replies.context import Command
from pulse.replies.phrases import ASKING, TELLING

_MAX_CHARS = 400
_APOSTROPHES = str.maketrans(dict.fromkeys("‘’ʼ´", "'"))
_EMOJI_MODIFIERS = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")
# Any other emoji may be a doubt, and stays among the words.
_CHEERFUL_EMOJI = re.compile(r"[👍✅✔☑✓🎉🙏👌💪🙌🥳😊🙂😀😃😄😁😅☺❤]|[:;]-?[)D](?!\w)")
_POLITE_START = re.compile(
    r"(?:(?:hey|hi|ok|okay|oh|oops|sorry|thanks|great|actually|pulse|and|also|then|but|wait(?=,)|i meant?)[,:!]? )*"
    r"(?P<ask>(?:can|could|would|will) (?:you|we) )?(?:please,? |pls |just |let'?s )*",
    re.IGNORECASE,
)
_POLITE_END = re.compile(
    r"(?:(?<! to)(?<! say),? (?:please|pls|thanks|thank you|thx|instead|(?<!not )for me)){1,2}$", re.IGNORECASE
)
_HEDGE = re.compile(
    r"\b(?:not|no|never|nothing|almost|nearly|half|partly|mostly|kinda|maybe|probably|hopefully|think|says?|if|when|once"
    r"|will|would|should|must|needs?|be|get|soon|tomorrow|well|i)\b|n't\b|'ll\b|\bha(?:s|ve|d)$"
    r"|\b(?:is|was|has|have|are|were|did|do|does|ca|wo|[cw]ould|should)nt\b"
    r"|^(?:is|are|was|has|have|can|could|do|does|did|you|what|how|who|for|by)\b|^\W+$",
    re.IGNORECASE,
)
_NOT_WORK = re.compile(
    r"(?:not|never|see|think|be|consider|try|know|say|admit|keep|have a (?:look|think)|go(?: now| to (?:bed|sleep))?$"
    r"|(?:leave|ignore|skip|miss|drop|snooze) (?:it|that)$"
    r"|take a look|get back$)\b|\w+(?: later| now)?$|.*\b(?:you|maybe|probably|possibly|perhaps|unless)\b"
    r"|(?!(?:check|ask|find out)\b).*\bif\b",
    re.IGNORECASE,
)
_BETWEEN_COMMANDS = r"[;\n]|,? but |,? and |[,.!]\s+|(?:(?<=\d yes)|(?<=\d no)|(?<=\d done)) (?=\d)"
_AFTER_A_TITLE = r"[;\n]|(?<=\w\w\w)[.!]\s+|(?<=\d)[.!]\s+|(?:,| and|, and) (?=remind me |i'll )"
_SEPARATORS = dict.fromkeys(("remind", "add", "promise", "ignore"), _AFTER_A_TITLE)
_SEPARATORS |= dict.fromkeys(("remember", "goal", "draft", "chase", "rename"), r"[;\n]")
_RULES = [
    (verb, re.compile(pattern, re.IGNORECASE)) for verb, patterns in (ASKING | TELLING).items() for pattern in patterns
]
_CUES_NEEDING_A_VERB = ("going to", "gonna", "add")
_TAKES_A_NUMBER = ("snooze", "move", "drop", "dismiss", "why", "start", "reopen", "draft", "make_task")
_IMPLIES_NO = ("done", "did", "dismiss", "drop", "undo", "keep_going", "when")


def understand(text: str, now: datetime) -> list[Command]:
    """Return the commands in a reply, as in "1 done, 2 to Friday". Empty unless all of it is understood."""
    if len(text) > _MAX_CHARS:
        return []
    text = _with_plain_signs(text)
    whole = None if "\n" in text else _read_command(text, now)
    separator = _SEPARATORS.get(whole.verb if whole else "", _BETWEEN_COMMANDS)
    parts = [_read_command(part, now) for part in re.split(separator, text, flags=re.IGNORECASE) if part.strip()]
    if commands := _as_series(parts):
        return commands
    return [whole] if whole else []


def _with_plain_signs(reply: str) -> str:
    """Return a reply without enclosing quotes, with "to" for an arrow, and with "2" for "2)" or "2 -"."""
    text = _EMOJI_MODIFIERS.sub("", reply.translate(_APOSTROPHES)).strip()
    text = re.sub(r"^[\"“'](?P<quoted>[^\"“”]+)[\"”']$", r"\g<quoted>", text)
    text = re.sub(r" ?(?:-+>|→) ?", " to ", text)
    return re.sub(r"(?m)(^|[,;] )(#?\d\d?)(?:[).]| ?[-–—=]) ", r"\1\2 ", text)


def _as_series(parts: list[Command | None]) -> list[Command]:
    """Return the parts if there are several and each stands alone. "Move 1" in "move 1 and 2 to Friday" does not."""
    commands = [command for command in parts if command and command.verb != "pick"]
    if len(parts) < 2 or len(commands) < len(parts):
        return []
    if commands[0] == Command(verb="no") and commands[1].verb in _IMPLIES_NO and not commands[1].target[:1].isdigit():
        commands = commands[1:]
    commands = [command for command in dict.fromkeys(commands) if command.verb != "thanks"] or commands[:1]
    cut_short = any(command.verb in ("move", "snooze") and not command.when for command in commands[:-1])
    retracted = any(command.verb in ("yes", "no", "undo", "leave") and not command.target for command in commands[1:])
    stray_time = len(commands) > 1 and commands[0].verb != "yes" and any(command.verb == "when" for command in commands)
    return [] if cut_short or retracted or stray_time else commands


def _read_command(text: str, now: datetime) -> Command | None:
    words, is_question = _bare_words(text)
    if not words:
        return Command(verb="help") if is_question else None
    for verb, pattern in _RULES:
        match = pattern.fullmatch(words)
        if match and (verb in ASKING or not is_question):  # "Done?" asks, and must not close anything.
            parts = {name: part.strip(' ,“”"') for name, part in match.groupdict().items() if part}
            cue = parts.pop("cue", "").lower()
            if command := _refine(Command(verb=verb, **parts), cue, now):
                return command
    if is_question:
        return None
    if numbered := re.fullmatch(r"#?(\d\d?)[:,]? (\D.*)", words):
        command = _read_command(numbered[2], now)
        if command and command.verb in _TAKES_A_NUMBER and command.target in ("", "it"):
            return command.model_copy(update={"target": numbered[1]})
    if command := _read_bare_time(words, now):
        return command
    with_done = re.sub("[✅✔☑✓]+", " done ", text)
    return _read_command(with_done, now) if with_done != text else None


def _bare_words(text: str) -> tuple[str, bool]:
    """Return the words without emoji and politeness, and whether they are a question. "Can you move it?" is none."""
    typed = " ".join(text.split())
    plain = " ".join(_CHEERFUL_EMOJI.sub(" ", typed).split())
    if not re.search(r"[^\W\d]", plain):  # In "2 ✅" the sign is the command.
        plain = re.sub(r"(?<=\d)(?=[👍✅✔☑✓])", " ", typed)
    bare = plain.rstrip("?!.…, ")
    has_question_mark = "?" in plain.removeprefix(bare)
    bare = bare.lstrip("/")
    opening = _POLITE_START.match(bare)
    assert opening  # It matches the empty string.
    words = _POLITE_END.sub("", bare[opening.end() :]) or bare
    words = re.sub(r"(?i)^(?:will do|do it(?= \w))(?! first)(?: it)?", "I'll do it", words)
    return words, has_question_mark and not opening["ask"]


def _refine(command: Command, cue: str, now: datetime) -> Command | None:
    """Tell a time from the words around it, and refuse what only looks like a command."""
    if command.verb in ("done", "did", "dismiss", "wait") or (command.verb == "move" and command.when):
        return None if _HEDGE.search(command.target) else command  # As in "the lease will be done".
    if command.verb == "remind":
        return _refine_reminder(command, now)
    if command.verb in ("promise", "add"):
        return _refine_new_task(command, cue, now)
    if command.verb in ("move", "snooze") and command.text:
        return _refine_postponement(command, now)
    return command


def _refine_reminder(command: Command, now: datetime) -> Command | None:
    asks_for_a_fact = re.match(r"wh(?:at|y|o)\b", command.text, re.IGNORECASE)
    if asks_for_a_fact or (command.when and not parse_when(command.when, now)):
        return None
    rest, when = split_when(f"{command.when} {command.text}".strip(), now)
    rest = re.sub(r"(?:^| )(?:later|again)$|^later ", "", rest, flags=re.IGNORECASE)
    if about := re.fullmatch(r"(?:about|of) (.+)", rest, re.IGNORECASE):
        return Command(verb="remind", target=about[1], when=when)
    if not when and re.match(r"(?:in|at|on) (?!.* to )", rest, re.IGNORECASE):
        return Command(verb="remind", when=rest)
    return Command(verb="remind", text=re.sub(r"^(?:to|that) ", "", rest, flags=re.IGNORECASE), when=when)


def _refine_new_task(command: Command, cue: str, now: datetime) -> Command | None:
    title, when = split_when(command.text, now)
    if not title or (cue and _NOT_WORK.match(title)):  # As in "I'll try". "Add task" has no cue, so any words do.
        return None
    if cue in _CUES_NEEDING_A_VERB and title.split()[0].lower() not in TASK_VERBS:  # As in "I'm going to Paris".
        return None
    return Command(verb=command.verb, text=title, when=when)


def _refine_postponement(command: Command, now: datetime) -> Command:
    text = re.sub(r"\b(?:back|out) (?:by )?(?=\w+ (?:day|week)s?$)", "by ", command.text, flags=re.IGNORECASE)
    text = re.sub(r"\b(?:by )?(\w+ (?:day|week)s?) later$", r"by \1", text, flags=re.IGNORECASE)
    target, when = split_when(text, now, after_a_target=True)
    if not when and (unreadable := re.fullmatch(r"(?:(.+) )?(?:to|until|till?) (.+)", target, re.IGNORECASE)):
        target, when = unreadable.groups("")
    old_time = re.fullmatch(r"(?:(.+) )?from (.+)", target, re.IGNORECASE)
    if old_time and parse_when(old_time[2], now):
        target = old_time[1] or ""
    padding = r"(?:^| )(?:back|forward|out|off|due)$|(?:^|(?:'s)? )(?:the )?(?:(?:due )?date|deadline)(?: of | for |$)"
    return Command(verb=command.verb, target=re.sub(padding, "", target, flags=re.IGNORECASE), when=when)


def _read_bare_time(words: str, now: datetime) -> Command | None:
    """Read a time that has no verb, as in "Wednesday", "2 Wednesday" and "the lease to Wednesday"."""
    words = re.sub(r"^(?:no|do) ", "", words, flags=re.IGNORECASE)
    if parse_when(words, now):
        return Command(verb="when", when=words)
    moved = re.fullmatch(r"#?(\d\d?):? (.+)", words) or re.fullmatch(r"(.+) (to .+)", words, re.IGNORECASE)
    if moved and parse_when(moved[2], now) and not _HEDGE.search(moved[1]):
        return Command(verb="move", target=moved[1], when=moved[2])
    return None
