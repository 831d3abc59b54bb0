"""Finds the signs of a question, in any script."""

import re

QUESTION_MARK = re.compile(r"\?(?![\w=%&])|[¿？؟՞፧\u037e]|(?<=[ά-ώ]);|[吗嗎呢か까](?=[。.!！\s]*$)")
"""A mark, or the particle that stands for one. One inside a link is none."""
_SIGN_OFF_CHARS = 30
_FINAL = re.compile(rf"(?:{QUESTION_MARK.pattern})\W{{0,20}}(?:\n(?s:.){{0,{_SIGN_OFF_CHARS}}})?\Z")


def ends_in_question(text: str) -> bool:
    """Whether a question is the last thing said, before a short sign-off."""
    return bool(_FINAL.search(text.rstrip()[-3 * _SIGN_OFF_CHARS :]))
