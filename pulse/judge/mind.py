"""MIND.md: the owner's standing instructions. Code obeys the sentences that it understands, for every judge."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from adapters.sources.items import Message
from canon.kinds import MIND
from canon.markdown.document import Document
from canon.markdown.scanner import BlockKind, replacing
from canon.store import Canon
from canon.text import escape, one_line, unescape
from pulse.home.starters import STARTERS, edit_starter
from pulse.language.names import fits_sender, same_name
from pulse.language.privacy import claim_line
from pulse.language.tokens import is_alike, stems

_MAX_SENTENCE_CHARS = 400
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!])\s+(?=[A-Z])(?![^“]*”)")
_MESSAGES = r"(?:messages?|e-?mails?|mails?|chats?|texts?|requests?|asks?|anything|everything|stuff|things)"
_FOCUS = re.compile(r"(?:please )?(?:focus|concentrate) on (.+?)\.?", re.IGNORECASE)
_DISMISSAL = re.compile(r"[“\"](?P<title>.+)[”\"](?: (?:from|for) (?P<person>.+?))? is not a task\.?", re.IGNORECASE)
# The long patterns are compiled on first use, since every wake loads this module.
_IGNORE = r"""(?ix)
        (?:please\ |always\ )*
        (?: (?:ignore|skip|mute|disregard)\ (?P<ignored>.+)
          | (?:never|don['’]?t|do\ not|stop|no)\ (?:(?:mak|creat|add|open|rais)\w*\ )?
            (?:a\ |any\ )?tasks?\ (?P<refused>.+)
          | (?P<denied>.+?)\ (?:(?:is|are)\ (?:not|never)|isn['’]?t|aren['’]?t)\ (?:a\ )?tasks? )"""
_ABOUT = re.compile(r"\b(?:about|regarding|concerning|mentioning) ", re.IGNORECASE)
_WHOSE = rf"""(?ix)
        (?:(?:for|out\ of|from(?=\ {_MESSAGES}\b))\ )?(?:all\ |any\ |the\ )*
         (?: (?P<owner>.+?)['’]s?\ {_MESSAGES}
           | (?:{_MESSAGES}\ )?(?:from|by|in|sent\ by)\ (?P<sender>.+)
           | {_MESSAGES}
           | (?P<bare>.*) )"""
_CONDITIONAL = re.compile(r"\b(?:unless|except|until|if|when|but|during|before|after)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _IgnoreRule:
    sentence: str
    senders: list[str]
    topics: list[set[str]]
    is_either: bool
    """The sentence does not say whether it names a sender or a topic."""

    def covers(self, message: Message) -> bool:
        names = message.sender.name, message.chat, *message.sender.relay_names
        by_sender = any(fits_sender(typed, message.sender.handle, names) for typed in self.senders)
        if self.is_either:
            # "Ignore Bob" is about Bob's messages, not about all that mention him.
            are_people = all(name.istitle() and not self.sentence.startswith(name) for name in self.senders)
            if by_sender or are_people:
                return by_sender
        elif self.senders and not by_sender:
            return False
        said = stems(f"{message.subject} {message.text}")
        return not self.topics or any(topic and topic <= said for topic in self.topics)


class Mind:
    """The sentences that the owner added to MIND.md, and what they forbid."""

    def __init__(self, canon: Canon) -> None:
        starter = STARTERS[MIND].splitlines()
        written = (block for block in Document(canon.text_at(MIND)).blocks if block.text and not block.level)
        lines = (block.after_marker() for block in written if block.text not in starter and block.raw[0] != "#")
        split = (_SENTENCE_END.split(one_line(unescape(line))) for line in lines)
        self.sentences = [sentence for parts in split for sentence in parts if 0 < len(sentence) <= _MAX_SENTENCE_CHARS]

    @property
    def focus(self) -> str | None:
        """The last thing that the owner said to focus on."""
        return next((match[1] for match in map(_FOCUS.fullmatch, reversed(self.sentences)) if match), None)

    def ignores(self, message: Message) -> str | None:
        """Return the sentence that keeps a message from the judge. The owner's own words are never ignored."""
        if message.from_owner:
            return None
        return next((claim_line(rule.sentence) for rule in self._ignore_rules if rule.covers(message)), None)

    def rules_out(self, title: str, person: str | None) -> str | None:
        """Return the sentence that dismisses this very ask."""
        for match in self._dismissals:
            theirs = not match["person"] or same_name(match["person"], person)
            if theirs and is_alike(title, match["title"], person):
                return claim_line(match[0], 200)
        return None

    @cached_property
    def _dismissals(self) -> list[re.Match[str]]:
        return list(filter(None, map(_DISMISSAL.fullmatch, self.sentences)))

    @cached_property
    def _ignore_rules(self) -> list[_IgnoreRule]:
        return list(filter(None, map(_parse_ignore_rule, self.sentences)))


def dismissal(title: str, person: str | None) -> str:
    """Return the sentence for MIND.md that rules out a Task."""
    return f"“{title}” from {person} is not a Task." if person else f"“{title}” is not a Task."


def is_focus(sentence: str) -> bool:
    return bool(_FOCUS.fullmatch(sentence))


def is_ignoring(sentence: str) -> bool:
    return _parse_ignore_rule(sentence) is not None


def has_condition(sentence: str) -> bool:
    """Whether an instruction holds only at times, which code cannot tell."""
    return bool(_CONDITIONAL.search(sentence))


def is_obeyed(sentence: str) -> bool:
    """Whether code acts on a sentence, and not only a language model."""
    return is_focus(sentence) or is_ignoring(sentence) or bool(_DISMISSAL.fullmatch(sentence))


def remember(canon: Canon, sentence: str, *, author: str) -> None:
    edit_starter(canon, MIND, lambda mind: mind.with_bullet("Learned", escape(sentence)), author=author, why="learned")


def unlearn(canon: Canon, outdated: Callable[[str], bool], *, author: str) -> list[str]:
    """Remove and return the bullets that are one outdated sentence and no more."""
    gone = []

    def prune(mind: Document) -> Document:
        kept: list[str] = []
        for block in mind.blocks:
            sentence = one_line(unescape(block.after_marker()))
            is_bullet = block.kind is BlockKind.ITEM and not block.indent and len(sentence) <= _MAX_SENTENCE_CHARS
            if not is_bullet or not outdated(sentence) or _SENTENCE_END.search(sentence):
                kept.append(block.raw)
                continue
            gone.append(sentence)
            following = block.start + len(block.raw)
            if kept and kept[-1].isspace() and not mind.text[following : following + 1].strip():
                kept.pop()  # The empty line above a list goes with its last bullet.
            kept.append(replacing(block.raw, ""))
        return Document("".join(kept))

    if record := canon.find(MIND):
        canon.edit(record, prune, author=author, why="unlearned")
    return gone


def _parse_ignore_rule(sentence: str) -> _IgnoreRule | None:
    # A reason after a dash, a colon or a semicolon is for the reader.
    order = re.fullmatch(_IGNORE, re.split(r";|: | [-–—] | \(| because ", sentence)[0].rstrip(".!"))
    if not order or _DISMISSAL.fullmatch(sentence) or has_condition(sentence):
        return None
    whose, *about = _ABOUT.split(order["ignored"] or order["refused"] or order["denied"], maxsplit=1)
    scope = re.fullmatch(_WHOSE, whose.strip())
    assert scope  # Its last alternative matches any line.
    senders = _alternatives(scope["owner"] or scope["sender"] or scope["bare"])
    if scope["bare"] and senders and not about:
        return _IgnoreRule(sentence, senders, list(map(stems, senders)), is_either=True)
    topics = list(map(stems, _alternatives("".join(about))))
    return _IgnoreRule(sentence, senders, topics, is_either=False) if senders or topics else None


def _alternatives(phrase: str | None) -> list[str]:
    return [part.strip(" \"'“”[]") for part in re.split(r",| and | or ", phrase or "") if part.strip()]
