"""One round of `pulse listen`: take replies, answer them, and push the answers."""

from canon.signals import OWNER_SAID
from pulse.channels.admin import channel_findings
from pulse.channels.carrier import collect_replies, push_pending
from pulse.home import Home
from pulse.home.identity import as_resident
from pulse.home.pause import paused
from pulse.replies.answering import answer_pending


def listen_once(home: Home) -> list[str]:
    """The answers given. Raises IdentityError unless this is the resident."""
    if paused(home):
        return []
    with as_resident(home) as canon:
        collect_replies(home, canon)
        answers = answer_pending(home) if canon.signals.pending_of(OWNER_SAID) else []
        push_pending(home, canon)
    return answers


def troubles(home: Home) -> list[str]:
    """What may keep a reply from being answered."""
    if pause := paused(home):
        return [pause]
    with home.open() as canon:
        return [message for _, message in channel_findings(home, canon)]
