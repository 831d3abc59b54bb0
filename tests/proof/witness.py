"""The audit of `pulse doctor`, made stricter by what only someone outside Pulse can know."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from adapters.channels import Push
from canon.audit import MADE_BY_A_WAKE, Audit


@dataclass(frozen=True, kw_only=True)
class Witness:
    """What only someone outside Pulse can know. Each part that is given makes a check stricter."""

    read: Collection[str] = ()
    """The keys of messages that a checkpoint must have passed by now."""
    asks: Collection[Collection[str]] | None = None
    """Every ask that there was, each as the keys of the messages that make it."""
    pushed: Mapping[str, Collection[Push]] = field(default_factory=dict)
    """By channel, all that arrived there. Only of channels that can tell what they hold."""
    typed: Collection[str] = ()
    """Words that the owner typed into the vault, and has not deleted."""
    bodies: Collection[str] = ()
    """Words that stand in message bodies and nowhere else."""


_NOTICE_LINE = re.compile(r"^(?:\d+\. )?(?:New Task: )?(.+?)\. (?:You |It is yours|.+ asked)", re.MULTILINE)


def breaches(canon, skipped, witness=None):
    return WitnessedAudit(canon, skipped, witness or Witness()).breaches()


class WitnessedAudit(Audit):
    def __init__(self, canon, skipped, witness):
        super().__init__(canon, skipped)
        self.witness = witness

    def checks(self):
        return super().checks() | {"no body stored": self.bodies()}

    def checkpoints(self):
        yield from super().checkpoints()
        for key in self.witness.read:
            if not self.canon.ledger.get(key):
                yield f"{key} was read, and is not in the ledger"

    def tasks(self):
        yield from super().tasks()
        if self.witness.asks is None:
            return
        unasked = {row[0]: row[1] for row in self.db.rows(f"select record, path from revisions where {MADE_BY_A_WAKE}")}
        for keys in self.witness.asks:
            citing = {task.record.number: task.id for key in keys for task in self.canon.tasks.citing(key)}
            if len(citing) != 1:
                yield f"the ask in {', '.join(keys)} has {len(citing)} Tasks {sorted(citing.values())}"
            for number in citing:
                unasked.pop(number, None)
        yield from (f"nobody asked for {path}" for path in unasked.values())

    def notices(self):
        yield from super().notices()
        yield from self._repeats(("task",), _NOTICE_LINE.findall)
        for channel, pushes in self.witness.pushed.items():
            arrived = {push.key for push in pushes}
            taken = self.db.rows("select key, push from pushes where channel = ? and status = 'taken'", channel)
            yield from (f"{key} never reached {channel}" for key, push in taken if push not in arrived)

    def briefs(self):
        yield from super().briefs()
        yield from self._repeats(("morning", "evening"))

    def alerts(self):
        yield from super().alerts()
        yield from self._repeats(("alert", "cleared"))

    def edits(self):
        yield from super().edits()
        if self.witness.typed:
            vault = b"\n".join(file.read_bytes() for file in self.canon.vault.root.rglob("*.md"))
            yield from (f"“{words}” is in no file" for words in self.witness.typed if words.encode() not in vault)

    def bodies(self) -> Iterator[str]:
        for place, content in self._stored() if self.witness.bodies else ():
            yield from (f"{place} holds “{words}”" for words in self.witness.bodies if words.encode() in content)

    def _stored(self) -> Iterator[tuple[str, bytes]]:
        """Raw bytes, so that a deleted row counts too."""
        for folder in (self.canon.vault.root, *([self.db.path.parent] if self.db.path else [])):
            yield from ((str(file), file.read_bytes()) for file in folder.rglob("*") if file.is_file())
        yield from (("a recording", text.encode()) for text in self.canon.wakes.latest())

    def _repeats(
        self, kinds: tuple[str, ...], parts: Callable[[str], list[str]] = lambda text: [text]
    ) -> Iterator[str]:
        """What a channel got more often than the conversation said it."""
        delivered = (
            [one for one in self.canon.conversation.delivered() if one.kind in kinds] if self.witness.pushed else []
        )
        said = Counter(part for message in delivered for part in parts(message.text))
        for channel, pushes in self.witness.pushed.items():
            got = Counter(part for push in pushes for part in parts(push.text))
            yield from (f"{channel} got “{part}” {got[part]} times" for part in said if got[part] > said[part])
