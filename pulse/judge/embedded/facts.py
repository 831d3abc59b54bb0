"""What the embedded judge proposes for the notes: the sender's news, and signs that settle what a note has open."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from adapters.sources.items import Message
from pulse.judge.contract import Case, Proposal, ProposalKind, Span
from pulse.judge.embedded import thresholds
from pulse.judge.embedded.memory import Meaning, MemoryHead, SentenceReading, as_read
from pulse.judge.headers import addressee_count
from pulse.language.absences import days_away
from pulse.language.first_person import as_noted, is_personal
from pulse.language.hedges import is_hedged
from pulse.language.names import mentions
from pulse.language.privacy import MAX_FACT_CHARS
from pulse.language.privacy.secrets import masked
from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import plain_words

_CONFIDENCE = 0.75
_MOST_FACTS = 3
_MOST_KEYWORDS = 12
_MOST_SENTENCES = 25
_REPLY_SENTENCES = 3
"""A yes or a cheer opens its message, after a greeting at most."""
_LETTER_CHARS = 3000
"""A longer text is a report or an article, whose "we" is seldom its sender."""
_MOST_READERS = 40
_TITLE_LINE_CHARS = 70
_BUT = re.compile(r"\b(?:but|though|however|instead|mais|par contre|maar|echter|aber|allerdings|pero|aunque)\b", re.I)
_IF = re.compile(r"\b(?:if|unless|si|indien|tenzij|als(?= (?:ik|het|dit|dat|we)\b)|wenn|falls)\b", re.IGNORECASE)
_STOP_IN_A_DATE = re.compile(
    r"(?<=\d\.)\s(?:[a-z–-]|J[aä]n|Feb|M[aä][ri]|Apr|Ju[nl]|Aug|Sep|Okt|Nov|Dez)|(?<=\.)\s\d\d?\b(?![.)]\s[A-Z])"
    r"|(?:(?<=\b(?:Mon|Tue|Wed|Thu|Fri)\.)|(?<=\b(?:Tues|Thur)\.)|(?<=\bThurs\.))\s"
)
"""It follows a full stop that ends no sentence, as in "vom 3. bis 14. August" and "Fri. Nov. 2"."""
_JOKING = re.compile(
    r"[😂🤣😉😜😝🤪]|;-?\)|\b(?:lol|jk|kidding|joking|mdr|ptdr|(?:ha|ja){2,}|grapje|scherz|broma)\b", re.I
)
_QUOTED = re.compile(r'["“„«‘]([^"“”„«»]+)')
_OWN_SIGNS: dict[ProposalKind, Meaning] = {
    "cleared": Meaning.CLEARED,
    "met": Meaning.MET,
    "back": Meaning.BACK,
    "staying": Meaning.OFF,
}
_NEWS_OF_WORK = [Meaning.DECISION, Meaning.DEAL]


class _Sentence(NamedTuple):
    span: Span
    start: int
    reading: SentenceReading


def for_notes(case: Case, head: MemoryHead) -> list[Proposal]:
    message = case.message
    # An announcement has one address, a list's, and its "I" is whoever signed it.
    is_to_everybody = addressee_count(message) > _MOST_READERS or (message.medium == "mail" and not message.direct)
    if message.from_owner or len(message.text) > _LETTER_CHARS or (is_to_everybody and not case.known):
        return []
    sentences = _read(message, head)
    found = [*_facts(message, sentences), *_own_signs(sentences)]
    if case.earlier and case.earlier[-1].from_owner:
        found += _answers(case.earlier[-1], sentences, head)
    return found


def absence_in(message: Message, head: MemoryHead) -> list[Proposal]:
    """Return the absence that an automatic reply tells of. The rest of such a mail is for anyone who writes."""
    return _facts(message, [one for one in _read(message, head) if one.reading.meaning is Meaning.AWAY])


def _read(message: Message, head: MemoryHead) -> list[_Sentence]:
    extents: list[Extent] = []
    for extent in split_sentences(message.text[:_LETTER_CHARS])[:_MOST_SENTENCES]:
        goes_on = extents and _STOP_IN_A_DATE.match(message.text, extents[-1].end)
        extents.append(Extent(extents.pop().start, extent.end) if goes_on else extent)
    spans = [Span(message_id=message.id, quote=extent.of(message.text)) for extent in extents]
    return [_Sentence(span, extent.start, head.read(span.quote)) for span, extent in zip(spans, extents, strict=True)]


def _facts(message: Message, sentences: Sequence[_Sentence]) -> list[Proposal]:
    """Propose the surest statement of each kind. An absence may take two: when it starts, and when it ends."""
    stated = [
        sentence
        for place, sentence in enumerate(sentences)
        if _states_a_fact(message, sentence)
        and not any(_JOKING.search(near.span.quote) for near in sentences[place : place + 2])
    ]
    surest = {one.reading.meaning: one for one in sorted(stated, key=lambda one: _chance(one.reading))}
    kept = [one for one in stated if one.reading.meaning is Meaning.AWAY or one is surest[one.reading.meaning]]
    return [
        Proposal(kind="fact", span=one.span, title=as_noted(one.reading.clause), confidence=_CONFIDENCE)
        for one in kept[:_MOST_FACTS]
    ]


def _chance(reading: SentenceReading) -> float:
    """Choosing a supplier is both a decision and a deal's news, and is no less true for that."""
    meanings = _NEWS_OF_WORK if reading.meaning in _NEWS_OF_WORK else [reading.meaning]
    return float(reading.chances[meanings].sum())


