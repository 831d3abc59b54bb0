"""What the embedded judge proposes for a person's note: a few plain kinds of news, a yes, and a cheer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from adapters.sources.contract import Owner
from adapters.sources.items import Message
from pulse.judge.contract import Case, Judge, Opinion, Proposal, ProposalKind, Span
from pulse.judge.subjects import bare_subject
from pulse.language.sentences import split_sentences
from pulse.language.tokens import plain_words
from pulse.language.when import find_due

_CONFIDENCE = 0.75
_MOST_FACTS = 2
_MOST_WORDS = 12
_MOST_KEYWORDS = 8
_MOST_SENTENCES = 40


def _phrases(pattern: str) -> re.Pattern[str]:
    """Compile a pattern laid out over lines. A space is a space, but for indentation and after a leading `|`."""
    return re.compile(re.sub(r"\n *(?:(\|) )?", r"\1", pattern), re.IGNORECASE)


_NAME = r"(?-i:[A-Z])"
_NEWS = _phrases(rf"""
    ^(?:(?:(?:hi|hey|hello) \w+|by the way|btw|fyi|just so you know|heads[- ]up|(?:good|big|some) news|guess what|also
    | oh|and|so|actually|sorry|note that|ps)[,:!.]?(?: [-–—])? ){{0,3}}
    (?:I|we)(?:'m| am|'re| are|'ve| have|'ll| will)?(?: be| been| just| finally| still| actually){{0,2}} (?P<news>
    (?:(?:now|no longer|might|may|probably)(?: be)? )?
    (?:(?:mov(?:e|ed|ing)|relocat(?:e|ed|ing)) (?:back )?to (?!\w+day\b){_NAME}|(?:live|living|based) in {_NAME}
    | (?:got )?promoted to |(?:started|starting) (?:a new (?:job|role) )?(?:at {_NAME}|as )
    | (?:join|joined|joining) (?!\w+day\b){_NAME}\w+ as |work(?:ing)? (?:at|for) {_NAME}
    | (?:the )?(?:new )?(?:head of|director of|(?:ceo|cto|cfo|coo) (?:at|of)) |(?:left|quit|leaving) my job
    | (?:on (?:\w+ )?(?:leave|holiday|vacation|sabbatical)|away|out of (?:the )?office|off) (?:until|till|from|through
    | next (?:week|month)|all (?:of )?(?:next )?(?:week|month))
    | (?:a )?(?:vegetarian|vegan)\b|allergic to |don't eat |having surgery|expecting a baby
    | (?:blocked|stuck|held up) (?:on|by) (?!you|the (?:train|bus|motorway|road)|traffic|a call)
    | prefer (?:calls?|e-?mails?|phone|texts?|mornings|afternoons|to be called)
    | (?:tentatively|provisionally|pencill?ed in) ).*)
""")
_END_OF_CLAUSE = _phrases(r"[,;:!(]|\.$| [-–—] | (?:so|because|but|and (?:(?:I|we)(?:'\w+)?|will|can)|which|since) ")
_BARE_VERB = _phrases(r"^(?:now |no longer )?(?:live|work|prefer)\b")
_NOT_MEANT = _phrases(r"\b(?:if|unless|kidding|joking|jk|lol|haha|in my dreams)\b|\?")
_YES = _phrases(r"""
    ^\W*(?:yes+|yeah+|yep|yup|sure|ok(?:ay)?|of course|absolutely|definitely|sounds good|(?:that )?works(?: for me)?
    | still on|we're on|confirmed|correct|that's right|indeed|see you (?:then|there)|I am|it is)(?:$|[,.!]| \W)
    | ^[👍👌]
""")
_OFFER = _phrases(r"""
    \b(?:my|our|the) (?P<what>(?:offer|proposal|quote|invitation)\b.{0,60}?) (?:is )?
    (?:(?:valid|open|good|stands|holds) (?:until|till|through)|(?:expires|lapses|runs out)(?: on)?) (?P<day>.+)
""")
_OPEN_QUESTION = _phrases(r"(?:^|, )(?:what|when|where|who|why|how|which)\b| or ")
_BUT = _phrases(r"\b(?:but|instead|though|not|maybe|perhaps|might|depends)\b|n't|\?")
_CHEER = _phrases(r"""
    \b(?:yay+|woo+(?:hoo+)?|hoo?ray|finally|congrat\w+|(?:great|amazing|wonderful|fantastic|brilliant|best) news
    | what a relief|(?:amazing|fantastic|brilliant|awesome|yes+|omg)(?=!))|[🎉🥳🙌🍾]
""")
_DISMAY = _phrases(r"\b(?:oh no|sorry|ugh|not|but|hope\w*|fingers crossed)\b|\?")
_GOOD_NEWS = _phrases(r"""
    \b(?:approved|granted|came through|went through|arrived|cleared|sorted|fixed|resolved|unblocked|signed
    | got (?:the|my)|is (?:in|here|done|through))\b
