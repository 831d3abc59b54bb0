"""Finds the earlier mail of threads on an IMAP server."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from adapters.sources.contract import CONTEXT_SIZE
from adapters.sources.imap import ImapFolder
from adapters.sources.imap.searches import Term, alternatives, header_terms
from adapters.sources.imap.session import Session
from adapters.sources.imap.summaries import MailSummary, SummaryCache

_MAX_FOUND = 2000
"""Of one search, the newest. Only an endless thread, or a Message-ID that a mailer reuses, finds more."""


class ImapThreads:
    """Finds the earlier mail of many threads at once, however old, in a few searches."""

    def __init__(self, summaries: SummaryCache) -> None:
        self._summaries = summaries
        self._mentioning: defaultdict[str, set[MailSummary]] = defaultdict(set)
        self._found: set[str] = set()
        self._new: set[str] = set()
        self._searched: set[Term] = set()

    def add_new(self, summaries: Sequence[MailSummary]) -> None:
        """Add mail that came since the last wake. A thread that starts with one of these needs no search."""
        self._add(summaries)
        self._new.update(summary.name for summary in summaries if not summary.ancestors)

    def complete(self, session: Session, folders: Sequence[ImapFolder], replies: Sequence[MailSummary]) -> None:
        """Search for what came before these. Each round climbs one step where a mail names only its parent."""
        for _ in range(CONTEXT_SIZE):
            terms = sorted({term for reply in replies for term in self._terms(reply)} - self._searched)
            if not terms:
                return
            for folder in folders:
                for criteria in alternatives(terms):
                    uids = session.search(folder, *criteria)
                    self._add(self._summaries.at(session, folder, uids[-_MAX_FOUND:]))
            self._searched.update(terms)

    def before(self, reply: MailSummary) -> list[MailSummary]:
        """Return the end of a reply's thread, oldest first. A mail in several folders is there once for each."""
        earlier = [other for other in self._conversation(reply) if _precedes(other, reply)]
        earlier.sort(key=lambda other: (other.order, other.folder.name))
        last = list(dict.fromkeys(other.identity for other in earlier))[-CONTEXT_SIZE:]
        return [other for other in earlier if other.identity in last]

    def _terms(self, reply: MailSummary) -> Iterable[Term]:
        earlier = self.before(reply)
        for mail in (reply, *earlier) if len({other.identity for other in earlier}) < CONTEXT_SIZE else (reply,):
            if not mail.ancestors:
                continue
            root, parent = mail.ancestors[0], mail.ancestors[-1]
            if root not in self._new:
                yield from header_terms(root, "Message-ID", "References", "In-Reply-To")
                if mail.gmail_thread:  # Gmail is reported to find nothing by References.
                    yield "X-GM-THRID", str(mail.gmail_thread)
            if parent not in self._found:
                yield from header_terms(parent, "Message-ID")

    def _add(self, summaries: Sequence[MailSummary]) -> None:
        for summary in summaries:
            self._found.add(summary.name)
            for name in filter(None, (summary.name, *summary.ancestors)):
                self._mentioning[name].add(summary)

    def _conversation(self, reply: MailSummary) -> set[MailSummary]:
        found: set[MailSummary] = set()
        followed = set(reply.ancestors)
        pending = list(followed)
        while pending:
            for summary in self._mentioning.get(pending.pop(), set()) - found:
                found.add(summary)
                names = {summary.name, *summary.ancestors} - followed
                followed |= names
                pending.extend(names)
        return found


def _precedes(other: MailSummary, reply: MailSummary) -> bool:
    """Whether a mail came before a reply. What answers what outranks dates, which come from different clocks."""
    if other.identity == reply.identity or reply.name in other.ancestors:
        return False
    return other.name in reply.ancestors or other.order < reply.order
