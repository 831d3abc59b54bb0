"""From which of the reader's chances the judge speaks.

They are set on the tuning data, except those that say otherwise, and never on the test data.
"""

import numpy as np

from pulse.judge.gate import SURE, UNSURE

CREATE, ASK = 0.6, 0.5
"""A message's likeliest job becomes a Task, or a question."""
CREATE_IN_CHAT = 0.85
"""Set on example sentences, not tuned. The reader has seen no real chat, where a bare phrase can pass for an ask."""
OWN_ASK = 0.8
"""The owner's ask by mail becomes a wait. Below it, most are musings, or get a garbled title."""
DATED_ASK = 0.4
"""Set on example sentences, not tuned. A sentence of the owner's that states a deadline is an ask."""
FURTHER = 0.8
"""Another sentence of the same message raises a job of its own."""
FOLLOW = 0.25
"""A job is kept in mind, since a yes may yet make it a Task."""
SAME_JOB = 0.6
CHASE = 0.9
"""Set on example sentences, not tuned. Any talk in the same chat can sound a little like more of the same."""
CHANGE = 0.5
END = 0.5
END_BY_REPLY = 0.2
"""A reply by mail from whoever was asked is nearly always the answer."""
END_OF_OWN_ASK = 0.4
"""Set on example sentences, not tuned. An answer in another conversation sounds much like news."""
TAKEN_BACK = 0.25
"""Set on example sentences, not tuned. Whoever takes back an ask will ask again if that was not meant."""
RECEIPT = 0.8
"""Thanks for a yes sound much like thanks for the thing."""
YES = 0.7
DAY = 0.25
END_UNSEEN = 0.7
"""With no job to read it against, any news of a thing can sound like its end."""
ALARM = 0.7
HARM = 0.8
"""Set on the messages that the head's training held out."""
KIND_OF_HARM = 0.6
"""Not tuned. Below it, an alert does not say what kind of emergency it is."""
OFFER = 0.45
FOREIGN = 0.7
CLEAN_SPAN, CLEAN_VERB = 0.2, 0.35
"""That both ends of a span are right."""
OTHER_THING = 0.4
"""Set on example sentences, not tuned. That a delivery names this thing, and so not the one that is owed."""
TOPIC = 0.25
"""That the subject says what a job is about."""
FACT = 0.8
"""A sentence states a fact about its writer."""
FACT_IN_MAIL = 0.88
"""The same in mail, where far more only sounds like one."""
DATED_ABSENCE = 0.7
"""The same, for an absence whose days code has found."""
CLEAR_CUT = 0.6
"""The step in the chance of being in a clause at which it may end between two words."""
SIGN = 0.6
"""A sentence is a yes, a cheer or another sign, which acts only on what a note already holds."""


def confidence(chance: float, acts_from: float) -> float:
    """Put a chance on the contract's scale, where the gate asks from UNSURE and acts from SURE."""
    asks_from = min(ASK, acts_from - 0.01)
    scaled = np.interp(chance, [0, asks_from, acts_from, 1], [0, UNSURE, SURE, 1])
    return int(scaled * 100 + 1e-6) / 100
