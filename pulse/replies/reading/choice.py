"""Chooses who reads a reply. Each reader costs more than the one before it, and a language model sends words away."""

import re

from adapters.errors import AdapterError
from pulse.language.tokens import plain_words
from pulse.llm import has_model
from pulse.replies.context import Command, ReplyContext, Verb
from pulse.replies.finding.targets import is_pronoun, match_title, may_be_title
from pulse.replies.questions.away import absence_question
from pulse.replies.reading import Reading
from pulse.replies.reading.model import read_by_model
from pulse.replies.reading.short_forms import read_short_forms

_NEEDS_NO_MODEL = 0.95
"""Below this chance a language model reads the reply, if the owner has set one."""
_APOSTROPHES = str.maketrans(dict.fromkeys("‘’ʼ´", "'"))
_EMOJI_MODIFIERS = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")
# Any other emoji may be a doubt, and stays among the words.
_CHEERS = re.compile(r"(?<=[^\W\d]|[.!]) *(?:[👍🎉🙏👌💪🙌🥳😊🙂😀😃😄😁😅☺❤]|[:;]-?[)D](?!\w))+")


def understand(context: ReplyContext, reply: str) -> Reading:
    """Raises AdapterError if the reader that was needed failed, and no other has even a guess."""

    def is_title(words: str, verb: Verb) -> bool:
        if not may_be_title(words):
            return bool(plain_words(words)) or is_pronoun(words)  # A number, an id or "it".
        return bool(match_title(context.canon, words, ("task", "wait", "question"), closed=verb == "reopen"))

    text = _with_plain_signs(reply)
    if commands := read_short_forms(text, context.written_at, is_title):
        return Reading(tuple(commands))
    if context.topic.unfinished and context.topic.awaits == "which" and "?" not in text and is_title(text, "pick"):
        return Reading((Command(verb="pick", target=text),))
    if question := absence_question(context, text):
        return Reading((question,))
    from pulse.replies.reading.embedded import read_embedded  # It loads the encoder.

    reading = read_embedded(text, context.written_at)
    if not has_model(context.home):
        return reading
    is_beyond_it = not reading.commands or any(command.verb == "cannot" for command in reading.commands)
    if not is_beyond_it and read_embedded(text, context.written_at, _NEEDS_NO_MODEL).is_sure:
        return reading
    try:
        commands = read_by_model(context.home, context.canon, reply, context.written_at)
    except AdapterError:
        if not reading.commands:
            raise
        return reading
    return Reading(tuple(commands)) if commands else reading


def _with_plain_signs(reply: str) -> str:
    """Return a reply without enclosing quotes and cheerful emoji, and with a word for a tick or an arrow."""
    text = _CHEERS.sub("", _EMOJI_MODIFIERS.sub("", reply.translate(_APOSTROPHES))).strip()
    text = re.sub(r"^[\"“'](?P<quoted>[^\"“”]+)[\"”']$", r"\g<quoted>", text)
    text = re.sub(r"(?<=[^\W\d]) ?[✅✔☑✓]", lambda tick: "" if "done" in text.lower() else " done", text)
    return re.sub(r" ?(?:-+>|→) ?", " to ", text)
