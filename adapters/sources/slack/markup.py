"""Reads Slack's markup: the sender's own words as plain text, and whom they call on."""

import re
from collections.abc import Callable
from typing import NamedTuple

from adapters.sources.calling import is_spoken_of
from adapters.sources.chat_words import chat_words

_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_QUOTE_TO_THE_END = re.compile(r"^[ \t]*&gt;&gt;&gt;.*", re.MULTILINE | re.DOTALL)
_QUOTED_LINE = re.compile(r"^[ \t]*&gt;(?![\d=]).*\n?", re.MULTILINE)  # ">10 people" is no quote.
_STYLED = r"(?<![^\s(\"“*_~]){0}(?=\S)([^{0}\n]{{1,1000}})(?<=\S){0}(?![^\s.,;:!?)\"”*_~])"
_STRUCK_OUT = re.compile(_STYLED.format("~") + " ?")
_EMPHASES = [re.compile(_STYLED.format(mark)) for mark in (r"\*", "_", "`")]

_SPECIAL = re.compile(r"<([^<>|\s][^<>|]*)(?:\|([^<>]*))?>")
_USER = r"<@(\w+)(?:\|[^<>]*)?>"
_MENTION = re.compile(_USER)
_CROWD = re.compile(r"<!(?:channel|here|everyone|group|subteam\^)")
_COPIED = re.compile(rf"(?i)(?<!\w)(?:cc|fyi):?(?:[ ,]*(?:and +)?{_USER})++(?=[ .)]*$)", re.MULTILINE)
_OPENS_WITH_MENTION = re.compile(r"^\W{0,9}(?:\w+[ ,]+)?<@", re.MULTILINE)  # "@Bo, can you" or "Thanks @Bo".
_MENTIONS = re.compile(rf"{_USER}(?:(?:[ ,/&+;]|amp|and|or|et|en|und|y){{0,9}}{_USER})*+")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_OPENS_A_CLAUSE = re.compile(
    r"(?i)(?:^|[,:(–—]| -)\W*(?:(?:hey|hi|hello|yo|ok|okay|and|also|so|but|btw|please|pls|thanks|thank you|morning|"
    r"good morning|salut|bonjour|merci|hallo|hoi|danke|hola|gracias)\W+)*\Z|\b(?:need|want|like) \Z"
)
_GOES_ON_TO_ASK = re.compile(r"(?i):|,? (?:(?:can|could|would|will) (?:you|u)|please \w|pls \w)")
_NEAR_CHARS = 40
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}  # Slack escapes no others.
_ENTITY = re.compile("|".join(_ENTITIES))

_EMOJI_NAME = re.compile(r":([a-z_+\d-]{2,30}):(?::skin-tone-\d:)?")
_EMOJI = {
    "+1": "👍",
    "thumbsup": "👍",
    "-1": "👎",
    "ok_hand": "👌",
    "pray": "🙏",
    "raised_hands": "🙌",
    "clap": "👏",
    "wave": "👋",
    "white_check_mark": "✅",
    "heavy_check_mark": "✔️",
    "tada": "🎉",
    "heart": "❤️",
    "eyes": "👀",
    "smile": "😄",
    "blush": "😊",
    "joy": "😂",
    "slightly_smiling_face": "🙂",
    "question": "❓",
}
"""Those that often stand for a whole answer, which their names would not show."""


class Calls(NamedTuple):
    """Whom a message mentions, by user id."""

    called: tuple[str, ...]
    copied: tuple[str, ...]
    """Those after a closing "cc" or "fyi"."""
    spoken_of: tuple[str, ...]
    """Those who are only named, as in "send it to @Bo"."""
    is_aimed: bool
    """It turns to those it mentions, or to a crowd, and so away from whoever spoke before."""


def calls_in(markup: str) -> Calls:
    if "<" not in markup:
        return Calls((), (), (), False)
    words = _own_words(markup)
    uncopied = _COPIED.sub("", words)
    mentioned = dict.fromkeys(_MENTION.findall(uncopied))
    called = dict.fromkeys(user for sentence in _SENTENCE_END.split(uncopied) for user in _called_in(sentence))
    copied = tuple(user for user in _MENTION.findall(words) if user not in mentioned)
    spoken_of = tuple(user for user in mentioned if user not in called)
    is_aimed = (called and _OPENS_WITH_MENTION.search(uncopied)) or _CROWD.search(words)
    return Calls(tuple(called), copied, spoken_of, bool(is_aimed))


def is_bare_mention(markup: str) -> bool:
    """Whether a message calls someone and has no words."""
    return bool(_MENTION.match(markup)) and not any(map(str.isalnum, _MENTION.sub("", markup)))


def without_mentions(markup: str) -> str:
    """Return the sender's own words, apart from names and links."""
    return _SPECIAL.sub(" ", _own_words(markup))


def plain_text(markup: str, name_of: Callable[[str], str]) -> str:
    """Return the sender's own words. `name_of` gives a user's name, or nothing."""
    words = _own_words(markup)
    for emphasis in _EMPHASES:
        words = emphasis.sub(r"\1", words)
    words = _EMOJI_NAME.sub(lambda found: _EMOJI.get(found[1], found[0]), words)
    # To a judge, the sign before a name says that its bearer is called.
    spoken_of = {user: name for user in calls_in(markup).spoken_of if (name := name_of(user))}
    words = _MENTION.sub(lambda found: spoken_of.get(found[1], found[0]), words)
    words = _SPECIAL.sub(lambda found: _as_shown(found[1], found[2] or "", name_of), words)
    return _ENTITY.sub(lambda found: _ENTITIES[found[0]], words)


def _called_in(sentence: str) -> list[str]:
    """Return those whom a sentence plainly calls, else all who are not plainly only spoken of."""
    runs = list(_MENTIONS.finditer(sentence))
    called = [run for run in runs if _is_plainly_called(run)]
    called = called or [run for run in runs if not is_spoken_of(sentence, *run.span())]
    return [user for run in called for user in _MENTION.findall(run[0])]


def _is_plainly_called(run: re.Match[str]) -> bool:
    sentence, (start, end) = run.string, run.span()
    if _GOES_ON_TO_ASK.match(sentence, end):
        return not is_spoken_of(sentence, start, end) or not sentence.startswith(",", end)
    opens = _OPENS_A_CLAUSE.search(sentence[max(start - _NEAR_CHARS, 0) : start])
    return bool(opens) and not is_spoken_of(sentence, start, end)


def _own_words(markup: str) -> str:
    """Cut what was pasted, quoted, forwarded or struck out."""
    for others in (_CODE_BLOCK, _QUOTE_TO_THE_END, _QUOTED_LINE, _STRUCK_OUT):
        markup = others.sub("", markup)
    return chat_words(markup)


def _as_shown(target: str, label: str, name_of: Callable[[str], str]) -> str:
    sign, name = target[0], target[1:]
    if sign == "@":
        return f"@{name_of(name) or label.removeprefix('@') or 'someone'}"
    if sign == "#":
        return f"#{label or 'channel'}"
    if sign != "!":
        return label or target.removeprefix("mailto:").removeprefix("tel:")
    if name.startswith("date^"):
        return label
    command = name.partition("^")[0].replace("subteam", "team")
    return f"@{label.removeprefix('@') or command}"