""")
_NOT_YET = _phrases(r"\b(?:not|never|if|once|when|until|hope\w*|should|will|might)\b|n't|\?")


class Sentence(NamedTuple):
    quote: str
    text: str
    """On one line, with plain apostrophes."""


_Pair = tuple[Sentence, Sentence]
"""The owner's sentence, and the one that answers it."""


@dataclass
class WithFacts:
    """Adds these proposals to those of a judge that looks only for what is owed."""

    inner: Judge
    name: str = "embedded"

    def judge(self, cases: Sequence[Case], owner: Owner) -> list[Opinion]:
        return [_with_facts(*pair) for pair in zip(cases, self.inner.judge(cases, owner), strict=True)]


def _with_facts(case: Case, opinion: Opinion) -> Opinion:
    if case.message.from_owner or opinion.unknown_language:
        return opinion
    sentences = _sentences(case.message)
    found = [*list(_news(case.message, sentences))[:_MOST_FACTS], *_replies(case, sentences)]
    if not any(proposal.kind == "offer" for proposal in opinion.proposals):
        found += _offers(case.message, sentences)
    return opinion.model_copy(update={"proposals": (*opinion.proposals, *found)}) if found else opinion


def _sentences(message: Message) -> list[Sentence]:
    quotes = [one.of(message.text) for one in split_sentences(message.text)[:_MOST_SENTENCES]]
    spelt = (re.sub(r"(?i)\bi(m|ve)\b", r"I'\1", " ".join(quote.split()).replace("’", "'")) for quote in quotes)
    return list(map(Sentence, quotes, spelt))


def _news(message: Message, sentences: Sequence[Sentence]) -> Iterator[Proposal]:
    for sentence in sentences:
        found = _NEWS.match(sentence.text)
        clause = _END_OF_CLAUSE.split(found["news"])[0].strip() if found else ""
        # A longer one would have to be cut, and could lose what it turns on.
        if 0 < len(clause.split()) <= _MOST_WORDS and not _NOT_MEANT.search(sentence.text):
            title = _BARE_VERB.sub(r"\g<0>s", re.sub(r"\b(?:my|our)\b", "their", clause)).replace("don't", "does not")
            yield _proposal("fact", message, sentence, title[:1].upper() + title[1:])


def _offers(message: Message, sentences: Sequence[Sentence]) -> list[Proposal]:
    """A quote that only states how long it holds asks nothing, so the reader passes over it."""
    for sentence in sentences:
        if (found := _OFFER.search(sentence.text)) and (due := find_due(f"by {found['day']}", message.at)):
            title = bare_subject(message).of(message.subject) or found["what"]
            return [_proposal("offer", message, sentence, title).model_copy(update={"due": due})]
    return []


def _replies(case: Case, sentences: Sequence[Sentence]) -> list[Proposal]:
    """Only to the owner's message just before."""
    last = next(iter(reversed(case.earlier or ())), None)
    if last is None or not last.from_owner:
        return []
    said = _sentences(last)
    pairs: dict[ProposalKind, _Pair | None] = {
        "confirmed": _yes_to(said, sentences),
        "resolved": _cheer_at(said, sentences),
    }
    return [
        _proposal(kind, case.message, pair[1], _keywords(pair[0]), _span(last, pair[0]))
        for kind, pair in pairs.items()
        if pair
    ]


def _yes_to(said: Sequence[Sentence], reply: Sequence[Sentence]) -> _Pair | None:
    questions = [one for one in said if one.text.endswith("?")]
    yes = next((one for one in reply[:2] if _YES.search(one.text)), None)
    if not yes or len(questions) != 1 or _OPEN_QUESTION.search(questions[0].text):
        return None
    return None if any(_BUT.search(one.text) for one in reply[:3]) else (questions[0], yes)


def _cheer_at(said: Sequence[Sentence], reply: Sequence[Sentence]) -> _Pair | None:
    cheer = next((one for one in reply[:2] if _CHEER.search(one.quote) and not _DISMAY.search(one.text)), None)
    news = next((one for one in said if _GOOD_NEWS.search(one.text) and not _NOT_YET.search(one.text)), None)
    return (news, cheer) if news and cheer else None


def _keywords(sentence: Sentence) -> str:
    """Enough to find the fact that is meant. In another order they are no longer the owner's sentence."""
    return " ".join(sorted(set(plain_words(sentence.text)[:_MOST_KEYWORDS])))


def _span(message: Message, sentence: Sentence) -> Span:
    return Span(message_id=message.id, quote=sentence.quote)


def _proposal(
    kind: ProposalKind, message: Message, sentence: Sentence, title: str, answers: Span | None = None
) -> Proposal:
    return Proposal(kind=kind, span=_span(message, sentence), answers=answers, title=title, confidence=_CONFIDENCE)
