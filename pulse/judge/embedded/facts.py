"""What the embedded judge proposes for a person's note: a few plain kinds of news, a yes, and a cheer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adapters.sources.items import Message
from pulse.judge.contract import Case, Opinion, Proposal, ProposalKind, Span
from pulse.judge.headers import bare_subject
from pulse.language.deadlines import find_due
from pulse.language.phrasing import capitalised
from pulse.language.privacy.secrets import masked
from pulse.language.sentences import split_sentences
from pulse.language.tokens import plain_words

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
    message_id: str
    quote: str
    text: str
    """On one line, with plain apostrophes."""

    @property
    def span(self) -> Span:
        return Span(message_id=self.message_id, quote=self.quote)


def with_facts(case: Case, opinion: Opinion) -> Opinion:
    """Add these proposals to an opinion that has only what is owed."""
    if case.message.from_owner or opinion.unknown_language:
        return opinion
    sentences = _sentences(case.message)
    found = list(_news(sentences))[:_MOST_FACTS]
    if case.earlier and case.earlier[-1].from_owner:
        owners = _sentences(case.earlier[-1])
        found += [*_yes_to(owners, sentences), *_cheer_at(owners, sentences)]
    if not any(proposal.kind == "offer" for proposal in opinion.proposals):
        found += _offer(case.message, sentences)
    return opinion.model_copy(update={"proposals": (*opinion.proposals, *found)})


def _sentences(message: Message) -> list[Sentence]:
    sentences = []
    for extent in split_sentences(message.text)[:_MOST_SENTENCES]:
        quote = extent.of(message.text)
        text = re.sub(r"(?i)\bi(m|ve)\b", r"I'\1", " ".join(quote.split()).replace("’", "'"))
        sentences.append(Sentence(message.id, quote, text))
    return sentences


def _news(sentences: Sequence[Sentence]) -> Iterator[Proposal]:
    for sentence in sentences:
        found = _NEWS.match(sentence.text)
        if not found or _NOT_MEANT.search(sentence.text):
            continue
        clause = _END_OF_CLAUSE.split(found["news"])[0].strip()
        if 0 < len(clause.split()) <= _MOST_WORDS:  # Cutting a longer one could change its meaning.
            title = _BARE_VERB.sub(r"\g<0>s", re.sub(r"\b(?:my|our)\b", "their", clause)).replace("don't", "does not")
            yield Proposal(kind="fact", span=sentence.span, title=capitalised(title), confidence=_CONFIDENCE)


def _offer(message: Message, sentences: Sequence[Sentence]) -> list[Proposal]:
    """Find a quote that only states how long it holds. It asks nothing, so the reader passes over it."""
    for sentence in sentences:
        if (found := _OFFER.search(sentence.text)) and (due := find_due(f"by {found['day']}", message.at)):
            title = bare_subject(message) or found["what"]
            return [Proposal(kind="offer", span=sentence.span, title=title, due=due, confidence=_CONFIDENCE)]
    return []


def _yes_to(owners: Sequence[Sentence], reply: Sequence[Sentence]) -> Iterator[Proposal]:
    questions = [sentence for sentence in owners if sentence.text.endswith("?")]
    yeses = [sentence for sentence in reply[:2] if _YES.search(sentence.text)]
    is_hedged = any(_BUT.search(sentence.text) for sentence in reply[:3])
    if yeses and not is_hedged and len(questions) == 1 and not _OPEN_QUESTION.search(questions[0].text):
        yield _answer("confirmed", questions[0], yeses[0])


def _cheer_at(owners: Sequence[Sentence], reply: Sequence[Sentence]) -> Iterator[Proposal]:
    cheers = [said for said in reply[:2] if _CHEER.search(said.quote) and not _DISMAY.search(said.text)]
    news = [said for said in owners if _GOOD_NEWS.search(said.text) and not _NOT_YET.search(said.text)]
    if news and cheers:
        yield _answer("resolved", news[0], cheers[0])


def _answer(kind: ProposalKind, owners: Sentence, reply: Sentence) -> Proposal:
    # Enough words to find the fact that is meant. In another order they are no longer the owner's sentence.
    title = " ".join(sorted(set(plain_words(masked(owners.text))[:_MOST_KEYWORDS])))
    return Proposal(kind=kind, span=reply.span, answers=owners.span, title=title, confidence=_CONFIDENCE)