def _states_a_fact(message: Message, sentence: _Sentence) -> bool:
    reading = sentence.reading
    least = thresholds.FACT_IN_MAIL if message.medium == "mail" else thresholds.FACT
    if reading.meaning in (Meaning.DEAL, Meaning.CLEARED) and reading.topic is Meaning.DEAL:
        # It is written only in the note of a deal that is this person's.
        is_stated = reading.means(Meaning.DEAL, Meaning.DECISION, Meaning.CLEARED)
    elif reading.meaning is Meaning.AWAY:
        is_stated = _chance(reading) >= thresholds.DATED_ABSENCE and _outlasts_the_day(message, reading)
    elif reading.meaning is Meaning.PLAN:  # It is noted as tentative, so it must say that it is.
        is_stated = _chance(reading) >= least and (reading.is_hedged or is_hedged(reading.clause))
    else:
        is_stated = reading.meaning < Meaning.YES and _chance(reading) >= least
    return is_stated and _stands_alone(sentence) and not _is_stray_title(message, sentence)


def _stands_alone(sentence: _Sentence) -> bool:
    """Whether the clause is as true by itself: it has no condition left out, is not somebody else's, and is not cut."""
    clause, is_absence = sentence.reading.clause, sentence.reading.meaning is Meaning.AWAY
    before, _, after = as_read(sentence.span.quote).partition(clause)
    # After an absence comes what to do meanwhile: "…, so call Bob if it is urgent".
    has_condition = _IF.search(before) or (_IF.search(after) and not is_absence)
    is_quoted = any(2 * len(words) > len(clause) for words in _QUOTED.findall(sentence.span.quote))
    is_whole = len(as_noted(clause)) <= MAX_FACT_CHARS and (is_absence or masked(clause) == clause)
    return is_whole and not has_condition and not is_quoted


def _outlasts_the_day(message: Message, reading: SentenceReading) -> bool:
    absence = days_away(reading.clause, reading.language, message.at)
    return absence is not None and (absence.last is None or absence.last >= message.at.date() + timedelta(1))


def _is_stray_title(message: Message, sentence: _Sentence) -> bool:
    """Whether a role is a line of capitalised words in a mail, other than a whole one beside the sender's name."""
    quote = sentence.span.quote
    words = quote.split()
    is_title = 2 * sum(word[0].isupper() for word in words) >= len(words) and not is_personal(quote)
    if sentence.reading.meaning is not Meaning.ROLE or message.medium != "mail" or not is_title:
        return False
    above = message.text[: sentence.start].rstrip().rpartition("\n")[2]
    rest_of_line = message.text[sentence.start + len(quote) :].partition("\n")[0]
    is_cut = rest_of_line.strip() or words[-1].islower() or words[-1] == "&"
    if is_cut or max(len(above), len(quote)) > _TITLE_LINE_CHARS:
        return True
    return not mentions(f"{above}\n{quote}", [message.sender.name])


def _own_signs(sentences: Sequence[_Sentence]) -> Iterator[Proposal]:
    for kind, meaning in _OWN_SIGNS.items():
        if sign := next((sentence for sentence in sentences if sentence.reading.means(meaning)), None):
            yield Proposal(kind=kind, span=sign.span, title=_keywords(sign), confidence=_CONFIDENCE)


def _answers(owners: Message, reply: Sequence[_Sentence], head: MemoryHead) -> Iterator[Proposal]:
    opening = reply[:_REPLY_SENTENCES]
    yes = next((sentence for sentence in opening if sentence.reading.means(Meaning.YES)), None)
    cheer = next(filter(_is_cheer, opening), None)
    if not (yes or cheer) or any(_BUT.search(sentence.span.quote) for sentence in opening):
        return
    said = _read(owners, head)
    questions = [sentence for sentence in said if sentence.span.quote.rstrip("!").endswith("?")]
    if yes and len(questions) == 1 and questions[0].reading.seeks_yes:
        yield _answer("confirmed", questions[0], yes)
    if cheer and (news := next((one for one in said if one.reading.means(Meaning.CLEARED, Meaning.DEAL)), None)):
        yield _answer("resolved", news, cheer)


def _is_cheer(sentence: _Sentence) -> bool:
    """After good news, a shouted yes is joy."""
    is_shouted = sentence.span.quote.isupper() or "!!" in sentence.span.quote
    return sentence.reading.means(Meaning.CHEER, *[Meaning.YES] * is_shouted)


def _answer(kind: ProposalKind, owners: _Sentence, reply: _Sentence) -> Proposal:
    return Proposal(kind=kind, span=reply.span, answers=owners.span, title=_keywords(owners), confidence=_CONFIDENCE)


def _keywords(sentence: _Sentence) -> str:
    """Return enough words to find the fact that is meant. In another order they are no longer anyone's sentence."""
    return " ".join(sorted(set(plain_words(masked(sentence.span.quote))[:_MOST_KEYWORDS])))
