"""English word lists and comparisons, for what reads the owner's own notes and replies."""

import calendar
import re

from pulse.language.tokens import overlap_ratio, stem, stems

SAME = 0.66
_MONTHS = {stem(name.lower()) for name in calendar.month_name if name}
_VAGUE = stems(
    """attachment both copy date deadline doc document everything file look matter pdf request something stuff task
    thing version"""
)
_VERB_FAMILIES = [
    stems(family)
    for family in (
        "send share forward email mail give resend return submit provide post upload deliver pass drop bring",
        "review check read proofread comment",
        "write draft prepare make create finish complete update",
        "book reserve schedule arrange organize organise",
        "pay settle transfer wire refund",
        "call phone ring",
        "buy order pick grab collect fetch",
        "cancel",
        "fix repair",
    )
]


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def phrases(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern laid out over lines. A space is a space, but for indentation and after a leading `|`."""
    lines = (re.sub(r"^\| ", "|", line.strip()) for line in pattern.splitlines()) if "\n" in pattern else [pattern]
    return re.compile("".join(lines), re.IGNORECASE)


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


PREPOSITIONS = word_set("""
    to for from with of on in at by about into onto over under through via per between against without during after
    before around across near outside inside behind off up out down back round along away apart re regarding
    including using
""")


CONJUNCTIONS = word_set("and or but so because if when whenever while since as that which who whether once until than")


PRONOUNS = word_set("i me you we us he him she her it they them one ones mine yours something anything everything")


REFLEXIVES = word_set("myself yourself himself herself itself ourselves yourselves themselves")


AUXILIARIES = word_set("""
    is are was were be been being am has have had do does did will would can could shall should may might must
""")


ADVERBS = word_set("""
    please just also still really now then here there again too very not no yet already soon later asap only
    today tomorrow tonight yesterday what how where why quickly maybe actually btw though anyway together
""")


FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS | PRONOUNS | REFLEXIVES | AUXILIARIES | ADVERBS


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*", text.lower())


def content_stems(text: str, *people: str | None) -> set[str]:
    """What a text speaks of, leaving out the people concerned and words that could mean anything."""
    return stems(text) - stems(" ".join(filter(None, people))) - _VAGUE


def object_of(title: str, *people: str | None) -> set[str]:
    """What a to-do is about, which is all but its verb."""
    return content_stems(title.partition(" ")[2], *people)


def overlap(some: set[str], others: set[str]) -> float:
    """From 0 to 1. The March invoice is not the April invoice, so differing months or numbers make it 0."""
    marks, other_marks = _marks(some), _marks(others)
    return 0 if marks - other_marks and other_marks - marks else overlap_ratio(some, others)


def todo_likeness(title: str, other: str, *people: str | None) -> float:
    """How alike two to-dos are. To review a thing is only half like sending it."""
    objects = object_of(title, *people), object_of(other, *people)
    verbs = [stem(one.partition(" ")[0].lower()) for one in (title, other)]
    family, other_family = (next((family for family in _VERB_FAMILIES if verb in family), {verb}) for verb in verbs)
    if not any(objects):
        return float(family == other_family)
    differ = family != other_family and family in _VERB_FAMILIES and other_family in _VERB_FAMILIES
    return overlap(*objects) / (2 if differ else 1)


def _marks(words: set[str]) -> set[str]:
    return {word for word in words if word in _MONTHS or any(char.isdigit() for char in word)}
