"""A judge that proposes whatever a test tells it to, so that the gate is tested apart from any real judge."""

from pulse.judge.contract import Opinion, Proposal, Span


class Scripted:
    def __init__(self):
        self.script = {}
        self.seen = []

    def on(self, message_id, kind, title="", *, quote=None, cites=None, answers=None, confidence=0.9, **more):
        """`quote` defaults to the whole message. `answers` is an earlier message's id, or (id, quote)."""
        self.script.setdefault(message_id, []).append((kind, title, quote, cites, answers, confidence, more))
        return self

    def judge(self, cases, owner):
        self.seen += cases
        return [Opinion(proposals=tuple(self._proposals(case))) for case in cases]

    def _proposals(self, case):
        earlier = {message.id: message.text for message in case.earlier or ()}
        for kind, title, quote, cites, answers, confidence, more in self.script.get(case.message.id, []):
            if isinstance(answers, str):
                answers = (answers, earlier.get(answers, "unseen"))
            yield Proposal(
                kind=kind,
                title=title,
                span=Span(message_id=cites or case.message.id, quote=quote or case.message.text),
                answers=answers and Span(message_id=answers[0], quote=answers[1]),
                confidence=confidence,
                **more,
            )
