"""Degrees of likeness, as cosines of the topic head's vectors. `ops/tend_likeness.py` shows what each lets through."""

RELATED = 0.4
"""Two notes are worth a link, and may be in one cluster."""
COMPARED = 0.5
"""Two notes are searched for sentences that repeat or contradict each other."""
ASKED = 0.67
"""A language model is asked how two notes relate."""
RESTATED = 0.71
"""A sentence seems to say what another does. That is enough for a suggestion."""
SURELY_RESTATED = 0.9
"""That is enough to embed a note in place of a paragraph."""
WEAKEST_SENTENCE = 0.1
"""How far one sentence of several may fall short of those two."""
FOLDER = 0.27
"""An item fits a folder's description."""
FOLDER_ALONE = 0.22
FOLDER_ALONE_LEAD = 0.28
"""A weaker fit will do if every other description is this far behind."""
HELD_OVER_DESCRIBED = 0.15
"""How much more alike an item is to a fitting note than to a fitting description, which has only a few words."""
FOLDER_LEAD = 0.03
"""How much better an item must fit one folder than the next."""
SAME_SUBJECT = 0.5
"""A preference and a rule are about the same."""
SAME_DEED = 0.58
"""What one of them is against is what the other wants."""
