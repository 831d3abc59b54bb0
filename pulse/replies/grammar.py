"""Reads the owner's words as commands, with no language model. What does not fit whole is not understood."""

import re
from dataclasses import dataclass
from datetime import datetime

from pulse.language.english import TASK_VERBS
from pulse.language.when import parse_when, split_when
from pulse.replies.context import Command
from pulse.replies.phrases import ASKING, TELLING

_APOSTROPHES = str.maketrans(dict.fromkeys("‘’ʼ´", "'"))
_EMOJI_MODIFIERS = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")
# Any other face may be a doubt, and stays among the words.
_CHEER = re.compile(r"[👍✅✔☑✓🎉🙏👌💪🙌🥳😊🙂😀😃😄😁😅☺❤]|[:;]-?[)D](?!\w)")
_PUNCTUATION = "?!.…, "
_POLITE_START = re.compile(
    r"(?:(?:hey|hi|ok|okay|oh|oops|sorry|thanks|great|actually|pulse|and|also|then|but|wait(?=,)|i meant?)[,:!]? )*"
    r"(?P<ask>(?:can|could|would|will) (?:you|we) )?(?:please,? |pls |just |let'?s )*",
    re.IGNORECASE,
)
_POLITE_END = re.compile(
    r"(?:(?<! to)(?<! say),? (?:please|pls|thanks|thank you|thx|instead|(?<!not )for me)){1,2}$", re.IGNORECASE
)
_MAX_CHARS = 400
_HEDGE = re.compile(
    r"\b(?:not|no|never|nothing|almost|nearly|half|partly|mostly|kinda|maybe|probably|hopefully|think|says?|if|when|once"
    r"|will|would|should|must|needs?|be|get|soon|tomorrow|well|i)\b|n't\b|'ll\b|\bha(?:s|ve|d)$"
    r"|\b(?:is|was|has|have|are|were|did|do|does|ca|wo|[cw]ould|should)nt\b"
    r"|^(?:is|are|was|has|have|can|could|do|does|did|you|what|how|who|for|by)\b|^\W+$",
    re.IGNORECASE,
)
_NO_DEED = re.compile(
    r"(?:not|never|see|think|be|consider|try|know|say|admit|keep|have a (?:look|think)|go(?: now| to (?:bed|sleep))?$"
    r"|(?:leave|ignore|skip|miss|drop|snooze) (?:it|that)$"
    r"|take a look|get back$)\b|\w+(?: later| now)?$|.*\b(?:you|maybe|probably|possibly|perhaps|unless)\b"
    r"|(?!(?:check|ask|find out)\b).*\bif\b",
    re.IGNORECASE,
)
_BETWEEN_ORDERS = r"[;\n]|,? but |,? and |[,.!]\s+|(?:(?<=\d yes)|(?<=\d no)|(?<=\d done)) (?=\d)"
_AFTER_A_DEED = r"[;\n]|(?<=\w\w\w)[.!]\s+|(?<=\d)[.!]\s+|(?:,| and|, and) (?=remind me |i'll )"
_SEPARATORS = dict.fromkeys(("remind", "add", "promise", "ignore"), _AFTER_A_DEED)
_SEPARATORS |= dict.fromkeys(("remember", "goal", "draft", "rename"), r"[;\n]")
_RULES = [
    (verb, re.compile(pattern, re.IGNORECASE)) for verb, patterns in (ASKING | TELLING).items() for pattern in patterns
]
_LOOSE_CUES = ("going to", "gonna", "add")
_TAKES_A_NUMBER = ("snooze", "move", "drop", "dismiss", "why", "start", "reopen", "draft")
_IMPLIES_NO = ("done", "did", "dismiss", "drop", "undo", "keep_going", "when")


@dataclass(frozen=True, slots=True)
class Clause:
    words: str
    wondering: bool
    """It ends in a question mark. "Can you move it?" is an order all the same."""


def tidied(reply: str) -> str:
    text = _EMOJI_MODIFIERS.sub("", reply.translate(_APOSTROPHES)).strip()
    text = re.sub(r"^[\"“'](?P<quoted>[^\"“”]+)[\"”']$", r"\g<quoted>", text)
    text = re.sub(r" ?(?:-+>|→) ?", " to ", text)
    return re.sub(r"(?m)(^|[,;] )(#?\d\d?)(?:[).]| ?[-–—=]) ", r"\1\2 ", text)


def clause(text: str) -> Clause:
    typed = " ".join(text.split())
    uncheered = " ".join(_CHEER.sub(" ", typed).split())
    if not re.search(r"[^\W\d]", uncheered):  # In "2 ✅" the sign is the order.
        uncheered = re.sub(r"(?<=\d)(?=[👍✅✔☑✓])", " ", typed)
    bare = uncheered.rstrip(_PUNCTUATION)
    lead = _POLITE_START.match(bare := bare.lstrip("/"))
    assert lead  # It matches the empty string.
    words = _POLITE_END.sub("", bare[lead.end() :]) or bare
    words = re.sub(r"(?i)^(?:will do|do it(?= \w))(?! first)(?: it)?", "I'll do it", words)
    return Clause(words, "?" in uncheered[len(uncheered.rstrip(_PUNCTUATION)) :] and not lead["ask"])


def understand(text: str, now: datetime) -> list[Command]:
    """The orders in a reply, as in "1 done, 2 to Friday". Empty unless all of it is understood."""
    if len(text) > _MAX_CHARS:
        return []
    text = tidied(text)
    whole = _order(text, now) if "\n" not in text else None
    separators = _SEPARATORS.get(whole.verb if whole else "", _BETWEEN_ORDERS)
    parts = [_order(part, now) for part in re.split(separators, text, flags=re.IGNORECASE) if part.strip()]
    if orders := _series(parts):
        return orders
    return [whole] if whole else []


