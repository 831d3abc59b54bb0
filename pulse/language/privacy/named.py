"""Finds the secrets that a cue gives away, such as "sunflower" in "the password is sunflower".

Each rule looks a bounded number of words from its cue, so the cost is linear.
"""

import re
from collections.abc import Iterator

from pulse.language.privacy import vocabulary as words
from pulse.language.privacy.cues import Cue, CueKind, cues_in, is_access_word, is_cue
from pulse.language.privacy.tokens import Token, Tokens
from pulse.language.privacy.values import PASSWORD_WORDS, ValueReader, is_ordinary
from pulse.language.sentences import Extent

_TO_VALUE = 8
"""How many words may stand between a cue and its value: "the password for the guest network upstairs is"."""
_TO_CODE = 14
_POINTS = re.compile(r"[:=→—–]|->| - ")
_LIKE_A_VERB = re.compile(r"(?:[a-z]{3}e[dn]|ly|ern)$")
_ANOTHER_CLAUSE = (words.AND - {"en"}) | words.BUT


def named(text: str, tokens: Tokens) -> Iterator[Extent]:
    """Yield where each stands. They may overlap."""
    for cue in cues_in(tokens):
        reader = ValueReader(text, tokens, cue)
        found = list(_after(reader))
        found += filter(None, [None if found else _beside(reader), _before(reader)])
        yield from found
        if cue.is_doubtful or (found and cue.kind is CueKind.CODE):
            continue
        if not found and cue.kind not in (CueKind.CODE, CueKind.LOGIN) and (value := _further_off(reader)):
            yield value
        yield from _codes_near(reader, beyond_sentence=not found and cue.kind is not CueKind.LOGIN)


def _after(reader: ValueReader) -> Iterator[Extent]:
    """Yield each value after "is", a colon, or the "from" and "to" of a change."""
    tokens, cue = reader.tokens, reader.cue
    reach = 5 if cue.kind is CueKind.CODE else _TO_VALUE
    if cue.is_password and tokens.key(cue.last + 1) in words.GRAMMAR:
        reach = _TO_CODE  # What it is for can take many words.
    last: Extent | None = None
    for index in range(cue.last, min(cue.last + reach + 1, len(tokens) - 1)):
        token = tokens[index]
        if index > cue.last and _moves_on(token) and not _comes_back(tokens, index):
            return
        if last and token.end <= last.end:
            value = None
        elif _POINTS.search(token.after) and not re.search(r"[.!?]", token.after):
            value = reader.starting_at(index + 1, may_be_words=cue.may_be_words or cue.kind is CueKind.LOGIN)
        elif _leads_to_value(tokens, cue, index):
            value = reader.starting_at(index + 1, may_be_words=cue.may_be_words)
        else:
            value = None
        if value:
            last = value
            yield value
        if token.ends_sentence:
            return


def _moves_on(token: Token) -> bool:
    """Whether the words leave the cue behind, so that a later "is" is about something else."""
    return token.key in _ANOTHER_CLAUSE or ("," in token.before and token.key not in words.WHICH)


def _comes_back(tokens: Tokens, index: int) -> bool:
    """Whether the sentence comes back to the cue: "the password, if you need it, is", "and the new one is"."""
    if tokens.key(index + 1) in words.POINTING and tokens.key(index + 2) in words.NEW:
        return True
    return any(token.key in words.IS and "," in token.before for token in tokens[index : index + _TO_VALUE])


def _leads_to_value(tokens: Tokens, cue: Cue, index: int) -> bool:
    token = tokens[index]
    if token.ends_sentence and token.after.strip():  # A bare line break may be a mail program's wrapping.
        return False
    if token.key in words.IS or (index == cue.last and token.key.endswith("'s")):
        return True
    if not any(token.key in into for into in words.CHANGING_INTO.values()):
        return False
    # In "send the password reset link to Ana", nothing is reset. A Dutch or German verb may come last.
    verbs = tokens.keys(cue.first - 5, cue.first) | tokens.keys(index - 1, index + PASSWORD_WORDS)
    is_into = any(token.key in into and verbs & changing for changing, into in words.CHANGING_INTO.items())
    is_a_place = token.key != "to" and tokens.key(index + 1) in words.ARTICLES  # "op de router"
    is_a_name = token.key in ("pour", "from", "van", "von") and tokens[index + 1].word.istitle()
    return is_into and not (is_a_place or is_a_name)


