"""Trains the head that reads machines' notices: `python -m ops.judge.notices DATA`. It takes a few minutes."""

import argparse
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ops.judge import enron
from ops.judge.harm import MESSAGES as HARM_MESSAGES
from ops.judge.heads import HIDDEN, MEMBERS, Member, export, fitted
from ops.judge.notice_texts import CLOSE, MESSAGES, OPEN, Written, paid_automatically, written_notices
from ops.judge.written import written_conversations
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Passage
from pulse.judge.embedded.notices import GLANCE_CHARS, LANGUAGES, NOTICE_HEAD, OPENING_CHARS, OWED, NoticeKind, opening
from pulse.language.sentences import Extent

SEED = 7
_PASSES = 7
_CHAT = 80
"""How many people's messages are drawn from each file of emergencies and their look-alikes."""
_EVERYDAY = 3000
"""How many are drawn from the written conversations."""
_REACH = 9
"""How many tokens, with itself in the middle, decide whether a token is part of the deadline."""


class Label(NamedTuple):
    kind: NoticeKind
    may_be_offer: bool
    language: int
    marks: Tensor | None
    """For each token, whether it is part of the deadline. None where that is not taught."""


class NoticeMember(Member):
    def __init__(self) -> None:
        super().__init__(len(NoticeKind) + len(LANGUAGES))
        self.marker = nn.Sequential(nn.Conv1d(HIDDEN, 16, _REACH, padding="same"), nn.ReLU(), nn.Conv1d(16, 1, 1))

    def thinned(self, states: Tensor) -> Tensor:
        """Drop the same features of every token. Drawing them for each would take most of the training time."""
        return states * self.drop(torch.ones_like(states[..., :1, :]))

    def scores(self, features: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        return self.of_whole(features, mask).split([len(NoticeKind), len(LANGUAGES)], -1)

    def marks(self, features: Tensor) -> Tensor:
        return self.marker(features.transpose(-1, -2))[:, 0]

    def loss(self, states: Tensor, mask: Tensor, labels: list[Label]) -> Tensor:
        features = self.features(states, mask)
        kinds, languages = self.scores(features, mask)
        is_right = nn.functional.one_hot(torch.tensor([label.kind for label in labels]), len(NoticeKind)).bool()
        is_right[:, NoticeKind.OFFER] |= torch.tensor([label.may_be_offer for label in labels])
        loss = -kinds.log_softmax(-1).masked_fill(~is_right, -torch.inf).logsumexp(-1).mean()
        loss += 0.2 * nn.functional.cross_entropy(languages, torch.tensor([label.language for label in labels]))
        if taught := {row: label.marks for row, label in enumerate(labels) if label.marks is not None}:
            for found, marks in zip(self.marks(features[list(taught)]), taught.values(), strict=True):
                missed = nn.functional.binary_cross_entropy_with_logits(found[: len(marks)], marks, reduction="sum")
                loss += 0.3 * missed / len(labels)
        return loss

    def chances(self, states: Tensor, mask: Tensor) -> list[Tensor]:
        features = self.features(states, mask)
        return [
            *(scores.softmax(-1) for scores in self.scores(features, mask)),
            self.marks(features[None])[0].sigmoid(),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with mailboxes/")
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER, help="write here instead of over the shipped head")
    options = parser.parse_args()
    chance = random.Random(SEED)
    messages = [*written_notices(chance), *chat(chance), *paid_automatically(chance), *real_mail(options.data)]
    messages += chance.sample(list(everyday(chance)), _EVERYDAY)
    train(messages, Encoder().encode, options.model)


def train(messages: list[Written], encode: Callable[[str], Passage], folder: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    chance = random.Random(SEED)
    lessons = [lesson for number, message in enumerate(messages) for lesson in _lessons(message, number, encode)]
    export([fitted(NoticeMember(), lessons, chance, _PASSES) for _ in range(MEMBERS)], folder / NOTICE_HEAD)


def chat(chance: random.Random) -> Iterator[Written]:
    for path in sorted(HARM_MESSAGES.glob("??-*.txt")):
        for line in chance.sample(path.read_text(encoding="utf-8").splitlines(), _CHAT):
            yield Written(NoticeKind.NONE, path.name[:2], "", line.partition("\t")[2])


def everyday(chance: random.Random) -> Iterator[Written]:
    """Yield what people write, which speaks of days and dues as much as a machine does.

    Some of the conversations are a machine's, so only a known person's chat counts, and what the owner takes part in.
    """
    for conversation in written_conversations(chance):
        language = conversation.language.name.lower()
        messages = [turn.message for turn in conversation.turns]
        is_personal = any(one.from_owner or (conversation.known and one.medium == "chat") for one in messages)
        if is_personal and conversation.kind == "written" and language in LANGUAGES:
            yield from (Written(NoticeKind.NONE, language, one.subject, one.text) for one in messages if one.text)


def real_mail(data: Path) -> Iterator[Written]:
    labels = dict(line.split("\t") for line in (MESSAGES / "real.tsv").read_text(encoding="utf-8").splitlines())
    with_asks = {row["id"] for row in enron.read_lines(MESSAGES.with_name("mail") / "labels.jsonl") if row.get("tags")}
    for letter in enron.inboxes(data / "mailboxes"):
        if letter.id in labels:
            kind = NoticeKind[labels[letter.id].upper()]
            may_be_offer = kind is NoticeKind.NONE and letter.id not in with_asks
            yield Written(kind, "en", letter.message.subject, letter.message.text, may_be_offer=may_be_offer)


def _lessons(message: Written, number: int, encode: Callable[[str], Passage]) -> Iterator[tuple[Passage, Label]]:
    """Yield a message's opening and, of one in three, the glance that decides whether the opening is read."""
    sizes = [OPENING_CHARS] if number % 3 else [OPENING_CHARS, GLANCE_CHARS]
    for marked in dict.fromkeys(opening(message.subject, message.text, size) for size in sizes):
        text, deadlines = _unmarked(marked)
        passage = encode(text)
        marks = torch.tensor([float(any(map(token.overlaps, deadlines))) for token in passage.tokens])
        is_taught = message.pattern and message.kind in OWED
        language = LANGUAGES.index(message.language)
        yield passage, Label(message.kind, message.may_be_offer, language, marks if is_taught else None)


def _unmarked(marked: str) -> tuple[str, list[Extent]]:
    text, *pieces = marked.split(OPEN)
    deadlines = []
    for piece in pieces:
        deadline, _, rest = piece.partition(CLOSE)
        deadlines.append(Extent(len(text), len(text) + len(deadline)))
        text += deadline + rest
    return text, deadlines


if __name__ == "__main__":
    main()
