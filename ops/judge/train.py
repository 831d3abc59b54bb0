"""Trains the embedded judge: `python -m ops.judge.train DATA`. README.md beside this file says what it needs."""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
import torch

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from ops.judge import base, enron
from ops.judge.figures import print_figures
from ops.judge.fitting import Fitting
from ops.judge.lessons import Lesson, lessons_of
from ops.judge.network import Network
from ops.judge.real import real_conversations
from ops.judge.written import written_conversations
from pulse.judge.embedded.encoder import MODEL_FOLDER, Encoder, Passage
from pulse.judge.embedded.page import Setting, lay_out
from pulse.judge.embedded.reader import Language
from pulse.language.sentences import Extent

SEED = 7
TOKENS = 4_700_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with mailboxes/ and train/parakweet/")
    parser.add_argument("--model", type=Path, default=MODEL_FOLDER, help="write here instead of over the shipped model")
    parser.add_argument("--tokens", type=int, default=TOKENS, help="how long to train")
    options = parser.parse_args()
    options.model.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(SEED)
    base.write_encoder(options.model)
    lessons, held_out = read_lessons(options.data)
    print(f"{len(lessons):,} lessons, and {len(held_out):,} held out", flush=True)
    encode = encoded([*lessons, *held_out], options.model)
    network = Network(base.pretrained())

    def write_and_measure() -> None:
        network.write(options.model)
        print_figures(held_out, encode, options.model)

    checkpoint = options.model / "checkpoint.pt"
    Fitting(network, lessons, encode, options.tokens, checkpoint, random.Random(SEED)).run(write_and_measure)


def read_lessons(data: Path) -> tuple[list[Lesson], list[Lesson]]:
    """Those to train on, and those held out."""
    chance = random.Random(SEED)
    lessons, held_out = list(_public_sentences(data / "train/parakweet/train.jsonl")), []
    for conversation in (*real_conversations(data / "mailboxes"), *written_conversations(chance)):
        (held_out if conversation.is_held_out else lessons).extend(lessons_of(conversation, chance))
    return lessons, held_out


def _public_sentences(path: Path) -> Iterator[Lesson]:
    owner = Owner(name="Sam Rivera", addresses=frozenset(), zone=enron.ZONE)
    at = datetime(2001, 1, 1, tzinfo=UTC)
    for number, row in enumerate(enron.read_lines(path)):
        text, medium = row["text"][:400].strip(), "mail" if number % 3 else "chat"
        message = Message(id="", key="", thread="", at=at, medium=medium, sender=Person(""), text=text)
        setting = Setting(message=message, owner=owner, known=False)
        yield Lesson("public", setting, [Extent(0, len(text))], Language.EN, sounds=bool(row["label"]))


def encoded(lessons: Iterable[Lesson], folder: Path) -> Callable[[str], Passage]:
    """The encoder never changes, so each text goes through it once."""
    encoder, texts = Encoder(folder), set()

    def note(text: str) -> Passage:
        texts.add(text)
        return Passage(text, [Extent(0, len(text))], np.zeros((1, 1), np.float32))

    @cache
    def encode(text: str) -> Passage:
        passage = encoder.encode(text)
        return replace(passage, states=passage.states.astype(np.float16))

    for lesson in lessons:
        lay_out(lesson.setting, lesson.stretch, note)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(encode, texts))
    return encode


if __name__ == "__main__":
    main()