def _beside(reader: ValueReader) -> Extent | None:
    """Return the value in "with the password sunflower", and none in "the password expired"."""
    tokens, cue = reader.tokens, reader.cue
    start = cue.last + 1
    if is_access_word(tokens.key(start)) and not is_cue(tokens[start]):  # "le mot de passe wifi tournesol"
        start += 1
    if start >= len(tokens) or tokens[start].begins_sentence:
        return None
    if tokens[start].key in words.ARTICLES and cue.kind is not CueKind.PHRASE:
        return None
    verbs = {*tokens.keys(cue.first - 4, cue.first), tokens.key(start + 1)}  # A Dutch or German verb comes last.
    is_used = bool(verbs & words.USING)
    is_verb = not is_used and _LIKE_A_VERB.search(tokens[start].word[-8:])
    is_subject = tokens.key(start + 1) in words.IS or tokens.key(start + 1) in ("gave", "sent", "set", "has")
    is_likely = cue.is_password or (cue.may_be_words and is_used) or (verbs & words.ENTERING and not cue.is_doubtful)
    is_apart = tokens[start].begins_clause and not _is_apposition(tokens.clause(start, PASSWORD_WORDS))
    return reader.starting_at(start, may_be_words=bool(is_likely) and not (is_apart or is_verb or is_subject))


def _is_apposition(clause: list[Token]) -> bool:
    """Whether words are in brackets or between commas, and no name: "the old password, daffodil, on it"."""
    is_closed = any(sign in clause[-1].after for sign in ",)?") or not clause[-1].after.strip(" .")
    return is_closed and not clause[0].word.istitle() and not any(map(is_ordinary, clause))


def _before(reader: ValueReader) -> Extent | None:
    """Return the value in "sunflower is the wifi password" or "use sunflower as the password"."""
    tokens, cue = reader.tokens, reader.cue
    for joint in range(cue.first - 1, max(cue.first - 5, 0), -1):
        key, following = tokens.key(joint), tokens[joint + 1]
        if following.begins_clause:
            break
        is_the = following.key in words.ARTICLES and following.key not in words.INDEFINITE
        is_used = bool(tokens.keys(joint - 6, joint) & words.HANDLING)
        if (key in words.IS and is_the) or key in words.AS or (key in words.FOR and is_the and is_used):
            return reader.ending_at(joint - 1)
    return None


def _further_off(reader: ValueReader) -> Extent | None:
    return _typed_before(reader) or _in_next_sentence(reader)


def _typed_before(reader: ValueReader) -> Extent | None:
    """Return the value in "type sunflower when it asks for a password" or "log in with sunflower, that's the pw"."""
    tokens, cue = reader.tokens, reader.cue
    is_pointed_back = bool(tokens.keys(cue.first - 4, cue.first) & words.IS)
    for index in range(cue.first - 2, max(cue.first - _TO_CODE, -1), -1):
        token, following = tokens[index], tokens[index + 1]
        if token.ends_sentence and not is_pointed_back:
            break
        is_verb = token.key in words.USING and (is_pointed_back or token.key not in words.WITH)
        if is_verb and not is_ordinary(following) and not is_access_word(following.key):
            return reader.starting_at(index + 1, may_be_words=cue.may_be_words)
    return None


def _in_next_sentence(reader: ValueReader) -> Extent | None:
    """Return the value in the answer to "What's the password?": "it is sunflower", or a bare "sunflower"."""
    tokens, cue = reader.tokens, reader.cue
    ahead = range(cue.last + 1, min(cue.last + _TO_CODE, len(tokens)))
    start = next((index for index in ahead if tokens[index].begins_sentence), len(tokens))
    if tokens.key(start) in words.GREETINGS:
        start += 1 if tokens.key(start + 1) in words.POINTING else len(tokens.clause(start, 4))
    opening = tokens.clause(start, 6)
    if not opening:
        return None
    lead = next((count for count, token in enumerate(opening) if token.key not in words.POINTING), len(opening))
    if lead:
        last = opening[lead - 1]
        is_value = last.key in words.IS or last.key in words.USING or last.key in words.ADVERBS or ":" in last.after
    else:
        is_value = _is_bare_answer(opening)
    return reader.starting_at(start + lead, may_be_words=cue.may_be_words) if is_value else None


def _is_bare_answer(clause: list[Token]) -> bool:
    """Whether a few words stand by themselves, and are neither a sentence nor the name under a mail."""
    if "\n" not in clause[0].before or len(clause) > 4 or any(map(is_ordinary, clause)):
        return False
    is_name = all(token.word.istitle() for token in clause)
    answers_a_message = "?" in clause[0].before and "\f" in clause[0].before
    return answers_a_message or not is_name


def _codes_near(reader: ValueReader, *, beyond_sentence: bool) -> Iterator[Extent]:
    """Yield all that looks like a code in a cue's sentence, and perhaps in the ones on either side."""
    tokens, cue = reader.tokens, reader.cue
    sentences = 1 if cue.kind is CueKind.CODE else 2
    for step, origin in ((1, cue.last), (-1, cue.first)):
        crossings = sentences if beyond_sentence else 0
        for index in range(origin + step, origin + step * (_TO_CODE + 1), step):
            if not 0 <= index < len(tokens):
                break
            crossings -= tokens[index].begins_sentence if step > 0 else tokens[index].ends_sentence
            if crossings < 0:
                break
            if code := reader.stray_code(index):
                yield code
