"""English word lists, for what reads the owner's own notes and replies."""

import re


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