def _series(parts: list[Command | None]) -> list[Command]:
    """Empty unless there are several, and each stands alone. "Move 1" in "move 1 and 2 to Friday" does not."""
    orders = [order for order in parts if order and order.verb != "pick"]
    if len(parts) < 2 or len(orders) < len(parts):
        return []
    if orders[0] == Command(verb="no") and orders[1].verb in _IMPLIES_NO and not orders[1].target[:1].isdigit():
        orders = orders[1:]
    orders = [order for order in dict.fromkeys(orders) if order.verb != "thanks"] or orders[:1]
    cut_short = any(order.verb in ("move", "snooze") and not order.when for order in orders[:-1])
    retracted = any(order.verb in ("yes", "no", "undo", "leave") and not order.target for order in orders[1:])
    stray_time = any(order.verb == "when" for order in orders) and orders[1:] and orders[0].verb != "yes"
    return [] if cut_short or retracted or stray_time else orders


def _order(text: str, now: datetime) -> Command | None:
    said = clause(text)
    if not said.words:
        return Command(verb="help") if said.wondering else None
    for verb, pattern in _RULES:
        # "Done?" asks, and must not close anything.
        if (match := pattern.fullmatch(said.words)) and (verb in ASKING or not said.wondering):
            parts = {name: part.strip(' ,“”"') for name, part in match.groupdict().items() if part}
            cue = parts.pop("cue", "").lower()
            if order := _refined(Command(verb=verb, **parts), cue, now):
                return order
    if said.wondering:
        return None
    if numbered := re.fullmatch(r"#?(\d\d?)[:,]? (\D.*)", said.words):
        order = _order(numbered[2], now)
        if order and order.verb in _TAKES_A_NUMBER and order.target in ("", "it"):
            return order.model_copy(update={"target": numbered[1]})
    ticked = re.sub("[✅✔☑✓]+", " done ", text)
    return _only_a_time(said.words, now) or (_order(ticked, now) if ticked != text else None)


def _refined(order: Command, cue: str, now: datetime) -> Command | None:
    """Tells a time from the words around it, and refuses what only looks like an order."""
    if order.verb in ("done", "did", "dismiss", "wait") or (order.verb == "move" and order.when):
        return None if _HEDGE.search(order.target) else order  # "The lease will be done" is not "the lease is done".
    if order.verb == "remind":
        return _reminder(order, now)
    if order.verb in ("promise", "add"):
        return _deed(order, cue, now)
    if order.verb in ("move", "snooze") and order.text:
        return _postponement(order, now)
    return order


def _reminder(order: Command, now: datetime) -> Command | None:
    if (order.when and not parse_when(order.when, now)) or re.match(r"wh(?:at|y|o)\b", order.text, re.IGNORECASE):
        return None
    rest, when = split_when(f"{order.when} {order.text}".strip(), now)
    rest = re.sub(r"(?:^| )(?:later|again)$|^later ", "", rest, flags=re.IGNORECASE)
    if about := re.fullmatch(r"(?:about|of) (.+)", rest, re.IGNORECASE):
        return Command(verb="remind", target=about[1], when=when)
    if not when and re.match(r"(?:in|at|on) (?!.* to )", rest, re.IGNORECASE):
        return Command(verb="remind", when=rest)
    return Command(verb="remind", text=re.sub(r"^(?:to|that) ", "", rest, flags=re.IGNORECASE), when=when)


def _deed(order: Command, cue: str, now: datetime) -> Command | None:
    """ "I'll try" and "I'm going to Paris" name none. After "add task", any words do."""
    rest, when = split_when(order.text, now)
    if not rest or (cue and _NO_DEED.match(rest)) or (cue in _LOOSE_CUES and rest.split()[0].lower() not in TASK_VERBS):
        return None
    return Command(verb=order.verb, text=rest, when=when)


def _postponement(order: Command, now: datetime) -> Command:
    text = re.sub(r"\b(?:back|out) (?:by )?(?=\w+ (?:day|week)s?$)", "by ", order.text, flags=re.IGNORECASE)
    text = re.sub(r"\b(?:by )?(\w+ (?:day|week)s?) later$", r"by \1", text, flags=re.IGNORECASE)
    target, when = split_when(text, now, after_a_target=True)
    if not when and (unread := re.fullmatch(r"(?:(.+) )?(?:to|until|till?) (.+)", target, re.IGNORECASE)):
        target, when = unread[1] or "", unread[2]
    if (old := re.fullmatch(r"(?:(.+) )?from (.+)", target, re.IGNORECASE)) and parse_when(old[2], now):
        target = old[1] or ""
    padding = r"(?:^| )(?:back|forward|out|off|due)$|(?:^|(?:'s)? )(?:the )?(?:(?:due )?date|deadline)(?: of | for |$)"
    return Command(verb=order.verb, target=re.sub(padding, "", target, flags=re.IGNORECASE), when=when)


def _only_a_time(words: str, now: datetime) -> Command | None:
    """As in "Wednesday", "2 Wednesday" and "the lease to Wednesday"."""
    words = re.sub(r"^(?:no|do) ", "", words, flags=re.IGNORECASE)
    if parse_when(words, now):
        return Command(verb="when", when=words)
    moved = re.fullmatch(r"#?(\d\d?):? (.+)", words) or re.fullmatch(r"(.+) (to .+)", words, re.IGNORECASE)
    if moved and parse_when(moved[2], now) and not _HEDGE.search(moved[1]):
        return Command(verb="move", target=moved[1], when=moved[2])
    return None
