"""English word lists and comparisons, for the owner's own notes and replies. An idle wake must not load this."""

import calendar

from pulse.language.tokens import numbers_in, overlap_ratio, stem, stems


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


SAME_THING = 0.66
"""The likeness from which two texts speak of the same thing."""
TASK_VERBS = word_set("""
    add adjust amend analyse analyze answer apply approve archive arrange ask assemble assess assign attach attend audit
    authorise authorize babysit back bake block book brief bring build buy calculate call cancel carry chair change
    charge chase check choose circulate clarify clean clear close collect comment compare compile complete configure
    confirm contact convert cook coordinate copy correct countersign cover create cut deal decide delete deliver deploy
    deposit design dig distribute do document double-check download draft draw drive drop e-mail edit email empty enable
    enrol enter escalate estimate evaluate export extend fax feed fetch file fill finalise finalize find finish fix
    follow forward gather generate get give grab grade grant hand handle hang help hire host identify implement inform
    inspect install introduce investigate invite invoice issue lead lend list lock log look mail make mark measure mend
    merge message migrate move mow nominate notify nudge order organise organize own pack paint pass patch pay phone
    photocopy pick ping plan pop post prep prepare present price print process produce proofread provide publish pull
    purchase push put raise reach read rebook record redo refund register reimburse release remind remove renew repair
    repay replace reply report request reschedule research resend reserve reset resolve respond restart restore resubmit
    return review revise revoke rewrite ring rotate rsvp run scan schedule send set settle share ship shoot sign sort
    speak submit summarise summarize supply swap take talk tell test text tidy transfer translate update upgrade upload
    validate verify walk wash watch water wire work wrap write
""")
"""Verbs known to name a piece of work. After a clear "could you" any verb will do; a bare order needs one of these."""
DETERMINERS = word_set("the a an my your our his her their this that these those some any all both each another")
AUXILIARIES = word_set("""
    is are was were be been being am has have had do does did will would can could shall should may might must
""")
_IRREGULAR = """sent:send paid:pay bought:buy wrote:write written:write rang:ring gave:give made:make got:get took:take
    told:tell brought:bring ran:run built:build"""
PAST_TENSES = dict(pair.split(":") for pair in _IRREGULAR.split())
"""The verb of each past tense that a stemmer cannot trace."""
_MONTHS = stems(" ".join(calendar.month_name))
_VAGUE = stems(
    """attachment both copy date deadline doc document everything file look matter pdf pdfs request something stuff task
    thing version"""
)
_ANY_DEED = {stem(verb) for verb in word_set("do finish complete handle sort tackle deal work get")}
_VERB_FAMILIES = [
    stems("send share forward email mail give resend return submit provide post upload deliver pass drop bring"),
    stems("review check read proofread comment"),
    stems("write draft prepare make create finish complete update"),
    stems("book reserve schedule arrange organize organise"),
    stems("pay settle transfer wire refund"),
    stems("call phone ring"),
    stems("buy order pick grab collect fetch"),
    stems("cancel"),
    stems("fix repair"),
]


def content_stems(text: str, *people: str | None) -> set[str]:
    """Return what a text speaks of, leaving out the people concerned and words that could mean anything."""
    return stems(text) - stems(" ".join(filter(None, people))) - _VAGUE


def object_of(title: str, *people: str | None) -> set[str]:
    """Return what a to-do is about, which is all but its verb."""
    return content_stems(title.partition(" ")[2], *people)


def overlap(some: set[str], others: set[str]) -> float:
    """Return how alike two sets of stems are, from 0 to 1. The March invoice is not the April one, nor 12 like 13."""
    specifics = {word for word in some ^ others if word in _MONTHS or numbers_in(word)}
    return 0 if specifics & some and specifics & others else overlap_ratio(some, others)


def todo_likeness(title: str, other: str, *people: str | None) -> float:
    """Return how alike two to-dos are, from 0 to 1. To review a thing is only half like sending it."""
    thing, other_thing = object_of(title, *people), object_of(other, *people)
    family, other_family = _verb_family(title), _verb_family(other)
    if not thing and not other_thing:
        return 1 if family == other_family else 0
    if family != other_family and family in _VERB_FAMILIES and other_family in _VERB_FAMILIES:
        return overlap(thing, other_thing) / 2
    return overlap(thing, other_thing)


def has_same_verb(errand: str, title: str) -> bool:
    """Whether an errand asks for a title's deed, or only to get it done."""
    return _verb_family(errand) == _verb_family(title) or stem(errand.partition(" ")[0].lower()) in _ANY_DEED


def _verb_family(title: str) -> set[str]:
    verb = stem(title.partition(" ")[0].lower())
    return next((family for family in _VERB_FAMILIES if verb in family), {verb})
